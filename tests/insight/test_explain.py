import dataclasses

import pytest
from msgspec.structs import replace

import kibun
from kibun.emotions import EMOTIONS, ModelInfo
from kibun.events import Deletion
from kibun.insight import explain as explaining
from kibun.insight.alerts import list_alerts, replay, set_muted
from kibun.insight.drivers import word_drivers
from kibun.insight.explain import explain, explain_alert, post_url
from kibun.insight.uncertain import worth_labelling
from kibun.store.corrections import save_correction
from kibun.store.posts import PostFilter, read_posts
from kibun.store.tags import declare_tags
from tests.insight.traffic import HOUR, OUTRAGE, START, add_topic, pile_on, talk, write

ANGRY_HOUR = PostFilter(start=START + 24 * HOUR, end=START + 25 * HOUR, emotion="anger")
ANGER = {"anger": 1}


def words(explanation):
    return [word.word for word in explanation.words]


def test_an_alerts_words_name_the_cause_and_not_the_topic(database):
    write(database, pile_on())
    replay(database)
    explanation = explain_alert(database, *list_alerts(database))
    assert set(words(explanation)[:2]) == {"残高", "消える"}
    assert "珈琲" not in words(explanation)[:2]
    assert all("残高" in post.text for post in explanation.representative)
    assert explanation.authors == explanation.focus > 80
    assert not explanation.sampled


def test_hashtags_and_compounds_stay_whole_and_deleted_posts_leave(sqlite):
    angry = talk(24, 1, 10, ANGER, about="個人情報流出だ #説明しろ")
    write(sqlite, talk(0, 24, 5) + angry)
    assert set(words(explain(sqlite, ANGRY_HOUR))) == {"個人情報流出", "#説明しろ"}
    write(sqlite, [Deletion(post.key) for post in angry])
    assert explain(sqlite, ANGRY_HOUR)[2:6] == (0, [], [], [])


def test_a_topic_with_no_past_is_compared_with_the_whole_feed(sqlite):
    write(sqlite, talk(0, 24, 5) + talk(24, 1, 40, {"anger": 0.5}, about="回収は異物のせい。珈琲を飲んだ"))
    topic = add_topic(sqlite, "recall", "回収")
    assert set(words(explain(sqlite, dataclasses.replace(ANGRY_HOUR, topic_id=topic.id)))[:3]) == {
        "回収",
        "異物",
        "せい",
    }


def test_a_loud_account_shows_in_the_top_share_and_not_in_the_words(sqlite):
    crowd = talk(24, 1, 10, ANGER, about="残高")
    write(sqlite, talk(0, 24, 5) + crowd + talk(24, 1, 90, ANGER, about="陰謀", author="loud"))
    explanation = explain(sqlite, ANGRY_HOUR)
    assert words(explanation) == ["残高"]
    assert (explanation.authors, explanation.top_authors[0], explanation.top_authors_share) == (11, ("loud", 90), 0.94)
    set_muted(sqlite, "loud", True)
    assert [post.key for post in explain(sqlite, ANGRY_HOUR).earliest] == [post.key for post in crowd[:5]]


def test_copies_are_counted_and_shown_once_and_unknown_authors_are_not_one_person(sqlite):
    posts = talk(24, 1, 10, text="この会社の対応は絶対に許せない ⑤") + talk(24, 1, 2, ANGER, about="残高")
    write(sqlite, [replace(post, author=None) for post in posts])
    explanation = explain(sqlite, ANGRY_HOUR)
    assert (explanation.copies_share, explanation.authors, explanation.top_authors_share) == (0.75, None, None)
    assert (len(explanation.earliest), len(explanation.representative)) == (3, 2)
    assert "会社" in words(explanation)


def test_a_large_span_is_sampled_in_proportion_to_its_traffic(sqlite, monkeypatch):
    monkeypatch.setattr(explaining, "SAMPLE_POSTS", 400)
    write(sqlite, talk(0, 50, 10) + talk(50, 1, 1500, ANGER, about="残高"))
    explanation = explain(sqlite, PostFilter(emotion="anger"))
    assert explanation.sampled
    assert 350 < explanation.posts <= 400
    assert explanation.focus / explanation.posts == pytest.approx(0.75, abs=0.04)
    assert words(explanation)[0] == "残高"


def test_emotion_is_broken_down_by_tag(database):
    declare_tags(database, "about", ["app:negative", "taste:positive"])
    posts = talk(24, 1, 20, {"joy": 1}) + talk(24, 1, 30, ANGER, about="残高")
    write(database, posts, tags=lambda text: [("about", "app:negative" if "残高" in text else "taste:positive")])
    tags = explain(database, ANGRY_HOUR).tags
    assert [(tag.tag, tag.posts, tag.focus, tag.shares["anger"], tag.shares["joy"]) for tag in tags] == [
        ("app:negative", 30, 30, 1, 0),
        ("taste:positive", 20, 0, 0, 1),
    ]


def test_only_a_platforms_own_posts_have_links(sqlite):
    keys = ["x:20", "at://did:plc:abc/app.bsky.feed.post/3k", "row:1", 'x:1"><script>']
    write(sqlite, [replace(post, key=key) for post, key in zip(talk(0, 1, 4), keys, strict=True)])
    assert [post_url(post) for post in read_posts(sqlite, PostFilter())] == [
        "https://x.com/i/status/20",
        "https://bsky.app/profile/did:plc:abc/post/3k",
        None,
        None,
    ]


def test_posts_near_a_threshold_are_offered_for_labelling_until_corrected(sqlite):
    write(sqlite, talk(0, 1, 50, OUTRAGE))
    doubtful = talk(1, 1, 3, ANGER, about="残高")
    write(sqlite, doubtful, ModelInfo("unsure", (0.5, 0.5, 0.5, 0.5, 0.89, 0.5, 0.5, 0.5)))
    assert {post.key for post in worth_labelling(sqlite, PostFilter(), 20)} >= {post.key for post in doubtful}
    save_correction(sqlite, doubtful[0].key, dict.fromkeys(EMOTIONS, 0))
    offered = [post.key for post in worth_labelling(sqlite, PostFilter(), 20)]
    assert len(set(offered)) == 20
    assert doubtful[0].key not in offered


def test_the_word_that_drives_joy_is_the_happy_one():
    scorer, text = kibun.load(), "今日は駅で友達に会えて嬉しい"
    drivers = word_drivers(scorer, text)
    assert all(text.startswith(driver.word, driver.start) for driver in drivers)
    assert max(drivers, key=lambda driver: driver.effects["joy"]).word == "嬉しい"
    assert word_drivers(scorer, "") == []
