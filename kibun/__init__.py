"""Kibun: a streaming emotion monitor for Japanese social media."""

from importlib import import_module
from typing import TYPE_CHECKING

from kibun.errors import KibunError

if TYPE_CHECKING:
    from os import PathLike

    from kibun.models.scorer import Scorer

__all__ = ["KibunError", "load"]


def load(name_or_path: str | PathLike[str] | None = None) -> Scorer:
    """Load a model by registry name or bundle folder; by default the active one, or the starter in a new home."""
    # Imported on use, so that `import kibun` and `kibun --help` stay instant.
    scorer: Scorer = import_module("kibun.models.loading").load_scorer(name_or_path)
    return scorer
