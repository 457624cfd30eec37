"""Finding the posts in JSON values: plain records, X's objects, and the responses that wrap either."""

from collections.abc import Iterable, Iterator
from typing import Any

from kibun.ingest.files import columns
from kibun.ingest.files.entries import Entry
from kibun.ingest.files.json_values import Value
from kibun.ingest.x_posts import MalformedPostError, as_id, included_posts, parse_post

_X_POST_KEYS = frozenset(
    {"edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts", "note_tweet"}
    | {"note_post", "retweeted_status", "id_str", "__twarc"}
)
_X_RESPONSE_KEYS = frozenset({"__twarc", "matching_rules"})


def json_entries(values: Iterable[Value], text_column: str | None) -> Iterator[Entry]:
    for line, value, problem in values:
        if problem:
            yield Entry(line, {}, problem)
        elif (posts := _wrapped_posts(value, text_column)) is None:
            yield _entry(line, value, {}, from_x=False)
        else:
            included = included_posts(value)
            from_x = isinstance(value, dict) and not _X_RESPONSE_KEYS.isdisjoint(value)
            yield from (_entry(line, post, included, from_x=from_x) for post in posts)


def _wrapped_posts(value: Any, text_column: str | None) -> list[Any] | None:
    """The posts that the value holds, or None if it is one itself."""
    if isinstance(value, list):
        return value if any(isinstance(item, dict) for item in value) else None
    if not isinstance(value, dict):
        return None
    if (text := _text_key(value, text_column)) is not None:
        return _transposed(value, text)
    if _text_key(data := value.get("data"), text_column) is not None:
        return [data]
    if isinstance(meta := value.get("meta"), dict) and meta.get("result_count") == 0:
        return []
    return [] if data == [] else _list_of_posts(value, text_column)


def _text_key(value: Any, text_column: str | None) -> str | None:
    return next((key for key in value if columns.is_text(key, text_column)), None) if isinstance(value, dict) else None


def _transposed(value: dict[str, Any], text: str) -> list[Any] | None:
    """Rows from an object of columns, as pandas writes by default."""
    texts = value[text]
    if isinstance(texts, list):
        if any(isinstance(item, dict) for item in texts):
            return texts
        lists = {key: cells for key, cells in value.items() if isinstance(cells, list) and len(cells) == len(texts)}
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if isinstance(texts, dict) and all(map(str.isdigit, texts)) and all(isinstance(v, dict) for v in value.values()):
        return [{key: cells.get(index) for key, cells in value.items()} for index in texts]
    return None


def _list_of_posts(value: dict[str, Any], text_column: str | None) -> list[Any] | None:
    members = [value[key] for key in sorted(value, key=lambda key: key != "data") if key not in ("includes", "errors")]
    for member in members:
        if isinstance(member, list) and member and _text_key(member[0], text_column) is not None:
            return member
    wrappers = (member for member in members if isinstance(member, dict) and _text_key(member, text_column) is None)
    return next((posts for wrapper in wrappers if (posts := _list_of_posts(wrapper, text_column))), None)


def _entry(line: int, value: Any, included: dict[str, Any], *, from_x: bool) -> Entry:
    if isinstance(value, str):
        return Entry(line, {"text": value})
    if not isinstance(value, dict):
        return Entry(line, {}, "JSON that is neither an object nor a text")
    if "errors" in value and value.keys() <= {"errors", "meta", "__twarc"}:
        return Entry(line, {}, "an error from X in place of posts")
    if not (from_x or _is_from_x(value)):
        return Entry(line, value)
    return x_entry(line, value, included)


def _is_from_x(value: dict[str, Any]) -> bool:
    post_id = as_id(value.get("id_str") or value.get("id"))
    if post_id is None or ("text" not in value and "full_text" not in value):
        return False
    return not _X_POST_KEYS.isdisjoint(value) or (len(post_id) > 17 and "author_id" in value)


def x_entry(line: int, value: Any, included: dict[str, Any]) -> Entry:
    try:
        post = parse_post(value, included)
    except MalformedPostError as error:
        return Entry(line, {}, f"an X post that cannot be used, as {error}")
    return Entry(line, {**value, "id": post.id, "text": post.text}, x_post=post)
