"""The topic language: words and phrases, joined by AND, OR, NOT and brackets."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from kibun.errors import KibunError
from kibun.matching import fold, holds_word

MAX_LENGTH = 5000
MAX_TERMS = 500
MAX_DEPTH = 20

_OPERATORS = ("AND", "OR", "NOT")
_LEXEME = re.compile(
    r"""
      ["“”](?P<phrase>[^"“”]*)["“”] | 「(?P<corner>[^」]*)」 | 『(?P<double_corner>[^』]*)』
    | (?P<stray>["“”「」『』])
    | (?P<bracket>[()])
    | (?P<minus>-(?=[^\s)]))
    | (?P<word>[^\s()"“”「」『』]+)
    """,
    re.VERBOSE,
)


class Query(ABC):
    def matches(self, texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        """Return the positions of the matching texts, in order. `folded` holds `fold` of each."""
        return self.narrow(range(len(texts)), texts, folded)

    @abstractmethod
    def narrow(self, positions: Sequence[int], texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        """Return those of the positions whose text matches."""


@dataclass(frozen=True)
class Term(Query):
    folded: str

    def narrow(self, positions: Sequence[int], texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        term = self.folded
        return [at for at in positions if term in folded[at] and holds_word(texts[at], folded[at], term)]


@dataclass(frozen=True)
class AllOf(Query):
    parts: tuple[Query, ...]

    def narrow(self, positions: Sequence[int], texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        for part in self.parts:
            positions = part.narrow(positions, texts, folded)
        return list(positions)


@dataclass(frozen=True)
class AnyOf(Query):
    parts: tuple[Query, ...]

    def narrow(self, positions: Sequence[int], texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        return sorted({at for part in self.parts for at in part.narrow(positions, texts, folded)})


@dataclass(frozen=True)
class Not(Query):
    part: Query

    def narrow(self, positions: Sequence[int], texts: Sequence[str], folded: Sequence[str]) -> list[int]:
        excluded = set(self.part.narrow(positions, texts, folded))
        return [at for at in positions if at not in excluded]


@lru_cache(maxsize=1024)
def parse_query(text: str) -> Query:
    """Parse a query, or raise a KibunError that says what to correct. NOT binds tightest, then AND, then OR."""
    if len(text) > MAX_LENGTH:
        raise KibunError(f"The query has {len(text):,} characters, over the limit of {MAX_LENGTH:,}. Shorten it.")
    if re.search("[\x00\ud800-\udfff]", text):
        raise KibunError("The query holds bytes that are not text. Type it again, in UTF-8.")
    lexemes = deque(_lexeme(found) for found in _LEXEME.finditer(unicodedata.normalize("NFKC", text)))
    if not lexemes:
        raise KibunError("The query is empty. Give a word, such as 値上げ, or several: 値上げ OR 値下げ.")
    if sum(isinstance(lexeme, Term) for lexeme in lexemes) > MAX_TERMS:
        raise KibunError(f"The query has over {MAX_TERMS} words and phrases. Split it into several topics.")
    query = _any_of(lexemes, depth=0)
    if lexemes:
        raise KibunError('The query has a ) with no ( before it. Remove it, or put it in quotes: ")".')
    return query


def _lexeme(found: re.Match[str]) -> Term | str:
    kind = found.lastgroup or ""
    text = found[kind]
    if kind == "stray":
        raise KibunError(f"The query has a {text} without its partner. Close the phrase, or remove the mark.")
    if kind == "minus":
        return "NOT"
    if kind == "bracket" or (kind == "word" and text.upper() in _OPERATORS):
        return text.upper()
    if not (folded := fold(text)):
        raise KibunError("The query has an empty phrase. Put words between its quotes, or remove them.")
    return Term(folded)


def _any_of(lexemes: deque[Term | str], depth: int) -> Query:
    parts = [_all_of(lexemes, depth)]
    while _take(lexemes, "OR"):
        parts.append(_all_of(lexemes, depth))
    return AnyOf(tuple(parts)) if len(parts) > 1 else parts[0]


def _all_of(lexemes: deque[Term | str], depth: int) -> Query:
    parts = [_operand(lexemes, depth)]
    while lexemes and lexemes[0] not in ("OR", ")"):
        _take(lexemes, "AND")
        parts.append(_operand(lexemes, depth))
    # Exclusions last, so that they see only what the rest has kept.
    parts.sort(key=lambda part: isinstance(part, Not))
    return AllOf(tuple(parts)) if len(parts) > 1 else parts[0]


def _operand(lexemes: deque[Term | str], depth: int) -> Query:
    if depth > MAX_DEPTH:
        raise KibunError(f"The query nests brackets and NOT over {MAX_DEPTH} deep. Flatten it.")
    if _take(lexemes, "NOT"):
        return Not(_operand(lexemes, depth + 1))
    if _take(lexemes, "("):
        inner = _any_of(lexemes, depth + 1)
        if not _take(lexemes, ")"):
            raise KibunError('The query has a ( that is never closed. Add a ), or put it in quotes: "(".')
        return inner
    lexeme = lexemes.popleft() if lexemes else None
    if not isinstance(lexeme, Term):
        place = f"before {lexeme}" if lexeme else "at its end"
        raise KibunError(f"The query lacks a word {place}. Add one; to search for AND, OR or NOT, put it in quotes.")
    return lexeme


def _take(lexemes: deque[Term | str], symbol: str) -> bool:
    if found := bool(lexemes) and lexemes[0] == symbol:
        lexemes.popleft()
    return found
