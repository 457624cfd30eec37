"""Whether a text holds a word, in a language that puts no spaces between words."""

import re
import unicodedata
from functools import lru_cache

from kibun.words import Token, cut_tokens

_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
# A list indexes faster than a dictionary, and `translate` leaves alone what lies past its end.
_TO_HIRAGANA = [code - 0x60 if ord("ァ") <= code <= ord("ヶ") else code for code in range(0x10000)]
# The last two are the scripts of ー and 々.
_JAPANESE = {"HIRAGANA", "KATAKANA", "CJK", "KATAKANA-HIRAGANA", "IDEOGRAPHIC"}
_ONE_WORD = ({"LATIN"}, {"DIGIT"})
_TWO_WORDS = ({"KATAKANA", "HIRAGANA"}, {"KATAKANA", "CJK"})
_INTENSIFIERS = ("大", "超")
_LAUGHTER = re.compile("ww+(?![a-z])")
_NOT_LETTER = re.compile(r"\W")
_CONTEXT = 8
"""Letters on each side of a hit that MeCab is shown. More cost time and seldom change its mind."""


def fold(text: str) -> str:
    """Return the text in one width, lower case and hiragana, with single spaces."""
    return _one_width(text).lower().translate(_TO_HIRAGANA)


def holds_word(text: str, folded: str, term: str) -> bool:
    """Tell whether the folded term stands in the text other than as a piece of some other word."""
    # MeCab needs the kana as they were written. Offsets are the same in both.
    written = _one_width(text)
    start = folded.find(term)
    while start >= 0:
        if _stands_alone(written, start, start + len(term)):
            return True
        start = folded.find(term, start + 1)
    return False


def _one_width(text: str) -> str:
    # İ is the one letter whose lower case is longer, which would shift the offsets.
    return " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("İ", "I").split())


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Judge each end of the hit by the scripts on its two sides, and ask MeCab only where they leave doubt."""
    doubtful = []
    for edge in (start, end):
        if 0 < edge < len(text):
            scripts = {_script(text[edge - 1]), _script(text[edge])}
            if scripts in _ONE_WORD and not (edge == end and _LAUGHTER.match(text, end)):
                return False
            if scripts <= _JAPANESE and scripts not in _TWO_WORDS:
                doubtful.append(edge)
    if not doubtful:
        return True
    offset = start - _letters(text[max(0, start - _CONTEXT) : start][::-1])
    window = text[offset : end + _letters(text[end : end + _CONTEXT])]
    cuts = cut_tokens(window, [edge - offset for edge in doubtful])
    return all(_may_cut(token, window, start - offset, end - offset, edge) for edge, token in cuts)


def _letters(text: str) -> int:
    """Count the letters and digits that the text begins with."""
    other = _NOT_LETTER.search(text)
    return other.start() if other else len(text)


def _may_cut(token: Token, text: str, start: int, end: int, edge: int) -> bool:
    """Tell whether the hit from `start` to `end` is a true one, though an edge of it lies inside the token."""
    if not token.known:
        return True
    if edge == start and end - start > 1 and text[token.start : start] in _INTENSIFIERS:
        # MeCab reads 大津波 as the city 大津 and 波.
        return True
    if start < token.start or end > token.start + len(token.surface):
        # MeCab glues the kana at the ends of a name that it does not know to their neighbours: です|き|家.
        # A long or mixed term rarely straddles two words by chance.
        telling = end - start >= 4 or (end - start == 3 and len(set(map(_script, text[start:end]))) > 1)
        return telling and {_script(text[edge - 1]), _script(text[edge])} != {"CJK"}
    # The stem of a verb or adjective, as 怒 is of 怒っ.
    in_ending = _script(text[start]) == "CJK" and _script(text[edge]) == "HIRAGANA"
    return start == token.start and token.pos in ("動詞", "形容詞") and in_ending


@lru_cache(maxsize=10_000)
def _script(character: str) -> str:
    """Return the first word of a letter's or digit's Unicode name, such as LATIN, DIGIT or CJK; else nothing."""
    return unicodedata.name(character, "").partition(" ")[0] if character.isalnum() else ""
