"""The taggers that are switched on, for a running process."""

import logging
from collections.abc import Sequence

from kibun.errors import KibunError
from kibun.settings import Settings
from kibun.store.batches import Batch
from kibun.store.bundles import Bundle, list_bundles
from kibun.store.database import Database, DatabaseUnavailable
from kibun.store.retagging import retag
from kibun.tagging.registry import open_bundle
from kibun.tagging.tagger import Tagger

logger = logging.getLogger(__name__)


class ActiveTaggers:
    """For one thread. Its calls may raise DatabaseUnavailable, and can then be repeated."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._taggers: dict[Bundle, Tagger | None] = {}

    def tag(self, texts: Sequence[str]) -> list[list[tuple[str, str]]]:
        """Return each text's (tagger, tag) pairs, from the taggers that are on at this moment."""
        self._refresh()
        pairs: list[list[tuple[str, str]]] = [[] for _ in texts]
        for bundle, tagger in self._taggers.items():
            if tagger:
                for own, tags in zip(pairs, tagger.tag(texts), strict=True):
                    own += [(bundle.name, tag) for tag in tags]
        return pairs

    def catch_up(self, batch: Batch) -> None:
        """After writing the batch that was last tagged, apply any tagger that was switched on in between.

        Its fill may have ended before these posts were there. Any that is switched on from now will find them.
        """
        if not batch.fresh:
            return
        for bundle in list_bundles(self._database, "tagger", active_only=True):
            if bundle not in self._taggers and (tagger := self._load(bundle)):
                retag(self._database, bundle.name, batch.fresh, tagger.tag(batch.texts))

    def _refresh(self) -> None:
        self._taggers = {
            bundle: self._taggers[bundle] if bundle in self._taggers else self._load(bundle)
            for bundle in list_bundles(self._database, "tagger", active_only=True)
        }

    def _load(self, bundle: Bundle) -> Tagger | None:
        """A tagger that does not load must not stop the scoring."""
        try:
            tagger = open_bundle(self._database, self._settings, bundle)
        except DatabaseUnavailable:
            raise
        except (KibunError, OSError) as error:
            logger.error("Not tagging with %s. %s", bundle.name, error)
            return None
        logger.info("Tagging with %s.", bundle.name)
        return tagger
