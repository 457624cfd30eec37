"""Cursors, coverage, locks and budgets."""

from sqlalchemy import Column, Integer, Table, Text

from kibun.store.schema.base import Millis, metadata

sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True),
    Column("cursor", Text, nullable=False),
    Column("covered_since", Millis, doc="Null for a file. All from here to covered_until was read, but for gaps."),
    Column("covered_until", Millis),
    Column("last_post_at", Millis),
)

gaps = Table(
    "gaps",
    metadata,
    Column("source", Text, primary_key=True),
    Column("started_at", Millis, primary_key=True),
    Column("ended_at", Millis, nullable=False),
    Column("reason", Text, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", Millis, nullable=False),
)

x_reads = Table(
    "x_reads",
    metadata,
    Column("day", Text, primary_key=True, doc="The UTC date, by which X bills."),
    Column("part", Text, primary_key=True, doc="Of the budget: topics, or one emotion's emoji."),
    Column("posts", Integer, nullable=False),
)

# X gives each edit a new id, and a request to forget may name any of them.
x_edits = Table(
    "x_edits",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False),
)
