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
        "difference between-group adjusted score scores level levels composite"
    )
)
_ENDS_A_DEFINITION = (
    lexicon.TIME_PREPOSITIONS
    | lexicon.RELATIVES
    | lexicon.VERBS
    | lexicon.word_class("; . measured assessed defined using secondary")
)


@dataclass(frozen=True)
class Definition:
    """The words of "The primary outcome was ..." that tell that outcome from others, and its initials if it has any."""

    words: frozenset[str]
    initials: str | None

    def is_named_in(self, text: str) -> bool:
        """One word is not enough, since "death" is also in "cardiovascular death"."""
        if self.initials and re.search(rf"(?<![\w-]){re.escape(self.initials)}(?![\w-])", text):
            return True
        return len(self.words) > 1 and self.words <= _key_words(text)


def primary_definition(sentences: list[Sentence]) -> Definition | None:
    """What the first sentence such as "The primary outcome was death from any cause" defines."""
    for sentence in sentences:
        text = sentence.quote(0, len(sentence))
        said = lexicon.PRIMARY.search(text)
        if said is None or lexicon.VERDICT.search(text):
            continue
        following = [t for t in sentence.outside_asides(0, len(sentence)) if t.start >= sentence[0].start + said.end()]
        links = (i for i, token in enumerate(following[:5]) if token.word in lexicon.COPULAS or token.text == ":")
        rest = following[next(links, len(following)) + 1 :]
        stop = next((token.index for token in rest if _ends(sentence, token)), len(sentence))
        if rest and (words := _key_words(sentence.quote(rest[0].index, stop))):
            return Definition(frozenset(words), _initials(sentence, rest[0].index, stop))
    return None


def _ends(sentence: Sentence, token: Token) -> bool:
    return token.word in _ENDS_A_DEFINITION or (
        token.kind is Kind.NUMBER and sentence[token.index + 1].word in lexicon.COUNTED
    )


def _initials(sentence: Sentence, start: int, stop: int) -> str | None:
    """Those that stand for the whole outcome, and not for one part of it, as FEV1 does in "peak ... volume (FEV1)"."""
    tokens = sentence.between(start, stop)
    opener = next((token for token in tokens if token.kind is Kind.OPEN and token.partner == token.index + 2), None)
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
    words = re.findall(r"[^\W\d][\w-]*", re.sub(r"\([^()]*\)", "", phrase.lower()))
    return set(words) - _UNINFORMATIVE
