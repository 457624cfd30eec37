"""The registry of emotion models: which there are, and which one is active."""

import logging
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from kibun.clock import from_millis
from kibun.errors import KibunError
from kibun.models.bundle import fetch, publish, tidy_cache
from kibun.models.card import CARD_FILE, STARTER, STARTER_FOLDER, Card, is_starter, read_card
from kibun.models.scorer import Scorer
from kibun.models.verdict import Verdict
from kibun.settings import Settings
from kibun.store.bundles import Bundle, list_bundles, remove_bundle, set_active
from kibun.store.database import Database, DatabaseUnavailable, open_database

logger = logging.getLogger(__name__)

KEPT_AUTOMATIC = 3
_SECONDS_BETWEEN_CHECKS = 1.0


class Entry(NamedTuple):
    card: Card
    active: bool
    created_at: datetime | None = None
    verdict: Verdict | None = None
    pruned: bool = False

    @property
    def name(self) -> str:
        return self.card.name


def list_models(database: Database) -> list[Entry]:
    """The starter, then every trained model, oldest first."""
    trained = [
        Entry(
            msgspec.json.decode(bundle.card, type=Card),
            bundle.active,
            from_millis(bundle.created_at),
            msgspec.json.decode(bundle.verdict or "null", type=Verdict | None),
            bundle.pruned,
        )
        for bundle in list_bundles(database, "emotion")
    ]
    return [Entry(read_card(STARTER_FOLDER), not any(entry.active for entry in trained)), *trained]


def find_model(database: Database, name: str) -> Entry:
    for entry in list_models(database):
        if entry.name == name or name == STARTER:
            return entry
    raise _unknown(name)


def folder_of(database: Database, settings: Settings, name: str | None) -> Path:
    """Return the files of the named model, or of the active one."""
    bundle = _active(database) if name is None else _named(database, name)
    return fetch(database, settings, bundle) if bundle else STARTER_FOLDER


def find_folder(settings: Settings, name: str | None) -> Path:
    """Like `folder_of`, without creating a database where there is none."""
    if settings.database is None and not (settings.home / "kibun.db").exists():
        if name is None:
            return STARTER_FOLDER
        raise _unknown(name)
    with open_database(settings) as database:
        return folder_of(database, settings, name)


def use_model(database: Database, settings: Settings, name: str) -> str:
    """Make a model the active one, once it is seen to load, and return its full name. A folder is published first."""
    if not is_starter(name) and (Path(name) / CARD_FILE).is_file():
        folder, name = Path(name), Scorer(Path(name), threads=1).info.name
        if name not in (entry.name for entry in list_models(database) if not entry.pruned):
            publish(database, "emotion", name, folder)
    full_name = Scorer(folder_of(database, settings, name), threads=1).info.name
    set_active(database, "emotion", full_name, alone=True)
    return full_name


def prune_models(database: Database, settings: Settings) -> None:
    """Drop the files of automatic models, but for the newest one and the last few that were active."""
    automatic = [bundle for bundle in list_bundles(database, "emotion") if bundle.automatic and not bundle.pruned]
    once_active = sorted((each for each in automatic if each.activated_at), key=lambda each: each.activated_at or 0)
    for bundle in automatic[:-1]:
        if not bundle.active and bundle not in once_active[-KEPT_AUTOMATIC:]:
            remove_bundle(database, bundle, keep_card=True)
    tidy_cache(database, settings)


class ActiveModel:
    """Follows the active pointer for a running process."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._followed = _active(database)
        self._scorer = self._load(self._followed)
        self._checked = time.monotonic()

    def scorer(self) -> Scorer:
        """Return the active model. If a newly activated one does not load, the one before goes on serving."""
        if time.monotonic() - self._checked < _SECONDS_BETWEEN_CHECKS:
            return self._scorer
        wanted = self._followed
        try:
            wanted = _active(self._database)
            if wanted != self._followed:
                self._scorer = self._load(wanted)
                logger.info("Now scoring with %s.", self._scorer.info.name)
        except DatabaseUnavailable:
            wanted = self._followed
        except (KibunError, OSError) as error:
            logger.error("Still scoring with %s. %s", self._scorer.info.name, error)
        self._followed, self._checked = wanted, time.monotonic()
        return self._scorer

    def _load(self, bundle: Bundle | None) -> Scorer:
        folder = fetch(self._database, self._settings, bundle) if bundle else STARTER_FOLDER
        return Scorer(folder, self._settings.threads)


def _active(database: Database) -> Bundle | None:
    return next(iter(list_bundles(database, "emotion", active_only=True)), None)


def _named(database: Database, name: str) -> Bundle | None:
    if is_starter(name):
        return None
    for bundle in list_bundles(database, "emotion"):
        if bundle.name == name:
            return bundle
    raise _unknown(name)


def _unknown(name: str) -> KibunError:
    return KibunError(
        f"There is no model named {name!r}. Give {STARTER}, a name from `kibun models list`, or a bundle's folder."
    )
