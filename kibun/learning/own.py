"""What the user has to teach: corrections, labelled files and stored posts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from kibun import corpus
from kibun.emojis import has_emoji
from kibun.emotions import EMOTIONS
from kibun.ingest.files import ReadOptions
from kibun.labeling.candidates import stored_candidates
from kibun.labeling.corpora import read_labelled
from kibun.labeling.distant import Candidate
from kibun.labeling.labelled import TOP_INTENSITY, Labelled
from kibun.models.card import DataSource
from kibun.store.corrections import list_corrections
from kibun.store.database import Database
from kibun.store.topics import list_topics

# These bound a round's time, however large the database and the files.
MOST_POSTS_READ = 300_000
MOST_TRAINED_ON = 30_000
MOST_HELD_OUT = 5_000
_PLAIN_POSTS = 4_000


@dataclass(frozen=True)
class Own:
    training: Labelled
    held_out: Labelled
    """A fifth, frozen by a hash of the text, so that no round ever trains on it."""
    emoji_posts: list[Candidate]
    plain_texts: list[str]
    topic_queries: list[str]
    sources: list[DataSource]

    @classmethod
    def gather(cls, database: Database, files: Sequence[Path], reading: ReadOptions) -> Self:
        parts = {file.name: Labelled.of([]) for file in files}
        for file in files:
            parts[file.name] = Labelled.join([parts[file.name], read_labelled(file, reading)])
        parts["corrections"] = Labelled.of(
            (each.text, [each.labels[emotion] / TOP_INTENSITY for emotion in EMOTIONS])
            for each in list_corrections(database)
        )
        labelled = Labelled.join(list(parts.values()))
        held_out = np.array(list(map(_is_held_out, labelled.texts)), bool)
        emoji_posts, plain_texts = [], list[str]()
        for post in islice(stored_candidates(database), MOST_POSTS_READ):
            if post.text and not _is_held_out(post.text):
                if has_emoji(post.text):
                    emoji_posts.append(post)
                elif len(plain_texts) < _PLAIN_POSTS:
                    plain_texts.append(post.text)
        return cls(
            labelled.take(~held_out).sample(MOST_TRAINED_ON),
            labelled.take(held_out).sample(MOST_HELD_OUT),
            emoji_posts,
            plain_texts,
            [topic.query for topic in list_topics(database) if topic.query],
            [DataSource(name, "not stated", "given by the user", len(part)) for name, part in parts.items() if part],
        )

    def digest(self) -> str:
        """Changes when there is something new to learn from."""
        lessons = (self.training.texts, self.training.values.tolist(), [post.text for post in self.emoji_posts])
        return hashlib.sha256(ascii(lessons).encode()).hexdigest()[:16]


def _is_held_out(text: str) -> bool:
    return corpus.is_held_out(text, one_in=5)
