"""Reading the files and stored posts that a recipe names."""

import csv
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from kibun import corpus
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions, read_table
from kibun.ingest.files.options import InputFormat
from kibun.labeling import public
from kibun.labeling.balancing import balance
from kibun.labeling.corpora import read_labelled
from kibun.labeling.distant import Candidate, Tally, label_posts
from kibun.labeling.downloads import locate
from kibun.labeling.labelled import TOP_INTENSITY, Labelled
from kibun.labeling.tables import load_table
from kibun.learning.recipe import Data, Recipe
from kibun.models.card import DataSource
from kibun.settings import Settings

logger = logging.getLogger(__name__)

_FROZEN_SPLITS = {"held-out": True, "rest": False}


class Material:
    """Keeps a record of all that it reads for training, in `sources`."""

    def __init__(self, recipe: Recipe, folder: Path, settings: Settings) -> None:
        self._recipe = recipe
        self._folder = folder
        self._settings = settings
        self.sources: list[DataSource] = []

    def labelled(self, *, for_co_teacher: bool = False) -> Labelled:
        parts = []
        for data in (data for data in self._recipe.data if data.co_teacher or not for_co_teacher):
            part = self.read(data)
            self._note(data, len(part))
            parts += [part] * data.repeat
        if len({part.columns for part in parts}) > 1:
            raise KibunError("The recipe mixes emotions with classes. Give it [[data]] of one kind.")
        return Labelled.join(parts)

    def unlabelled(self) -> list[str]:
        texts: list[str] = []
        for data in self._recipe.unlabelled:
            part = list(islice((text for text in self._texts(data.file) if not corpus.is_held_out(text)), data.most))
            self._note(data, len(part))
            texts += part
        return texts

    def emoji_posts(self, labelled: Labelled, stored: Iterable[Candidate] = ()) -> Labelled:
        """Label stored posts and the recipe's emoji files by their emoji, and balance them against a labelled set."""
        wanted = self._recipe.emoji
        from_files = (Candidate(text) for file in wanted.files for text in self._texts(file))
        candidates = (post for post in chain(stored, from_files) if not corpus.is_held_out(post.text))
        tally = Tally()
        table = load_table(wanted.table, self._settings)
        records = list(label_posts(candidates, table, tally, representative=wanted.representative))
        logger.info("Emoji task: %s", tally)
        if wanted.balance and labelled.columns == EMOTIONS:
            balanced = balance(records, labelled.values, self._recipe.seed)
            logger.info("%s", balanced)
            records = balanced.records
        del records[wanted.most :]
        self.sources.append(DataSource("emoji posts", "as their origins", f"emoji table: {wanted.table}", len(records)))
        return Labelled.of((record.text, record.values) for record in records)

    def read(self, data: Data) -> Labelled:
        path = self._find(data.file)
        marked = None if data.split in _FROZEN_SPLITS else data.split
        match data.reader:
            case "table":
                whole = read_labelled(path, split=marked)
            case "hashes":
                whole = self._by_hash(path)
            case "jrte":
                whole = public.read_jrte(path, marked)
            case "goemotions":
                whole = public.read_goemotions(path)
            case "xed":
                whole = public.read_xed(path)
        if data.split in _FROZEN_SPLITS:
            held_out = np.array(list(map(corpus.is_held_out, whole.texts)), bool)
            whole = whole.take(held_out == _FROZEN_SPLITS[data.split])
        if not whole:
            raise KibunError(f"{data.file} gave no labelled rows. Check its `reader` and `split` in the recipe.")
        return whole.sample(data.most or len(whole))

    def _by_hash(self, path: Path) -> Labelled:
        """Join labels kept without their texts to those texts, which the unlabelled files hold."""
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t")
            labels = {row["hash"]: [int(row[emotion]) / TOP_INTENSITY for emotion in EMOTIONS] for row in rows}
        texts = (text for data in self._recipe.unlabelled for text in self._texts(data.file))
        found = Labelled.of((text, values) for text in texts if (values := labels.pop(corpus.text_hash(text), None)))
        if labels:
            logger.warning("%d labels of %s match no text of the unlabelled files.", len(labels), path.name)
        return found

    def _texts(self, file: str) -> Iterator[str]:
        options = ReadOptions(input_format=InputFormat.TEXT if ".txt" in Path(file).suffixes else None)
        with read_table(self._find(file), options) as table:
            yield from (row.text for row in table if row.text)

    def _find(self, file: str) -> Path:
        places: Sequence[Path] = (self._folder / Path(file).expanduser(), corpus.FOLDER.parent / file)
        return next((place for place in places if place.is_file()), None) or locate(file, self._settings)

    def _note(self, data: Data, rows: int) -> None:
        self.sources.append(DataSource(data.file, data.licence, data.labels, rows))
