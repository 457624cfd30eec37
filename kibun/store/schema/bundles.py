"""Bundles of emotion models and taggers, kept here so that daemons on any machine can fetch them."""

from sqlalchemy import Boolean, Column, Index, Integer, LargeBinary, Table, Text

from kibun.store.schema.base import Millis, metadata

bundles = Table(
    "bundles",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False, doc="`emotion` or `tagger`."),
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("card", Text, nullable=False, doc="The bundle's own description, as JSON."),
    Column("verdict", Text, doc="The gate's, as JSON."),
    Column("created_at", Millis, nullable=False),
    Column("activated_at", Millis, doc="When it last became active."),
    Column("active", Boolean, nullable=False, doc="While no emotion model is, the starter serves."),
    Column("automatic", Boolean, nullable=False, doc="Made by a periodic round, and so pruned in time."),
    Column("pruned", Boolean, nullable=False, doc="Its files are gone; its card and verdict stay."),
    Index(None, "kind", "name", unique=True),
    sqlite_autoincrement=True,
)

# Files are cut into chunks, since a full-size encoder passes what one value may hold.
bundle_chunks = Table(
    "bundle_chunks",
    metadata,
    Column("bundle_id", Integer, primary_key=True),
    Column("file", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
