"""Users' own labels for stored posts. Text stays with the post, so deleting that deletes it from training too."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from kibun import clock
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.store.bulk import replace_rows
from kibun.store.database import Database
from kibun.store.schema.posts import corrections, posts


class Correction(NamedTuple):
    key: str
    text: str
    labels: dict[str, int]
    """Each emotion's intensity, 0 to 3."""
    corrected_at: datetime


def save_correction(database: Database, key: str, labels: Mapping[str, int]) -> None:
    """Save labels for the post's present text, in place of any earlier ones."""
    if labels.keys() != set(EMOTIONS) or any(label not in range(4) for label in labels.values()):
        raise KibunError(f"A correction gives 0, 1, 2 or 3 for each of {', '.join(EMOTIONS)}.")
    with database.write_alone() as connection:
        version = connection.scalar(select(posts.c.version).where(posts.c.key == key, posts.c.text.is_not(None)))
        if version is None:
            raise KibunError("That post's text has been deleted, so it cannot be corrected. Choose another post.")
        row = (key, version, clock.to_millis(clock.now()), *(int(labels[emotion]) for emotion in EMOTIONS))
        replace_rows(connection, corrections, [row])


def list_corrections(database: Database) -> list[Correction]:
    """Return, oldest first, the corrections whose post still has the text that was labelled."""
    labelled = (
        select(corrections, posts.c.text)
        .join(posts, (posts.c.key == corrections.c.key) & (posts.c.version == corrections.c.version))
        .where(posts.c.key.in_(select(corrections.c.key)), posts.c.text.is_not(None))
        .order_by(corrections.c.corrected_at, corrections.c.key)
    )
    with database.read() as connection:
        return [
            Correction(key, text, dict(zip(EMOTIONS, labels, strict=True)), clock.from_millis(corrected_at))
            for key, _, corrected_at, *labels, text in connection.execute(labelled)
        ]
