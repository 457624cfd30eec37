"""What a span of posts is about, and who is behind it.

Nothing here is stored: an explanation is computed from the posts when it is asked for, so a deleted post leaves it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil, log, sqrt
from typing import NamedTuple

from kibun.emotions import EMOTIONS, HOSTILE
from kibun.errors import KibunError
from kibun.insight.sampling import sample_posts
from kibun.insight.spans import BASELINE_SPAN, span_of
from kibun.store.alerts import Alert, list_muted
from kibun.store.annotations import tags_of
from kibun.store.database import Database
from kibun.store.models import scoring_models
from kibun.store.posts import ALL_FEEDS, ALL_TOPICS, PostFilter, StoredPost
from kibun.store.topics import find_topic
from kibun.words import keywords

SAMPLE_POSTS = 20_000
TOP_AUTHORS = 5
_WORDS = 20
_EXAMPLES = 5
_TEXTS_READ = 1200
_CHARACTERS_READ = 400
_MIN_BASELINE_TEXTS = 15
_PRIOR_TEXTS = 100
_MIN_TYPICALITY = 0.25
"""Of the most typical post's."""

_X_KEY = re.compile(r"x:([0-9]+)")
_BLUESKY_KEY = re.compile(r"at://([A-Za-z0-9:._%-]+)/app\.bsky\.feed\.post/([A-Za-z0-9:._~-]+)")


class Word(NamedTuple):
    word: str
    authors: int
    """Who used it, among the posts read."""
    score: float
    """Its weighted log-odds against the baseline, in standard deviations."""


class TagShare(NamedTuple):
    tagger: str
    tag: str
    posts: int
    """Scored posts of the span that have the tag."""
    focus: int
    """Those of them that are in focus."""
    shares: dict[str, float]
    """Of `posts`, by emotion."""


class Explanation(NamedTuple):
    """All but `posts` and `tags` describe the posts in focus: those that show the emotion, or all if none was named.

    Reposts and muted authors are never in focus.
    """

    posts: int
    """The span's posts that were read."""
    sampled: bool
    """The span held more than that, so counts are lower bounds and shares are estimates."""
    focus: int
    words: list[Word]
    """Words and hashtags, most telling first."""
    representative: list[StoredPost]
    earliest: list[StoredPost]
    authors: int | None
    """None if no post names its author."""
    top_authors: list[tuple[str, int]]
    top_authors_share: float | None
    copies_share: float
    """Posts that repeat an earlier one's text."""
    tags: list[TagShare]


def post_url(post: StoredPost) -> str | None:
    """Return where the post can be read, if it is from X or Bluesky."""
    if match := _X_KEY.fullmatch(post.key):
        return f"https://x.com/i/status/{match[1]}"
    if match := _BLUESKY_KEY.fullmatch(post.key):
        return f"https://bsky.app/profile/{match[1]}/post/{match[2]}"
    return None


def alert_filter(database: Database, alert: Alert) -> PostFilter:
    """Return the posts of an alert's topic from its first evidence to its last."""
    topic_id = ALL_TOPICS if alert.topic is None else find_topic(database, alert.topic).id
    end = alert.ended_at + timedelta(milliseconds=1)
    return PostFilter(start=alert.started_at, end=end, feed_id=ALL_FEEDS, topic_id=topic_id)


def explain_alert(database: Database, alert: Alert) -> Explanation:
    """Explain an alert by the posts that show any emotion that rose in it."""
    emotions = set(alert.signals) if HOSTILE.isdisjoint(alert.signals) else {*alert.signals, *HOSTILE}
    leading = HOSTILE if alert.emotion in HOSTILE else {alert.emotion} & set(EMOTIONS)
    return _explain(database, alert_filter(database, alert), emotions & set(EMOTIONS), leading, None)


def explain(database: Database, chosen: PostFilter, calm_until: datetime | None = None) -> Explanation:
    """Explain a span against the seven days before it, or before `calm_until`.

    The filter's emotion, if any, chooses the posts in focus.
    """
    if chosen.emotion not in (None, *EMOTIONS):
        raise KibunError(f"There is no emotion {chosen.emotion!r}. Choose from {', '.join(EMOTIONS)}.")
    emotions = {chosen.emotion} if chosen.emotion else set()
    return _explain(database, replace(chosen, emotion=None), emotions, emotions, calm_until)


def _explain(
    database: Database, chosen: PostFilter, emotions: set[str], leading: Collection[str], calm_until: datetime | None
) -> Explanation:
    if not (span := span_of(database, chosen)):
        return Explanation(0, False, 0, [], [], [], None, [], None, 0.0, [])
    posts, complete = sample_posts(database, chosen, *span, SAMPLE_POSTS)
    earlier = _earlier_posts(database, chosen, calm_until or span[0])
    shown = _shown_emotions(database, posts)
    muted = set(list_muted(database))
    own_words = [post for post in posts if not post.repost and post.author not in muted]
    focus = [post for post in own_words if not emotions or not shown.get(post.key, set()).isdisjoint(emotions)]
    focus_keys = {post.key for post in focus}
    if len(earlier) < _MIN_BASELINE_TEXTS:
        earlier += [post for post in own_words if post.key not in focus_keys]

    read = _read_words(focus)
    words = _distinctive(read, _read_words(earlier))
    authors = Counter(post.author for post in focus if post.author is not None)
    top_authors = authors.most_common(TOP_AUTHORS)
    texts = [post.fingerprint for post in focus if post.fingerprint is not None]
    return Explanation(
        posts=len(posts),
        sampled=not complete,
        focus=len(focus),
        words=words,
        representative=_varied(_most_typical(read, words, leading)),
        earliest=_varied(post for post in focus if post.text),
        authors=len(authors) or None,
        top_authors=top_authors,
        top_authors_share=sum(count for _, count in top_authors) / len(focus) if authors else None,
        copies_share=(len(texts) - len(set(texts))) / max(len(focus), 1),
        tags=_by_tag(database, shown, focus_keys),
    )


def _earlier_posts(database: Database, chosen: PostFilter, end: datetime) -> list[StoredPost]:
    """What hardly anyone spoke of before is compared with what they did speak of."""
    posts = sample_posts(database, chosen, end - BASELINE_SPAN, end, _TEXTS_READ).posts
    whole = replace(chosen, topic_id=ALL_TOPICS, query=None)
    return posts if len(posts) >= _MIN_BASELINE_TEXTS or whole == chosen else _earlier_posts(database, whole, end)


def _shown_emotions(database: Database, posts: list[StoredPost]) -> dict[str, set[str]]:
    """Return, by key, the emotions that each scored post shows."""
    thresholds = {name: tuple(zip(EMOTIONS, values, strict=True)) for name, values in scoring_models(database).values()}
    return {
        post.key: {emotion for emotion, threshold in thresholds[post.model] if post.scores[emotion] >= threshold}
        for post in posts
        if post.scores
    }


_Read = list[tuple[StoredPost, set[str]]]


def _read_words(posts: list[StoredPost]) -> _Read:
    """Split a bounded number of texts, taken evenly, into words."""
    texts = [(post, post.text[:_CHARACTERS_READ]) for post in posts if post.text]
    return [(post, set(keywords(text))) for post, text in texts[:: max(1, ceil(len(texts) / _TEXTS_READ))]]


def _count_authors(read: _Read) -> tuple[Counter[str], int]:
    """Count who used each word, and the authors. A post without an author stands for itself."""
    used: dict[str, set[str]] = {}
    for post, words in read:
        used.setdefault(post.author or post.key, set()).update(words)
    return Counter(word for words in used.values() for word in words), len(used)


def _distinctive(read: _Read, baseline: _Read) -> list[Word]:
    """Rank by log-odds with an informative prior (Monroe, Colaresi and Quinn 2008). With no baseline, by use."""
    (here, size), (usual, usual_size) = _count_authors(read), _count_authors(baseline)
    words = []
    for word, count in here.items():
        if count < min(2, size):
            continue
        prior = _PRIOR_TEXTS * (count + usual[word]) / (size + usual_size + 1)
        ours, theirs = count + prior, usual[word] + prior
        log_odds = log(ours / (size + _PRIOR_TEXTS - ours)) - log(theirs / (usual_size + _PRIOR_TEXTS - theirs))
        score = log_odds / sqrt(1 / ours + 1 / theirs) if usual_size else sqrt(count)
        if score > 0:
            words.append(Word(word, count, round(score, 2)))
    return sorted(words, key=lambda word: (-word.score, -word.authors, word.word))[:_WORDS]


def _most_typical(read: _Read, words: list[Word], emotions: Collection[str]) -> list[StoredPost]:
    """Order posts by how much of the span's vocabulary they use, and how strongly they show its emotion."""
    weights = {word.word: word.score for word in words}

    def typicality(item: tuple[StoredPost, set[str]]) -> float:
        post, used = item
        intensity = max(post.scores[emotion] for emotion in emotions) if emotions and post.scores else 1.0
        return intensity * (1 + sum(weights.get(word, 0.0) for word in sorted(used))) / sqrt(len(used) + 4)

    # Posts with the same words differ too little to be worth showing twice.
    by_words: dict[object, StoredPost] = {}
    least = _MIN_TYPICALITY * max(map(typicality, read), default=0)
    for post, used in sorted((item for item in read if typicality(item) >= least), key=typicality, reverse=True):
        by_words.setdefault(frozenset(used) or post.key, post)
    return list(by_words.values())


def _varied(posts: Iterable[StoredPost]) -> list[StoredPost]:
    """Return the first few posts, no two by one author or of one text."""
    kept: list[StoredPost] = []
    seen: set[tuple[str, object]] = set()
    for post in posts:
        marks = {("author", post.author or post.key), ("text", post.fingerprint or post.text)}
        if seen.isdisjoint(marks):
            kept.append(post)
            seen.update(marks)
            if len(kept) == _EXAMPLES:
                break
    return kept


def _by_tag(database: Database, shown: dict[str, set[str]], focus_keys: Collection[str]) -> list[TagShare]:
    members: dict[tuple[str, str], list[str]] = {}
    for key, pairs in tags_of(database, shown).items():
        for pair in pairs:
            members.setdefault(pair, []).append(key)
    tags = []
    for (tagger, tag), keys in members.items():
        counts = Counter(emotion for key in keys for emotion in shown[key])
        shares = {emotion: counts[emotion] / len(keys) for emotion in EMOTIONS}
        tags.append(TagShare(tagger, tag, len(keys), sum(key in focus_keys for key in keys), shares))
    return sorted(tags, key=lambda each: (each.tagger, -each.focus, -each.posts, each.tag))
