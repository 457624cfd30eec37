"""Matching a new topic or tagger against the stored posts, while writers carry on."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from sqlalchemy import Connection, func, select, update

from kibun.query import parse_query
from kibun.store.changes import change_entries, load_entries_by_id
from kibun.store.database import Database
from kibun.store.schema.posts import post_topics, posts, topics
from kibun.store.topics import Topic, load_topics

Chooser = Callable[[list[Topic], list[str], list[str]], Sequence[frozenset[int]]]
"""Given the topics being filled, texts and their folded forms, gives the ids of each text's topics among them."""

_MATCHED_AT_ONCE = 5000


def posts_to_fill(database: Database, topic: Topic) -> int:
    """Return the steps that a fill will advance by: post ids, some of which may be of deleted posts."""
    if topic.filled_to is None:
        return 0
    with database.read() as connection:
        return max(0, (connection.scalar(select(func.max(posts.c.id))) or 0) - topic.filled_to)


def fill_topic(database: Database, topic: Topic, advance: Callable[[int], None] = lambda _: None) -> None:
    """Match the stored posts, from where any earlier call stopped."""

    def choose(current: list[Topic], texts: list[str], folded: list[str]) -> list[frozenset[int]]:
        hits = set(parse_query(current[0].query or "").matches(texts, folded))
        member, other = frozenset([topic.id]), frozenset[int]()
        return [member if position in hits else other for position in range(len(texts))]

    fill(database, lambda each: each.id == topic.id, choose, advance)


def fill(database: Database, wanted: Callable[[Topic], bool], choose: Chooser, advance: Callable[[int], None]) -> None:
    """Fill the wanted topics together, a page of posts at a time. Posts whose text is blanked stay as they are.

    The matching is done outside the write lock, so each page is checked again before it is applied.
    """
    while True:
        with database.read() as connection:
            current = _unfilled(connection, wanted)
            if not current:
                return
            done = min(topic.filled_to or 0 for topic in current)
            page = select(posts.c.id, posts.c.version, posts.c.text, posts.c.folded).where(posts.c.id > done)
            rows = connection.execute(page.order_by(posts.c.id).limit(_MATCHED_AT_ONCE)).all()
            last_id = rows[-1][0] if rows else done
            ids = frozenset(topic.id for topic in current)
            members = _members(connection, ids, done, last_id)
        readable = [row for row in rows if row[2] is not None]
        chosen = choose(current, [row[2] for row in readable], [row[3] for row in readable]) if readable else []
        moves = {
            row[0]: (row[1], found)
            for row, found in zip(readable, chosen, strict=True)
            if found != members.get(row[0], frozenset())
        }
        with database.write_alone() as connection:
            if _unfilled(connection, wanted) != current:
                continue
            _move(connection, ids, moves)
            # Posts newer than a short page were matched by their writers.
            filled_to = last_id if len(rows) == _MATCHED_AT_ONCE else None
            connection.execute(update(topics).where(topics.c.id.in_(ids)).values(filled_to=filled_to))
        advance(last_id - done)


def _unfilled(connection: Connection, wanted: Callable[[Topic], bool]) -> list[Topic]:
    return [topic for topic in load_topics(connection) if wanted(topic) and not topic.filled]


def _members(connection: Connection, topic_ids: frozenset[int], after_id: int, last_id: int) -> dict[int, set[int]]:
    members: dict[int, set[int]] = {}
    # Filtered here: given the topic, SQLite would walk all of its members for every page.
    page = select(post_topics.c.post_id, post_topics.c.topic_id).where(
        post_topics.c.post_id.between(after_id + 1, last_id)
    )
    for post_id, topic_id in connection.execute(page).all():
        if topic_id in topic_ids:
            members.setdefault(post_id, set()).add(topic_id)
    return members


def _move(connection: Connection, topic_ids: frozenset[int], moves: dict[int, tuple[int, frozenset[int]]]) -> None:
    changed = []
    for entry in load_entries_by_id(connection, moves):
        version, found = moves[entry.id]
        # An edit since the page was read was matched by its writer.
        if entry.version == version:
            changed.append((entry, replace(entry, topics=entry.topics - topic_ids | found)))
    change_entries(connection, changed=changed)
