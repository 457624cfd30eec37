"""The stored taggers: keeping, loading, switching and removing them."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from kibun.errors import KibunError
from kibun.models.bundle import fetch, publish, tidy_cache
from kibun.settings import Settings
from kibun.store.bundles import Bundle, list_bundles, remove_bundle, set_active
from kibun.store.database import Database
from kibun.store.filling import posts_to_fill
from kibun.store.tags import declare_tags, fill_tags, remove_tags
from kibun.store.topics import Topic, list_topics
from kibun.tagging.tagger import Tagger, TaggerCard, TrainedTagger

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

_NAME = re.compile(r"\w[\w.・-]{0,49}")


class Entry(NamedTuple):
    name: str
    on: bool
    filled: bool
    """Whether every stored post has been tagged."""
    method: str
    rows: int
    macro_f1: float
    tags: tuple[str, ...]


def no_progress(_description: str, _total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise KibunError(f"{name!r} cannot name a tagger. Use up to 50 letters, digits, dots, hyphens and underscores.")


def find_bundle(database: Database, name: str) -> Bundle:
    for bundle in list_bundles(database, "tagger"):
        if bundle.name == name:
            return bundle
    raise KibunError(
        f"There is no tagger {name!r}. `kibun tagger list` shows them, and `kibun tagger train` makes one."
    )


def open_bundle(database: Database, settings: Settings, bundle: Bundle) -> Tagger:
    return Tagger.load(fetch(database, settings, bundle))


def list_taggers(database: Database) -> list[Entry]:
    entries = []
    for bundle in list_bundles(database, "tagger"):
        card = msgspec.json.decode(bundle.card, type=TaggerCard)
        filled = bundle.active and all(tag.filled for tag in _tags(database, bundle.name))
        entries.append(
            Entry(bundle.name, bundle.active, filled, card.method, card.rows, card.own_trial.macro_f1, card.labels)
        )
    return entries


def store_tagger(database: Database, name: str, tagger: TrainedTagger) -> None:
    """Keep it, in the place of any of that name. Then switch it on or off."""
    with TemporaryDirectory(prefix="kibun-tagger-") as folder:
        tagger.save(Path(folder))
        publish(database, "tagger", name, Path(folder))


def switch_on(database: Database, settings: Settings, name: str, progress: Progress = no_progress) -> None:
    """Have the stream tag new posts, and tag the stored ones. Called again, it goes on from where it stopped."""
    bundle = find_bundle(database, name)
    tagger = open_bundle(database, settings, bundle)
    if not bundle.active:
        declare_tags(database, name, tagger.card.labels)
        set_active(database, "tagger", name)
    total = max((posts_to_fill(database, tag) for tag in _tags(database, name)), default=0)
    with (progress if total else no_progress)("Tagging stored posts", total) as advance:
        fill_tags(database, name, tagger.tag, advance)


def switch_off(database: Database, name: str) -> None:
    """Stop tagging, and drop the stored posts' tags, whose series would otherwise fall to nothing."""
    find_bundle(database, name)
    set_active(database, "tagger", name, False)
    remove_tags(database, name)


def remove_tagger(database: Database, settings: Settings, name: str) -> None:
    switch_off(database, name)
    remove_bundle(database, find_bundle(database, name))
    tidy_cache(database, settings)


def _tags(database: Database, name: str) -> list[Topic]:
    return [topic for topic in list_topics(database, tags=True) if topic.tagger == name]
