"""Fine-tuning an encoder to tag: mean pooling, one linear layer and binary cross-entropy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from scipy.special import expit

# First, since this package names the remedy where torch is missing.
import kibun.models.training  # noqa: F401

# isort: split
import torch

from kibun.models.schedule import Schedule
from kibun.models.training.export import export
from kibun.models.training.network import MAIN, Network
from kibun.models.training.trainer import Task, fit
from kibun.models.training.transformer import TransformerEncoder, load_vocabulary
from kibun.models.vocabulary import Vocabulary
from kibun.tagging.examples import Examples
from kibun.tagging.neural import LONG_TEXTS_FILE, inputs_of
from kibun.tagging.options import DEFAULT_ENCODER, DEFAULT_LAYERS, TaggerOptions

_BATCH_SIZE = 16
# Small files get more passes, for as long as that stays quick on a processor.
_TOKENS_TO_TRAIN_ON, _FEWEST_EPOCHS, _MOST_EPOCHS = 60_000, 3, 10
# A few layers bear, and need, far larger steps than a whole encoder.
_SHALLOW_LAYERS, _SHALLOW_RATE, _DEEP_RATE = 4, 5e-4, 5e-5


class BertModel:
    def __init__(self, options: TaggerOptions, labels: int) -> None:
        """Load the encoder, or raise KibunError."""
        self._options = options
        name = options.encoder or DEFAULT_ENCODER
        torch.manual_seed(options.seed)
        encoder = TransformerEncoder(name, layers=options.layers or (None if options.encoder else DEFAULT_LAYERS))
        self._layers = encoder.body.config.num_hidden_layers
        self._vocabulary = load_vocabulary(name, options.max_tokens)
        self._network = Network(encoder, {MAIN: labels})

    def fit(self, examples: Examples) -> None:
        options, pieces = self._options, self._vocabulary.pieces(examples.texts)
        inputs: Sequence[Sequence[int]]
        if options.long_texts == "crop":
            inputs, targets = RandomCrops(self._vocabulary, pieces, options.seed), examples.truth
        else:
            inputs, counts = self._inputs(pieces)
            targets = np.repeat(examples.truth, counts, axis=0)
        affordable = _TOKENS_TO_TRAIN_ON // sum(map(len, inputs))
        schedule = Schedule(
            epochs=options.epochs or min(max(affordable, _FEWEST_EPOCHS), _MOST_EPOCHS),
            batch_size=_BATCH_SIZE,
            learning_rate=options.learning_rate or (_SHALLOW_RATE if self._layers <= _SHALLOW_LAYERS else _DEEP_RATE),
        )
        task = Task(MAIN, inputs, targets.astype(np.float32))
        self._network.start_at_base_rates(task.targets)
        fit(self._network, [task], schedule, seed=options.seed, description="Training BERT")

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """The same as the saved model gives, without the cost of exporting one that may not be kept."""
        inputs, counts = self._inputs(self._vocabulary.pieces(texts))
        return expit(np.maximum.reduceat(self._network.logits(inputs), np.cumsum([0, *counts[:-1]])))

    def save(self, folder: Path) -> None:
        export(self._network, self._vocabulary, folder)
        (folder / LONG_TEXTS_FILE).write_bytes(msgspec.json.encode(self._options.long_texts))

    def _inputs(self, pieces: list[list[int]]) -> tuple[list[list[int]], list[int]]:
        """Return all the texts' inputs, and how many each text has."""
        by_text = [inputs_of(self._vocabulary, each, self._options.long_texts) for each in pieces]
        return [each for inputs in by_text for each in inputs], list(map(len, by_text))


class RandomCrops(Sequence[Sequence[int]]):
    """Gives another stretch of a long text each time that it is read."""

    def __init__(self, vocabulary: Vocabulary, pieces: list[list[int]], seed: int) -> None:
        self._vocabulary, self._pieces, self._random = vocabulary, pieces, np.random.default_rng(seed)

    def __len__(self) -> int:
        return len(self._pieces)

    def __getitem__(self, row: Any) -> Any:
        pieces = self._pieces[row]
        start = self._random.integers(max(len(pieces) - self._vocabulary.room, 0) + 1)
        return self._vocabulary.frame(pieces[start:])
