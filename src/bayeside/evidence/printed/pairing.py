"""Stage 3: which estimate, standard error and P value belong to each interval, and which stand alone."""

from dataclasses import dataclass, field
from decimal import Decimal

from bayeside.evidence.printed import lexicon
from bayeside.evidence.printed.intervals import Interval, find_intervals, past_unit
from bayeside.evidence.printed.tokens import Kind, Sentence, Token

_PUNCTUATION = frozenset(",;:=")
_NEAR_CENTRE = Decimal("0.2")
"""How far from the middle, as a share of the interval's width, a number may lie that has no other claim to it."""
_REACH = 40
"""In tokens: how far a number or a P value may stand from what it belongs to."""


@dataclass
class Group:
    """Figures that belong together, in tokens `start` to `stop`."""

    start: int
    stop: int
    estimate: Token | None = None
    interval: Interval | None = None
    se: Token | None = None
    p_values: list[Token] = field(default_factory=list)
    problem: str | None = None
    """Why it cannot be read."""
    other: str | None = None
    """What it is, if it is known to be no result."""
    listed: bool = False
    """Whether it was paired by its place in a list, as "respectively" asks."""


def find_groups(sentence: Sentence) -> list[Group]:
    """Every interval, named estimate and P value of the sentence, each in exactly one group."""
    intervals = find_intervals(sentence)
    free = _free_numbers(sentence, intervals)
    groups: list[Group] = []
    since = 0
    for run in _runs(sentence, intervals):
        numbers = [
            token for token in sentence.between(max(since, run[0].start - 2 * _REACH), run[0].start) if token in free
        ]
        paired = _pair_in_order(run, numbers) if len(run) > 1 else [_pair(sentence, run[0], numbers, since, free)]
        groups += paired
        if paired[-1].other is None or paired[-1].estimate:
            since = paired[-1].stop
    groups += _without_intervals(sentence, free - {group.estimate for group in groups if group.estimate})
    groups.sort(key=lambda group: group.start)
    return sorted([*groups, *_share_out_p_values(sentence, groups)], key=lambda group: group.start)


def _free_numbers(sentence: Sentence, intervals: list[Interval]) -> set[Token]:
    """The numbers that are not limits, test statistics, standard deviations, denominators or times."""
    taken = {index for interval in intervals for index in range(interval.start, interval.stop)}
    numbers = (token for token in sentence.tokens if token.kind is Kind.NUMBER and token.index not in taken)
    return {number for number in numbers if number.value.is_finite() and not _is_spoken_for(sentence, number)}


def _is_spoken_for(sentence: Sentence, number: Token) -> bool:
    before, after = sentence[number.index - 1], sentence[number.index + 1]
    if _label_of(sentence, number).word in lexicon.STATISTICS or before.text == "/":
        return True
    if after.text == "/" and sentence[number.index + 2].kind is Kind.NUMBER and not number.decimals:
        return sentence[number.index + 2].value not in (100, 1000, 10_000, 100_000)
    is_a_fragment = before.text in (",", ".") and before.start == sentence[number.index - 2].end == number.start - 1
    if is_a_fragment and sentence[number.index - 2].kind is Kind.NUMBER and not number.decimals:
        return True  # of a number in the other notation
    return before.word in ("per", "every", "each") or (
        before.word in lexicon.TIME_PREPOSITIONS
        and not number.percent
        and before.word != "over"
        and after.word.rstrip("s") in ("day", "week", "month", "year", "h", "hour", "min")
    )


def _label_of(sentence: Sentence, number: Token) -> Token:
    """The token that names a number, as "SE" does in "SE = 0.4" and "F" in "F(1, 40) = 5.2"."""
    before = sentence[number.index - 1]
    if before.text not in ("=", ":", ",") and before.word != "of":
        return before
    label = sentence[before.index - 1]
    if label.kind is Kind.CLOSE and before.text == "=":
        return sentence[label.partner - 1]
    return before if before.text == "," and len(label.word) < 2 else label


def _runs(sentence: Sentence, intervals: list[Interval]) -> list[list[Interval]]:
    """Intervals that follow one another with no estimate between them are a list."""
    runs: list[list[Interval]] = []
    for interval in intervals:
        previous = runs[-1][-1] if runs else None
        gap = sentence.between(previous.stop, interval.start) if previous else []
        joined = any(token.word in (",", "and") for token in gap) and all(_is_filler(token) for token in gap)
        if previous and joined and _is_a_ci(previous) and _is_a_ci(interval) and not interval.labelled:
            runs[-1].append(interval)
        else:
            runs.append([interval])
    return runs


def _is_filler(token: Token) -> bool:
    return token.kind in (Kind.OPEN, Kind.CLOSE) or token.word in (",", "and") or is_unit(token)


def is_unit(token: Token) -> bool:
    return token.kind is Kind.WORD and lexicon.UNIT.fullmatch(token.word) is not None


def _is_a_ci(interval: Interval) -> bool:
    return interval.label is not None and interval.label.kind is Kind.CI


def _pair_in_order(run: list[Interval], numbers: list[Token]) -> list[Group]:
    estimates = numbers[-len(run) :]
    if len(estimates) == len(run) and all(i.holds(n.value) for i, n in zip(run, estimates, strict=True)):
        return [Group(n.index, i.stop, n, i, listed=True) for i, n in zip(run, estimates, strict=True)]
    problem = "the text does not show which estimate belongs to this interval"
    return [Group(interval.start, interval.stop, interval=interval, problem=problem) for interval in run]


def _pair(sentence: Sentence, interval: Interval, numbers: list[Token], since: int, free: set[Token]) -> Group:
    """An interval with its estimate: the number that a measure's name points to, or that stands next to it."""
    group = Group(interval.start, interval.stop, interval=interval)
    adjacent = _adjacent(sentence, interval, numbers)
    if interval.is_spread:
        group.estimate, group.other = adjacent, "an interquartile or other range"
        if adjacent and sentence[interval.stop + 1].kind is Kind.CI:
            group.estimate = None  # "3.1 (IQR 2-5; 95% CI ...)": the estimate is still needed
        return group
    named = _named(sentence, interval, numbers, since)
    if not interval.labelled and not _stands_as_limits(sentence, interval, adjacent, named):
        group.other = "a range"
        return group
    rivals = _rivals(sentence, interval, numbers, adjacent, named) or _following(sentence, interval, free)
    if len(rivals) == 1:
        group.estimate = rivals[0]
    elif rivals:
        group.problem = f"either {rivals[0].text} or {rivals[-1].text} could be the estimate for this interval"
    elif named or adjacent:
        group.estimate = named or adjacent  # which lies outside, and is refused for that
    else:
        group.problem = "the interval has no estimate beside it"
    if group.estimate:
        group.start, group.stop = min(group.start, group.estimate.index), max(group.stop, group.estimate.index + 1)
    return group


def _adjacent(sentence: Sentence, interval: Interval, numbers: list[Token]) -> Token | None:
    """The number that only its unit, punctuation and other statistics part from the interval."""
    for number in reversed(numbers[-4:]):
        gap = list(sentence.outside_asides(past_unit(sentence, number), interval.start))
        if any(token.kind is Kind.CLOSE for token in gap):
            continue  # the number is in an aside of its own
        return number if all(_is_incidental(token) for token in gap) else None
    return None


def _is_incidental(token: Token) -> bool:
    if token.kind is Kind.WORD:
        return token.word in lexicon.STATISTICS or token.word in (
            "from",
            "with",
            "a",
            "two-sided",
            "2-sided",
            "one-sided",
            "1-sided",
        )
    return token.kind not in (Kind.NAME, Kind.VERSUS)


def _named(sentence: Sentence, interval: Interval, numbers: list[Token], since: int) -> Token | None:
    """The first number after the last name of a comparison, of those that are linked to it as its value."""
    if not numbers:
        return None
    stretch = sentence.between(max(since, interval.start - _REACH), numbers[-1].index)
    name = next(
        (token for token in reversed(stretch) if token.kind is Kind.NAME or token.word in lexicon.ONE_GROUP), None
    )
    if (
        name is None
        or name.tag in ("", "proportion")
        or (
            0 <= sentence[name.bracket].partner < interval.start - 1
            and sentence[name.bracket].partner > numbers[-1].index
        )
    ):
        return None
    return next((n for n in numbers if n.index > name.index and is_value_of(sentence, name, n)), None)


def is_value_of(sentence: Sentence, name: Token, number: Token) -> bool:
    """As in "HR 0.8", "HR (95% CI) of 0.8", "HR for death, 0.8" and "the HR at 2 years was 0.8"."""
    if follows_directly(sentence, name, number):
        return True
    before = sentence[number.index - 1]
    linked = before.word in lexicon.COPULAS or (before.text in ",:=" and (number.decimals > 0 or number.percent))
    return linked and number.bracket == name.bracket


def follows_directly(sentence: Sentence, name: Token, number: Token) -> bool:
    if number.index - name.index > _REACH:
        return False
    return all(
        token.text in _PUNCTUATION or token.kind in (Kind.CI, Kind.CLOSE) or token.word in ("of", "was", "were", "is")
        for token in sentence.outside_asides(name.index + 1, number.index)
    )


def _stands_as_limits(sentence: Sentence, interval: Interval, adjacent: Token | None, named: Token | None) -> bool:
    """Whether two numbers without a label are an estimate's limits, and not years, doses or the ends of a scale."""
    before, last = sentence[interval.start - 1], interval.figures[-1]
    if before.kind is not Kind.OPEN and before.text not in (",", ";") and before.word != "from":
        return adjacent is not None and adjacent is named and interval.holds(adjacent.value)
    estimate = adjacent or (named if before.kind is Kind.OPEN else None)
    if estimate is None or sentence[estimate.index - 1].word in lexicon.BOUNDS:
        return False
    unit = sentence[last.index + 1]
    if (
        is_unit(unit)
        and sentence[estimate.index + 1].kind is Kind.WORD
        and sentence[estimate.index + 1].word != unit.word
    ):
        return False
    return (
        estimate is named
        or interval.holds(estimate.value)
        or (_is_a_ci(interval) and interval.holds(-estimate.value))
        or estimate.decimals == last.decimals > 0
        or sentence[last.index + 1].word in lexicon.DOWN | lexicon.UP
    )


def _rivals(
    sentence: Sentence, interval: Interval, numbers: list[Token], adjacent: Token | None, named: Token | None
) -> list[Token]:
    """The numbers with a claim to be the estimate, the weaker claims dropped."""
    if adjacent and adjacent is not named and _qualifies(sentence, adjacent, interval):
        others = [n for n in numbers if not _qualifies(sentence, n, interval) and _is_central(interval, n.value)]
        if named or others:
            adjacent = None
    claims = [number for number in dict.fromkeys((named, adjacent)) if number]
    if len(claims) == 1 and (adjacent or interval.holds(claims[0].value)):
        return claims
    inside = [number for number in claims if interval.holds(number.value)]
    if len(inside) > 1:
        return [number for number in inside if _is_central(interval, number.value)] or inside
    if inside or adjacent:
        return inside
    clause = sentence[interval.start].clause
    loose = [
        n
        for n in numbers
        if n.clause == clause and not _qualifies(sentence, n, interval) and not is_an_arm(sentence, n)
    ]
    return [number for number in loose if _is_central(interval, number.value)]


def _qualifies(sentence: Sentence, number: Token, interval: Interval) -> bool:
    """Whether it tells when, in whom or against what: "for 2.5 mg", "at week 12", "our 0.25 kg margin"."""
    before = sentence[number.index - 1]
    if before.word in lexicon.BOUNDS or (before.word in lexicon.COUNTED and not number.decimals and not number.percent):
        return True
    nearby = sentence.between(number.index - 2, past_unit(sentence, number) + 1)
    if any(token.word in lexicon.CRITERIA for token in nearby):
        return True
    return before.word in lexicon.PREPOSITIONS and before.word not in ("of", "by", "to", "from")


def is_an_arm(sentence: Sentence, number: Token) -> bool:
    """Whether it is one side of "12% vs 15%"."""
    return Kind.VERSUS in (sentence[number.index - 1].kind, sentence[past_unit(sentence, number)].kind)


def _is_central(interval: Interval, value: Decimal) -> bool:
    """On the scale of a difference, of a ratio, or of an efficacy in percent."""
    if interval.low is None or interval.high is None or not (interval.low.is_finite() and interval.high.is_finite()):
        return interval.holds(value) and (interval.low, interval.high) != (None, None)
    scales = [(interval.low, value, interval.high)]
    for figures in (scales[0], tuple(100 - figure for figure in scales[0])):
        if min(figures) > 0:
            scales.append((figures[0].ln(), figures[1].ln(), figures[2].ln()))
    return any(abs(middle - (low + high) / 2) <= _NEAR_CENTRE * abs(high - low) for low, middle, high in scales)


def _following(sentence: Sentence, interval: Interval, free: set[Token]) -> list[Token]:
    """An estimate that is printed after its interval, as in "(95% CI 0.5 to 0.9; OR 0.7)"."""
    stretch = sentence.between(interval.stop, interval.stop + 7)
    for position, name in enumerate(stretch):
        if name.kind is Kind.NAME:
            number = next((token for token in stretch[position:] if token in free), None)
            alone = (
                number
                and sentence[number.index + 1].kind is not Kind.OPEN
                and not any(t.kind is Kind.CI for t in sentence.between(number.index, number.index + 4))
            )
            if number and alone and follows_directly(sentence, name, number) and _is_central(interval, number.value):
                return [number]
        if name.kind not in (Kind.MARK, Kind.P):
            break
    return []


def _without_intervals(sentence: Sentence, free: set[Token]) -> list[Group]:
    """The estimates that a measure's name points to, or that open the sentence, and that have no interval."""
    groups = []
    name: Token | None = None
    for token in sentence.tokens:
        if token.kind is Kind.NAME and token.tag != "proportion":
            name = token
        elif token.word in lexicon.ONE_GROUP and not (name and token.index - name.index <= 3):
            name = None
        elif token.kind is Kind.NUMBER and (token.index == 0 or (name and is_value_of(sentence, name, token))):
            group = Group(token.index, past_unit(sentence, token), token)
            _add_standard_error(sentence, group)
            precise = group.se or Kind.P in (sentence[group.stop].kind, sentence[group.stop + 1].kind)
            if token in free and not is_an_arm(sentence, token) and (name or precise):
                groups.append(group)
            name = None
    return groups


def _add_standard_error(sentence: Sentence, group: Group) -> None:
    stretch = sentence.between(group.start + 1, group.stop + 5)
    number = next((token for token in stretch if token.kind is Kind.NUMBER), None)
    if number is not None:
        label = _label_of(sentence, number)
        if (
            label.word in lexicon.STANDARD_ERRORS
            or sentence.quote(label.index - 1, label.index + 1).lower() == "standard error"
        ):
            group.se, group.stop = number, number.index + 1
        elif label.text == "±":
            group.problem = "± may be an SD, a standard error or half an interval; give the interval, or write 'SE'"


def _share_out_p_values(sentence: Sentence, groups: list[Group]) -> list[Group]:
    """Gives each P value to the result that it tests. Those that test something else are returned, as groups."""
    results = [group for group in groups if group.other is None]
    alone: list[Group] = []
    position = 0
    for p in (token for token in sentence.tokens if token.kind is Kind.P):
        while position < len(results) and results[position].start < p.index:
            position += 1
        before = results[position - 1] if position else None
        after = results[position] if position < len(results) else None
        if before and _tests(sentence, p, before):
            before.p_values.append(p)
            before.stop = max(before.stop, p.index + 1)
        elif after and _leads_to(sentence, p, after):
            after.p_values.append(p)
        else:
            alone.append(Group(p.index, p.index + 1, p_values=[p]))
    return alone


def is_another_test(sentence: Sentence, p: Token) -> bool:
    """Whether the P value is one-sided, or is for non-inferiority, a trend or an interaction."""
    start, stop = p.index, p.index + 1
    while sentence[start - 1].kind is Kind.WORD and start > p.index - 4:
        start -= 1
    while sentence[stop].kind is Kind.WORD and stop < p.index + 5:
        stop += 1
    if sentence[stop].kind is Kind.OPEN and sentence[stop].partner <= stop + 3:
        stop = sentence[stop].partner
    return lexicon.OTHER_TEST.search(sentence.quote(start, stop)) is not None


def _tests(sentence: Sentence, p: Token, group: Group) -> bool:
    """Whether a P value tests the result before it: nothing between them brings in another outcome."""
    if p.index < group.stop:
        return True
    if p.index - group.stop > _REACH:
        return False
    gap = list(sentence.outside_asides(group.stop, p.index))
    if is_another_test(sentence, p) or any(is_another_test(sentence, other) for other in group.p_values[-2:]):
        gap = [token for token in gap if token.word != "and"]
    elif group.p_values:
        return False
    for token in gap:
        if (
            token.kind is Kind.NUMBER and not _is_spoken_for(sentence, token)
        ) or token.word in lexicon.CONJUNCTIONS | lexicon.VERBS:
            return False
        following = sentence[token.index + 1]
        if token.text == "," and token.bracket < 0 and following.kind is Kind.WORD and p.bracket >= 0:
            return following.word == "respectively"
    return True


def _leads_to(sentence: Sentence, p: Token, group: Group) -> bool:
    """Whether a P value tests the result after it, as in "(P=0.005, adjusted HR 0.33 [0.15 to 0.74])"."""
    if group.start - p.index > _REACH or sentence[group.start].clause != p.clause:
        return False
    gap = sentence.between(p.index + 1, group.start)
    words = [token for token in gap if token.kind is Kind.WORD and token.word not in lexicon.STATISTICS]
    if any(token.word in lexicon.CONJUNCTIONS or token.kind is Kind.P for token in gap) or len(words) > 3:
        return False
    # In "(P=0.01; OR 2.0, 1.2 to 3.3; P=0.02)" each has its own.
    own = sentence.between(group.start, group.stop + 3)
    return not any(token.kind is Kind.P and token.bracket == p.bracket for token in own)
