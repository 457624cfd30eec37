"""From Kibun's topic language to X's rule syntax.

Where X cannot express a query, the translation matches more and never less: topics are matched again when stored.
"""

import re
import unicodedata
from collections.abc import Sequence

from kibun.query import AllOf, AnyOf, Not, Query, Term, parse_query


def units(text: str) -> int:
    """X does not say how it counts a rule's length, so take the larger count."""
    return len(text.encode("utf-16-le")) // 2


def quote(term: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", term) + '"'


def pack(alternatives: Sequence[str], room: int) -> list[str]:
    """Join alternatives with OR, into as few clauses as fit `room`. X binds AND tighter, hence the brackets."""
    groups: list[list[str]] = []
    for alternative in alternatives:
        if groups and units(_either([*groups[-1], alternative])) <= room:
            groups[-1].append(alternative)
        else:
            groups.append([alternative])
    return [_either(group) for group in groups]


def translate(query: str, room: int) -> list[str]:
    """Return clauses of at most `room` units that together find a topic's posts; none if X cannot search for it."""
    return pack(_Translator(query, room).alternatives(parse_query(query)), room)


def _either(alternatives: Sequence[str]) -> str:
    if len(alternatives) == 1:
        return alternatives[0]
    return f"({' OR '.join(alternatives)})"


def _push_negation(query: Query) -> Query:
    """X negates single terms only."""
    match query:
        case Not(Not(inner)):
            return _push_negation(inner)
        case Not(AnyOf(parts)):
            return AllOf(tuple(map(Not, parts)))
        case Not(AllOf(parts)):
            return AnyOf(tuple(map(Not, parts)))
    return query


def _conditions(query: Query) -> list[Query]:
    """Flatten nested ANDs."""
    query = _push_negation(query)
    return [each for part in query.parts for each in _conditions(part)] if isinstance(query, AllOf) else [query]


def _total_units(alternatives: Sequence[str]) -> int:
    return sum(map(units, alternatives))


class _Translator:
    def __init__(self, query: str, room: int) -> None:
        self._written = " ".join(unicodedata.normalize("NFKC", query).split())
        self._room = room

    def alternatives(self, query: Query) -> list[str]:
        """Return clauses, each short enough, of which any post that matches the query matches one."""
        match _push_negation(query):
            case Term() as term:
                spellings = self._spellings(term)
                return spellings if max(map(units, spellings)) <= self._room else []
            case AnyOf(parts):
                branches = [self.alternatives(part) for part in parts]
                return list(dict.fromkeys(each for branch in branches for each in branch)) if all(branches) else []
            case AllOf() as all_of:
                return self._all_of(_conditions(all_of))
        return []  # X needs a word to look for; it cannot search by exclusion alone.

    def _all_of(self, parts: Sequence[Query]) -> list[str]:
        room = self._room
        # One part may be split over several rules. The others go into each of those, as far as they fit.
        wanted = sorted(filter(None, (self.alternatives(part) for part in parts)), key=_total_units)
        if not wanted:
            return []
        longest = wanted.pop()
        excluded = [part.part for part in parts if isinstance(part, Not) and isinstance(part.part, Term)]
        exclusions = [f"-{spelling}" for term in excluded for spelling in self._spellings(term)]
        spare = room - max(*map(units, longest), min(units(_either(longest)), room // 2))
        rest = ""
        for condition in [*map(_either, wanted), *exclusions]:
            if units(f"{rest} {condition}") <= spare:
                rest += f" {condition}"
        return [clause + rest for clause in pack(longest, room - units(rest))]

    def _spellings(self, term: Term) -> list[str]:
        """Kibun folds katakana to hiragana, but X does not: it must be given the term as the user wrote it."""
        either_kana = (f"[{c}{chr(ord(c) + 0x60)}]" if "ぁ" <= c <= "ゖ" else re.escape(c) for c in term.folded)
        found = re.findall(rf"(?<!\w){''.join(either_kana)}(?!\w)", self._written, re.IGNORECASE)
        return [quote(spelling) for spelling in dict.fromkeys(map(str.lower, found or [term.folded]))]
