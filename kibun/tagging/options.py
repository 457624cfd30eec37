"""What a user can say about how a tagger is trained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Method = Literal["auto", "svm", "bert"]
FeatureKind = Literal["characters", "words", "dictionary"]
LongTexts = Literal["head", "head-tail", "crop", "window"]
Objective = Literal["macro", "micro", "none"]
Protocol = Literal["hold-out", "k-fold", "joined"]

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_LAYERS = 2
"""Of the default encoder, so that it trains on a laptop. One that the user names is used whole."""


@dataclass(frozen=True, kw_only=True)
class TaggerOptions:
    """None leaves the choice to Kibun."""

    method: Method = "auto"
    thresholds: Objective = "macro"
    max_tags: int | None = None
    clean: bool = False
    seed: int = 0

    features: FeatureKind | None = None
    dictionary: Path | None = None

    encoder: str | None = None
    layers: int | None = None
    long_texts: LongTexts = "crop"
    max_tokens: int = 128
    epochs: int | None = None
    learning_rate: float | None = None
