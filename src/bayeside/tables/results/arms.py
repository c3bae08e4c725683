"""Which columns belong to the treated arm, and which to the control."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations

from bayeside.choices import OpenChoice, Option
from bayeside.errors import InputError
from bayeside.tables.results.headers import CONTROL, TREATED, Heading, naming_words, side_of, words_in

Words = frozenset[str]
PARTS_OF_AN_ARM = (
    ("mean", "sd", "n"),
    ("mean", "se", "n"),
    ("events", "n"),
    ("events", "others"),
    ("events", "exposure"),
)
_SIZES = ("n", "others", "exposure")
_NOT_OUTCOMES = frozenset("age baseline base pre bmi weight male males female females men women sex dose".split())
_NOT_COUNTS = _NOT_OUTCOMES | {"median", "iqr", "%", "percent", "rate", "risk", "duration", "missing", "miss", "lost"}
_PLAIN = frozenset("randomised randomized analysed analyzed".split())
"""Words that leave a column plainly the arm's own."""


@dataclass
class Found:
    """The heading that has each role, the roles that several could have, and what was assumed."""

    roles: dict[str, Heading] = field(default_factory=dict)
    doubts: dict[str, list[Heading]] = field(default_factory=dict)
    assumed: str | None = None
    undecided: OpenChoice | None = None
    """Why arms that the table plainly has could not be read."""

    def offer(self, role: str, candidates: list[Heading]) -> None:
        if candidates:
            self.roles[role] = candidates[0]
        if len(candidates) > 1:
            self.doubts[role] = candidates


def arm_columns(
    headings: list[Heading], named: Mapping[str, Heading], treated: str | None = None, control: str | None = None
) -> Found:
    """The columns of two arms, or of one. `named` has the user's own roles, and the labels are the user's arms."""
    headings = _with_small_n_as_events([h for h in headings if h.measure is None], named)
    headings = _with_numbered_sizes_named(headings)
    arms = _arms(headings)
    if len(arms) < 2:
        return _single(headings, named, arms)
    try:
        pair, assumed = _pair(arms, headings, named, treated, control)
        found = _outcome(pair, arms, headings, named)
    except OpenChoice as choice:
        return Found(undecided=choice)
    found.assumed = assumed
    return found


def _with_small_n_as_events(headings: list[Heading], named: Mapping[str, Heading]) -> list[Heading]:
    """Beside N or Total, and with no other events or means, n is the number with the event."""
    changed = list(headings)
    for i, small in enumerate(headings):
        letters = "".join(letter if letter.isalpha() else " " for letter in small.header).split()
        if small.part != "n" or "n" not in letters or small.column != small.header:
            continue
        beside = [h for h in headings if h.part and h.words == small.words and h is not small]
        if [h.part for h in beside] == ["n"] and not any(
            r.endswith("events") and h is not small for r, h in named.items()
        ):
            changed[i] = Heading(small.column, small.header, "events", small.words)
    return changed


def _with_numbered_sizes_named(headings: list[Heading]) -> list[Heading]:
    """Beside event.e and event.c, sizes called n1 and n2 are the treated arm's and the control's."""
    sides = {frozenset("1"): frozenset([TREATED]), frozenset("2"): frozenset([CONTROL])}
    sized = {h.words for h in headings if h.part == "n"}
    others = {h.words for h in headings if h.part not in (None, "n")}
    if (
        sized >= sides.keys()
        and others >= {*sides.values()}
        and not (sized & {*sides.values()} or others & sides.keys())
    ):
        return [replace(h, words=sides.get(h.words, h.words)) if h.part == "n" else h for h in headings]
    return headings


def _own(arm: Words, arms: list[Words], headings: list[Heading]) -> list[Heading]:
    """The arm's columns: those with its words, unless they also have all of a longer arm's."""
    longer = [other for other in arms if other > arm]
    return [h for h in headings if arm <= h.words | _PLAIN and not any(other <= h.words for other in longer)]


def _arms(headings: list[Heading]) -> list[Words]:
    """The words of each arm. An arm has a size, and something besides."""
    sized = list(dict.fromkeys(h.words - _PLAIN for h in headings if h.part in _SIZES and h.words - _PLAIN))
    # Words that every arm has, or that a control shares with another arm, name an outcome: "Stroke placebo total".
    controls = [arm for arm in sized if side_of(arm) == CONTROL]
    shared = {word for arm in controls for other in sized if other not in controls for word in arm & other}
    sized = list(dict.fromkeys(arm - shared for arm in sized if arm - shared))
    parts = {arm: [h.part for h in _own(arm, sized, headings)] for arm in sized}
    whole = [arm for arm in sized if any(set(needed) <= set(parts[arm]) for needed in PARTS_OF_AN_ARM)]
    if len(whole) >= 2:
        return whole
    sided = [arm for arm in sized if side_of(arm) or all(word.isdecimal() for word in arm)]
    return [arm for arm in sized if arm in whole or len(parts[arm]) > 1 or (arm in sided and len(sided) == 2)]


def _single(headings: list[Heading], named: Mapping[str, Heading], arms: list[Words]) -> Found:
    """With fewer than two arms to be found, each column has the role that its own header gives it."""
    found = Found()
    parts = ("events", "others", "n", "exposure", "mean", "sd")
    sides = {side_of(h.words) for h in headings if h.part in parts} | {role.split("_")[0] for role in named}
    for part in parts:
        own = [h for h in headings if h.part == part]
        for side in (TREATED, CONTROL):
            found.offer(f"{side}_{part}", [h for h in own if side_of(h.words) == side and len(h.words - _PLAIN) == 1])
        plain = [h for h in own if not h.words - _PLAIN]
        lone_arm = arms if not {TREATED, CONTROL} <= sides and not any(h.words for h in plain) else []
        is_whole = any(not h.words and h.part in _SIZES for h in headings)
        found.offer(part, plain or [h for h in own if h.words in lone_arm and not is_whole])
    return found


def _pair(
    arms: list[Words], headings: list[Heading], named: Mapping[str, Heading], treated: str | None, control: str | None
) -> tuple[tuple[Words, Words], str | None]:
    """The treated arm and the control, and anything that had to be assumed to tell them apart."""
    pairs = list(permutations(arms, 2))
    told = False
    for place, (side, label) in enumerate(((TREATED, treated), (CONTROL, control))):
        by_column = [h for role, h in named.items() if role.startswith(f"{side}_")]
        fitting = [
            arm for arm in arms if any(h.column == own.column for h in by_column for own in _own(arm, arms, headings))
        ]
        if label is not None:
            fitting = _called(label, side, arms)
        if fitting:
            pairs, told = [pair for pair in pairs if pair[place] in fitting], True
    if told and len(pairs) == 1:
        return pairs[0], None
    if not pairs:
        raise InputError("treated and control name the same arm's columns; give each its own")
    plausible = [(a, b) for a, b in pairs if side_of(a) != CONTROL and (side_of(b) != TREATED or side_of(a) == TREATED)]
    if any(side_of(b) == CONTROL for _, b in plausible):
        plausible = [(a, b) for a, b in plausible if side_of(b) == CONTROL]
    if len(plausible) == 1:
        return plausible[0], None
    numbers = {"".join(arm) for arm in arms}
    if numbers == {"1", "0"}:
        return (frozenset("1"), frozenset("0")), None
    if ["".join(arm) for arm in arms] == ["1", "2"]:  # in the other order, the usual reading is in doubt
        first = next(h.header for h in headings if h.words == arms[0])
        assumed = f"The headers do not name the arms, so that of {first!r} was taken as treated; or set control to 1."
        return (arms[0], arms[1]), assumed
    options = [Option(((TREATED, _name(a, headings)), (CONTROL, _name(b, headings)))) for a, b in plausible or pairs]
    question = (
        "it is not plain which arm is the control" if len(arms) == 2 else f"there are columns for {len(arms)} arms"
    )
    raise OpenChoice(question, options)


def _called(label: str, side: str, arms: list[Words]) -> list[Words]:
    words = naming_words(words_in(label))
    found = [arm for arm in arms if arm == words] or [arm for arm in arms if words and words <= arm]
    if not found:
        known = ", ".join(repr(" ".join(sorted(arm))) for arm in arms)
        raise InputError(f"{side} {label!r:.60} is not an arm in the headers, which are {known:.200}")
    return found


def _name(arm: Words, headings: list[Heading]) -> str:
    """The arm's words as a header of its own spells and orders them."""
    header = next(h.header for h in headings if arm <= h.words)
    spelt = " ".join(word for word in words_in(header) if naming_words([word]) & arm)
    return spelt if naming_words(spelt.split()) == arm else " ".join(sorted(arm))


def _outcome(
    pair: tuple[Words, Words], arms: list[Words], headings: list[Heading], named: Mapping[str, Heading]
) -> Found:
    """The columns of one outcome in both arms. Sizes serve every outcome; other columns name theirs, or none."""
    own = {
        side: [(h, h.words - arm - _PLAIN) for h in _own(arm, arms, headings)]
        for side, arm in zip((TREATED, CONTROL), pair, strict=True)
    }

    def columns_of(outcome: Words) -> Found:
        found = Found()
        for side, columns in own.items():
            for part in ("events", "others", "n", "exposure", "mean", "sd", "se"):
                exact = [h for h, rest in columns if h.part == part and rest == outcome]
                shared = [h for h, rest in columns if h.part == part and not rest and part in ("n", "exposure")]
                others = [h for h, _ in columns if h.part == part == "n"]
                found.offer(f"{side}_{part}", exact or shared or (others if len(others) > 1 else []))
        return found

    chosen = [
        rest
        for side in own
        for h, rest in own[side]
        for role, mine in named.items()
        if mine.column == h.column and not role.endswith("_n")
    ]
    if chosen or any(role.endswith(("_events", "_mean")) for role in named):
        found = columns_of(chosen[0] if chosen else frozenset())
        plain = columns_of(frozenset()).roles
        if chosen and not any(role.endswith("_mean") for role in plain):  # an SD with no mean of its own is this one's
            found.roles = {role: h for role, h in plain.items() if role.endswith(("_sd", "_se"))} | found.roles
        return found
    in_both = [rest for rest in dict.fromkeys(r for _, r in own[TREATED]) if rest in {r for _, r in own[CONTROL]}]
    counted = {rest for h, rest in own[TREATED] if h.part == "events"}
    outcomes = [rest for rest in in_both if rest in counted or not rest & _NOT_OUTCOMES]
    options = {rest: option for rest in outcomes if (option := _mapping(columns_of(rest), own, rest))}
    understood = [rest for rest in options if _is_whole(columns_of(rest))]
    # A column called events is the outcome. One called deaths may be only one outcome among others.
    names_an_outcome = any(h.part == "events" and "death" in h.header.lower() for h, rest in own[TREATED] if not rest)
    has_rivals = len(options) > 1 and (names_an_outcome or bool(counted.intersection(understood) - {frozenset()}))
    if frozenset() in understood and not has_rivals:
        return columns_of(frozenset())
    if len(options) == len(understood) == 1:
        return columns_of(understood[0])
    if options:
        question = "the arms have columns for several outcomes" if len(options) > 1 else "no header says events"
        raise OpenChoice(question, [option for option in options.values() if option])
    return columns_of(frozenset())


def _is_whole(found: Found) -> tuple[str, ...]:
    """The parts that both arms have, if they are enough for a result."""
    for parts in PARTS_OF_AN_ARM:
        if all(f"{side}_{part}" in found.roles for side in (TREATED, CONTROL) for part in parts):
            return parts
    return ()


def _mapping(found: Found, own: Mapping[str, list[tuple[Heading, Words]]], outcome: Words) -> Option | None:
    """The settings that would choose this outcome. A column whose header says no part may count events."""
    parts = _is_whole(found)
    if parts:
        roles = [f"{side}_{parts[0]}" for side in own]
        return Option(tuple(("column", f"{role}={found.roles[role].header}") for role in roles))
    unknown = {side: [h for h, rest in columns if rest == outcome and h.part is None] for side, columns in own.items()}
    if not outcome or outcome & _NOT_COUNTS or any(len(columns) != 1 for columns in unknown.values()):
        return None

    def both_have(*parts: str) -> bool:
        return any(all(f"{side}_{part}" in found.roles for side in own) for part in parts)

    if both_have("n", "exposure") and all(columns[0].holds == "counts" for columns in unknown.values()):
        part, meaning = "events", "if these count patients with the event"
    elif all(columns[0].holds == "numbers" for columns in unknown.values()) and _has_sd(own):
        part, meaning = "mean", "if these are the means"
    else:
        return None
    return Option(tuple(("column", f"{side}_{part}={columns[0].header}") for side, columns in unknown.items()), meaning)


def _has_sd(own: Mapping[str, list[tuple[Heading, Words]]]) -> bool:
    """Whether each arm has an SD that lacks its mean."""
    plain = [{h.part for h, rest in columns if not rest} for columns in own.values()]
    return all("sd" in parts and "mean" not in parts for parts in plain)
