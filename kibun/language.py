"""Which language a post is written in, judged from its text."""

import re
from functools import cache
from typing import Any

from kibun.text import normalize

_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ｯｱ-ﾝ]")
_HAN = re.compile("[\u4e00-\u9fff]")
# Everyday Chinese grammar words that Japanese character sets hold but Japanese posts do not use.
_CHINESE_GRAMMAR = re.compile("[們很沒呢麼吧嗎妳你]|這[個是樣裡些]")
_HANGUL = re.compile("[가-힣]{2}|[가-힣] [가-힣]")
# Kaomoji borrow single letters from many scripts, so only a run of letters counts as a word.
_WORDS = re.compile(r"(?:[^\W\d_\u3000-\u9fff]|[\u0900-\u0e4e]){2,}")
_ENGLISH_GRAMMAR = re.compile(r"\b(?:the|and|you|your|this|that|with|have|my|it|not|what|just|very|they|about|how)\b")
_CANDIDATES = "en es pt fr de it nl id tl tr vi pl sv fi cs ro hu ru uk el ar fa he hi bn th"
# In log-odds. Short English is easily mistaken for another language, so another must win clearly.
_ENGLISH_HEAD_START = 7.0
_IDENTIFIED_LENGTH = 300


def language_of(text: str) -> str | None:
    """Return an ISO 639-1 code, or None for text that could be anyone's: kanji, ｗ, kaomoji, emoji, a lone word."""
    if _KANA.search(text):
        return "ja"
    text = normalize(text)
    if _HANGUL.search(text):
        return "ko"
    han = _HAN.findall(text)
    if _is_chinese(text, han):
        return "zh"
    words = [word for word in _WORDS.findall(text) if len(set(word)) > 1]
    foreign = any(len(set(word)) > 2 and min(word) > "\u036f" and len(word) > 3 for word in words)
    if not foreign:
        if han or sum(word[0] <= "\u024f" for word in words) < 2:
            return None
        if _ENGLISH_GRAMMAR.search(text):
            return "en"
    ranking = dict(_identifier().rank(text[:_IDENTIFIED_LENGTH]))
    ranking["en"] += _ENGLISH_HEAD_START
    return str(max(ranking, key=ranking.__getitem__))


def _is_chinese(text: str, han: list[str]) -> bool:
    # Simplified characters are those of the Chinese set that the Japanese one lacks.
    simplified = (each for each in han if not each.encode("cp932", "ignore") and each.encode("gb2312", "ignore"))
    return len(han) > 1 and bool(_CHINESE_GRAMMAR.search(text) or any(simplified))


@cache
def _identifier() -> Any:
    # Loading takes a second, and most runs never need it.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(_CANDIDATES.split())
    return identifier
