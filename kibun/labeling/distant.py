"""Distant supervision: a post's emoji become its labels, and leave its text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from statistics import fmean
from typing import NamedTuple

from kibun.emojis import REPRESENTATIVE_EMOJI, find_emoji, remove_emoji
from kibun.emotions import EMOTIONS, SCORE_DECIMALS
from kibun.labeling import AUTHOR_CAP
from kibun.labeling.tables import EmojiTable
from kibun.text import normalize

_REPRESENTED = {emoji: emotion for emotion, emoji in REPRESENTATIVE_EMOJI.items()}
_MANUAL_REPOST = re.compile(r"\s*RT @")


class Candidate(NamedTuple):
    """A post that may yield a label. An author of None is unknown, and so never capped."""

    text: str
    author: str | None = None
    repost: bool = False


class EmojiRecord(NamedTuple):
    text: str
    """Without any emoji, so that a model cannot read its answer."""
    values: tuple[float, ...]
    """From 0 to 1, in the order of EMOTIONS."""
    emotion: str
    """What it counts as in balancing: the emotion of its representative emoji, or else its strongest."""


@dataclass
class Tally:
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.most_common())
        summary = f"Kept {self.kept:,} of {self.kept + self.dropped.total():,} posts."
        return f"{summary} Dropped: {reasons}." if reasons else summary


def label_posts(
    posts: Iterable[Candidate],
    table: EmojiTable,
    tally: Tally,
    *,
    representative: bool = False,
    author_cap: int = AUTHOR_CAP,
) -> Iterator[EmojiRecord]:
    """Yield a record for each usable post, and count every post in `tally`.

    The values are the mean over a post's different emoji. With `representative`, only the paper's eight count.
    """
    if representative:
        table = {emoji: values for emoji, values in table.items() if emoji in _REPRESENTED}
    seen: set[bytes] = set()
    by_author: Counter[str | None] = Counter()
    for post in posts:
        found = find_emoji(post.text)
        known = [emoji for emoji in found if emoji in table]
        if not known:
            tally.dropped["with no emoji in the table" if found else "with no emoji"] += 1
            continue
        text = remove_emoji(post.text)
        # Copies differ in links, spacing and punctuation, so only letters and digits identify a text.
        words = "".join(filter(str.isalnum, normalize(text)))
        digest = blake2b(words.encode(), digest_size=12).digest()
        if post.repost or _MANUAL_REPOST.match(post.text):
            tally.dropped["reposted"] += 1
        elif not any(map(str.isalpha, words)):
            tally.dropped["with no words left"] += 1
        elif digest in seen:
            tally.dropped["duplicated"] += 1
        elif post.author is not None and by_author[post.author] >= author_cap:
            tally.dropped[f"past the cap of {author_cap} an author"] += 1
        else:
            seen.add(digest)
            by_author[post.author] += 1
            tally.kept += 1
            yield _record(text, known, table)


def _record(text: str, emojis: list[str], table: EmojiTable) -> EmojiRecord:
    by_emotion = zip(*(table[emoji] for emoji in emojis), strict=True)
    values = tuple(round(fmean(ratings), SCORE_DECIMALS) for ratings in by_emotion)
    represented = (_REPRESENTED[emoji] for emoji in emojis if emoji in _REPRESENTED)
    return EmojiRecord(text, values, next(represented, EMOTIONS[values.index(max(values))]))
