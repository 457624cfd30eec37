"""Replacing the scores of stored posts with another model's."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from sqlalchemy import ColumnElement, func, select

from kibun.emotions import ModelInfo
from kibun.store.changes import change_entries, load_entries_by_id
from kibun.store.database import Database
from kibun.store.entry import scale_scores
from kibun.store.models import register_model
from kibun.store.schema.posts import models, posts

_RESCORED_AT_ONCE = 2000


def count_stale(database: Database, model: ModelInfo) -> int:
    """Count the posts that `rescore` would change."""
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(posts).where(_is_stale(model))).scalar_one()


def rescore(
    database: Database,
    model: ModelInfo,
    predict: Callable[[list[str]], np.ndarray],
    advance: Callable[[int], None] = lambda _: None,
) -> int:
    """Score again every post that has text and another model's scores, and return their number.

    Each page commits alone, so a later call carries on after an interruption. Writers may run meanwhile.
    """
    stale = select(posts.c.id, posts.c.version, posts.c.text).where(_is_stale(model)).order_by(posts.c.id)
    rescored = last_id = 0
    while True:
        with database.read() as connection:
            rows = connection.execute(stale.where(posts.c.id > last_id).limit(_RESCORED_AT_ONCE)).all()
        if not rows:
            return rescored
        scores = scale_scores(predict([row.text for row in rows]))
        by_version = {(row.id, row.version): each for row, each in zip(rows, scores, strict=True)}
        with database.write_alone() as connection:
            model_id = register_model(connection, model)
            changed = [
                (entry, replace(entry, model_id=model_id, scores=by_version[entry.id, entry.version]))
                for entry in load_entries_by_id(connection, [row.id for row in rows])
                if (entry.id, entry.version) in by_version
            ]
            change_entries(connection, changed=changed)
        rescored += len(changed)
        last_id = rows[-1].id
        advance(len(rows))


def _is_stale(model: ModelInfo) -> ColumnElement[bool]:
    return posts.c.text.is_not(None) & posts.c.model_id.not_in(select(models.c.id).where(models.c.name == model.name))
