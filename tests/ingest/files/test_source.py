import unicodedata
from threading import Event as Flag

import pytest

from kibun.events import Checkpoint, Feed, Post
from kibun.ingest.files import FileSource


def keys(posts):
    return [post.key for post in posts]


def test_identical_rows_are_distinct_posts_and_overlapping_dumps_agree(save, posts):
    first = keys(posts(save("a.txt", "草\nおはよう\n草\n")))
    second = keys(posts(save("b.txt", "草\n草\n草\nおはよう\n")))
    assert len(set(first)) == 3
    assert len(set(second)) == 4
    assert set(first) < set(second)


def test_key_survives_what_saving_does_to_text(save, posts):
    text = "だめ〜\nだ"
    variants = [text, text.replace("\n", "\r\n") + " ", unicodedata.normalize("NFD", text), text.replace("〜", "～")]
    assert len({posts(save("a.csv", f'id,text\n1,"{variant}"\n'))[0].key for variant in variants}) == 1


def test_feed_is_named_for_the_file_and_its_posts(save, posts):
    january, february = save("1/posts.txt", "一\n"), save("2/posts.txt", "二\n")
    name = FileSource(january).name
    assert name.startswith("posts.txt@")
    assert name != FileSource(february).name
    assert name == FileSource(save("3/posts.txt", "一\r\n", "cp932")).name
    assert posts(january)[0].feeds == (Feed(name),)


def test_resuming_yields_just_the_rest_under_the_same_keys(save):
    source = FileSource(save("a.txt", "草\n" * 2500))
    events = list(source.read(None, Flag()))
    assert [event.cursor for event in events if isinstance(event, Checkpoint)] == ["1000", "2000", "2500"]
    assert list(source.read("2000", Flag())) == events[events.index(Checkpoint("2000")) + 1 :]
    assert list(source.read("2500", Flag())) == []


def test_stopping_ends_with_a_checkpoint_for_what_was_yielded(save):
    stop, events = Flag(), []
    for event in FileSource(save("a.txt", "草\n" * 50)).read(None, stop):
        events.append(event)
        if len(events) == 7:
            stop.set()
    assert events[7:] == [Checkpoint("7")]


def test_rows_without_text_or_author_are_posts_but_blank_lines_are_not(save, posts):
    found = posts(save("a.csv", "id,author,text\n1,,\n\n2,a,RT @b: 速報\n"))
    assert [(post.id, post.author, post.text, post.repost) for post in found] == [
        ("1", None, "", False),
        ("2", "a", "RT @b: 速報", True),
    ]


@pytest.mark.parametrize("rounded", ["1.23E+18", "2100000000000000000"])
def test_rounded_ids_do_not_merge_posts(rounded, save, posts):
    found = posts(save("a.csv", f"tweet_id,text\n{rounded},一\n{rounded},二\n{rounded},二\n"))
    assert len(set(keys(found))) == 3
    assert {post.id for post in found} == {rounded}


@pytest.mark.parametrize(
    ("content", "key", "author"),
    [
        ("tweet_id,user_id,text\n2006879366349869123,42,a", "x:2006879366349869123", "x:42"),
        ("id,date,user,text\n2006879366349869123,2026/1/2 9:05,もち,a", "x:2006879366349869123", "もち"),
        (
            'id,edit_history_tweet_ids,text\n2006879366349869123,"[""2006879366349869001""]",a',
            "x:2006879366349869001",
            None,
        ),
        ("id,date,user_id,text\n2006879366349869123,2024/1/2 9:05,42,a", "row:", "42"),
        ("id,text\n2006879366349869123,a", "row:", None),
    ],
)
def test_only_rows_that_are_clearly_from_x_take_its_key(content, key, author, save, posts):
    [post] = posts(save("a.csv", content))
    assert post.key.startswith(key)
    assert (post.id, post.author) == ("2006879366349869123", author)


def test_real_chat_has_a_post_for_every_row(corpora):
    source = FileSource(corpora / "posts/live-chat.tsv")
    posts = [event for event in source.read(None, Flag()) if isinstance(event, Post)]
    assert source.total == len(set(keys(posts))) == 14_073
    assert sum(not post.text for post in posts) == 4
