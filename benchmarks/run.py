"""Times bayeside beside whichever peers are installed: python benchmarks/run.py [GROUP ...]

Each module in cases/ is a group, whose `rows()` yields its measurements. R is found as Rscript on the
PATH, or in the RSCRIPT variable. Times are CPU seconds on one thread.
"""

import importlib
import os
import platform
import sys
from pathlib import Path

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def print_table(headers, rows):
    print("| " + " | ".join(headers) + " |")
    print("|---" * len(headers) + "|")
    for row in rows:
        print("| " + " | ".join(row.cells()) + " |")
    print()


def main(names):
    from timing import BesidePeer, Cost, Missing

    known = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"no such group: {', '.join(unknown)}; there are {', '.join(known)}")
    print(f"Python {platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores\n")
    rows = []
    for name in names or known:
        print(f"Timing {name}", file=sys.stderr)
        rows.extend(importlib.import_module(f"cases.{name}").rows())
    for kind in (BesidePeer, Cost):
        print_table(kind.HEADERS, [row for row in rows if isinstance(row, kind)])
    missing = {row.peer.name for row in rows if isinstance(row, BesidePeer) and isinstance(row.peer, Missing)}
    if missing:
        print(f"Not installed, so not compared: {', '.join(sorted(missing))}")


if __name__ == "__main__":
    main(sys.argv[1:])
