"""From a trained network to a bundle: levels, thresholds, figures and a name."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
import torch
from scipy import optimize, special

from kibun import corpus
from kibun.clock import now
from kibun.emotions import EMOTIONS
from kibun.ingest.files import read_table
from kibun.labeling.labelled import TOP_INTENSITY, Labelled
from kibun.learning.recipe import ACTIVE, RECURRENT, Recipe
from kibun.learning.teaching import Trained, inputs_of
from kibun.models import metrics
from kibun.models.bundle import digest_of
from kibun.models.card import Card, DataSource, write_card
from kibun.models.evaluation import evaluate, score_labelled
from kibun.models.scorer import Scorer
from kibun.models.training.export import export
from kibun.models.training.network import MAIN

# Pulls each emotion's slope towards 1 as firmly as about this many informative posts would.
_SLOPE_PRIOR = 5.0
_TOP_POLARITY = 2
_UNTRAINED = (ACTIVE, RECURRENT)


def calibrate(model: Trained, labelled: Labelled) -> None:
    """Rescale the head, by a slope and an offset an emotion, so that mean scores match mean labels.

    The order of posts on each emotion stays as it was.
    """
    network = model.networks[0]
    logits = network.logits(inputs_of(model.vocabulary, labelled.texts))
    head = network.heads[MAIN]
    for column, labels in enumerate(labelled.values.T):
        known = ~np.isnan(labels)
        if labels[known].any():
            slope, offset = _fit_line(logits[known, column].astype(float), labels[known])
            with torch.no_grad():
                head.weight[column] *= slope
                head.bias[column] = head.bias[column] * slope + offset


def write_bundle(
    model: Trained,
    recipe: Recipe,
    sources: list[DataSource],
    folder: Path,
    *,
    measured: tuple[str, Labelled],
    parent: Card | None = None,
    lessons: str = "",
) -> Scorer:
    """Export a model with its card. A model with a parent keeps its thresholds, so that shares stay comparable."""
    export(model.networks[0], model.vocabulary, folder)
    card = Card(
        name=f"{recipe.name}-{now():%Y%m%d}-{digest_of(folder)[:6]}",
        languages=parent.languages if parent else recipe.languages,
        thresholds=parent.thresholds if parent else dict.fromkeys(EMOTIONS, 0.0),
        polarity=_polarity_weights(),
        recipe=msgspec.to_builtins(recipe),
        sources=tuple(_credits(recipe, sources, parent)),
        lessons=lessons,
        measured_on=measured[0],
    )
    write_card(card, folder)
    # Figures come from the exported files, as they will be served.
    labelled, scores = score_labelled(Scorer(folder), measured[1])
    if parent is None:
        card.thresholds.update(zip(EMOTIONS, metrics.tune_thresholds(labelled.values, scores).tolist(), strict=True))
    for figure in evaluate(labelled, scores, np.array([card.thresholds[emotion] for emotion in EMOTIONS])):
        card.metrics.setdefault(figure.emotion, {})[figure.measure] = figure.value
    write_card(card, folder)
    return Scorer(folder)


def _credits(recipe: Recipe, sources: list[DataSource], parent: Card | None) -> Iterable[DataSource]:
    """Everything that the weights descend from, once each, since its licence still binds them."""
    pretrained = recipe.pretrained
    stages = (stage.encoder for stage in (recipe.teacher, recipe.co_teacher, recipe.student) if stage)
    names = (*pretrained.encoders, pretrained.word_vectors, *stages)
    starts = (
        DataSource(name, pretrained.licence, "pretrained", 0) for name in names if name not in _UNTRAINED and name
    )
    return {
        (each.name, each.labels): each for each in (*(parent.sources if parent else ()), *starts, *sources)
    }.values()


def _fit_line(logits: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    def loss(line: np.ndarray) -> float:
        moved = line[0] * logits + line[1]
        return float(-(labels * moved + special.log_expit(-moved)).sum() + _SLOPE_PRIOR * (line[0] - 1) ** 2)

    slope, offset = optimize.minimize(loss, [1.0, 0.0], bounds=[(0.5, 2), (-5, 5)]).x
    return float(slope), float(offset)


def _polarity_weights() -> dict[str, float]:
    """Fit polarity to the eight emotions on the corpus, which has both."""
    with read_table(corpus.FOLDER / "posts.tsv") as table:
        rows = (row for row in table if not corpus.is_held_out(row.text))
        labels = np.array([[float(row.get(name)) for name in (*EMOTIONS, "polarity")] for row in rows])
    weights = np.linalg.lstsq(labels[:, :-1] / TOP_INTENSITY, labels[:, -1] / _TOP_POLARITY)[0]
    return dict(zip(EMOTIONS, weights.round(3).tolist(), strict=True))
