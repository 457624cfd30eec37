"""One streaming reader for every kind of file that users bring, and the source built on it."""

from kibun.ingest.files.options import ReadOptions
from kibun.ingest.files.source import FileSource
from kibun.ingest.files.table import Row, Table, read_table

__all__ = ["FileSource", "ReadOptions", "Row", "Table", "read_table"]
