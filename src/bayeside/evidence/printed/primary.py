"""Which results are of the primary outcome: those that are called so, or that name what the text defined as it."""

import re
from dataclasses import dataclass

from bayeside.evidence.printed import lexicon
from bayeside.evidence.printed.tokens import Kind, Sentence, Token

_UNINFORMATIVE = (
    lexicon.FUNCTION_WORDS
    | lexicon.PEOPLE
    | lexicon.word_class(
        "risk odds rate rates mean median incidence occurrence proportion percentage number change changes baseline "
        "difference between-group adjusted score scores level levels composite serum"
    )
)
_ENDS_A_DEFINITION = (
    lexicon.TIME_PREPOSITIONS
    | lexicon.RELATIVES
    | lexicon.VERBS
    | lexicon.word_class("; . measured assessed defined using secondary consisting comprising analysed analyzed")
)


_OF_ANOTHER_OUTCOME = lexicon.word_class(
    "death survival recurrence distant local locoregional contralateral invasive cardiovascular fatal severe subsequent"
)
"""One of these, unless the definition has it too, makes another outcome of it: "distant DFS", "cancer mortality"."""
_VERDICT_WITHIN = 60
"""In characters after "primary outcome": a verdict this close makes the sentence a result, and no definition."""
_LONGEST_DEFINITION = 16
"""In tokens, of one that stands before "was the primary outcome"."""


@dataclass(frozen=True)
class Definition:
    """The words of "The primary outcome was ..." that tell that outcome from others, and its initials if it has any."""

    words: frozenset[str]
    initials: str | None

    def is_named_in(self, text: str) -> bool:
        """One word is not enough, since "pain" is also in "pain on walking"."""
        words = _key_words(text)
        if words & (_OF_ANOTHER_OUTCOME - self.words):
            return False
        if self.initials and re.search(rf"(?<![\w-]){re.escape(self.initials)}(?![\w-])", text):
            return True
        return len(self.words) > 1 and self.words <= words


def primary_definition(sentences: list[Sentence]) -> Definition | None:
    """What the first sentence such as "The primary outcome was death from any cause" defines."""
    for sentence in sentences:
        text = sentence.quote(0, len(sentence))
        said = lexicon.PRIMARY.search(text)
        if said is None or judges_the_primary_outcome(text[: said.end() + _VERDICT_WITHIN], None):
            continue
        offset = sentence[0].start
        label = [token for token in sentence.tokens if said.start() <= token.start - offset < said.end()]
        start, stop = _defining_tokens(sentence, label[0].index, label[-1].index + 1) if label else (0, 0)
        if words := _key_words(sentence.quote(start, stop)):
            return Definition(frozenset(words), _initials(sentence, start, stop))
    return None


def _defining_tokens(sentence: Sentence, start: int, stop: int) -> tuple[int, int]:
    """Where the outcome is named, given where "primary outcome" stands: before it, in its bracket, or after "was"."""
    if sentence[start - 1].word == "the" and sentence[start - 2].word in lexicon.COPULAS:
        subject = sentence.between(start - 2 - _LONGEST_DEFINITION, start - 2)
        joints = [token.index + 1 for token in subject if token.word in (",", ";", ":", "and") and token.bracket < 0]
        return max(joints, default=subject[0].index if subject else 0), start - 2
    following = list(sentence.outside_asides(stop, len(sentence)))
    links = (i for i, token in enumerate(following[:5]) if token.word in lexicon.COPULAS or token.text == ":")
    rest = following[next(links, len(following)) + 1 :]
    if rest and rest[0].word not in ("consistent", "reported", "assessed", "measured", "analysed", "analyzed"):
        return rest[0].index, next((token.index for token in rest if _ends(sentence, token)), len(sentence))
    is_a_gloss = sentence[stop].kind is Kind.OPEN and all(
        token.kind is Kind.WORD for token in sentence.between(stop + 1, sentence[stop].partner)
    )
    return (stop + 1, sentence[stop].partner) if is_a_gloss else (0, 0)


def _ends(sentence: Sentence, token: Token) -> bool:
    return token.word in _ENDS_A_DEFINITION or (
        token.kind is Kind.NUMBER and sentence[token.index + 1].word in lexicon.COUNTED
    )


def _initials(sentence: Sentence, start: int, stop: int) -> str | None:
    """Those that stand for the whole outcome, and not for one part of it, as FEV1 does in "peak ... volume (FEV1)"."""
    tokens = sentence.between(start, stop)
    opener = next((token for token in tokens if token.kind is Kind.OPEN and token.partner == token.index + 2), None)
    if opener is None and len(_key_words(sentence.quote(start, stop))) == 1:  # the initials alone
        return next((token.text for token in tokens if sum(map(str.isupper, token.text)) > 1), None)
    if opener is None or any(token.word in (",", "and", "or", "composite") for token in tokens):
        return None
    initials, spelt = sentence[opener.index + 1].text, _key_words(sentence.quote(start, opener.index))
    capitals = sum(map(str.isupper, initials))
    return initials if capitals > 1 and len(spelt) <= capitals + 1 else None


def is_primary(lead: str, outcome: str | None, definition: Definition | None) -> bool:
    """Whether the words that lead up to a result, or its outcome's name, say that it is of the primary outcome."""
    said = lexicon.PRIMARY.search(lead)
    if lexicon.SECONDARY.search(lead, said.end() if said else 0) or lexicon.SECONDARY_OUTCOME.search(lead):
        return False
    if said or definition is None:
        return said is not None
    return definition.is_named_in(lead) or _key_words(outcome or "") == definition.words


def judges_the_primary_outcome(clause: str, definition: Definition | None) -> bool:
    """Whether a clause says how the primary outcome came out, with or without figures."""
    if not lexicon.VERDICT.search(clause) or lexicon.SECONDARY.search(clause):
        return False
    if lexicon.PRIMARY.search(clause):
        return True
    return definition is not None and (definition.is_named_in(clause) or definition.words <= _key_words(clause))


def _key_words(phrase: str) -> set[str]:
    """The words that tell outcomes apart, in the singular. Those of a time, as "12-month", are left out."""
    words = re.findall(r"(?<![\w-])[^\W\d][\w-]*", re.sub(r"\([^()]*\)", "", phrase.lower()))
    return {"death" if word == "mortality" else word.removesuffix("s") for word in set(words) - _UNINFORMATIVE}
