"""A progress bar on standard error, shown only on a terminal and only once the wait is noticeable."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bayeside.progress import Progress

_PATIENCE = 0.3


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    began, bar = time.monotonic(), list[Any]()
    with ExitStack() as stack:

        def advance(done: float, total: float) -> None:
            if not bar and time.monotonic() - began > _PATIENCE and sys.stderr.isatty():
                from rich.console import Console
                from rich.markup import escape
                from rich.progress import Progress as Bars

                shown = stack.enter_context(Bars(console=Console(stderr=True), transient=True))
                bar.extend((shown, shown.add_task(escape(label))))
            if bar:
                bar[0].update(bar[1], completed=done, total=total)

        yield advance
