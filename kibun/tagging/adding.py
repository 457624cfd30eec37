"""From a file to a tagger that is switched on, in one call."""

from pathlib import Path

from kibun.settings import Settings
from kibun.store.database import Database
from kibun.tagging.examples import read_examples
from kibun.tagging.options import TaggerOptions
from kibun.tagging.registry import store_tagger, switch_on
from kibun.tagging.training import fit_tagger

_QUICKEST = TaggerOptions(method="svm", features="characters")


def add_tagger(database: Database, settings: Settings, file: Path, name: str) -> None:
    """Train an SVM on character n-grams, store it under the name, and tag the stored posts and all later ones."""
    store_tagger(database, name, fit_tagger(read_examples(file), _QUICKEST))
    switch_on(database, settings, name)
