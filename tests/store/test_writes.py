import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import select

from kibun.emotions import EMOTIONS
from kibun.events import AuthorDeletion, Deletion, Feed
from kibun.settings import load_settings
from kibun.store.corrections import save_correction
from kibun.store.database import open_database
from kibun.store.housekeeping import housekeeping
from kibun.store.posts import ALL_FEEDS, ALL_TOPICS, PostFilter, read_posts
from kibun.store.recount import recount
from kibun.store.schema.posts import aggregates, corrections, totals
from kibun.store.tombstones import REPLAY_HORIZON
from kibun.store.totals import EVERY_POST, Totals, dated_span, load_totals
from kibun.store.writes import Written, prepare_batch, write_batch, write_deletions
from tests.store.sample import EMOJI, FILE, LIVE, MODEL, NOON, find_post, keys, post, scores_for, write


def test_a_batch_written_twice_is_scored_and_counted_once(database):
    events = [post(1), post(2, ""), post(1)]
    assert write(database, *events) == Written(added=2, unscored=1)
    assert prepare_batch(database, events).texts == []
    assert write(database, *events) == Written(known=2)
    assert load_totals(database)[EVERY_POST, ALL_TOPICS] == Totals(posts=2, unscored=1)
    assert list(find_post(database, "1").scores.values()) == scores_for(["猫がいる"])[0].tolist()
    assert find_post(database, "2").scores is None


def test_a_score_on_the_threshold_counts_and_sums_are_exact(database):
    batch = prepare_batch(database, [post(1), post(2), post(3)])
    write_batch(database, batch, np.array([[0.5] * 9, [0.4999] * 9, [np.nan] * 9], np.float32), MODEL)
    with database.read() as connection:
        rows = connection.execute(select(aggregates)).all()
    assert {(row.posts, row.scored, row.joy_count, row.joy_sum) for row in rows} == {(3, 2, 1, 9999)}


def test_an_older_edit_loses_but_gives_its_feed_and_time(database):
    write(database, post(1, "二度目", minute=20, version=2))
    assert write(database, post(1, "最初", feeds=(LIVE,), version=1, author="ann")) == Written(known=1)
    stored = find_post(database, "1")
    assert (stored.text, stored.created_at, stored.author, stored.feeds) == ("二度目", NOON, "ann", ("file", "live"))
    assert write(database, post(1, "三度目", minute=25, version=3)) == Written(edited=1)
    assert find_post(database, "1").text == "三度目"
    assert recount(database) == []


def test_emoji_feeds_stay_out_of_the_union_which_counts_each_post_once(database):
    write(database, post(1, feeds=(EMOJI,)), post(2, feeds=(FILE, LIVE)), post(3, feeds=(EMOJI,)))
    write(database, post(3, feeds=(LIVE,)))
    assert keys(database, feed_id=ALL_FEEDS) == ["2", "3"]
    assert load_totals(database)[ALL_FEEDS, ALL_TOPICS].posts == 2


def test_undated_and_future_posts_are_stored_but_kept_out_of_series(database):
    odd_times = [None, NOON.replace(tzinfo=None), datetime.min.replace(tzinfo=UTC), NOON + timedelta(days=1)]
    written = write(database, post("ok"), *(post(n, created_at=time) for n, time in enumerate(odd_times)), now=NOON)
    assert written == Written(added=5, undated=3, future=1)
    assert keys(database) == ["ok", "3", "0", "1", "2"]
    assert keys(database, start=NOON) == ["ok"]
    assert dated_span(database) == (NOON, NOON + timedelta(minutes=1))


def test_awkward_values_do_not_stop_their_batch(database):
    long = "".join(chr(code) for code in random.Random(0).sample(range(0x4E00, 0x9FFF), 3000))
    events = [
        post("a\x00", 'a\x00b\ud800\\u0000"%s', id="\udc80", author="\x00", feeds=(Feed("f\udc80"),), version=2**70),
        post(long + "1", author=long + "1"),
        post(long + "2", author=long + "2"),
    ]
    assert write(database, *events).added == 3
    assert write(database, AuthorDeletion(long + "1")).deleted == 1
    assert [each.text for each in read_posts(database, PostFilter())] == ['a\ufffdb\ufffd\\u0000"%s', "猫がいる"]


def test_a_deletion_holds_whether_it_comes_before_with_or_after_its_post(database):
    write(database, Deletion("before"), post("after"), post("by", author="ann"))
    events = [post("before"), post("with"), post("after", version=9), post("by", author="ann"), post("kept")]
    write(database, *events, Deletion("with"), Deletion("after"), AuthorDeletion("ann"))
    assert write(database, *events, post("new", author="ann")) == Written(known=1, refused=5)
    assert keys(database) == ["kept"]


def test_a_deletion_between_scoring_and_writing_holds(database):
    batch = prepare_batch(database, [post(1, author="ann")])
    write_deletions(database, [AuthorDeletion("ann")])
    assert write_batch(database, batch, scores_for(batch.texts), MODEL) == Written(refused=1)


def test_only_tombstones_of_posts_never_seen_expire(database):
    write(database, post("stored"))
    write(database, Deletion("stored"), Deletion("late"), Deletion("unseen"), AuthorDeletion("ann"), now=NOON)
    write(database, post("late"))
    housekeeping(database, load_settings(), now=NOON + REPLAY_HORIZON - timedelta(seconds=1))
    assert prepare_batch(database, [post("unseen")]).texts == []
    housekeeping(database, load_settings(), now=NOON + REPLAY_HORIZON)
    write(database, post("stored"), post("late"), post("unseen"), post("hers", author="ann"))
    assert keys(database) == ["unseen"]


def test_writers_racing_with_duplicates_and_an_authors_deletion_agree(database):
    events = [post(number, minute=number, author=f"author{number % 4}") for number in range(80)]

    def consume(seed):
        mine = random.Random(seed).sample(events, len(events))
        mine.insert(40, AuthorDeletion(f"author{seed}"))
        return sum(write(database, *mine[start : start + 9]).added for start in range(0, len(mine), 9))

    with ThreadPoolExecutor(3) as pool:
        assert 20 <= sum(pool.map(consume, range(3))) <= 80
    assert keys(database) == [str(number) for number in range(3, 80, 4)]
    assert recount(database) == []


def test_recount_notices_a_wrong_aggregate_and_a_missing_total(database):
    write(database, post(1))
    with database.write() as connection:
        connection.execute(aggregates.update().values(joy_sum=aggregates.c.joy_sum + 1))
        connection.execute(totals.delete())
    assert {line.partition(" (")[0] for line in recount(database)} == {
        "totals lack",
        "aggregates hold",
        "aggregates lack",
    }


def test_deleted_and_edited_text_is_in_no_file_of_the_database(home):
    def content():
        return b"".join(file.read_bytes() for file in home.iterdir())

    draw = random.Random(0)
    words = draw.choices(["private", "public"], [4, 1], k=3000)
    with open_database(load_settings()) as database:
        write(database, *(post(n, f"{word} " * draw.randint(2, 30), author=word) for n, word in enumerate(words)))
        save_correction(database, str(words.index("private")), dict.fromkeys(EMOTIONS, 1))
        write(database, post("edited", "private draft"))
        write(database, post("edited", "final", version=1))
        assert b"private " in content()
        assert write_deletions(database, [AuthorDeletion("private")]) == words.count("private")
        assert content().count(b"private ") == 0
        with database.read() as connection:
            assert connection.execute(select(corrections)).all() == []
