"""A study's report."""

import hashlib
from collections.abc import Sequence

from bayeside.report.document import Document
from bayeside.report.manuscript import manuscript
from bayeside.report.render.saved import encode
from bayeside.requests.workspace import Workspace
from bayeside.study.file import Study


def report_bytes(study: Study, documents: Sequence[Document], workspace: Workspace, ending: str) -> bytes:
    checksums = {}
    for name, path in workspace.opened.items():
        with path.open("rb") as file:
            checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return encode(manuscript(study.title, documents, study.settled(documents).as_toml(), checksums), ending)
