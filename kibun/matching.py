"""Whether a text holds a word, in a language that puts no spaces between words."""

import re
import unicodedata
from functools import lru_cache

from kibun.words import Token, tokenize

_INVISIBLE = re.compile("[\u00ad\u200b\u200c\u200e\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
# A list indexes faster than a dictionary, and `translate` leaves alone what lies past its end.
_TO_HIRAGANA = [code - 0x60 if ord("ァ") <= code <= ord("ヶ") else code for code in range(0x10000)]
_JAPANESE = ("HIRAGANA", "KATAKANA", "CJK", "IDEOGRAPHIC")
_LAUGHTER = re.compile("ww+(?![a-z])")
_CONTEXT = 10
"""Characters on each side of a hit that MeCab is shown."""
_UNMISTAKABLE = 4
"""A term this long rarely straddles two words by chance."""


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
    doubtful = []
    for edge in (start, end):
        if not 0 < edge < len(text):
            continue
        left, right = _script(text[edge - 1]), _script(text[edge])
        if left in _JAPANESE and right in _JAPANESE:
            # Katakana words end where their script does; other words mix kanji and hiragana.
            if left == right or "KATAKANA" not in (left, right):
                doubtful.append(edge)
        elif left and left == right and not (edge == end and _LAUGHTER.match(text, end)):
            return False
    if not doubtful:
        return True
    offset = max(0, start - _CONTEXT)
    tokens = tokenize(text[offset : end + _CONTEXT])
    return not any(
        _is_cut(token, start - offset, end - offset)
        for token in tokens
        for edge in doubtful
        if token.start < edge - offset < token.start + len(token.surface)
    )


def _is_cut(token: Token, start: int, end: int) -> bool:
    """Given a hit that begins or ends within the token, tell whether that makes it a false one."""
    token_end = token.start + len(token.surface)
    if start < token.start or end > token_end:
        # MeCab splits names that it does not know anywhere, and glues their ends to their neighbours.
        return token.known and end - start < _UNMISTAKABLE
    if not token.known:
        return False
    is_stem = start == token.start and token.pos in ("動詞", "形容詞") and _script(token.surface[0]) == "CJK"
    return not is_stem


@lru_cache(maxsize=10_000)
def _script(character: str) -> str:
    """Return the first word of a letter's or digit's Unicode name, such as LATIN, DIGIT or CJK; else nothing."""
    return re.split("[ -]", unicodedata.name(character, ""))[0] if character.isalnum() else ""
