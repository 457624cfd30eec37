from threading import Event as Flag

import pytest

from kibun.events import Post
from kibun.ingest.files import FileSource, ReadOptions, read_table


@pytest.fixture
def save(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """A file's texts, and its notes as one string."""

    def texts_and_notes(file, **options):
        with read_table(file, ReadOptions(**options)) as table:
            return [row.text for row in table], " ".join(table.notes())

    return texts_and_notes


@pytest.fixture
def posts():
    def of(file, **options):
        source = FileSource(file, ReadOptions(**options))
        return [event for event in source.read(None, Flag()) if isinstance(event, Post)]

    return of
