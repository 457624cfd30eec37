import logging
from datetime import timedelta

import pytest

from kibun.errors import KibunError
from kibun.events import Checkpoint, Deletion
from kibun.insight.alerts import Watcher, list_alerts, replay
from kibun.insight.alerts.messages import inert
from kibun.settings import load_settings
from kibun.store.sources import save_checkpoint
from kibun.store.tags import declare_tags
from tests.insight.traffic import DELIGHT, FILE, HOUR, LIVE, OUTRAGE, START, add_topic, talk, write

ONSET = START + 48 * HOUR
NOW = ONSET + timedelta(minutes=6)
SECOND = timedelta(seconds=1)


def tick(database, now, **settings):
    """Each tick is a new process, for all that the watcher knows."""
    watcher = Watcher(database, load_settings(alert_language="en", **settings))
    assert watcher.tick(now)
    watcher.close()


def watch_pile_on(database, feed=LIVE, about="残高が消えた"):
    tick(database, START)
    angry = talk(48, 0.1, 300, OUTRAGE, about=about, feed=feed)
    write(database, talk(0, 48, 5, feed=feed) + angry)
    return angry


def test_each_kind_of_webhook_hears_of_an_alert_once(database, webhook):
    urls = {name: f"{webhook.url}/{name}" for name in ("slack_webhook", "discord_webhook", "webhook")}
    watch_pile_on(database)
    tick(database, NOW, **urls)
    write(database, talk(48.1, 0.2, 300, OUTRAGE, about="残高が消えた", feed=LIVE) + talk(1, 5, 5, seed=1))
    replay(database)
    tick(database, NOW + HOUR, **urls)

    (_, slack), (_, discord), (_, plain) = webhook.requests
    assert slack["text"] == discord["content"] == plain["text"]
    assert slack["mrkdwn"] is False
    assert discord["allowed_mentions"] == {"parse": []}
    assert plain["text"].startswith(f"All posts: {plain['emotion']} is rising")
    assert (plain["event"], plain["late"], plain["id"]) == ("alert", False, list_alerts(database)[0].id)
    assert "残高" in plain["words"][:2]


def test_an_import_beside_the_daemon_does_not_swallow_a_live_alert(sqlite, webhook):
    watch_pile_on(sqlite)
    replay(sqlite)
    assert webhook.requests == []
    tick(sqlite, NOW, webhook=webhook.url)
    assert len(webhook.requests) == 1


def test_old_posts_from_a_file_notify_nobody(sqlite, webhook):
    watch_pile_on(sqlite, FILE)
    tick(sqlite, NOW + 2 * HOUR, webhook=webhook.url)
    assert (len(list_alerts(sqlite)), webhook.requests) == (1, [])


def test_a_new_topics_past_alerts_notify_nobody(sqlite, webhook):
    watch_pile_on(sqlite)
    tick(sqlite, NOW)
    add_topic(sqlite, "cafe", "珈琲 OR 残高")
    tick(sqlite, NOW + HOUR / 2, webhook=webhook.url)
    assert (len(list_alerts(sqlite, topic="cafe")), webhook.requests) == (1, [])


def test_an_alert_found_while_catching_up_is_marked_late(sqlite, webhook):
    watch_pile_on(sqlite)
    tick(sqlite, NOW + 5 * HOUR, webhook=webhook.url)
    [(_, body)] = webhook.requests
    assert body["late"]
    assert body["text"].startswith("Late by 30")


def test_an_alert_that_turns_hostile_is_notified_again(sqlite, webhook):
    tick(sqlite, START)
    write(sqlite, talk(0, 48, 5, feed=LIVE) + talk(48, 0.1, 250, DELIGHT, about="新作", feed=LIVE))
    tick(sqlite, NOW, webhook=webhook.url)
    write(sqlite, talk(48.1, 0.1, 300, OUTRAGE, about="残高", feed=LIVE))
    tick(sqlite, NOW + HOUR / 10, webhook=webhook.url)
    assert ["anger" in body["signals"] for _, body in webhook.requests] == [False, True]


def test_a_failed_notice_is_retried_after_restarts_and_its_url_is_never_logged(database, webhook, caplog):
    caplog.set_level(logging.INFO)
    webhook.replies += [(None, {}), (429, {"Retry-After": "120"}), (307, {"Location": "/elsewhere"})]
    watch_pile_on(database)
    attempts = []
    for seconds in (0, 5, 20, 100, 150, 300, 2000):
        tick(database, NOW + seconds * SECOND, webhook=f"{webhook.url}/s3cret")
        attempts.append(len(webhook.requests))
    assert attempts == [1, 1, 2, 2, 3, 4, 4]
    assert {path for path, _ in webhook.requests} == {"/s3cret"}
    assert "HTTP 429" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize(("status", "wait"), [(400, HOUR), (500, 80 * HOUR)])
def test_a_notice_that_can_never_be_delivered_is_dropped_with_an_error(sqlite, webhook, caplog, status, wait):
    webhook.replies.append((status, {}))
    watch_pile_on(sqlite)
    tick(sqlite, NOW, webhook=webhook.url)
    tick(sqlite, NOW + wait, webhook=webhook.url)
    assert len(webhook.requests) == 1
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


def test_posts_deleted_before_a_retry_are_not_sent(sqlite, webhook):
    webhook.replies.append((500, {}))
    angry = watch_pile_on(sqlite)
    tick(sqlite, NOW, webhook=webhook.url)
    write(sqlite, [Deletion(post.key) for post in angry])
    tick(sqlite, NOW + HOUR, webhook=webhook.url)
    assert len(webhook.requests) == 1


def test_a_stall_and_the_resumption_are_each_told_once_and_in_order(database, webhook):
    webhook.replies.append((503, {}))
    save_checkpoint(database, "bluesky", Checkpoint("1", START))
    tick(database, START + 30 * SECOND, webhook=webhook.url)
    assert webhook.requests == []
    tick(database, START + HOUR, webhook=webhook.url)
    save_checkpoint(database, "bluesky", Checkpoint("2", START + HOUR))
    for seconds in (5, 30, 60):
        tick(database, START + HOUR + seconds * SECOND, webhook=webhook.url)
    assert [body["event"] for _, body in webhook.requests] == ["stalled", "stalled", "resumed"]
    assert webhook.requests[-1][1]["since"] == "2026-04-01T09:00:00+09:00"


def test_post_text_cannot_mention_or_link(sqlite, webhook):
    watch_pile_on(sqlite, about="<!channel> <@U1> @everyone #general [見て](https://a.example/x) b.example ＠here")
    tick(sqlite, NOW, slack_webhook=webhook.url)
    [(_, body)] = webhook.requests
    assert "見て" in body["text"]
    assert not any(part in body["text"] for part in ("<", "@", "#", "](", "://", ".example"))


def test_a_message_names_the_tags_that_the_anger_is_about(sqlite, webhook):
    declare_tags(sqlite, "about", ["app", "taste"])
    tick(sqlite, START)
    posts = talk(0, 48, 5, feed=LIVE) + talk(48, 0.1, 300, OUTRAGE, about="残高", feed=LIVE)
    write(sqlite, posts, tags=lambda text: [("about", "app" if "残高" in text else "taste")])
    tick(sqlite, NOW, webhook=webhook.url)
    [(_, body)] = webhook.requests
    assert "Tags: about／app" in body["text"].splitlines()


def test_inert_text_is_one_readable_line():
    assert inert("M6.4の\n地震\u202e *大*") == "M6.4の 地震 ＊大＊"


def test_a_bad_webhook_is_refused_without_being_shown():
    with pytest.raises(KibunError, match="slack_webhook") as refusal:
        load_settings(slack_webhook="hooks/s3cret")
    assert "s3cret" not in str(refusal.value)


def test_the_webhooks_command_says_which_took_a_trial_message(kibun, webhook, monkeypatch):
    assert "KIBUN_SLACK_WEBHOOK" in kibun("webhooks", fails=True).stderr
    monkeypatch.setenv("KIBUN_SLACK_WEBHOOK", webhook.url)
    monkeypatch.setenv("KIBUN_WEBHOOK", webhook.url)
    webhook.replies.append((404, {}))
    assert kibun("webhooks", fails=True).stdout == "slack: HTTP 404\nplain: delivered\n"
