"""Stage 8: every group of figures, and every clause that reports a comparison without any, as a `Printed`."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import groupby

from bayeside.evidence.printed import lexicon
from bayeside.evidence.printed.consistency import PrintedP
from bayeside.evidence.printed.counts import Count, find_counts, shares
from bayeside.evidence.printed.intervals import past_unit
from bayeside.evidence.printed.naming import ONE_GROUP, RATIOS, Name, after_brackets, name_estimates
from bayeside.evidence.printed.outcomes import Outcome, find_outcome, is_primary, primary_definition
from bayeside.evidence.printed.pairing import Group, find_groups, is_another_test, is_unit
from bayeside.evidence.printed.signs import Directions, find_directions
from bayeside.evidence.printed.tokens import Kind, Sentence, Token, read_sentences

_LONGEST_QUOTE = 400
_CONTEXT = 80
"""In tokens: how much of its clause is searched for what a result's percentages are of."""


@dataclass(frozen=True)
class Printed:
    """One thing that looks like a result: its figures as they stand, and what the words about them say."""

    words: str = field(compare=False)
    outcome: str | None = field(default=None, compare=False)
    primary: bool = field(default=False, compare=False)
    problem: str | None = None
    other: str | None = None
    value: Decimal | None = None
    low: Decimal | None = None
    high: Decimal | None = None
    se: Decimal | None = None
    p: PrintedP | None = None
    other_p: bool = False
    """Whether it has a P value that does not test for a difference."""
    named: str | None = None
    firm: bool = False
    level: Decimal | None = None
    one_sided: bool = False
    credible: bool = False
    percent: bool = False
    points: bool = False
    unit: str | None = None
    per: int = 1
    per_time: bool = False
    directions: Directions = (0, 0, 0)
    shares: tuple[Decimal, ...] = field(default=(), compare=False)
    """The percentages that lead up to it, such as each arm's."""
    context: str = field(default="", compare=False)
    """The words of its clause, up to and a little past its figures."""
    in_prose: bool = field(default=False, compare=False)
    """Whether it is part of a sentence or of a longer text, and not a bare result."""
    counts: tuple[Count, Count] | None = field(default=None, compare=False)

    @property
    def figures(self) -> str:
        if self.low is None or self.high is None:
            return str(self.value)
        return f"{self.value} ({self.low} to {self.high})"

    @property
    def largest(self) -> Decimal:
        """The size of the largest figure."""
        return max((abs(x) for x in (self.value, self.low, self.high) if x is not None), default=Decimal(0))

    @property
    def of_one_group(self) -> bool:
        return self.named in (ONE_GROUP, "proportion")


@dataclass
class _Entry:
    """A group with its name and signs, and the tokens `start` to `stop` of the words that are about it."""

    group: Group
    name: Name | None
    directions: Directions
    start: int = 0
    stop: int = 0

    @property
    def is_a_result(self) -> bool:
        """Whether it is, or may be, a comparison."""
        return self.group.other is None and (self.name is None or self.name.compares)


def account_for(text: str, decimal_mark: str) -> list[Printed]:
    """All that looks like a result in a tidy text, in the order printed."""
    sentences = read_sentences(text, decimal_mark)
    definition = primary_definition(sentences)
    labels = [token for sentence in sentences for token in sentence.tokens if token.kind is Kind.CI]
    levels = {label.value for label in labels if label.value}
    usual = Token(Kind.CI, value=levels.pop() if len(levels) == 1 else Decimal(0))
    usual.tag = "credible" if labels and all(label.tag for label in labels) else ""
    return [printed for sentence in sentences for printed in _of_sentence(sentence, definition, usual)]


def _of_sentence(sentence: Sentence, definition: str | None, usual: Token) -> list[Printed]:
    groups = find_groups(sentence)
    entries: dict[int, list[_Entry]] = {}
    for parts in zip(groups, name_estimates(sentence, groups), find_directions(sentence, groups), strict=True):
        entries.setdefault(sentence[parts[0].start].clause, []).append(_Entry(*parts))
    found = []
    for clause, tokens in groupby(sentence.tokens, key=lambda token: token.clause):
        indices = [token.index for token in tokens]
        found += _of_clause(sentence, indices[0], indices[-1] + 1, entries.get(clause, []), definition, usual)
    return found


def _of_clause(
    sentence: Sentence, start: int, stop: int, entries: list[_Entry], definition: str | None, usual: Token
) -> list[Printed]:
    _set_aside(sentence, entries)
    results = [entry for entry in entries if entry.is_a_result]
    if not results and _reports_a_comparison(sentence, start, stop, entries):
        results = [_Entry(Group(_first_figure(sentence, start, stop), stop), None, (0, 0, 0))]
    _share_out_words(sentence, start, stop, results)
    in_order = len(results) > 1 and any(token.word == "respectively" for token in sentence.between(start, stop))
    found: list[tuple[int, Printed]] = []
    outcome: Outcome | None = None
    previous: Printed | None = None
    for entry in results:
        group, earlier = entry.group, outcome
        outcome = find_outcome(sentence, entry.start, group.start, entry.name.token if entry.name else None, earlier)
        name = outcome.name if outcome and not in_order else None
        primary = is_primary(
            sentence.quote(entry.start, group.stop if group.estimate is None else group.start), name, definition
        )
        counts = find_counts(sentence, entry.start, group.start if group.estimate else entry.stop)
        if previous and outcome is earlier and _shares_a_bracket(sentence, entry):
            primary, counts = primary or previous.primary, counts or previous.counts
        elif previous and name and name == previous.outcome and lexicon.PRIMARY.search(name):
            primary = True
        previous = replace(_described(sentence, entry, start, usual), outcome=name, primary=primary, counts=counts)
        found.append((group.start, previous))
    for entry in entries:
        if not entry.is_a_result:
            entry.start, entry.stop = entry.group.start, after_brackets(sentence, entry.group)
            if len(entries) == 1:
                entry.start, entry.stop = start, stop
            found.append((entry.group.start, _described(sentence, entry, start, usual)))
    return [printed for _, printed in sorted(found, key=lambda placed: placed[0])]


def _shares_a_bracket(sentence: Sentence, entry: _Entry) -> bool:
    return 0 <= sentence[entry.group.start].bracket < entry.start


def _set_aside(sentence: Sentence, entries: list[_Entry]) -> None:
    """Marks what is known to be no comparison of its own."""
    unnamed = [entry for entry in entries if entry.name is None and _is_of_an_arm(sentence, entry.group)]
    if len(unnamed) + sum(entry.name is not None and not entry.name.compares for entry in entries) > 1:
        for entry in unnamed:
            entry.name = Name(ONE_GROUP)
    for entry in entries:
        group, measure = entry.group, entry.name.measure if entry.name else None
        if measure == "NNT":
            group.other = "a number needed to treat, which restates a difference"
        elif measure in RATIOS and group.interval is None and group.estimate and _has_a_unit(sentence, group.estimate):
            group.other = "a rate or a measurement, not a ratio"


def _has_a_unit(sentence: Sentence, number: Token) -> bool:
    return number.percent or is_unit(sentence[number.index + 1])


def _is_of_an_arm(sentence: Sentence, group: Group) -> bool:
    """As in "69% (64 to 74) in the treated group"."""
    if group.estimate is None or group.interval is None or sentence[group.estimate.index - 1].kind is Kind.OPEN:
        return False
    after = past_unit(sentence, sentence[after_brackets(sentence, group) - 1])
    return (
        sentence[after].word in ("in", "with", "on", "for", "among")
        and sentence[group.estimate.index - 1].word != "by"
        and not any(
            token.kind is Kind.VERSUS or token.word in lexicon.COMPARING - lexicon.DOWN - lexicon.UP
            for token in sentence.between(group.start - 12, after + 12)
        )
        and (group.interval.low or 0) >= 0
        and (group.estimate.percent or group.estimate.value > 3)
    )


def _reports_a_comparison(sentence: Sentence, start: int, stop: int, entries: list[_Entry]) -> bool:
    """Whether a clause that has no estimate or P value still sets groups side by side, or gives the primary result."""
    if sum(entry.name is not None and not entry.name.compares for entry in entries) > 1:
        return True
    tokens = sentence.between(start, stop)
    numbers = [token for token in tokens if token.kind is Kind.NUMBER]
    words = sentence.quote(start, stop)
    if lexicon.PRIMARY.search(words) and (
        lexicon.VERDICT.search(words) or any(entry.group.estimate and entry.name for entry in entries)
    ):
        return True
    if len(numbers) < 2:
        return False
    for token in tokens:
        if (
            token.kind is Kind.VERSUS
            and sentence[token.index + 1].kind is Kind.NUMBER
            and numbers[0].index < token.index
        ):
            return True
    if any(token.kind is Kind.VERSUS for token in tokens) and sum(n.decimals > 0 or n.percent for n in numbers) > 1:
        return True
    names_an_arm = any(token.word in lexicon.ARMS for token in tokens)
    return names_an_arm and (
        sum(number.percent for number in numbers) > 1 or find_counts(sentence, start, stop) is not None
    )


def _first_figure(sentence: Sentence, start: int, stop: int) -> int:
    verb = next((token.index for token in sentence.between(start, stop) if token.word in lexicon.VERBS), start)
    return next((token.index for token in sentence.between(verb, stop) if token.kind is Kind.NUMBER), stop)


def _share_out_words(sentence: Sentence, start: int, stop: int, results: list[_Entry]) -> None:
    """Cuts the clause between its results, at the first comma or conjunction after each one's figures."""
    for entry, following in zip(results, [*results[1:], None], strict=False):
        entry.start, entry.stop = start, stop
        if following is None:
            break
        end = following.group.start
        gap = sentence.between(entry.group.stop, end)
        joints = [
            token
            for token in gap
            if token.text in (",", ";") or token.word in lexicon.CONJUNCTIONS or token.kind is Kind.VERSUS
        ]
        closing = [token.index + 1 for token in gap if token.kind is Kind.CLOSE and token.partner < entry.group.stop]
        outside = [token.index for token in joints if token.index >= max(closing, default=0)]
        entry.stop = start = outside[0] if outside else max(closing, default=min(entry.group.stop, end))


def _words(sentence: Sentence, entry: _Entry) -> str:
    words = sentence.quote(entry.start, max(entry.stop, entry.group.stop)).strip(" ,;.")
    if len(words) <= _LONGEST_QUOTE:
        return words
    opening, ending = words[: _LONGEST_QUOTE // 3], words[-2 * _LONGEST_QUOTE // 3 :]
    return f"{opening.rpartition(' ')[0]} … {ending.partition(' ')[2]}"


def _described(sentence: Sentence, entry: _Entry, clause_start: int, usual: Token) -> Printed:
    group, words = entry.group, _words(sentence, entry)
    estimate, interval = group.estimate, group.interval
    if group.other:
        return Printed(words, other=group.other)
    if estimate is None:
        lacking = (
            "it has a P value, but no estimate of the effect"
            if group.p_values
            else "it gives no estimate of the effect"
        )
        return Printed(words, problem=group.problem or lacking)
    tests = [p for p in group.p_values if not is_another_test(sentence, p)]
    end = after_brackets(sentence, group)
    context = max(clause_start if _shares_a_bracket(sentence, entry) else entry.start, estimate.index - _CONTEXT)
    printed = Printed(
        words,
        problem=group.problem,
        value=estimate.value,
        se=group.se.value if group.se else None,
        p=PrintedP(tests[0].value, tests[0].tag) if tests else None,
        other_p=len(tests) < len(group.p_values),
        named=entry.name.measure if entry.name else None,
        firm=entry.name is not None and entry.name.is_certain,
        directions=entry.directions,
        in_prose=len(words) < len(sentence.text.strip(" ,;."))
        or any(token.word in lexicon.VERBS for token in sentence.between(entry.start, entry.stop)),
        shares=shares(sentence, context, estimate.index),
        context=sentence.quote(context, min(end + 8, entry.stop)),
    )
    printed = _with_units(sentence, entry, estimate, printed)
    if interval is None:
        return printed
    label = interval.label or usual
    problem = printed.problem
    if interval.low is None and interval.high is None:
        problem = "its interval does not have two limits that can be read"
    elif (
        interval.doubtful_dash
        and interval.low is not None
        and interval.high is not None
        and interval.low < estimate.value < -interval.high
    ):
        problem = f"the dash before {interval.high} may be a minus sign; write 'to' between the limits"
    low, high = (limit if limit is not None and limit.is_finite() else None for limit in (interval.low, interval.high))
    level = label.value or usual.value
    sides = sentence.quote(min(label.index, interval.start) - 2, interval.stop) if interval.labelled else label.text
    return replace(
        printed,
        problem=problem,
        low=low,
        high=high,
        level=level / 100 if level else None,
        credible=bool(label.tag),
        one_sided=lexicon.ONE_SIDED.search(sides) is not None,
    )


def _with_units(sentence: Sentence, entry: _Entry, estimate: Token, printed: Printed) -> Printed:
    """A unit may follow the estimate, its upper limit or its bracket, or be given with the measure's name."""
    group = entry.group
    figures = [estimate, *(group.interval.figures if group.interval else ())]
    end = after_brackets(sentence, group)
    name = entry.name.token if entry.name else None
    lead = sentence.between(name.index + 1, estimate.index) if name and name.index >= entry.start else []
    said = sentence.quote(lead[0].index, estimate.index).lower() if lead else ""
    trailing = sentence.quote(end, end + 2).lower()
    points = (
        any(figure.tag == "points" for figure in figures)
        or "percentage point" in said.replace("-", " ")
        or trailing.startswith("percentage point")
    )
    percent = (
        any(figure.percent for figure in figures)
        or any(token.text == "%" and sentence[token.index + 1].kind is not Kind.WORD for token in lead)
        or trailing.startswith(("%", "percent"))
    )
    places = estimate.index + 1, figures[-1].index + 1, end
    unit = next(filter(None, (_unit_at(sentence, place) for place in places)), None)
    if printed.named == "RD" and unit == "points":
        points = True
    tail = sentence.quote(estimate.index, past_unit(sentence, sentence[end - 1]) + 2)
    per = lexicon.PER.search(f"{said} {tail}")
    currency = next((figure.tag for figure in figures if figure.tag and not figure.percent), None)
    return replace(
        printed,
        percent=percent or points,
        points=points,
        unit="%" if percent or points else currency or unit,
        per=_denominator(per["size"]) if per else 1,
        per_time=bool(per and per["time"]),
    )


def _unit_at(sentence: Sentence, index: int) -> str | None:
    stop = index
    while is_unit(sentence[stop]) or (stop > index and sentence[stop].word == "per" and is_unit(sentence[stop + 1])):
        stop += 1
    return sentence.quote(index, stop) or None


def _denominator(size: str | None) -> int:
    size = (size or "thousand").lower().removeprefix("1 ").replace(",", "")
    return {"hundred": 100, "thousand": 1000, "million": 10**6}.get(size) or int(size)
