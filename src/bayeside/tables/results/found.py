"""What a search of the headers has found."""

from dataclasses import dataclass, field

from bayeside.choices import OpenChoice
from bayeside.tables.results.headers import Heading


@dataclass
class Found:
    """The heading that has each role, the roles that several could have, and what was assumed."""

    roles: dict[str, Heading] = field(default_factory=dict)
    doubts: dict[str, list[Heading]] = field(default_factory=dict)
    assumed: str | None = None
    undecided: OpenChoice | None = None
    """Why results that the table plainly has could not be read."""

    def offer(self, role: str, candidates: list[Heading]) -> None:
        if candidates:
            self.roles[role] = candidates[0]
        if len(candidates) > 1:
            self.doubts[role] = candidates
