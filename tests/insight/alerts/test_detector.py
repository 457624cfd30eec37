import random
from datetime import timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kibun.clock import to_millis
from kibun.emotions import HOSTILE
from kibun.insight.alerts.detector import Detector
from tests.insight.traffic import CALM, DELIGHT, FRIGHT, HOUR, OUTRAGE, START, scored, talk


def votes(posts, model=lambda post: 1):
    ordered = sorted(posts, key=lambda post: (post.created_at, post.key))
    return [
        (
            to_millis(post.created_at),
            post.author,
            *((None, 0) if post.repost else scored(post)),
            model(post),
            hash(post.text),
        )
        for post in ordered
    ]


def detect(posts, **options):
    detector = Detector()
    for vote in votes(posts, **options):
        detector.observe(*vote)
    return detector.take_incidents()


def stories(incidents):
    return ["hostile" if each.emotion in HOSTILE else each.emotion for each in incidents]


def hostile(incidents):
    return [each for each in incidents if not HOSTILE.isdisjoint(each.signals)]


def hour(hours):
    return to_millis(START + hours * HOUR)


@pytest.mark.parametrize("rate", [5, 100])
def test_a_pile_on_is_one_alert_that_fires_early_and_closes(rate):
    angry = talk(72, 4, 6 * rate, OUTRAGE, about="残高")
    [incident] = detect(talk(0, 120, rate) + angry)
    assert incident.emotion == "anger"
    assert set(incident.signals) >= {"anger", "disgust", "volume"}
    assert hour(72) < incident.fired_at <= to_millis(angry[29].created_at)
    assert hour(75) < incident.ended_at < hour(78)
    assert incident.closed
    assert not incident.copies


def test_an_incident_stays_open_while_it_lasts():
    [incident] = detect(talk(0, 90, 10) + talk(72, 18, 15, OUTRAGE, about="残高"))
    assert not incident.closed


def test_each_later_emotion_is_an_incident_of_its_own_even_while_another_is_open():
    launch = talk(70, 2, 60, DELIGHT, about="新作")
    outrage, quake = talk(72, 6, 40, OUTRAGE, about="残高"), talk(77, 1, 200, FRIGHT, about="地震")
    assert stories(detect(talk(0, 96, 8) + launch + outrage + quake)) == ["joy", "hostile", "fear"]


def test_fear_that_grows_within_a_pile_on_joins_its_alert():
    later = talk(74, 2, 60, OUTRAGE | {"fear": 0.7}, about="流出")
    [incident] = detect(talk(0, 96, 8) + talk(72, 2, 60, OUTRAGE, about="残高") + later)
    assert incident.emotion in HOSTILE
    assert "fear" in incident.signals


def test_a_pile_on_that_opens_with_fear_stays_one_alert_and_takes_the_hostile_name():
    worry = talk(72, 1, 80, {"fear": 0.8, "anger": 0.4, "disgust": 0.4}, about="流出")
    calm = talk(0, 96, 8)
    assert stories(detect(calm + worry)) == ["fear"]
    assert stories(detect(calm + worry + talk(73, 3, 80, OUTRAGE, about="隠蔽"))) == ["hostile"]


def test_an_hour_of_calm_is_enough_to_catch_a_pile_on():
    grumbling, angry = CALM | {"disgust": 0.12}, {"anger": 0.35, "disgust": 0.5}
    for seed in range(10):
        posts = talk(0, 4, 60, grumbling, seed=seed) + talk(1, 3, 150, angry, about="残高", seed=seed)
        assert len(hostile(detect(posts))) == 1


def test_a_topic_that_always_grumbles_still_has_pile_ons():
    posts = talk(0, 96, 20, CALM | {"disgust": 0.3}) + talk(72, 6, 20, OUTRAGE, about="残高")
    assert stories(detect(posts)) == ["hostile"]


def test_two_pile_ons_days_apart_are_two_alerts():
    posts = talk(0, 200, 10) + talk(72, 2, 40, OUTRAGE, about="残高") + talk(150, 2, 40, OUTRAGE, about="値上げ")
    assert stories(detect(posts)) == ["hostile", "hostile"]


def test_more_posts_in_the_usual_mood_are_a_volume_alert():
    [incident] = detect(talk(0, 96, 20) + talk(72, 2, 200, about="テレビ"))
    assert (incident.emotion, incident.closed) == ("volume", True)


def test_a_surge_on_the_first_day_is_found_but_the_morning_is_no_surge():
    assert stories(detect(talk(0, 12, 30) + talk(6, 1, 600, about="テレビ"))) == ["volume"]
    morning = [post for n, rate in enumerate([20, 20, 40, 90, 180, 220]) for post in talk(n, 1, rate)]
    assert detect(morning) == []


def test_a_surge_in_the_first_hours_does_not_hide_the_next_at_that_time_of_day():
    posts = talk(0, 100, 6) + talk(0, 3, 1000, about="公開") + talk(96, 2, 100, about="テレビ")
    assert [(each.emotion, each.fired_at > hour(96)) for each in detect(posts)] == [("volume", True)]


def test_a_surge_that_turns_hostile_is_renamed_and_not_backdated():
    posts = talk(0, 96, 20) + talk(72, 2, 200, about="テレビ") + talk(73, 1, 300, OUTRAGE, about="残高")
    [incident] = detect(posts)
    assert incident.emotion in HOSTILE
    assert incident.signals["volume"] < hour(73) < incident.fired_at


def test_a_happy_surge_is_joy_alone():
    incidents = detect(talk(0, 96, 20) + talk(72, 3, 400, CALM | DELIGHT, about="新作"))
    assert stories(incidents) == ["joy"]
    assert not hostile(incidents)


@pytest.mark.parametrize("accounts", [1, 3])
def test_loud_accounts_raise_nothing(accounts):
    rants = [post for n in range(accounts) for post in talk(72, 6, 100, OUTRAGE, seed=n, author=f"loud{n}")]
    assert detect(talk(0, 96, 5) + rants) == []


def test_posts_without_authors_each_count():
    posts = talk(0, 96, 10) + talk(72, 1, 60, OUTRAGE, about="残高")
    assert stories(detect([msgspec.structs.replace(post, author=None) for post in posts])) == ["hostile"]


def test_regulars_who_turn_angry_count_although_they_posted_before():
    posts, draw = talk(0, 96, 10) + talk(72, 2, 60, OUTRAGE, about="残高"), random.Random(0)
    regulars = [msgspec.structs.replace(post, author=f"regular{draw.randrange(30)}") for post in posts]
    assert stories(detect(regulars)) == ["hostile"]


def test_reposts_count_towards_volume_alone():
    reposts = [msgspec.structs.replace(post, repost=True) for post in talk(72, 2, 200, OUTRAGE, about="残高")]
    assert stories(detect(talk(0, 96, 10) + reposts)) == ["volume"]


def test_an_outage_does_not_make_the_next_day_look_like_a_surge():
    assert detect(talk(0, 48, 50) + talk(24 * 4.5, 48, 50)) == []


def test_a_catch_up_that_bunches_posts_is_not_hostile():
    assert not hostile(detect(talk(0, 72, 50) + talk(78, 0.1, 3000) + talk(78, 24, 50, seed=1)))


def test_a_model_that_sees_far_more_anger_raises_nothing_and_still_catches_a_pile_on():
    posts = talk(0, 72, 30) + talk(72, 48, 30, CALM | {"anger": 0.2, "disgust": 0.25})
    swap = {"model": lambda post: 1 + (post.created_at >= START + 72 * HOUR)}
    assert hostile(detect(posts))
    assert not hostile(detect(posts, **swap))
    [incident] = hostile(detect(posts + talk(110, 2, 200, {"anger": 0.9}, about="残高"), **swap))
    assert incident.fired_at > hour(110)


def test_a_wave_of_copies_is_labelled_until_people_use_their_own_words():
    posts = talk(0, 96, 10) + talk(72, 1, 100, text="この会社を許すな ⑤")
    assert [each.copies for each in detect(posts)] == [True]
    assert [each.copies for each in detect(posts + talk(73, 1, 100, OUTRAGE, about="残高"))] == [False]


def test_a_new_topic_that_is_always_somewhat_angry_raises_nothing():
    assert detect(talk(0, 96, 20, CALM | {"anger": 0.25, "disgust": 0.3})) == []


def test_a_topic_with_a_post_a_day_catches_a_pile_on():
    assert stories(detect(talk(0, 120, 0.04) + talk(120, 1, 60, OUTRAGE, about="残高"))) == ["hostile"]


def test_a_topic_with_a_post_a_day_notices_a_crowd():
    assert stories(detect(talk(0, 240, 0.04) + talk(240, 1, 60, about="テレビ"))) == ["volume"]


def test_a_rush_hour_of_complaints_each_day_stops_being_news():
    rushes = [post for day in range(20) for post in talk(24 * day + 8, 2, 100, CALM | {"anger": 0.3}, about="遅延")]
    incidents = detect(talk(0, 480, 20) + rushes)
    assert [each for each in incidents if each.fired_at > hour(24 * 7)] == []


def test_a_lasting_change_becomes_the_baseline_and_closes():
    [incident] = detect(talk(0, 96, 30) + talk(96, 200, 30, CALM | {"anger": 0.4}))
    assert incident.closed


def test_a_much_busier_source_years_after_an_import_is_no_surge():
    assert detect(talk(0, 96, 5) + talk(20_000, 3, 1000)) == []


def test_silence_closes_an_incident_only_after_a_day():
    detector = Detector()
    for vote in votes(talk(0, 72, 10) + talk(72, 1, 60, OUTRAGE, about="残高")):
        detector.observe(*vote)
    detector.advance(hour(90))
    assert [each.closed for each in detector.incidents] == [False]
    detector.advance(hour(100))
    assert [each.closed for each in detector.incidents] == [True]


STORY = talk(0, 110, 6) + talk(60, 2, 50, DELIGHT, about="新作") + talk(72, 3, 50, OUTRAGE, about="残高")


@settings(max_examples=15)
@given(st.sets(st.integers(0, len(STORY) - 1), max_size=40))
def test_saving_the_state_anywhere_changes_nothing(cuts):
    detector, found = Detector(), []
    for index, vote in enumerate(votes(STORY)):
        if index in cuts:
            detector.advance(vote[0])
            found += [each for each in detector.take_incidents() if each.closed]
            detector = msgspec.json.decode(msgspec.json.encode(detector), type=Detector)
        detector.observe(*vote)
    assert sorted(found + detector.take_incidents(), key=lambda each: each.fired_at) == detect(STORY) != []


def test_the_state_stays_small_and_names_nobody():
    detector, posts = Detector(), talk(0, 30, 300) + talk(29, 1, 3000, OUTRAGE, about="残高")
    for vote in votes(posts):
        detector.observe(*vote)
    detector.advance(to_millis(START + 30 * HOUR + timedelta(minutes=5)))
    state = msgspec.json.encode(detector).decode()
    assert len(state) < 16_000
    assert not any(post.author in state for post in posts[-200:])
