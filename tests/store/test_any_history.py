"""Random histories, checked against a dictionary of what should be stored and against a recount."""

from datetime import timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kibun.events import AuthorDeletion, Deletion, Post
from kibun.store.feeds import list_feeds, remove_feed
from kibun.store.filling import fill_topic
from kibun.store.posts import PostFilter, read_posts
from kibun.store.recount import recount
from kibun.store.rescoring import rescore
from kibun.store.schema import metadata
from kibun.store.topics import change_topic, create_topic
from tests.store.sample import EMOJI, FILE, LIVE, MODEL, NOON, OTHER_MODEL, keys, post, scores_for, write

TEXTS = ["猫と犬", "", "犬だけ", "猫だけ"]
TIMES = [None, *(NOON + timedelta(minutes=minutes) for minutes in (0, 1, 16, -40_000_000, 400_000_000))]
AUTHORS = {number: f"author{number % 3}" for number in range(8)}


@st.composite
def posts(draw):
    number, version = draw(st.integers(0, 7)), draw(st.integers(0, 2))
    return post(
        number,
        TEXTS[(number + version) % len(TEXTS)],
        version=version,
        feeds=tuple(draw(st.lists(st.sampled_from([FILE, LIVE, EMOJI]), min_size=1, max_size=2))),
        created_at=draw(st.sampled_from(TIMES)),
        author=AUTHORS[number],
    )


deletions = st.builds(Deletion, st.integers(0, 7).map(str)) | st.just(AuthorDeletion("author0"))
batches = st.tuples(st.lists(posts(), min_size=1, max_size=6), st.lists(deletions, max_size=1)).flatmap(
    lambda parts: st.permutations(parts[0] + parts[1])
)
steps = st.tuples(batches, st.sampled_from([None, None, "rescore", "猫", "犬", FILE, EMOJI]))


class Expected:
    def __init__(self):
        self.posts, self.deleted = {}, set()

    def apply(self, event):
        if isinstance(event, Post):
            version, text, times, feeds = self.posts.get(event.key, (-1, None, set(), set()))
            version, text = max((version, text), (event.version, event.text))
            times = times | {event.created_at} - {None}
            self.posts[event.key] = version, text, times, feeds | {feed.name for feed in event.feeds}
        elif isinstance(event, Deletion):
            self.deleted.add(event.key)
        else:
            self.deleted |= {str(number) for number, author in AUTHORS.items() if author == event.author}

    def remove_feed(self, name):
        self.posts = {key: (*rest, feeds - {name}) for key, (*rest, feeds) in self.posts.items() if feeds != {name}}

    def stored(self):
        return {
            key: (text, min(times, default=None), tuple(sorted(feeds)))
            for key, (_, text, times, feeds) in self.posts.items()
            if key not in self.deleted
        }


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(history=st.lists(steps, min_size=2, max_size=6))
def test_posts_topics_and_aggregates_are_right_after_any_history(database, history):
    with database.write() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
    expected, topic = Expected(), create_topic(database, "pets", "猫")
    for number, (events, action) in enumerate(history):
        write(database, *events, model=(MODEL, OTHER_MODEL)[number % 2])
        for event in events:
            expected.apply(event)
        if action == "rescore":
            rescore(database, OTHER_MODEL, scores_for)
        elif isinstance(action, str):
            topic = change_topic(database, topic, query=action)
            fill_topic(database, topic)
        for feed in list_feeds(database):
            if feed.name == getattr(action, "name", None):
                remove_feed(database, feed)
                expected.remove_feed(feed.name)

    stored = list(read_posts(database, PostFilter()))
    assert {each.key: (each.text, each.created_at, each.feeds) for each in stored} == expected.stored()
    assert all(list(each.scores.values()) == scores_for([each.text])[0].tolist() for each in stored if each.text)
    assert keys(database, topic_id=topic.id) == [each.key for each in stored if topic.query in each.text]
    assert recount(database) == []
