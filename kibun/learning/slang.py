"""Finding new words whose meaning the emoji give away, and adding them to a fast model."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from scipy import special
from torch import nn

from kibun.labeling.labelled import Labelled
from kibun.learning.teaching import Trained, inputs_of
from kibun.models.training.pieces import WORD_START, unigram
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


def add_words(model: Trained, words: dict[str, np.ndarray], known_texts: Sequence[str]) -> Trained:
    """Give each word a piece of its own, starting from the known pieces that score most as it should."""
    network, pieces = model.networks[0], json.loads(model.vocabulary.tokenizer.to_str())["model"]["vocab"]
    if not words or len(pieces) + len(words) > MOST_PIECES:
        return model
    known = np.unique(np.concatenate(inputs_of(model.vocabulary, known_texts)))
    alone = special.expit(network.logits(known[:, None].tolist()))
    vectors = list(network.shared.pieces.weight.detach().cpu())
    numbers = {piece: number for number, (piece, _) in enumerate(pieces)}
    # As likely as a common word, so that it wins over any split of itself.
    score = float(np.quantile([score for _, score in pieces], 0.995))
    for word, intensities in words.items():
        synonyms = known[np.argsort(((alone - intensities) ** 2).sum(1))[:_SYNONYMS]]
        piece = WORD_START + word if word[0].isascii() else word
        if (number := numbers.setdefault(piece, len(pieces))) == len(pieces):
            pieces.append(None)
            vectors.append(None)
        pieces[number], vectors[number] = (piece, score), torch.stack([vectors[each] for each in synonyms]).mean(0)
    network.shared.pieces = nn.Embedding.from_pretrained(torch.stack(vectors), freeze=False, sparse=True)
    return Trained(Vocabulary(unigram(list(map(tuple, pieces))), model.vocabulary.framing), [network])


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
