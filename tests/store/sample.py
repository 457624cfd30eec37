"""Posts and scores for tests of the store."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np

from kibun.emotions import ModelInfo
from kibun.events import Feed, Post
from kibun.store.posts import PostFilter, read_posts
from kibun.store.writes import prepare_batch, write_batch

NOON = datetime(2026, 4, 1, 12, tzinfo=UTC)
MODEL = ModelInfo("first", (0.5,) * 8)
OTHER_MODEL = ModelInfo("second", (0.3,) * 8)
FILE, LIVE, EMOJI = Feed("file"), Feed("live", live=True), Feed("emoji", by_emoji=True, live=True)


def post(key, text="猫がいる", minute=0, feeds=(FILE,), **fields):
    fields.setdefault("created_at", NOON + timedelta(minutes=minute))
    return Post(key=str(key), text=text, feeds=feeds, **fields)


def scores_for(texts):
    """Scores that depend on the text alone. Empty text has none."""
    rows = []
    for text in texts:
        draw = random.Random(text)
        rows.append([*(draw.random() for _ in range(8)), draw.uniform(-1, 1)] if text else [np.nan] * 9)
    return np.array(rows).reshape(-1, 9).round(4)


def write(database, *events, model=MODEL, **options):
    batch = prepare_batch(database, events)
    return write_batch(database, batch, scores_for(batch.texts), model, **options)


def find_post(database, key):
    return next(stored for stored in read_posts(database, PostFilter()) if stored.key == key)


def keys(database, **chosen):
    return [stored.key for stored in read_posts(database, PostFilter(**chosen))]
