import contextlib
import gzip
import io
import json
import tracemalloc
import zipfile
from threading import Event as Flag

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json as strict_json

from kibun.errors import KibunError
from kibun.events import Post
from kibun.ingest.files import FileSource, read_table


class Endless(io.RawIOBase):
    """A pipe that never ends, so a reader that takes it all in never returns."""

    def __init__(self, start, unit):
        self._pending, self._unit = start, unit

    def read(self, size):
        self._pending += self._unit * (size // len(self._unit) + 1) * (len(self._pending) < size)
        data, self._pending = self._pending[:size], self._pending[size:]
        return data


@pytest.mark.parametrize(
    ("start", "unit"),
    [(b"", b"hi\n"), (b"id,text\n", b"1,hi\n"), (b"", b'{"text":"hi"}\n'), (b'{"data": [\n', b'{"text":"hi"},')],
)
def test_rows_arrive_before_the_input_ends(start, unit):
    with read_table(Endless(start, unit)) as table:
        assert next(iter(table)).text == "hi"


@pytest.mark.parametrize("start", [b"", b'[{"text": "'])
def test_endless_line_is_refused(start, read):
    with pytest.raises(KibunError, match="32,000,000 characters"):
        read(Endless(start, b"a" * 100))


def test_gzip_that_expands_too_far_is_refused(save, read):
    member = gzip.compress((b"a" * 2**20 + b"\n") * 4)
    with pytest.raises(KibunError, match="500 times"):
        read(save("a.txt.gz", member * 100))


def test_gzip_of_identical_rows_is_read(save, read):
    text = "同じ文面の投稿が延々と続く" * 10
    assert read(save("a.txt.gz", gzip.compress(f"{text}\n".encode() * 10_000)))[0] == [text] * 10_000


@pytest.mark.parametrize("member", ["posts.txt", "data/tweets.js", "xl/workbook.xml"])
def test_zip_that_expands_too_far_is_refused(member, tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(8 * 2**20))
    with pytest.raises(KibunError, match="500 times"):
        read(tmp_path / "a.zip")


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_json_is_a_bad_row(depth, save, read):
    deep = '{"text": "deep", "a": ' + "[" * depth + "]" * depth + "}"
    texts, notes = read(save("a.jsonl", f'{deep}\n{{"text": "next"}}\n'))
    assert texts == ["next"]
    assert "more than 100 deep, not read (line 1)" in notes


def test_import_holds_no_more_than_a_part_of_the_file(save):
    path = save("a.json", json.dumps([{"text": f"{number} {'a' * 5000}"} for number in range(2000)]))
    FileSource(save("warm.txt", "imports come first"))
    tracemalloc.start()
    try:
        count = sum(isinstance(event, Post) for event in FileSource(path).read(None, Flag()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 2000
    assert peak < path.stat().st_size / 2


PLAIN_KEYS = ["text", "id", "data", "created_at", "author", "user", "errors", "meta", "type", "includes", "tweets"]
X_KEYS = ["id_str", "author_id", "note_tweet", "edit_history_tweet_ids", "referenced_tweets", "retweeted_status"]
KEYS = st.sampled_from([*PLAIN_KEYS, *X_KEYS, "__twarc"])
ODD_TEXT = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(
    ["retweeted", "RT @a: b", "2100000000000000001", "9999-12-31T23:59:59-09:00", "0001-01-01", "²", "\ud83d"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ODD_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=6),
    max_leaves=12,
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=6) | VALUES, max_size=4))
def test_malformed_records_never_stop_the_rows_after_them(values):
    last = {"text": "最後", "id": "1", "created_at": "2026-01-02", "author": "a"}
    file = io.BytesIO("\n".join(map(json.dumps, [last, *values, last])).encode())
    file.name = "a.jsonl"
    posts = [event for event in FileSource(file).read(None, Flag()) if isinstance(event, Post)]
    assert strict_json.decode(strict_json.encode(posts))[-1]["text"] == "最後"


PIECES = [b"text", b"date", b",", b"\t", b'"', b"\n", b"\r", b"{", b"}", b"[", b"]", b":", b"1/2/26", b"PAR1"]
PIECES += [b"\x1f\x8b", b"PK\x03\x04", b"\xff\xfe", b"\0", "あ".encode(), b"window.YTD.tweets.part0 = "]


@given(
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=30),
    st.sampled_from(["a.csv", "a.txt", "a.json", "a.jsonl"]),
)
def test_any_bytes_give_posts_or_one_message(pieces, name):
    file = io.BytesIO(b"".join(pieces))
    file.name = name
    with contextlib.suppress(KibunError):
        source = FileSource(file)
        assert sum(isinstance(event, Post) for event in source.read(None, Flag())) == source.total
