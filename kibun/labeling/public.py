"""Readers of public corpora that have formats of their own."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from kibun.emotions import EMOTIONS
from kibun.labeling.labelled import TOP_INTENSITY, Labelled

JRTE_CLASSES = ("negative", "neutral", "positive")

# GoEmotions' labels in the order of their numbers, each as intensities from 0 to 3.
_GOEMOTIONS: dict[str, dict[str, float]] = {
    "admiration": {"joy": 1.5, "trust": 1},
    "amusement": {"joy": 2},
    "anger": {"anger": 2.5, "disgust": 2},
    "annoyance": {"anger": 1.5, "disgust": 1.5},
    "approval": {"trust": 1, "joy": 0.5},
    "caring": {"trust": 1, "anticipation": 0.5},
    "confusion": {"surprise": 1, "fear": 0.5},
    "curiosity": {"anticipation": 1, "surprise": 0.5},
    "desire": {"anticipation": 2},
    "disappointment": {"sadness": 1.5, "disgust": 0.5},
    "disapproval": {"disgust": 1, "anger": 0.5},
    "disgust": {"disgust": 2.5, "anger": 1},
    "embarrassment": {"sadness": 1, "fear": 0.5, "disgust": 1},
    "excitement": {"joy": 2, "anticipation": 2},
    "fear": {"fear": 2.5},
    "gratitude": {"joy": 1.5, "trust": 1.5},
    "grief": {"sadness": 3},
    "joy": {"joy": 2.5},
    "love": {"joy": 2, "trust": 1},
    "nervousness": {"fear": 2, "sadness": 0.5},
    "optimism": {"anticipation": 2, "trust": 0.5, "joy": 0.5},
    "pride": {"joy": 2, "trust": 1},
    "realization": {"surprise": 1},
    "relief": {"joy": 1.5},
    "remorse": {"sadness": 1.5},
    "sadness": {"sadness": 2.5},
    "surprise": {"surprise": 2.5},
    "neutral": {},
}
_XED: dict[str, dict[str, float]] = {
    "1": {"anger": 2, "disgust": 1},
    "2": {"anticipation": 1.5},
    "3": {"disgust": 2, "anger": 1},
    "4": {"fear": 2},
    "5": {"joy": 2},
    "6": {"sadness": 2},
    "7": {"surprise": 2},
    "8": {"trust": 1.5},
}


def read_jrte(path: Path, split: str | None) -> Labelled:
    """The polarity sentences of Hayashibe's hotel-review corpus. `split` is train, dev or test."""
    one_hot = np.eye(len(JRTE_CLASSES)).tolist()
    rows = ((text, one_hot[int(label) + 1]) for _, label, text, _, part in _rows(path) if split in (None, part))
    return Labelled.of(rows, JRTE_CLASSES)


def read_goemotions(path: Path) -> Labelled:
    meanings = {str(number): meaning for number, meaning in enumerate(_GOEMOTIONS.values())}
    return Labelled.of((text, _intensities(numbers, meanings)) for text, numbers, _ in _rows(path))


def read_xed(path: Path) -> Labelled:
    return Labelled.of((text, _intensities(numbers, _XED)) for text, numbers in _rows(path))


def _intensities(numbers: str, meanings: Mapping[str, Mapping[str, float]]) -> list[float]:
    given = [meanings[number.strip()] for number in numbers.split(",")]
    return [max(meaning.get(emotion, 0) for meaning in given) / TOP_INTENSITY for emotion in EMOTIONS]


def _rows(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
