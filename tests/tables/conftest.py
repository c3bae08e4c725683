import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text as a file, and gives its path."""

    def saved(text, name="s.csv"):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return path

    return saved
