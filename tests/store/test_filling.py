import pytest

from kibun.errors import KibunError
from kibun.events import Deletion
from kibun.store import filling
from kibun.store.filling import fill_topic, posts_to_fill
from kibun.store.posts import PostFilter, read_posts
from kibun.store.recount import recount
from kibun.store.rescoring import count_stale, rescore
from kibun.store.tags import declare_tags, fill_tags, remove_tags
from kibun.store.topics import change_topic, create_topic, delete_topic, find_topic, list_topics
from tests.store.sample import OTHER_MODEL, keys, post, scores_for, write


@pytest.fixture
def pets(database, monkeypatch):
    """Ten posts, the odd ones about cats, filled three at a time."""
    monkeypatch.setattr(filling, "_MATCHED_AT_ONCE", 3)
    write(database, *(post(number, "猫" if number % 2 else "犬", minute=number) for number in range(10)))
    return database


def interrupt(_steps):
    raise KeyboardInterrupt


def test_an_interrupted_fill_carries_on_where_it_stopped(pets):
    with pytest.raises(KeyboardInterrupt):
        fill_topic(pets, create_topic(pets, "cats", "猫"), interrupt)
    write(pets, post("new", "猫", minute=20))
    topic, steps = create_topic(pets, "cats", "猫"), []
    assert (topic.filled, posts_to_fill(pets, topic), recount(pets)) == (False, 8, [])
    fill_topic(pets, topic, steps.append)
    assert (find_topic(pets, "cats").filled, sum(steps), recount(pets)) == (True, 8, [])
    assert keys(pets, topic_id=topic.id) == ["1", "3", "5", "7", "9", "new"]


def test_a_query_changed_during_a_fill_replaces_the_old_one_everywhere(pets):
    topic = create_topic(pets, "pets", "猫")
    fill_topic(pets, topic, lambda _: change_topic(pets, topic, query="犬"))
    assert keys(pets, topic_id=topic.id) == ["0", "2", "4", "6", "8"]
    assert recount(pets) == []


def test_a_topic_removed_during_its_fill_leaves_nothing(pets):
    topic = create_topic(pets, "cats", "猫")
    fill_topic(pets, topic, lambda _: delete_topic(pets, topic))
    assert (keys(pets, topic_id=topic.id), len(keys(pets)), recount(pets)) == ([], 10, [])


def test_a_name_in_use_is_refused(pets):
    create_topic(pets, "cats", "猫")
    with pytest.raises(KibunError, match="topics edit"):
        create_topic(pets, "cats", "犬")
    with pytest.raises(KibunError, match="already"):
        change_topic(pets, create_topic(pets, "dogs", "犬"), name="cats")


def test_tags_are_filled_around_an_edit_and_a_deletion_and_can_be_removed(pets):
    meanwhile = [lambda: write(pets, post(1, "犬", version=1), Deletion("2"), tags=[[("kind", "dog"), ("x", "y")]])]

    def tag(texts):
        while meanwhile:
            meanwhile.pop()()
        return [["cat" if text == "猫" else "dog"] for text in texts]

    declare_tags(pets, "kind", ["cat", "dog"])
    fill_tags(pets, "kind", tag)
    assert keys(pets, topic_id=find_topic(pets, "kind/cat").id) == ["3", "5", "7", "9"]
    assert keys(pets, topic_id=find_topic(pets, "kind/dog").id) == ["0", "1", "4", "6", "8"]
    assert (list_topics(pets), recount(pets)) == ([], [])
    remove_tags(pets, "kind")
    assert (list_topics(pets, tags=True), recount(pets)) == ([], [])


def test_rescoring_never_gives_an_edit_the_scores_of_its_old_text(pets):
    def predict(texts):
        write(pets, post(1, "鳥", version=1))
        return scores_for(texts)

    assert rescore(pets, OTHER_MODEL, predict) == 9
    assert count_stale(pets, OTHER_MODEL) == 1
    assert rescore(pets, OTHER_MODEL, predict) == 1
    for stored in read_posts(pets, PostFilter()):
        assert (stored.model, list(stored.scores.values())) == ("second", scores_for([stored.text])[0].tolist())
    assert recount(pets) == []
