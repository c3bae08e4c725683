"""Headers of more than one row, as when the arms' names stand above "Events, Total, Events, Total"."""

from collections import Counter
from collections.abc import Sequence

from bayeside.tables.cells import is_figure, key, spelt

Row = Sequence[object]
_MOST_ROWS = 3
"""An outcome's name, the arms' names, and the columns' own."""


def header_in(rows: Sequence[Row], at: int) -> tuple[int, list[str], dict[str, str]]:
    """The header's last row, each column's header, and the label that stands over each header that has one.

    `at` is the header's fullest row. A header that is repeated takes the label above into its name, since nothing
    else tells its columns apart.
    """
    header = _texts(rows[at])
    if at + 2 < len(rows) and _continues(header, _texts(rows[at + 1])):
        at += 1
        header = _texts(rows[at])
    for level in range(1, min(at, _MOST_ROWS - 1) + 1):
        above = _texts(rows[at - level])
        above += [""] * (len(header) - len(above))
        if not _repeated(header):
            labels = _spread(above) if level == 1 and _is_banner(above) else []
            named = {_tidy(name): label for name, label in zip(header, labels, strict=False) if name and label}
            return at, header, {name: label for name, label in named.items() if name != label}
        header = _joined(above, header)
    return at, header, {}


def _texts(row: Row) -> list[str]:
    return [spelt(cell) if str(cell).strip() else "" for cell in row]


def _tidy(name: str) -> str:
    return " ".join(name.split())


def _repeated(header: list[str]) -> list[int]:
    counts = Counter(key(name) for name in header if name)
    exact = Counter(_tidy(name) for name in header if name)
    # n and N differ in case alone, and are two headers.
    return [i for i, name in enumerate(header) if name and counts[key(name)] > 1 and exact[_tidy(name)] > 1]


def _continues(header: list[str], below: list[str]) -> bool:
    """Whether the row below is the header's second: it has no numbers, and repeats itself under the header's gaps."""
    in_gaps = [i for i in _repeated(below) if i >= len(header) or not header[i]]
    return bool(in_gaps) and not any(is_figure(cell) for cell in below)


def _is_banner(above: list[str]) -> bool:
    """A title stands in the first column alone."""
    return any(above[1:])


def _spread(above: list[str]) -> list[str]:
    """Each label stands over its own column and those to its right, up to the next label."""
    labels, current = [], ""
    for cell in above:
        current = _tidy(cell) or current
        labels.append(current)
    return labels


def _joined(above: list[str], header: list[str]) -> list[str]:
    """The header, with the label above each block of repeated names put before them."""
    joined = [name or above[i] for i, name in enumerate(header)] + [x for x in above[len(header) :] if x]
    blocks = _blocks(header)
    spread = _spread(above) if _is_banner(above) else [""] * len(above)
    # Labels that were centred over their blocks stand at the same place in each, though not at its start.
    places = [[place for place, i in enumerate(block) if above[i]] for block in blocks]
    centred = _is_banner(above) and all(len(own) == 1 and own == places[0] for own in places)
    for block in blocks:
        for i in block:
            label = above[block[places[0][0]]] if centred else spread[i]
            joined[i] = f"{label} {header[i]}".strip()
    return joined


def _blocks(header: list[str]) -> list[list[int]]:
    """The columns with repeated names, in runs that end where a name comes round again."""
    blocks: list[list[int]] = []
    for i in _repeated(header):
        if not blocks or _tidy(header[i]) in [_tidy(header[j]) for j in blocks[-1]]:
            blocks.append([])
        blocks[-1].append(i)
    return blocks
