"""All the figures of a sentence as groups: those with an interval, and those that stand without one."""

from bayeside.evidence.printed import lexicon
from bayeside.evidence.printed.intervals import Interval, find_intervals, past_unit
from bayeside.evidence.printed.p_values import share_out_p_values
from bayeside.evidence.printed.pairing import Group, pair_intervals
from bayeside.evidence.printed.roles import (
    REACH,
    is_a_verdict,
    is_an_arm,
    is_spoken_for,
    is_value_of,
    label_of,
)
from bayeside.evidence.printed.tokens import Kind, Sentence, Token

_NEW_STATEMENT = lexicon.CONJUNCTIONS | lexicon.VERBS | lexicon.DOWN | lexicon.UP | {"despite"}
_LIMITS_REACH = 6
"""In tokens: how far after an interval's label its limits are looked for."""
_UNREAD_LIMITS = "its interval could not be read; write it as in '95% CI 0.55 to 1.04'"


def find_groups(sentence: Sentence) -> list[Group]:
    """Every interval, named estimate and P value of the sentence, each in exactly one group, in the order printed."""
    intervals = find_intervals(sentence)
    free = _free_numbers(sentence, intervals)
    groups = pair_intervals(sentence, intervals, free)
    groups += _without_intervals(sentence, free - {group.estimate for group in groups if group.estimate})
    groups += _unread_intervals(sentence, groups)
    groups += share_out_p_values(sentence, _in_order(groups))
    return _in_order(groups + _side_by_side(sentence, groups))


def _in_order(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: group.start)


def _free_numbers(sentence: Sentence, intervals: list[Interval]) -> set[Token]:
    """The numbers that are not limits, test statistics, standard deviations, denominators or times."""
    taken = {index for interval in intervals for index in range(interval.start, interval.stop)}
    numbers = (token for token in sentence.tokens if token.kind is Kind.NUMBER and token.index not in taken)
    return {number for number in numbers if number.value.is_finite() and not is_spoken_for(sentence, number)}


def _without_intervals(sentence: Sentence, free: set[Token]) -> list[Group]:
    """The estimates that a measure's name points to, or that open the sentence, and that have no interval."""
    groups = []
    name: Token | None = None
    for token in sentence.tokens:
        if token.kind is Kind.NAME and token.tag != "proportion":
            is_narrative = is_a_verdict(sentence, token) and sentence[token.index + 1].word in ("in", "between")
            is_of_subgroups = sentence[token.index - 1].word == "subgroup"  # a test of heterogeneity
            name = None if is_narrative or is_of_subgroups else token
        elif token.word in lexicon.ONE_GROUP and not (name and token.index - name.index <= 3):
            name = None
        elif token.kind is Kind.NUMBER and (token.index == 0 or (name and is_value_of(sentence, name, token))):
            group = Group(token.index, past_unit(sentence, token), token)
            _add_standard_error(sentence, group)
            precise = group.se or Kind.P in (sentence[group.stop].kind, sentence[group.stop + 1].kind)
            if name and lexicon.PLANNED.search(sentence.quote(name.index - 4, name.index)):
                group.other = "a figure of the study's plan"
            if token in free and not is_an_arm(sentence, token) and (name or precise):
                groups.append(group)
            name = None
    return groups


def _unread_intervals(sentence: Sentence, groups: list[Group]) -> list[Group]:
    """Each "95% CI" that has figures after it and is part of no group, so that it is listed and not passed over."""
    taken = {index for group in groups for index in range(group.start, group.stop)}
    unread = []
    for label in sentence.tokens:
        if label.kind is not Kind.CI or not label.value:
            continue
        stretch = sentence.between(label.index, label.index + _LIMITS_REACH)
        figures = [token for token in stretch if token.kind is Kind.NUMBER and token.bracket == label.bracket]
        is_prose = any(token.word in lexicon.VERBS for token in stretch)  # "the 95% CI was within 1 day"
        if figures and not is_prose and taken.isdisjoint(token.index for token in stretch):
            unread.append(Group(label.index, figures[-1].index + 1, problem=_UNREAD_LIMITS))
    return unread


def _add_standard_error(sentence: Sentence, group: Group) -> None:
    stretch = sentence.between(group.start + 1, group.stop + 5)
    number = next((token for token in stretch if token.kind is Kind.NUMBER), None)
    if number is not None:
        label = label_of(sentence, number)
        if (
            label.word in lexicon.STANDARD_ERRORS
            or sentence.quote(label.index - 1, label.index + 1).lower() == "standard error"
        ):
            group.se, group.stop = number, number.index + 1
        elif label.text == "±":
            group.problem = "± may be an SD, a standard error or half an interval; give the interval, or write 'SE'"


def _side_by_side(sentence: Sentence, groups: list[Group]) -> list[Group]:
    """Each bracket such as "(12% vs 15%)" that the sentence's words part from all of its results."""
    taken = {index for group in groups if group.other is None for index in range(group.start, group.stop)}
    brackets = {
        token.bracket: sentence[token.bracket]
        for token in sentence.tokens
        if token.kind is Kind.VERSUS and token.bracket >= 0 and sentence[token.index + 1].kind is Kind.NUMBER
    }
    return [
        Group(opener.index + 1, min(opener.partner, len(sentence)))
        for opener in brackets.values()
        if taken
        and opener.bracket < 0
        and taken.isdisjoint(range(opener.index, opener.partner))
        and not _reaches(sentence, range(opener.partner + 1, opener.partner + REACH), taken)
        and not _reaches(sentence, range(opener.index - 1, opener.index - REACH, -1), taken)
    ]


def _reaches(sentence: Sentence, path: range, taken: set[int]) -> bool:
    """Whether a result lies along this path, before any word that brings in another statement."""
    for index in path:
        token = sentence[index]
        if index in taken:
            return True
        if token.bracket < 0 and (token.word in _NEW_STATEMENT or token.kind is Kind.EDGE):
            return False
    return False
