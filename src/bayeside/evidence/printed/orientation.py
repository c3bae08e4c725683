"""Which way round a difference was taken: treated less control, or the reverse.

Papers often print a difference as its size. The words before it, and the two arms' own values, can show that.
"""

from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from bayeside.evidence.printed import lexicon
from bayeside.evidence.printed.comparatives import last_statement, words_of_direction
from bayeside.evidence.printed.lexicon import word_class
from bayeside.evidence.printed.roles import is_spoken_for
from bayeside.evidence.printed.tokens import Kind, Sentence, Token, is_main_verb

_LOSSES = lexicon.NOUNS_OF_CHANGE | word_class("loss losses lost lose drop fall improvement decreases")
"""More of one of these may be a smaller value, so a comparative beside it gives no sign."""
_NEGATIONS = word_class("no not neither nor without whether")
"""After one of these, a direction is denied or left open."""
_OF_A_NEW_STATEMENT = (
    lexicon.VERBS | lexicon.DOWN | lexicon.UP | _NEGATIONS | _LOSSES | word_class("but better worse with increases")
)
_MOST_FIGURES = 8
"""How many of the numbers before a difference are tried as the arms' values."""
_ADJUSTMENT = Decimal("0.1")
"""By what share an estimate may differ from the gap between the arms, and still be taken as that gap."""


@dataclass(frozen=True)
class Orientation:
    """The sign of treated less control, as each kind of evidence has it: -1, 1, or 0 where it says nothing."""

    by_words: int = 0
    by_arms: int = 0
    control_is_named: bool = False
    """If not, `by_arms` only supposes that the treated arm is printed first."""


def find_orientation(sentence: Sentence, start: int, estimate: Token) -> Orientation:
    """What the tokens from `start` up to a difference say about its sign."""
    lead = sentence.between(start, estimate.index)
    is_appended = [token.word for token in lead[-4:] if token.word != "mean"][-4:-2] == ["with", "a"]
    by_words = _by_words(sentence, lead) if estimate.bracket >= 0 or is_appended else 0  # "..., with a difference of 3"
    arms = _arms(sentence, lead, estimate)
    if arms is None:
        return Orientation(by_words)
    first, parting, second = arms
    sign = 1 if first.value > second.value else -1
    control = _control_arm(sentence, first, parting, estimate)
    # A larger fall is a lower value, so the paper's sign may be that of either.
    is_by = sentence[first.index - 1].word in ("by", "of")
    are_falls = any(token.word in _LOSSES or (is_by and lexicon.FALLING.match(token.word)) for token in lead)
    if control is not None:
        return Orientation(by_words, -sign if control == "first" else sign, control_is_named=not are_falls)
    control_may_be_first = any(token.word in lexicon.CONTROLS for token in lead if token.index < first.index)
    return Orientation(by_words, 0 if control_may_be_first else sign)


def continues_a_statement(sentence: Sentence, start: int, stop: int) -> bool:
    """Whether a result's words only add an item, so that "shorter" reaches it in "shorter with A (...) and B (...)"."""
    words = [token.word for token in sentence.between(start, stop) if token.bracket < 0]
    return bool(words) and words[0] in ("and", ",") and _OF_A_NEW_STATEMENT.isdisjoint(words) and len(words) <= 6


def _by_words(sentence: Sentence, lead: list[Token]) -> int:
    """The direction in "pain was lower (1.2; ...)", turned over in "pain was lower with placebo (1.2; ...)"."""
    prose = last_statement(sentence, [token for token in lead if token.bracket < 0])
    said = words_of_direction(sentence, prose)
    signs = {1 if token.word in lexicon.UP else -1 for token in said}
    if len(signs) != 1 or any(token.word in _LOSSES | _NEGATIONS for token in prose):
        return 0
    (sign,) = signs
    return -sign if _is_said_of_the_control(sentence, prose, said[-1]) else sign


def _is_said_of_the_control(sentence: Sentence, prose: list[Token], direction: Token) -> bool:
    """Whether a control is named, and not as what the other arm is compared with: "controls had less pain"."""
    controls: list[Token] = []
    is_comparator = False
    for token in prose:
        if token.word in ("than", "relative", "over") or token.kind is Kind.VERSUS:
            is_comparator = True
        elif token.index < direction.index and (token.text == "," or is_main_verb(sentence, token)):
            is_comparator = False
        elif _names_a_control(sentence, token):
            if is_comparator:
                return False
            controls.append(token)
    return any(token.index > direction.index or _is_an_arm_alone(sentence, token) for token in controls)


def _is_an_arm_alone(sentence: Sentence, control: Token) -> bool:
    """Not the "usual" of "usual walking speed", nor the "placebo" of "drug and placebo" or "placebo controlled"."""
    after = sentence[control.index + 1]
    is_an_arm = control.word in ("placebo", "controls") or after.word in lexicon.ARMS or after.word == "care"
    beside = {token.word for token in sentence.between(control.index - 3, control.index + 4)}
    return is_an_arm and beside.isdisjoint(("and", "or", "plus", "added", "controlled", "trial"))


def _names_a_control(sentence: Sentence, token: Token) -> bool:
    """Not the "control" of "pain control", nor the "standard" of "standard deviation"."""
    before, after = sentence[token.index - 1], sentence[token.index + 1]
    if token.word not in lexicon.CONTROLS or after.word in ("deviation", "error"):
        return False
    follows_a_noun = before.kind is Kind.WORD and before.word not in lexicon.FUNCTION_WORDS
    return token.word != "control" or not follows_a_noun or after.word in lexicon.ARMS


def _arms(sentence: Sentence, lead: list[Token], estimate: Token) -> tuple[Token, Token, Token] | None:
    """The two values that are as far apart as the estimate is large, with the word that sets them side by side."""
    numbers = [token for token in lead if token.kind is Kind.NUMBER and not is_spoken_for(sentence, token)]
    if estimate.percent:
        numbers = [token for token in numbers if token.percent or sentence[token.index + 1].kind is Kind.VERSUS]
    size = abs(estimate.value)
    found = []
    for first, second in combinations(numbers[-_MOST_FIGURES:], 2):
        rounding = Decimal(10) ** -min(first.decimals, second.decimals, estimate.decimals)
        gap = abs(first.value - second.value)
        if not gap or abs(gap - size) > min(size / 2, rounding + _ADJUSTMENT * size):
            continue
        between = list(sentence.outside_asides(first.index, second.index))
        partings = [token for token in between if token.kind is Kind.VERSUS or token.word in ("and", "than")]
        if len(partings) == 1 and sentence[first.index - 1].word not in ("from", "to"):
            found.append((first, partings[0], second))
    return found[0] if len(found) == 1 and _is_of_this_result(sentence, found[0][2], estimate) else None


def _is_of_this_result(sentence: Sentence, arm: Token, estimate: Token) -> bool:
    """Whether no other interval, and no other statement, stands between the arms' values and the estimate."""
    between = list(sentence.outside_asides(arm.index, estimate.index))
    verbs = [token for token in between if is_main_verb(sentence, token)]
    return len(verbs) < 3 and not any(token.kind is Kind.CI for token in between)


def _control_arm(sentence: Sentence, first: Token, parting: Token, estimate: Token) -> str | None:
    """Which arm is the control, "first" or "second", if the words beside just one of the values name a control."""
    has_its_own_bracket = first.bracket != parting.bracket
    start = first.bracket - 3 if has_its_own_bracket else first.index
    sides = {
        "first": sentence.between(start, parting.index),
        "second": sentence.between(parting.index + 1, estimate.index),
    }
    if any(token.word in ("respectively", "plus", "and") for side in sides.values() for token in side):
        return None
    named = [name for name, side in sides.items() if any(_names_a_control(sentence, token) for token in side)]
    return named[0] if len(named) == 1 else None
