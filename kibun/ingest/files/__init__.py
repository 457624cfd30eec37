"""One streaming reader for every kind of file that users bring, and the source built on it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kibun.ingest.files.options import ReadOptions

if TYPE_CHECKING:
    from kibun.ingest.files.source import FileSource
    from kibun.ingest.files.table import Row, Table, read_table
else:

    def __getattr__(name: str) -> Any:
        # Every command's options need ReadOptions, and `kibun --help` should not wait for the readers.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{'source' if name == 'FileSource' else 'table'}"), name)


__all__ = ["FileSource", "ReadOptions", "Row", "Table", "read_table"]
