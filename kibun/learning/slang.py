"""Finding new words whose meaning the emoji give away, and adding them to a fast model."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from scipy import special
from torch import nn

from kibun.labeling.labelled import Labelled
from kibun.learning.teaching import Trained, inputs_of
from kibun.models.schedule import Schedule
from kibun.models.training.network import MAIN
from kibun.models.training.pieces import WORD_START, unigram
from kibun.models.training.trainer import Task, fit
from kibun.models.vocabulary import Vocabulary
from kibun.text import normalize

FEWEST_POSTS = 8
MOST_WORDS_A_ROUND = 100
# Keeps a bundle's largest file under 45 MB for ever.
MOST_PIECES = 165_000
_LONGEST = 12
# An emoji's strongest rating stands for a medium intensity.
_EMOJI_TO_INTENSITY = 2 / 3
_UNEXPLAINED = 0.35
_SYNONYMS = 8
_EXAMPLES = 30
_FITTING = Schedule(epochs=15, batch_size=32, learning_rate=0.05)


def find_slang(emoji: Labelled, scores: np.ndarray, familiar: str) -> dict[str, np.ndarray]:
    """Return words, absent from the `familiar` text, whose posts' emoji show a feeling that the scores miss.

    Each comes with the intensities that its emoji suggest. A post is evidence for one word only, the commonest.
    """
    suggested = emoji.values * _EMOJI_TO_INTENSITY
    missed = suggested - scores
    posts = _repeated_strings(list(map(normalize, emoji.texts)))
    words: dict[str, np.ndarray] = {}
    explained: set[int] = set()
    for word in sorted(posts, key=lambda word: (-len(posts[word]), -len(word), word)):
        rows = sorted(posts[word] - explained)
        if len(rows) >= FEWEST_POSTS and missed[rows].mean(0).max() >= _UNEXPLAINED and word not in familiar:
            words[word] = suggested[rows].mean(0)
            explained.update(rows)
            if len(words) == MOST_WORDS_A_ROUND:
                break
    return words


def add_words(model: Trained, words: dict[str, np.ndarray], known_texts: Sequence[str], posts: list[str]) -> Trained:
    """Give each word a piece of its own, and fit that piece's vector alone, so that no other text's score moves.

    The vector starts from the known pieces that score most as the word should.
    """
    network, pieces = model.networks[0], json.loads(model.vocabulary.tokenizer.to_str())["model"]["vocab"]
    if not words or len(pieces) + len(words) > MOST_PIECES:
        return model
    examples = _examples(model, words, posts)
    known = np.unique(np.concatenate(inputs_of(model.vocabulary, known_texts)))
    alone = special.expit(network.logits(known[:, None].tolist()))
    vectors = list(network.shared.pieces.weight.detach().cpu())
    numbers = {piece: number for number, (piece, _) in enumerate(pieces)}
    # As likely as a common word, so that it wins over any split of itself.
    score = float(np.quantile([score for _, score in pieces], 0.995))
    added = []
    for word, intensities in words.items():
        synonyms = known[np.argsort(((alone - intensities) ** 2).sum(1))[:_SYNONYMS]]
        piece = WORD_START + word if word[0].isascii() else word
        if (number := numbers.setdefault(piece, len(pieces))) == len(pieces):
            pieces.append(None)
            vectors.append(None)
        pieces[number], vectors[number] = (piece, score), torch.stack([vectors[each] for each in synonyms]).mean(0)
        added.append(number)
    vocabulary = Vocabulary(unigram(list(map(tuple, pieces))), model.vocabulary.framing)
    network.requires_grad_(False)
    network.shared.pieces = adjusted = _Adjusted(torch.stack(vectors), added)
    fit(network, [Task(MAIN, inputs_of(vocabulary, examples.texts), examples.values)], _FITTING, description="Words")
    network.shared.pieces = adjusted.table()
    return Trained(vocabulary, [network.requires_grad_()])


class _Adjusted(nn.Module):
    """A table of vectors, of which only some rows can be trained."""

    def __init__(self, vectors: torch.Tensor, rows: list[int]) -> None:
        super().__init__()
        self.fixed = nn.Embedding.from_pretrained(vectors)
        self.slots = nn.Buffer(torch.zeros(len(vectors), dtype=torch.int64))
        self.slots[rows] = torch.arange(1, len(rows) + 1)
        self.changes = nn.Embedding.from_pretrained(
            torch.zeros(len(rows) + 1, vectors.shape[1]), freeze=False, padding_idx=0
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.fixed(ids) + self.changes(self.slots[ids])

    @torch.no_grad()
    def table(self) -> nn.Embedding:
        return nn.Embedding.from_pretrained(self.fixed.weight + self.changes(self.slots), freeze=False, sparse=True)


def _examples(model: Trained, words: dict[str, np.ndarray], posts: list[str]) -> Labelled:
    """Label some posts of each word with its intensities, or with their present scores where those are higher."""
    normalized = list(map(normalize, posts))
    found = Labelled.of(
        (text, intensities)
        for word, intensities in words.items()
        for text in (word, *islice((text for text in normalized if word in text), _EXAMPLES))
    )
    return Labelled(found.texts, np.maximum(found.values, model.predict(found.texts)))


def _repeated_strings(texts: list[str]) -> dict[str, set[int]]:
    """Return the posts of each run of letters that many hold, unless it is nearly always part of a longer one."""
    found: dict[str, set[int]] = {}
    starts = [(row, at) for row, text in enumerate(texts) for at in range(len(text))]
    for length in range(2, _LONGEST + 1):
        places = defaultdict(list)
        for row, at in starts:
            if len(word := texts[row][at : at + length]) == length and word.isalpha():
                places[word].append((row, at))
        starts = []
        for word, where in places.items():
            if len(rows := {row for row, _ in where}) >= FEWEST_POSTS:
                found[word] = rows
                starts += where
    parts = {part for word, rows in found.items() for part in (word[1:], word[:-1]) if _within(found.get(part), rows)}
    return {word: rows for word, rows in found.items() if word not in parts}


def _within(part_rows: set[int] | None, word_rows: set[int]) -> bool:
    return part_rows is not None and len(word_rows) >= 0.9 * len(part_rows)
