"""The models that stored scores name, with their thresholds."""

from sqlalchemy import Connection, insert, select

from kibun.emotions import EMOTIONS, ModelInfo
from kibun.store.database import Database
from kibun.store.schema.posts import SCORE_SCALE, models

_THRESHOLDS = [models.c[f"{emotion}_threshold"] for emotion in EMOTIONS]


def scoring_models(database: Database) -> dict[int, ModelInfo]:
    """Return every model that has scored a post, by the id that posts and aggregates carry."""
    with database.read() as connection:
        rows = connection.execute(select(models.c.id, models.c.name, *_THRESHOLDS).order_by(models.c.id))
        return {row[0]: ModelInfo(row[1], tuple(value / SCORE_SCALE for value in row[2:])) for row in rows}


def load_thresholds(connection: Connection) -> dict[int, tuple[int, ...]]:
    return {row[0]: tuple(row[1:]) for row in connection.execute(select(models.c.id, *_THRESHOLDS))}


def register_model(connection: Connection, model: ModelInfo) -> int:
    """Return the model's id, adding it if it is new. A name keeps the thresholds that it first came with."""
    if (known := connection.scalar(select(models.c.id).where(models.c.name == model.name))) is not None:
        return known
    scaled = {
        column.name: round(value * SCORE_SCALE) for column, value in zip(_THRESHOLDS, model.thresholds, strict=True)
    }
    return connection.execute(insert(models).values(name=model.name, **scaled).returning(models.c.id)).scalar_one()
