"""Putting a message that cannot go on where someone can see why."""

import logging

from kibun.store.database import Database
from kibun.store.set_aside import SetAside, add_set_aside
from kibun.stream import metrics

logger = logging.getLogger(__name__)


def set_aside(database: Database, messages: list[SetAside]) -> None:
    if messages:
        add_set_aside(database, messages)
        metrics.SET_ASIDE.inc(len(messages))
        logger.warning(
            "Set aside %d message(s), first %r: %.200r", len(messages), messages[0].origin, messages[0].reason
        )
