"""From the ways that people name posts and authors to deletions."""

import logging
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

import msgspec

from kibun.errors import KibunError
from kibun.events import AuthorDeletion, Deletion
from kibun.ingest.jetstream import POSTS
from kibun.ingest.x_posts import as_id
from kibun.store.database import Database
from kibun.store.identities import find_keys, find_keys_by_authors, find_keys_ending

logger = logging.getLogger(__name__)

_X_POST = re.compile(r"(?:x:|(?:https?://)?(?:\w+\.)?(?:x|twitter)\.com/[\w/]+/status(?:es)?/)([0-9]+)(?:[/?#].*)?")
_BLUESKY_POST = re.compile(
    rf"(?:(?:https?://)?bsky\.app/profile/|at://)([^/]+)/(?:post|{re.escape(POSTS)})/([^/?#]+)(?:[/?#].*)?"
)
_BLUESKY_PROFILE = re.compile(r"(?:https?://)?bsky\.app/profile/(did:[^/?#]+)/?")
# X's ids have had at least this many digits since 2010. A shorter id may be a row number, which many files share.
_UNIQUE_ID_DIGITS = 15
_MAX_RESULT_LINE = 10_000


class _Result(msgspec.Struct):
    """A line of the result file of one of X's batch compliance jobs."""

    id: str
    action: str
    reason: str = ""


def post_deletions(database: Database, references: Collection[str]) -> list[Deletion]:
    """A reference is a post's id, URL or key. One that could mean several posts raises KibunError."""
    keys: set[str] = set()
    x_ids, own_ids = set(), set()
    for reference in map(str.strip, references):
        if x_post := _X_POST.fullmatch(reference):
            x_ids.add(x_post[1])
        elif bluesky_post := _BLUESKY_POST.fullmatch(unquote(reference)):
            actor, ending = bluesky_post[1], f"/{POSTS}/{bluesky_post[2]}"
            # Kibun knows no handles, but a record key is a timestamp in microseconds, and seldom shared.
            found = {f"at://{actor}{ending}"} if actor.startswith("did:") else find_keys_ending(database, ending)
            keys |= _at_most_one(reference, found)
        elif reference.startswith("row:"):
            keys.add(reference)
        elif as_id(reference) and len(reference) >= _UNIQUE_ID_DIGITS:
            x_ids.add(reference)
        else:
            own_ids.add(reference)
    known = find_keys(database, own_ids) if own_ids else {}
    for own_id in sorted(own_ids):
        keys |= _at_most_one(own_id, known.get(own_id, set()))
    return list(map(Deletion, sorted(keys | _x_keys(database, x_ids))))


def author_deletions(database: Database, references: Collection[str]) -> list[AuthorDeletion]:
    """A reference is a DID or its profile URL, an X user id, or the value in a file's author column."""
    authors: set[str] = set()
    for reference in map(str.strip, references):
        profile = _BLUESKY_PROFILE.fullmatch(unquote(reference))
        names = _x_authors({reference}) if as_id(reference) else {profile[1] if profile else reference}
        if not find_keys_by_authors(database, names):
            logger.warning("No stored post is by %r. Live posts name their author by DID or user id.", reference)
        authors |= names
    return list(map(AuthorDeletion, sorted(authors)))


def compliance_deletions(database: Database, file: Path) -> list[Deletion | AuthorDeletion]:
    """A result file does not say whether its job was for posts or users, so each id is tried as both."""
    # Kibun stores no places, so it has none to scrub.
    results = [each for each in _read_results(file) if each.action == "delete" and each.reason != "scrub_geo"]
    ids = {result.id for result in results}
    keys = _x_keys(database, ids) | find_keys_by_authors(database, _x_authors(ids))
    # Protected, suspended and deactivated accounts may return, so their later posts are not barred.
    gone = {AuthorDeletion(f"x:{result.id}") for result in results if result.reason == "deleted"}
    return [*map(Deletion, sorted(keys)), *gone]


def _x_keys(database: Database, ids: set[str]) -> set[str]:
    """With keys for posts that are not stored too, so that one which is still on its way is refused."""
    unique = {each for each in ids if len(each) >= _UNIQUE_ID_DIGITS}
    known = find_keys(database, unique) if unique else {}
    return {f"x:{each}" for each in ids}.union(*known.values())


def _x_authors(ids: set[str]) -> set[str]:
    """As X's own objects give them, and as a table's author column does."""
    return ids | {f"x:{each}" for each in ids}


def _at_most_one(reference: str, keys: set[str]) -> set[str]:
    if len(keys) > 1:
        raise KibunError(
            f"{reference!r} could mean any of {len(keys):,} posts, so nothing was deleted. "
            f"Give the key of each that you mean: {' '.join(sorted(keys)[:20])}"
        )
    if not keys:
        logger.warning("No stored post has the id %r.", reference)
    return keys


def _read_results(file: Path) -> Iterator[_Result]:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            for number, line in enumerate(iter(lambda: text.readline(_MAX_RESULT_LINE), ""), 1):
                if not line.strip():
                    continue
                try:
                    yield msgspec.json.decode(line, type=_Result)
                except msgspec.DecodeError, RecursionError:
                    raise KibunError(
                        f"Line {number} of {file} is not a compliance result, so nothing was deleted. "
                        "Give the file as X supplies it: a JSON object a line, with an id and an action."
                    ) from None
    except OSError as error:
        raise KibunError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
