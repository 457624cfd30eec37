"""Posts, what they belong to, and the aggregates over them."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, SmallInteger, Table, Text

from kibun.emotions import EMOTIONS, SCORE_COLUMNS, SCORE_DECIMALS
from kibun.store.schema.base import Millis, RowId, metadata

SCORE_SCALE = 10**SCORE_DECIMALS
"""Scores are stored as whole numbers, so that sums are exact in any order."""
ALL_FEEDS = 0
"""The feed id for every post that is in some feed not selected by emoji, each counted once."""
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

posts = Table(
    "posts",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("version", BigInteger, nullable=False),
    Column("external_id", Text),
    Column("author", Text),
    Column("text", Text),
    Column("created_at", Millis),
    Column("dated", Boolean, nullable=False, doc="False if undated or future-dated: kept out of series and alerts."),
    Column("fair", Boolean, nullable=False, doc="In ALL_FEEDS: some feed of its own is not selected by emoji."),
    Column("repost", Boolean, nullable=False),
    Column("fingerprint", BigInteger, doc="Equal for copies of one text; null for texts too short to call copies."),
    Column("model_id", Integer, nullable=False),
    *(Column(name, SmallInteger) for name in SCORE_COLUMNS),
    Index(None, "created_at"),
    Index(None, "author"),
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
    Column("created_at", Millis),
    Index(None, "topic_id", "created_at"),
    sqlite_with_rowid=False,
)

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
