"""The fast encoder's tokenizer: whole words where it knows them, and shorter pieces where it does not."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import fugashi
from emoji import EMOJI_DATA
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from kibun.text import normalize

UNKNOWN = "<unk>"
WORD_START = "▁"
"""Opens a run of Latin letters, so that `ate` the word is not `ate` the ending."""
_LATIN_RUN = re.compile("[a-z]+")
_KANA = re.compile("[ぁ-ん]+")
_RARE_CHARACTER = 0.02


def build_tokenizer(texts: Iterable[str], known_words: Iterable[Sequence[str]]) -> Tokenizer:
    """Choose pieces from normalised texts, and from word lists ordered by frequency.

    Text is split where MeCab would usually split it, without MeCab: the likeliest sequence of pieces wins.
    """
    splitter = fugashi.Tagger("-Owakati")
    seen: Counter[str] = Counter()
    for text in texts:
        seen.update(_LATIN_RUN.sub(rf" {WORD_START}\g<0> ", splitter.parse(text)).split())
    counts = Counter[str]()
    # A Latin word or a number seen once is more likely a name or a slip than a word to learn.
    counts.update({word: n for word, n in seen.items() if n > 1 or not (word[-1].isascii() or len(word) > 8)})
    for words in known_words:
        for rank, word in enumerate(map(normalize, words)):
            if _LATIN_RUN.fullmatch(word):
                word = WORD_START + word
            elif not word or any(character.isascii() for character in word):
                continue
            # Zipf's law stands in for a count. Rare kana words would swallow particles, so they count for less.
            counts[word] += (400 if _KANA.fullmatch(word) else 4000) / (rank + 500)  # type: ignore[assignment]
    characters = {
        *"".join(seen),
        *"".join(counts),
        *normalize("".join(EMOJI_DATA)),
        *_kanji(),
        *map(chr, range(33, 127)),
    }
    weights = dict.fromkeys(sorted(characters), _RARE_CHARACTER) | {" ": counts.total() / 150} | counts
    total = sum(weights.values())
    scored = [(piece, round(math.log(weight / total), 2)) for piece, weight in weights.items()]
    return unigram([(UNKNOWN, -30.0), *scored])


def unigram(scored_pieces: list[tuple[str, float]]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(scored_pieces, unk_id=0))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex(" ?(?<![a-z])(?=[a-z]) ?"), WORD_START),
            normalizers.Replace(Regex("(?<=[a-z]) "), ""),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(WORD_START, "merged_with_next")
    return tokenizer


def _kanji() -> Iterable[str]:
    return (character for character in map(chr, range(0x4E00, 0xA000)) if character.encode("cp932", "ignore"))
