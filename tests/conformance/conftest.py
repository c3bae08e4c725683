"""Each analysis of the one list, with its worked example. A new analysis is covered with no edit here."""

import io
import json
import shutil
from contextlib import chdir, redirect_stdout
from functools import cached_property

import pytest

from bayeside.__main__ import main
from bayeside.analyses import ANALYSES, samples
from bayeside.report.render.json import as_json
from bayeside.requests.base import Shape, shape_of
from bayeside.requests.workspace import Workspace
from bayeside.study.file import Study
from bayeside.study.running import answer


class Example:
    """An analysis's worked example, in a folder with the sample tables."""

    def __init__(self, kind, folder):
        self.kind, self.folder, self.request = kind, folder, ANALYSES[kind].request
        self.values, self.fields = dict(self.request.example), self.request.model_fields
        for path in samples().values():
            shutil.copy(path, folder)

    def command(self, *arguments, folder=None):
        """What the command line prints on success."""
        with chdir(folder or self.folder), redirect_stdout(io.StringIO()) as printed:
            assert main([str(argument) for argument in arguments]) == 0
        return printed.getvalue()

    def flags(self, **changes):
        """The example as it is typed, with these fields changed."""
        tokens = []
        for name, value in (self.values | changes).items():
            flag, shape = "--" + name.replace("_", "-"), shape_of(self.fields[name])
            if shape is Shape.SWITCH:
                tokens += [flag] if value else []
            elif shape is Shape.PAIR:
                tokens += [flag, *value]
            elif value is not None:
                for item in value if isinstance(value, list) else [value]:
                    tokens += [flag, item]
        return tokens

    def json(self, **changes):
        """The command's JSON, which must be strict: no NaN and no Infinity."""
        return json.loads(self.command(self.kind, *self.flags(**changes), "--json"), parse_constant=pytest.fail)

    def answer(self, for_report=False, **changes):
        return answer(Study.of_one(self.kind, self.values | changes), Workspace(self.folder), for_report)

    @cached_property
    def printed(self):
        """The JSON of the example as it stands."""
        return self.json()

    @cached_property
    def document(self):
        """The example as a report has it."""
        return self.answer(for_report=True)

    @cached_property
    def numbers(self):
        """The JSON of that document."""
        return json.loads(as_json(self.document))


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return {kind: Example(kind, tmp_path_factory.mktemp(kind)) for kind in ANALYSES}


@pytest.fixture
def example(examples, kind):
    return examples[kind]


def pytest_generate_tests(metafunc):
    """A test that takes `example` runs for each analysis, or for those whose request passes its mark `only_if`."""
    if "example" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("only_if")
        applies = mark.kwargs["request"] if mark else lambda request: True
        metafunc.parametrize("kind", [kind for kind, analysis in ANALYSES.items() if applies(analysis.request)])
