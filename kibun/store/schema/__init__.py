"""The tables. Importing this package registers all of them on `metadata`."""

from kibun.store.schema import alerts, bundles, posts, sources
from kibun.store.schema.base import metadata

__all__ = ["alerts", "bundles", "metadata", "posts", "sources"]
