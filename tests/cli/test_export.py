import csv
import json
import re

import pytest
from msgspec.structs import replace

from kibun.emotions import SCORE_COLUMNS, ModelInfo
from kibun.events import Feed
from kibun.settings import load_settings
from kibun.store.database import open_database
from kibun.store.tags import declare_tags
from tests.insight.traffic import OUTRAGE, add_topic, pile_on, talk, write


@pytest.fixture
def database():
    with open_database(load_settings()) as opened:
        yield opened


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def about(text):
    return [("about", "app" if "残高" in text else "taste")]


def test_posts_come_with_scores_time_feed_and_tags(kibun, database):
    declare_tags(database, "about", ["app", "taste"])
    first, second = talk(0, 1, 2, text="残高 ⑤")
    write(database, [replace(first, id="17"), replace(second, text="", created_at=None, author=None)], tags=about)
    scored, unscored = records(kibun("export", "posts", "--format", "jsonl"))
    assert [scored[name] for name in ("id", "text", "anger", "model", "feed")] == ["17", "残高 ⑤", 0.9, "first", "file"]
    assert re.fullmatch(r"2026-04-01T09:\d\d:\d\d\+09:00", scored["created_at"])
    assert scored["tags"] == ["about/app"]
    assert {unscored[name] for name in (*SCORE_COLUMNS, "created_at", "author")} == {None}


def test_pseudonyms_are_steady_within_a_database_and_differ_between_two(kibun, database, tmp_path, monkeypatch):
    posts = talk(0, 1, 2, author="did:plc:alice") + talk(1, 1, 1, author="did:plc:bob")
    posts = [replace(post, key=f"at://{post.author}/app.bsky.feed.post/{n}") for n, post in enumerate(posts)]
    write(database, posts)
    exported = kibun("export", "posts", "--format", "jsonl")
    alice, again, bob = (record["author"] for record in records(exported))
    assert alice == again != bob
    assert "alice" not in exported.stdout
    assert kibun("export", "posts", "--format", "jsonl").stdout == exported.stdout
    assert "at://did:plc:alice/" in kibun("export", "posts", "--real-authors").stdout

    monkeypatch.setenv("KIBUN_HOME", str(tmp_path / "other"))
    with open_database(load_settings()) as other:
        write(other, posts)
    assert alice not in kibun("export", "posts").stdout


def test_posts_are_chosen_by_topic_time_and_emotion(kibun, database):
    write(database, talk(0, 48, 2, {}) + talk(24, 1, 5, {"anger": 1}, about="残高"))
    add_topic(database, "money", "残高")

    def count(*options):
        return len(records(kibun("export", "posts", "--format", "jsonl", *options)))

    assert [count("--topic", "money"), count("--emotion", "anger"), count("--query", "珈琲")] == [5, 5, 96]
    assert count("--topic", "money", "--since", "2026-04-02T09:00", "--until", "2026-04-02T10:00") == 5
    assert count("--topic", "money", "--since", "2026-04-02T09:00", "--timezone", "UTC") == 0


def test_a_series_names_what_it_counted_and_keeps_models_apart(kibun, database, tmp_path):
    write(database, talk(0, 2, 10))
    write(database, talk(1, 1, 5, seed=1), ModelInfo("second", (0.25,) * 8))
    add_topic(database, "cafe", "珈琲 OR 紅茶")
    file = tmp_path / "series.csv"
    result = kibun("export", "series", "--topic", "cafe", "--interval", "1d", "--no-reposts", "--output", file)
    assert "first, second each scored part" in result.stderr
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    assert [(row["model"], row["anger_threshold"], row["posts"], row["authors"]) for row in rows] == [
        ("first", "0.5", "20", "20"),
        ("second", "0.25", "5", "5"),
    ]
    described = [rows[0][name] for name in ("start", "topic", "query", "timezone", "reposts")]
    assert described == ["2026-04-01T00:00:00+09:00", "cafe", "珈琲 OR 紅茶", "Asia/Tokyo", "false"]


def test_a_series_by_tag_stays_within_its_topic(kibun, database):
    declare_tags(database, "about", ["app", "taste"])
    posts = talk(0, 1, 6) + talk(0, 1, 4, about="珈琲の残高") + talk(0, 1, 9, about="銀行の残高")
    write(database, posts, tags=about)
    add_topic(database, "cafe", "珈琲")
    rows = records(kibun("export", "series", "--topic", "cafe", "--by-tag", "about", "--format", "jsonl"))
    assert [(row["tag"], row["posts"]) for row in rows] == [("about/app", 4), ("about/taste", 6)]


def test_a_feed_selected_by_emoji_is_marked(kibun, database):
    write(database, talk(0, 1, 5, feed=Feed("emoji", by_emoji=True)))
    assert "--feed" in kibun("export", "series").stderr
    assert records(kibun("export", "series", "--feed", "emoji", "--format", "jsonl"))[0]["by_emoji"]
    assert "not a fair sample" in kibun("report", "--feed", "emoji", "--language", "en").stdout


def test_alerts_are_listed_with_their_words_and_muting_is_kept(kibun, database):
    declare_tags(database, "about", ["app", "taste"])
    write(database, pile_on(), tags=about)
    add_topic(database, "cafe", "珈琲")
    listed = records(kibun("alerts", "--format", "jsonl"))
    assert [(alert["topic"], alert["emotion"]) for alert in listed] == [("(all)", "anger"), ("cafe", "anger")]
    assert listed[1]["fired_at"].startswith("2026-04-04T09:")
    assert "残高" in listed[1]["words"][:2]
    assert records(kibun("alerts", "--topic", "cafe", "--format", "jsonl")) == listed[1:]
    assert listed[1]["tags"] == ["about/app"]
    assert records(kibun("alerts", "--topic", "(all)", "--format", "jsonl")) == listed[:1]
    assert kibun("alerts", "--open", "--format", "jsonl").stdout == ""

    assert "0 stored posts" in kibun("mute", "add", "bot", "troll").stdout
    kibun("mute", "remove", "bot")
    assert records(kibun("mute", "list", "--format", "jsonl")) == [{"author": "troll"}]


@pytest.mark.parametrize(("language", "heading"), [("en", "Onset"), ("ja", "始まり")])
@pytest.mark.parametrize("subject", [("--alert", "1"), ("--topic", "<i>cafe")])
def test_a_report_is_one_page_on_which_posts_stay_text(kibun, database, tmp_path, language, heading, subject):
    write(database, talk(0, 72, 5) + talk(48, 1, 50, OUTRAGE, about="珈琲の残高<script>{{7*7}}</script><img src=x>"))
    add_topic(database, "<i>cafe", "珈琲")
    kibun("report", *subject, "--language", language, "--output", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(part in page for part in (heading, "2026-04-03 09:", "<polyline", "残高&lt;script&gt;{{7*7}}"))
    assert not re.search(r"<script|<img|<link|<i>|https?://|\bnan\b|None", page)


def test_a_report_on_everything_takes_its_baseline_and_words_from_before_the_onset(kibun, database):
    declare_tags(database, "about", ["app", "taste"])
    write(database, talk(0, 24, 10, {}) + talk(20, 0.05, 2000, {"anger": 0.5}, about="残高が消えた"), tags=about)
    page = kibun("report", "--language", "en").stdout
    assert "<b>0%</b><small>before the onset" in page
    assert "<li>残高 " in page
    assert "<td>about/app</td><td>100</td>" in page


def test_a_volume_alert_and_posts_without_scores_have_reports(kibun, database):
    write(database, talk(0, 72, 5) + talk(48, 1, 200, about="テレビ"))
    assert "far more than usual" in kibun("report", "--alert", "1", "--language", "en").stdout
    write(database, [replace(post, text="") for post in talk(100, 1, 5)])
    assert "0 scored posts" in kibun("report", "--since", "2026-04-05", "--language", "en").stdout


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("export posts --topic nothing", "kibun topics list"),
        ("export posts --since yesterday", "2026-04-01"),
        ("export posts --since 2026-02-01 --until 2026-01-01", "not before"),
        ("export series --interval 7m", "such as 1m"),
        ("export series --by-tag nothing", "kibun tagger list"),
        ("report --alert 99999999999999999999", "kibun alerts"),
        ("report --alert 1 --since 1d", "--alert alone"),
        ("report", "No dated posts"),
        ("mute remove nobody", "kibun mute list"),
    ],
)
def test_a_mistake_gets_one_message_with_its_remedy(kibun, command, remedy):
    result = kibun(*command.split(), fails=True)
    assert remedy in result.stderr
    assert result.stdout == ""
