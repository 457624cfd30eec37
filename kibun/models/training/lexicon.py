"""What is known of each piece before training, so that the fast encoder can read words that it never saw labelled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import emoji
import fugashi
import numpy as np
import torch
from scipy import sparse
from tokenizers import Tokenizer
from torch import nn

from kibun.errors import KibunError
from kibun.models.training.pieces import WORD_START, build_tokenizer
from kibun.models.training.transformer import load_pretrained, load_vocabulary
from kibun.models.vocabulary import Vocabulary
from kibun.text import normalize

_KNOWN_WORDS = 60_000
_COMPONENTS = 192
_MOST_TRAITS = 12
# Brings the projected vectors to about unit variance at the start.
_FEATURE_SCALE = 6
_KANA = re.compile("[ぁ-ヿ]+")
_ENDING = re.compile("(?<=[a-z]{3})(?:ing|ed|es|s|ly|ness|ful|ment|er|est|e|y)$")


@dataclass(frozen=True)
class Knowledge:
    tokenizer: Tokenizer
    features: torch.Tensor
    """For each piece, its pretrained vectors side by side."""
    traits: torch.Tensor
    """For each piece, the numbers of what it shares with others: lemma, inflection, kanji, ending. 0 is padding."""

    @classmethod
    def gather(cls, texts: Iterable[str], word_vectors: str | None, encoders: Sequence[str]) -> Self:
        """`word_vectors` names a spaCy pipeline. Of the Hugging Face `encoders`, only input embeddings are used."""
        vectors = _word_vectors(word_vectors) if word_vectors else {}
        tokenizers = [load_vocabulary(name, 8) for name in encoders]
        # A WordPiece list is in order of frequency, and its whole words give the English that the texts lack.
        english = [_whole_words(each) for each in tokenizers if each.tokenizer.token_to_id("##s") is not None]
        tokenizer = build_tokenizer(texts, [list(vectors)[:_KNOWN_WORDS], *english])
        numbers = tokenizer.get_vocab()
        pieces = sorted(numbers, key=numbers.__getitem__)
        tagger = fugashi.Tagger()
        analyses = [[(word.surface, word.feature) for word in tagger(piece)] for piece in pieces]
        blocks = [_from_encoder(name, each, pieces) for name, each in zip(encoders, tokenizers, strict=True)]
        if vectors:
            blocks.append(np.array([_from_words(*each, vectors) for each in zip(pieces, analyses, strict=True)]))
        features = np.hstack([np.zeros((len(pieces), 1)), *blocks], dtype=np.float32) * _FEATURE_SCALE
        return cls(tokenizer, torch.from_numpy(features), _number_traits(pieces, analyses))


class Lexicon(nn.Module):
    """A piece's vector is a projection of its features, plus a vector for each of its traits."""

    def __init__(self, knowledge: Knowledge, embedding_dim: int) -> None:
        super().__init__()
        self.embedding_dim = embedding_dim
        self.features = nn.Parameter(knowledge.features, requires_grad=False)
        self.traits = nn.Parameter(knowledge.traits, requires_grad=False)
        self.projection = nn.Linear(knowledge.features.shape[1], embedding_dim)
        self.trait_vectors = nn.EmbeddingBag(
            int(knowledge.traits.max()) + 1, embedding_dim, mode="sum", padding_idx=0, sparse=True
        )
        nn.init.zeros_(self.trait_vectors.weight)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.projection(self.features[ids]) + self.trait_vectors(self.traits[ids])

    @torch.no_grad()
    def table(self) -> nn.Embedding:
        """Work out every piece's vector once, after which serving is a look-up."""
        vectors = torch.cat(
            [self(ids) for ids in torch.arange(len(self.traits), device=self.traits.device).split(4096)]
        )
        return nn.Embedding.from_pretrained(vectors, freeze=False, sparse=True)


def _word_vectors(pipeline: str) -> dict[str, np.ndarray]:
    """Return centred unit vectors by normalised word, commonest first."""
    try:
        import spacy

        vocab = spacy.load(pipeline, config={"nlp": {"pipeline": [], "disabled": []}}).vocab
    except ImportError, OSError:
        raise KibunError(f"The word vectors of {pipeline} are missing. Install Kibun's `starter` extra.") from None
    rows = list(_unit(np.asarray(vocab.vectors.data)))
    vectors: dict[str, np.ndarray] = {}
    for key, row in vocab.vectors.key2row.items():
        if key in vocab.strings:
            vectors.setdefault(normalize(vocab.strings[key]), rows[row])
    return vectors


def _whole_words(vocabulary: Vocabulary) -> list[str]:
    numbers = vocabulary.tokenizer.get_vocab()
    return sorted((word for word in numbers if word.isascii() and word.isalpha()), key=numbers.__getitem__)


def _from_words(piece: str, analysis: list[tuple[str, Any]], vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    if len(analysis) > 1 and piece in vectors:
        return vectors[piece]
    found = []
    for surface, feature in analysis if not piece.startswith(WORD_START) else []:
        # Vectors are listed under dictionary spellings, which kana and inflected forms seldom are.
        as_written = not _KANA.fullmatch(surface) and feature.cForm in ("*", None)
        spellings = (*[surface] * as_written, _lemma(surface, feature), feature.orthBase, surface)
        found += [vectors[spelling] for spelling in spellings if spelling in vectors][:1]
    return np.mean(found, axis=0) if found else np.zeros_like(next(iter(vectors.values())))


def _from_encoder(name: str, vocabulary: Vocabulary, pieces: list[str]) -> np.ndarray:
    embeddings = load_pretrained(name, layers=1).get_input_embeddings().weight.detach().numpy()
    # An emoji is read with its English name, since encoders know few of the newer ones.
    spelled = [
        f"{piece} {emoji.demojize(piece).strip(':').replace('_', ' ')}" if emoji.is_emoji(piece) else piece
        for piece in (piece.removeprefix(WORD_START) for piece in pieces)
    ]
    blank = {vocabulary.tokenizer.token_to_id(token) for token in (WORD_START, "<unk>", "[UNK]")}
    parts = [[part for part in each if part not in blank] for each in vocabulary.pieces(spelled)]
    counts = [len(each) for each in parts]
    averaging = sparse.csr_array(
        (np.repeat(1 / np.maximum(counts, 1), counts), np.concatenate(parts), np.cumsum([0, *counts])),
        shape=(len(pieces), len(embeddings)),
        dtype=np.float32,
    )
    vectors = _unit(averaging @ embeddings)
    variances, axes = (values[..., -_COMPONENTS:] for values in np.linalg.eigh(vectors.T @ vectors))
    # Half whitened: the first axes, which mostly tell script and frequency, no longer drown the rest.
    reduced = vectors @ axes / np.maximum(variances, 1e-3) ** 0.25
    return reduced / np.sqrt((reduced**2).sum(1).mean())


def _unit(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(0)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)


def _lemma(surface: str, feature: Any) -> str:
    return str(feature.lemma or surface).partition("-")[0]


def _number_traits(pieces: list[str], analyses: list[list[tuple[str, Any]]]) -> torch.Tensor:
    numbers: dict[tuple[str, ...], int] = {}
    table = np.zeros((len(pieces), _MOST_TRAITS), np.int64)
    for row, (piece, analysis) in enumerate(zip(pieces, analyses, strict=True)):
        traits: list[tuple[str, ...]] = [("piece", piece)]
        if piece.startswith(WORD_START):
            traits += [("stem", _ENDING.sub("", piece)), ("ending", piece[-3:])]
        else:
            traits += [("ending", piece[-1]), *(("character", each) for each in _KANA.sub("", piece)[:6])]
            for surface, feature in analysis:
                traits += [("lemma", _lemma(surface, feature)), (feature.pos1, feature.pos2), ("form", feature.cForm)]
        numbered = [numbers.setdefault(trait, len(numbers) + 1) for trait in traits[:_MOST_TRAITS]]
        table[row, : len(numbered)] = numbered
    return torch.from_numpy(table)
