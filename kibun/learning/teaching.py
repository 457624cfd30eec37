"""Training a recipe's teacher by BASE, AUG or SP-MTL, and distilling it into a student."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
import torch
from scipy import special
from torch import nn

from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.labeling.labelled import Labelled
from kibun.learning.recipe import RECURRENT, CoTeacher, Recipe, Stage, Student
from kibun.models.ngrams import NgramModel
from kibun.models.training.lexicon import Knowledge, Lexicon
from kibun.models.training.network import MAIN, Network
from kibun.models.training.recurrent import RecurrentEncoder
from kibun.models.training.trainer import Task, fit
from kibun.models.training.transformer import TransformerEncoder, load_vocabulary
from kibun.models.vocabulary import Framing, Vocabulary
from kibun.progress import progress
from kibun.text import normalize

EMOJI = "emoji"
_TEXTS_AT_ONCE = 10_000
_MOST_DULL_PARTS = 10


def inputs_of(vocabulary: Vocabulary, texts: Sequence[str]) -> list[list[int]]:
    """Return one input a text. Training reads only the start of a long one."""
    parts = (list(map(normalize, texts[at : at + _TEXTS_AT_ONCE])) for at in range(0, len(texts), _TEXTS_AT_ONCE))
    return [vocabulary.frame(pieces) for part in parts for pieces in vocabulary.pieces(part)]


@dataclass(frozen=True)
class CoTrained:
    """A slow network. Its scores are kept beside the checkpoints, and it is trained only once a score is missing."""

    vocabulary: Vocabulary
    train: Callable[[], Network]
    run: str
    """A digest of all that decides its training."""
    checkpoints: Path | None

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        kept = self.checkpoints / f"{_digest(self.run, list(texts))}.npy" if self.checkpoints else None
        if kept and kept.exists():
            return np.load(kept)
        scores = special.expit(self._network.logits(inputs_of(self.vocabulary, texts), rough=True))
        if kept:
            np.save(unfinished := kept.with_suffix(".partial.npy"), scores)
            unfinished.replace(kept)
        return scores

    @cached_property
    def _network(self) -> Network:
        return self.train()


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]


@dataclass(frozen=True)
class Trained:
    """Networks that share a vocabulary, and whose scores are averaged."""

    vocabulary: Vocabulary
    networks: list[Network]
    classes: bool = False
    ngrams: NgramModel | None = None
    ngram_share: float = 0.0
    co_teachers: Sequence[CoTrained] = ()
    co_teacher_share: float = 0.0

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        scores = []
        with progress("Scoring", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                scores.append(self._predict(texts[start : start + _TEXTS_AT_ONCE]))
                advance(len(scores[-1]))
        return np.concatenate(scores)

    def _predict(self, texts: Sequence[str]) -> np.ndarray:
        inputs = inputs_of(self.vocabulary, texts)
        logits = np.array([network.logits(inputs) for network in self.networks])
        scores = (special.softmax(logits, axis=2) if self.classes else special.expit(logits)).mean(0)
        if self.ngrams:
            scores += self.ngram_share * (self.ngrams.predict(texts) - scores)
        if self.co_teachers:
            scores += self.co_teacher_share * (np.mean([each.predict(texts) for each in self.co_teachers], 0) - scores)
        return scores


@dataclass
class Teaching:
    recipe: Recipe
    labelled: Labelled
    emoji: Labelled
    unlabelled: Sequence[str] = ()
    checkpoints: Path | None = None
    start: Trained | None = None
    """The model that an `active` encoder copies."""

    def teach(self) -> Trained:
        recipe, stage = self.recipe, self.recipe.teacher
        if recipe.method != "base" and not self.emoji and not self.start:
            raise KibunError(f"{recipe.method} needs posts with emoji. Import some, or name a file under [emoji].")
        classes = self.labelled.columns != EMOTIONS
        if classes and recipe.method == "aug":
            raise KibunError("aug cannot add emoji values to classes. Use base or sp-mtl.")
        main = Labelled.join([self.labelled, self.emoji]) if recipe.method == "aug" else self.labelled
        vocabulary = self._vocabulary(stage)
        tasks = tasks_of(recipe, vocabulary, main, self.emoji if recipe.method == "sp-mtl" else None)
        networks = [
            self._train(stage, tasks, recipe.seed + member, f"Teacher {member + 1} of {stage.members}")
            for member in range(stage.members)
        ]
        return Trained(
            vocabulary, networks, classes, NgramModel(main) if stage.ngram_share else None, stage.ngram_share
        )

    def co_teach(self, stage: CoTeacher, labelled: Labelled) -> list[CoTrained]:
        vocabulary = self._vocabulary(stage)
        tasks = tasks_of(self.recipe, vocabulary, labelled, None)
        # Neither the share nor the number of members changes a network.
        run = _digest(msgspec.structs.replace(stage, share=1, members=1), labelled.texts, labelled.values.tolist())
        return [
            CoTrained(
                vocabulary,
                partial(self._train, stage, tasks, seed, f"Co-teacher {member} of {stage.members}"),
                _digest(run, seed),
                self.checkpoints,
            )
            for member, seed in enumerate(range(self.recipe.seed, self.recipe.seed + stage.members), 1)
        ]

    def distil(self, teacher: Trained, stage: Student) -> Trained:
        """Train one network to give the teacher's scores for the labelled, emoji and unlabelled texts."""
        labelled = set(self.labelled.texts)
        others = [text for text in dict.fromkeys(chain(self.emoji.texts, self.unlabelled)) if text not in labelled]
        texts = [*self.labelled.texts, *others]
        targets = teacher.predict(texts)
        known = targets[: len(self.labelled)]
        known += stage.label_share * np.nan_to_num(self.labelled.values - known)
        vocabulary = self._vocabulary(stage)
        inputs = inputs_of(vocabulary, texts)
        if stage.long_texts:
            made = _bury(vocabulary, texts, targets, stage.long_texts, self.recipe.seed)
            inputs, targets = inputs + inputs_of(vocabulary, made.texts), np.concatenate([targets, made.values])
        task = Task(MAIN, inputs, targets)
        return Trained(vocabulary, [self._train(stage, [task], self.recipe.seed, "Student")])

    def _train(self, stage: Stage, tasks: list[Task], seed: int, description: str) -> Network:
        torch.manual_seed(seed)
        outputs = {task.name: task.targets.shape[1] for task in tasks}
        network = Network(self._encoder(stage), outputs, private=len(tasks) > 1)
        for module in network.modules():
            if isinstance(module, nn.Dropout) and stage.dropout is not None:
                module.p = stage.dropout
        if self.start:
            network.start_from_head(self.start.networks[0].heads[MAIN])
        else:
            network.start_at_base_rates(tasks[0].targets)
        fit(network, tasks, stage, seed=seed, checkpoints=self.checkpoints, description=description)
        if stage.encoder == RECURRENT:
            for each in (network.shared, *network.private.values()):
                each.pieces = each.pieces.table()
        return network

    def _encoder(self, stage: Stage) -> nn.Module:
        if self.start:
            return copy.deepcopy(self.start.networks[0].shared)
        if stage.encoder == RECURRENT:
            return RecurrentEncoder(Lexicon(self._knowledge, stage.piece_width), stage.hidden)
        return TransformerEncoder(
            stage.encoder, layers=stage.layers, pooling=stage.pooling, train_embeddings=stage.train_embeddings
        )

    def _vocabulary(self, stage: Stage) -> Vocabulary:
        if self.start:
            return self.start.vocabulary
        if stage.encoder == RECURRENT:
            return Vocabulary(self._knowledge.tokenizer, Framing(stage.max_tokens))
        return load_vocabulary(stage.encoder, stage.max_tokens)

    @cached_property
    def _knowledge(self) -> Knowledge:
        texts = map(normalize, chain(self.labelled.texts, self.emoji.texts, self.unlabelled))
        return Knowledge.gather(texts, self.recipe.pretrained.word_vectors, self.recipe.pretrained.encoders)


def _bury(vocabulary: Vocabulary, texts: list[str], scores: np.ndarray, count: int, seed: int) -> Labelled:
    """Put texts, the stronger the likelier, among dull ones. The whole shows as much as its strongest part."""
    random = np.random.default_rng(seed)
    dull = np.argsort(scores.max(1))[: len(texts) // 3]
    # Every emotion gets its turn, however rare.
    squares = scores.astype(float) ** 2
    odds = (squares / squares.sum(0)).sum(1)
    rows = [
        random.permutation([strong, *random.choice(dull, random.integers(2, _MOST_DULL_PARTS))])
        for strong in random.choice(len(texts), count, p=odds / odds.sum())
    ]
    made = Labelled.of((" ".join(texts[row] for row in parts), scores[parts].max(0)) for parts in rows)
    return made.take(np.array([len(each) < vocabulary.room for each in inputs_of(vocabulary, made.texts)]))


def tasks_of(recipe: Recipe, vocabulary: Vocabulary, main: Labelled, emoji: Labelled | None) -> list[Task]:
    """The main task alone, or beside it the emoji task, with the recipe's weights."""
    weight = recipe.emoji.weight if emoji else 0
    inputs = inputs_of(vocabulary, main.texts)
    tasks = [Task(MAIN, inputs, main.values, "bce" if main.columns == EMOTIONS else "softmax", 1 - weight)]
    return [*tasks, Task(EMOJI, inputs_of(vocabulary, emoji.texts), emoji.values, "mse", weight)] if emoji else tasks
