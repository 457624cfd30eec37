"""Simulated posts for tests of alerts, explanations and exports."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np

from kibun.emotions import EMOTIONS, ModelInfo
from kibun.events import Feed, Post
from kibun.store.filling import fill_topic
from kibun.store.topics import create_topic
from kibun.store.writes import prepare_batch, write_batch

START = datetime(2026, 4, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
MODEL = ModelInfo("first", (0.5,) * 8)
FILE, LIVE = Feed("file"), Feed("bluesky", live=True)

CALM = {
    "joy": 0.25,
    "sadness": 0.08,
    "anticipation": 0.2,
    "surprise": 0.1,
    "anger": 0.03,
    "fear": 0.04,
    "disgust": 0.05,
}
OUTRAGE = {"anger": 0.7, "disgust": 0.55, "sadness": 0.15, "joy": 0.03}
DELIGHT = {"joy": 0.9, "anticipation": 0.3}
FRIGHT = {"fear": 0.8, "surprise": 0.2}

# A post's text names its emotions in brackets, which is all that `write` needs to score it.
_SIGNS = dict(zip(EMOTIONS, "①②③④⑤⑥⑦⑧", strict=True))


def talk(start, hours, per_hour, mood=CALM, *, about="珈琲を飲んだ", seed=0, feed=FILE, author=None, text=None):
    """Posts at random times from `start` hours after START, each by a new author and in new words unless told."""
    draw = random.Random(f"{seed} {start} {about}")
    posts = []
    for _ in range(round(hours * per_hour)):
        at = START + timedelta(seconds=int(3600 * (start + hours * draw.random())))
        signs = "".join(_SIGNS[emotion] for emotion, share in mood.items() if draw.random() < share)
        name = f"{draw.getrandbits(40):013d}"
        words = text or f"{about} {name} ({signs})"
        posts.append(Post(key=f"row:{name}", text=words, feeds=(feed,), created_at=at, author=author or f"a{name}"))
    return sorted(posts, key=lambda post: (post.created_at, post.key))


def scored(post):
    """The bits of emotion and the hostility that a post has once written."""
    shown = sum(1 << bit for bit, sign in enumerate(_SIGNS.values()) if sign in post.text)
    return shown, sum(1.8 if _SIGNS[emotion] in post.text else 0.2 for emotion in ("anger", "disgust"))


def write(database, events, model=MODEL, tags=None):
    batch = prepare_batch(database, events)
    rows = [[*(0.9 if sign in text else 0.1 for sign in _SIGNS.values()), 0] for text in batch.texts]
    scores = np.array([row if text else [np.nan] * 9 for row, text in zip(rows, batch.texts, strict=True)])
    write_batch(database, batch, scores.reshape(-1, 9), model, tags and [tags(text) for text in batch.texts])


def add_topic(database, name, query):
    topic = create_topic(database, name, query)
    fill_topic(database, topic)
    return topic


def pile_on(feed=FILE):
    """Three calm days, two angry hours, and a calm day."""
    return [
        *talk(0, 96, 10, feed=feed),
        *talk(72, 2, 60, OUTRAGE, about="珈琲の残高が消えた", feed=feed),
    ]
