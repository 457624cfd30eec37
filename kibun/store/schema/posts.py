"""Posts, what they belong to, and the aggregates over them."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, SmallInteger, Table, Text, text

from kibun.emotions import EMOTIONS, SCORE_COLUMNS, SCORE_DECIMALS
from kibun.store.schema.base import Millis, RowId, metadata

SCORE_SCALE = 10**SCORE_DECIMALS
"""Scores are stored as whole numbers, so that sums are exact in any order."""
ALL_FEEDS = 0
"""The feed id for every post that is in some feed not selected by emoji, each counted once."""
EVERY_POST = -1
"""The feed id, in `totals` alone, for every stored post."""
ALL_TOPICS = 0
BUCKET_WIDTHS = (60_000, 900_000)
"""A minute, and a quarter hour: the longest span that fits the hours of every time zone."""

feeds = Table(
    "feeds",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("by_emoji", Boolean, nullable=False),
    Column("live", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

# A tagger's tag is a topic whose members a model chooses, so both share one breakdown.
topics = Table(
    "topics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("query", Text),
    Column("tagger", Text, nullable=False, server_default=""),
    Column("filled_to", BigInteger, doc="While stored posts are being matched, the last id done; then null."),
    Index(None, "tagger", "name", unique=True),
    sqlite_autoincrement=True,
)

# Every model that ever scored a post. Rows outlive their bundles.
models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    *(Column(f"{emotion}_threshold", SmallInteger, nullable=False) for emotion in EMOTIONS),
)

_HAS_TEXT = text("text IS NOT NULL")

posts = Table(
    "posts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("version", BigInteger, nullable=False),
    Column("external_id", Text),
    Column("author", Text),
    Column("created_at", Millis),
    Column("dated", Boolean, nullable=False, doc="False if undated or future-dated: kept out of series and alerts."),
    Column("fair", Boolean, nullable=False, doc="In ALL_FEEDS: some feed of its own is not selected by emoji."),
    Column("repost", Boolean, nullable=False),
    Column("fingerprint", BigInteger, doc="Equal for copies of one text; null for texts too short to call copies."),
    Column("model_id", Integer, nullable=False),
    *(Column(name, SmallInteger) for name in SCORE_COLUMNS),
    Column("text", Text, doc="Null once retention has blanked it."),
    Column("folded", Text, doc="The text in one width, case and kind of kana, which search scans."),
    Index(None, "created_at"),
    Index(None, "author", sqlite_where=text("author IS NOT NULL"), postgresql_where=text("author IS NOT NULL")),
    # Lets retention find what is left to blank without passing what it has blanked.
    Index("ix_posts_retained", "created_at", sqlite_where=_HAS_TEXT, postgresql_where=_HAS_TEXT),
    sqlite_autoincrement=True,
)

post_feeds = Table(
    "post_feeds",
    metadata,
    Column("post_id", RowId, primary_key=True),
    Column("feed_id", Integer, primary_key=True),
    sqlite_with_rowid=False,
)

post_topics = Table(
    "post_topics",
    metadata,
    Column("post_id", RowId, primary_key=True),
    Column("topic_id", Integer, primary_key=True),
    Column("created_at", Millis, doc="The post's own, so that a topic's span is one range of the index."),
    Index(None, "topic_id", "created_at"),
    sqlite_with_rowid=False,
)

# Dated posts only. A bucket without posts has no row.
aggregates = Table(
    "aggregates",
    metadata,
    Column("feed_id", Integer, primary_key=True),
    Column("topic_id", Integer, primary_key=True),
    Column("width", Integer, primary_key=True),
    Column("bucket", Millis, primary_key=True),
    Column("model_id", Integer, primary_key=True),
    Column("posts", BigInteger, nullable=False),
    Column("scored", BigInteger, nullable=False),
    *(Column(f"{emotion}_count", BigInteger, nullable=False) for emotion in EMOTIONS),
    *(Column(f"{name}_sum", BigInteger, nullable=False) for name in SCORE_COLUMNS),
    sqlite_with_rowid=False,
)

# Counts over all time, so that nothing has to scan the posts to count them.
totals = Table(
    "totals",
    metadata,
    Column("feed_id", Integer, primary_key=True),
    Column("topic_id", Integer, primary_key=True),
    Column("posts", BigInteger, nullable=False),
    Column("scored", BigInteger, nullable=False),
    Column("dated", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", RowId, primary_key=True, autoincrement=False, doc="Of a key or an author, so neither is kept."),
    Column("expires_at", Millis, index=True, doc="Null is never."),
)

# Tied to a key and version, not a row: labels outlast an import that is undone and redone, but not an edit.
corrections = Table(
    "corrections",
    metadata,
    Column("key", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("corrected_at", Millis, nullable=False),
    *(Column(emotion, SmallInteger, nullable=False) for emotion in EMOTIONS),
)

set_aside = Table(
    "set_aside",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("set_aside_at", Millis, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)
