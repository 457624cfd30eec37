"""The archive that X gives an account's owner. Only the posts, their long texts and the account's id are opened."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import IO, Any

from kibun.errors import KibunError
from kibun.ingest.files.columns import value_at
from kibun.ingest.files.decoding import decode
from kibun.ingest.files.entries import Entry
from kibun.ingest.files.json_posts import x_entry
from kibun.ingest.files.json_values import Document, Value
from kibun.ingest.x_posts import parse_time

ASSIGNMENT = re.compile(r"\s*window\.YTD\.(\w+)\.part\d+\s*=")
POSTS_FILE = re.compile(r"tweets?(?:-part(\d+))?\.js")
SIDE_FILE = re.compile(r"(?:account|note-tweet(?:-part\d+)?)\.js")
_COLUMNS = ("id", "created_at", "author_id", "text", "lang", "favorite_count", "retweet_count")
_COMPARED_LETTERS = 50
_LINK_OR_MENTION = re.compile(r"https?://[!-~]*|@\w+|&\w+;", re.ASCII)

Opener = Callable[[], IO[bytes]]


def archive_entries(parts: Iterable[Iterator[str]], side_files: Iterable[Opener], name: str) -> Iterator[Entry]:
    """Read the text of each file of posts, with the account and long texts that the side files hold."""
    account_id, notes = _read_side_files(side_files, name)
    for part in parts:
        for line, value, problem in _values(part, name, ("tweet", "tweets")):
            post = value.get("tweet", value) if isinstance(value, dict) else None
            if not isinstance(post, dict):
                yield Entry(line, {}, problem or "no post")
                continue
            entry = x_entry(line, {**post, "author_id": account_id, "note_tweet": _note_of(post, notes)}, {})
            entry.cells = {column: entry.cells.get(column) for column in _COLUMNS}
            yield entry


def _values(pieces: Iterator[str], name: str, kinds: tuple[str, ...]) -> Iterator[Value]:
    first = next(pieces, "")
    assignment = ASSIGNMENT.match(first)
    if assignment is None or assignment[1] not in kinds:
        raise KibunError(f"{name} is not an X archive's list of posts. Name the archive's ZIP, or its data/tweets.js.")
    return Document(chain([first[assignment.end() :]], pieces), name).values()


def _read_side_files(side_files: Iterable[Opener], name: str) -> tuple[Any, dict[datetime, list[str]]]:
    account_id = None
    notes: dict[datetime, list[str]] = {}
    for open_file in side_files:
        with open_file() as stream:
            for _, value, _ in _values(decode(stream, "utf-8", name), name, ("account", "note_tweet")):
                if not isinstance(value, dict):
                    continue
                account_id = value_at(value, "account.accountId") or account_id
                written = parse_time(str(value_at(value, "noteTweet.createdAt")))
                if written and isinstance(text := value_at(value, "noteTweet.core.text"), str):
                    notes.setdefault(written.replace(microsecond=0), []).append(text)
    return account_id, notes


def _note_of(post: dict[str, Any], notes: dict[datetime, list[str]]) -> dict[str, str] | None:
    """Long texts have ids of their own, so they join by time, and by their opening, as a thread shares one second."""
    written = parse_time(str(post.get("created_at"))) if notes else None
    if written is None:
        return None
    for candidate in (note for shift in (0, -1, 1) for note in notes.get(written + timedelta(seconds=shift), ())):
        cut, whole = _opening(str(post.get("full_text"))), _opening(candidate)
        if cut and whole.startswith(cut):
            return {"text": candidate}
    return None


def _opening(text: str) -> str:
    return "".join(filter(str.isalnum, _LINK_OR_MENTION.sub("", text)))[:_COMPARED_LETTERS]
