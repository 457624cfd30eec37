"""Incidents, the evaluator's state and the outbox. None of them holds a post's text or words."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from kibun.store.schema.base import Millis, metadata

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("topic_id", Integer, nullable=False),
    Column("emotion", Text, nullable=False),
    Column("signals", JSON, nullable=False),
    Column("started_at", Millis, nullable=False),
    Column("fired_at", Millis, nullable=False),
    Column("ended_at", Millis, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("copies", Boolean, nullable=False),
    Column("baseline", Float),
    Column("withdrawn", Boolean, nullable=False, doc="Kept hidden, so that if found again it is not notified again."),
    Column("notified", Integer, nullable=False, server_default="0", doc="The greatest urgency notified so far."),
    Index(None, "topic_id", "ended_at"),
    Index(None, "fired_at"),
    sqlite_autoincrement=True,
)

alert_watches = Table(
    "alert_watches",
    metadata,
    Column("topic_id", Integer, primary_key=True, autoincrement=False),
    Column("query", Text, nullable=False),
    Column("filled", Boolean, nullable=False),
    Column("feeds", JSON, nullable=False, doc="The ids of the feeds last seen, to notice a removal."),
    Column("since", Millis, nullable=False, doc="When this query was first watched. Earlier alerts notify nobody."),
    Column("revision", BigInteger, nullable=False),
    Column("head", Text, nullable=False, doc="Stands for the posts last evaluated after the last checkpoint."),
)

alert_checkpoints = Table(
    "alert_checkpoints",
    metadata,
    Column("topic_id", Integer, primary_key=True),
    Column("until", Millis, primary_key=True),
    Column("since", Millis, nullable=False),
    Column("posts", BigInteger, nullable=False),
    Column("model_sum", BigInteger, nullable=False, doc="Of the posts' model ids, to notice a rescoring."),
    Column("stale", Boolean, nullable=False),
    Column("state", LargeBinary, nullable=False),
)

muted_authors = Table("muted_authors", metadata, Column("author", Text, primary_key=True))

stalled_sources = Table(
    "stalled_sources",
    metadata,
    Column("source", Text, primary_key=True),
    Column("since", Millis, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("channel", Text, nullable=False, doc="The kind of webhook. Its URL is a secret, and is not stored."),
    Column("event", Text, nullable=False),
    Column("alert_id", Integer),
    Column("source", Text),
    Column("since", Millis),
    Column("queued_at", Millis, nullable=False),
    Column("due_at", Millis, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)

secret_keys = Table(
    "secret_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)
