"""Counting an SVM's features, hashed, for a whole batch of texts at once."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy  # It loads `sparse` on first use, which spares a stream that has no tagger.

from kibun.tagging.dictionary import Dictionary
from kibun.tagging.options import FeatureKind
from kibun.words import nouns_and_adjectives

_BITS = 21
BUCKETS = 2**_BITS
_LONGEST_NGRAM = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHARACTERS_AT_ONCE = 50_000


class Features:
    def __init__(self, kind: FeatureKind, dictionary: Mapping[str, str]) -> None:
        self._kind = kind
        self._dictionary = Dictionary(dictionary) if dictionary else None

    def count(self, texts: Sequence[str]) -> Iterator[scipy.sparse.csr_array]:
        """Yield blocks of rows, with a row a prepared text and a column a bucket."""
        start = characters = 0
        for end, text in enumerate(texts, 1):
            characters += len(text)
            if characters >= _CHARACTERS_AT_ONCE or end == len(texts):
                yield _tally(*self._occurrences(texts[start:end]), end - start)
                start, characters = end, 0

    def _occurrences(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        if self._dictionary:
            if self._kind == "dictionary":
                return _hash_words(list(map(self._dictionary.entries_in, texts)))
            texts = list(map(self._dictionary.fold, texts))
        if self._kind == "characters":
            return _hash_ngrams(texts)
        return _hash_words(list(map(nouns_and_adjectives, texts)))


def _hash_ngrams(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the bucket of every run of one to three characters."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    hashes = np.zeros(len(codes), np.uint64)
    rows, buckets = [], []
    for extra in range(min(_LONGEST_NGRAM, len(codes) + 1)):
        count = len(codes) - extra
        hashes = (hashes[:count] ^ codes[extra:]) * _MIXER
        within_a_text = owners[:count] == owners[extra:]
        rows.append(owners[:count][within_a_text])
        buckets.append(hashes[within_a_text] >> np.uint64(64 - _BITS))
    return np.concatenate(rows), np.concatenate(buckets).astype(np.int64)


def _hash_words(words: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    buckets = np.array([zlib.crc32(word.encode()) % BUCKETS for each in words for word in each], np.int64)
    return np.repeat(np.arange(len(words)), list(map(len, words))), buckets


def _tally(rows: np.ndarray, buckets: np.ndarray, texts: int) -> scipy.sparse.csr_array:
    cells, counts = np.unique(rows.astype(np.int64) << _BITS | buckets, return_counts=True)
    starts = np.searchsorted(cells >> _BITS, np.arange(texts + 1))
    return scipy.sparse.csr_array((counts.astype(np.float32), cells % BUCKETS, starts), shape=(texts, BUCKETS))


class Weighting:
    """TF-IDF over the buckets that training kept.

    The others still count towards a text's length, as the rarest of features. A post about something else altogether
    then scores near the bias, and is not judged by the few features that it shares with the training texts.
    """

    def __init__(self, buckets: np.ndarray, idf: np.ndarray) -> None:
        self.buckets, self.idf = buckets, idf
        self._columns = np.full(BUCKETS, len(buckets), np.int32)
        self._columns[buckets] = np.arange(len(buckets))
        self._idf_or_rarest = np.append(idf, idf.max(initial=1))

    def apply(self, counts: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        texts = counts.shape[0]
        columns = self._columns[counts.indices]
        values = (1 + np.log(counts.data)) * self._idf_or_rarest[columns]
        rows = np.repeat(np.arange(texts), np.diff(counts.indptr))
        values /= np.sqrt(np.bincount(rows, values * values, texts))[rows]
        kept = columns < len(self.buckets)
        starts = np.searchsorted(rows[kept], np.arange(texts + 1)).astype(np.int32)
        return scipy.sparse.csr_array((values[kept], columns[kept], starts), shape=(texts, len(self.buckets)))
