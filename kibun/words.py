"""Japanese words, by MeCab with UniDic: for topic matching, explanations and taggers' features."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import fugashi
import unidic_lite

from kibun.text import normalize

# MeCab stops at a NUL, cannot take a lone surrogate, and slows quadratically on a long run of one script.
_PIECES = re.compile(r"[^\s\x00\ud800-\udfff]{1,1000}")
_HASHTAG = re.compile(r"(?<![a-z0-9&])#(\w*[^\W\d]\w*)")
_NO_CONTENT = re.compile(r"[\W\d_wー]*|[ぁ-んァ-ヶa-z]")
_WRITTEN_BASE_FORM, _INITIAL_FORM = 10, 14
_POS_AND_LEMMA = rf'-O "" -F "%f[0] %f[{_WRITTEN_BASE_FORM}]\n" -U "%f[0] %m\n"'
# UniDic keeps adjectives in -na apart, as 形状詞.
_NOUN_OR_ADJECTIVE = re.compile("^(?:名詞|形容詞|形状詞) (.+)", re.MULTILINE)
_GRAMMATICAL_WORDS = {"こと", "もの", "とこ", "わけ", "はず", "ほう", "事", "方", "いう", "言う", "思う"}
_lock = threading.Lock()


class Token(NamedTuple):
    surface: str
    start: int
    """Its offset in the text."""
    lemma: str
    """The dictionary form, in the spelling used: 怒る for 怒っ."""
    pos: str
    """UniDic's part of speech, such as 名詞."""
    kind: str
    """UniDic's second level, such as 固有名詞; but 副詞可能 for a noun such as 今日, which also serves as an adverb."""
    known: bool
    """Whether the dictionary has it."""
    voiced: bool
    """Whether it has the form that a word takes only inside a compound: ぞら for そら."""


def tokenize(text: str) -> list[Token]:
    """Split the text as it stands, dropping white space. Safe to call from several threads."""
    tokens = []
    with _lock:
        for piece in _PIECES.finditer(text):
            start = piece.start()
            for node in _tagger()(piece.group()):
                tokens.append(_token(node, start))
                start += len(node.surface)
    return tokens


def cut_tokens(text: str, cuts: Sequence[int]) -> list[tuple[int, Token]]:
    """Return each offset among `cuts` that lies inside a word, with that word. The text is short, and has no NUL.

    Here a run of katakana that the dictionary lacks is split into the words that it does have.
    """
    found, end = [], 0
    with _lock:
        for node in _tagger("--max-grouping-size=1")(text):
            start = text.index(surface := node.surface, end)
            end = start + len(surface)
            for cut in cuts:
                if start < cut < end:
                    found.append((cut, _token(node, start)))
    return found


def nouns_and_adjectives(text: str) -> list[str]:
    """Return their dictionary forms, as `tokenize` would, in half the time: MeCab itself picks out the fields."""
    with _lock:
        lines = "\n".join(map(_tagger(_POS_AND_LEMMA).parse, _PIECES.findall(text)))
    return _NOUN_OR_ADJECTIVE.findall(lines)


def keywords(text: str) -> list[str]:
    """Return what a text is about: hashtags, nouns with compounds kept whole, and verbs and adjectives as lemmas."""
    text = normalize(text)
    hashtags = [f"#{tag}" for tag in _HASHTAG.findall(text)]
    words = _content_words(tokenize(_HASHTAG.sub(" ", text)))
    return hashtags + [word for word in words if word not in _GRAMMATICAL_WORDS and not _NO_CONTENT.fullmatch(word)]


def _content_words(tokens: list[Token]) -> Iterator[str]:
    compound: list[Token] = []
    for token, following in zip_longest(tokens, tokens[1:]):
        # MeCab reads the start of a name in hiragana, such as ほしぞら, as a verb.
        starts_name = token.pos == "動詞" and following and following.voiced and _continues(token, following)
        joins = starts_name or _joins_compounds(token)
        if compound and not (joins and _continues(compound[-1], token)):
            yield from _whole(compound)
            compound = []
        if joins:
            compound.append(token)
        elif token.pos in ("動詞", "形容詞", "形状詞") and token.kind == "一般":
            # 許さない is no case of 許す.
            negated = token.pos == "動詞" and following and following.lemma == "ない"
            yield f"{token.surface}ない" if negated else token.lemma
    yield from _whole(compound)


def _joins_compounds(token: Token) -> bool:
    noun = token.pos in ("名詞", "接頭辞") or (token.pos == "接尾辞" and token.kind == "名詞的")
    return (
        noun
        and token.kind not in ("助動詞語幹", "副詞可能")
        and token.surface.isalnum()
        and bool(token.surface.strip("w"))
    )


def _continues(last: Token, token: Token) -> bool:
    return token.start == last.start + len(last.surface) and token.pos != "接頭辞"


def _whole(compound: list[Token]) -> Iterator[str]:
    if any(token.pos == "名詞" and token.kind != "数詞" for token in compound):
        yield "".join(token.surface for token in compound)


def _token(node: fugashi.Node, start: int) -> Token:
    lemma, pos, kind, voiced = _read_features(node.feature_raw)
    return Token(node.surface, start, lemma or node.surface, pos, kind, bool(lemma), voiced)


@lru_cache(maxsize=20_000)
def _read_features(features: str) -> tuple[str, str, str, bool]:
    fields = features.split(",", _INITIAL_FORM + 1)
    # An unknown word has only the fields for its part of speech.
    lemma = fields[_WRITTEN_BASE_FORM] if len(fields) > _WRITTEN_BASE_FORM else ""
    kind = fields[2] if fields[:3:2] == ["名詞", "副詞可能"] else fields[1]
    return lemma, fields[0], kind, bool(lemma) and fields[0] == "名詞" and fields[_INITIAL_FORM] == "濁音形"


@cache
def _tagger(options: str = "") -> fugashi.GenericTagger:
    # Named outright: fugashi would prefer a full UniDic if one were installed, and machines would then disagree.
    folder = Path(unidic_lite.DICDIR)
    return fugashi.GenericTagger(f'-r "{(folder / "mecabrc").as_posix()}" -d "{folder.as_posix()}" {options}')
