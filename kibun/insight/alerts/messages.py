"""What a notice says, in the form that each kind of webhook takes."""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from kibun.emotions import JAPANESE_NAMES
from kibun.insight.alerts.incident import VOLUME
from kibun.insight.explain import TOP_AUTHORS, Explanation
from kibun.settings import Settings
from kibun.store.alerts import Alert
from kibun.store.outbox import ALERT, Notice
from kibun.text import remove_links

LATE_AFTER = timedelta(minutes=10)
ALERT_WORDS = 10
WHOLE_FEED = "(all)"

_TAGS = 5
_MIN_TAG_SHARE = 0.1
_EXCERPTS = 2
_EXCERPT_LENGTH = 140
_WORD_LENGTH = 30
_MARKUP = "@#<>&[]*_~`|\\:/"
_FULL_WIDTH = str.maketrans(_MARKUP, "".join(chr(ord(sign) + 0xFEE0) for sign in _MARKUP))
_HOST_DOT = re.compile(r"(?<=\w)\.(?=[^\W\d])")

_PHRASES = {
    "rise": ("{topic}: {emotion} is rising", "{topic}：{emotion}が増えています"),
    "surge": ("{topic}: far more posts than usual", "{topic}：投稿が急増しています"),
    "all": ("All posts", "すべての投稿"),
    "copies": (" (a wave of copies of one text)", "（同じ文面のコピーが中心）"),
    "late": ("Late by {minutes} min. ", "【{minutes}分遅れ】"),
    "when": ("Alert {id}, fired {fired}, began {started}", "アラート {id}・検知 {fired}・開始 {started}"),
    "share": ("{focus} of {posts} posts", "{posts}件中{focus}件"),
    "sample": ("{focus} of a sample of {posts} posts", "標本{posts}件中{focus}件"),
    "authors": (
        "{authors} authors; the top {top} wrote {share:.0%}",
        "投稿者{authors}人・上位{top}人の割合 {share:.0%}",
    ),
    "words": ("Words: {words}", "特徴語：{words}"),
    "tags": ("Tags: {tags}", "タグ：{tags}"),
    "stalled": (
        "{source} has stalled: nothing read since {since}. Until it resumes, silence does not mean calm.",
        "{source} の受信が {since} から止まっています。再開するまで、通知がなくても平穏とは限りません。",
    ),
    "resumed": (
        "{source} has resumed. It stalled at {since}.",
        "{source} の受信が再開しました（停止 {since}）。",
    ),
    "test": ("Kibun can send alerts here.", "Kibun のアラートはここに届きます。"),
}


class Message(NamedTuple):
    text: str
    facts: dict[str, Any]
    """What a plain webhook gets beside the text."""


def alert_record(alert: Alert, explanation: Explanation, settings: Settings) -> dict[str, Any]:
    """Return an alert as `kibun alerts` prints it and plain webhooks receive it."""
    times = {name: getattr(alert, name) for name in ("fired_at", "started_at", "ended_at")}
    top_share = explanation.top_authors_share
    return {
        "id": alert.id,
        "topic": alert.topic or WHOLE_FEED,
        "emotion": alert.emotion,
        **{name: moment.astimezone(settings.timezone).isoformat() for name, moment in times.items()},
        "open": alert.open,
        "copies": alert.copies,
        "posts": explanation.focus,
        "authors": explanation.authors,
        "words": [word.word for word in explanation.words[:ALERT_WORDS]],
        "tags": _leading_tags(explanation),
        "signals": list(alert.signals),
        "baseline": None if alert.baseline is None else round(alert.baseline, 4),
        "top_authors_share": None if top_share is None else round(top_share, 4),
        "copies_share": round(explanation.copies_share, 4),
        "sampled": explanation.sampled,
    }


def _leading_tags(explanation: Explanation) -> list[str]:
    tags = sorted(explanation.tags, key=lambda each: -each.focus)[:_TAGS]
    return [f"{each.tagger}/{each.tag}" for each in tags if each.focus > _MIN_TAG_SHARE * explanation.focus]


def alert_message(alert: Alert, explanation: Explanation, settings: Settings, now: datetime) -> Message:
    topic = inert(alert.topic) if alert.topic else _say(settings, "all")
    emotion = JAPANESE_NAMES.get(alert.emotion) if settings.alert_language == "ja" else alert.emotion
    title = _say(settings, "surge" if alert.emotion == VOLUME else "rise", topic=topic, emotion=emotion)
    late = now - alert.fired_at > LATE_AFTER
    if late:
        title = _say(settings, "late", minutes=(now - alert.fired_at) // timedelta(minutes=1)) + title
    fired, started = _time(alert.fired_at, settings), _time(alert.started_at, settings)
    lines = [
        title + (_say(settings, "copies") if alert.copies else ""),
        _say(settings, "when", id=alert.id, fired=fired, started=started),
        _say(settings, "sample" if explanation.sampled else "share", focus=explanation.focus, posts=explanation.posts),
    ]
    if explanation.authors:
        share = explanation.top_authors_share
        lines.append(_say(settings, "authors", authors=explanation.authors, top=TOP_AUTHORS, share=share))
    words = [inert(word.word)[:_WORD_LENGTH] for word in explanation.words[:ALERT_WORDS]]
    if words:
        lines.append(_say(settings, "words", words=", ".join(words)))
    if tags := _leading_tags(explanation):
        lines.append(_say(settings, "tags", tags=inert(", ".join(tags))))
    lines += [f"「{inert(post.text or '')[:_EXCERPT_LENGTH]}」" for post in explanation.representative[:_EXCERPTS]]
    # A plain webhook's receiver may well pass the words on to a chat.
    facts = alert_record(alert, explanation, settings) | {"event": ALERT, "late": late, "words": words}
    return Message("\n".join(lines), facts)


def source_message(notice: Notice, settings: Settings) -> Message:
    since = notice.since or notice.queued_at
    text = _say(settings, notice.event, source=inert(notice.source or ""), since=_time(since, settings))
    facts = {"event": notice.event, "source": notice.source, "since": since.astimezone(settings.timezone).isoformat()}
    return Message(text, facts)


def trial_message(settings: Settings) -> Message:
    return Message(_say(settings, "test"), {"event": "test"})


def payload(channel: str, message: Message) -> dict[str, Any]:
    """Each service is also told not to read markup, mentions or links into the text."""
    if channel == "slack":
        return {"text": message.text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    if channel == "discord":
        return {"content": message.text, "allowed_mentions": {"parse": []}}
    return {**message.facts, "text": message.text}


def inert(text: str) -> str:
    """Return text on one line, with nothing in it that a chat would turn into a mention, a link or markup."""
    visible = "".join(character if character.isprintable() else " " for character in text)
    return _HOST_DOT.sub("(.)", " ".join(remove_links(visible).split())).translate(_FULL_WIDTH)


def _say(settings: Settings, phrase: str, **values: object) -> str:
    return _PHRASES[phrase][settings.alert_language == "ja"].format(**values)


def _time(moment: datetime, settings: Settings) -> str:
    return f"{moment.astimezone(settings.timezone):%Y-%m-%d %H:%M %Z}"
