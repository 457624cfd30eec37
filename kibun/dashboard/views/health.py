"""Whether posts are arriving and being stored, and which model scores them."""

from collections.abc import Sequence
from datetime import timedelta

import streamlit as st

from kibun import clock
from kibun.dashboard.notices import show_stalls
from kibun.dashboard.parts import keep_fresh, show
from kibun.dashboard.session import between, database, say, when, zone
from kibun.emotions import EMOTIONS
from kibun.insight.health import RATE_MINUTES, Health, read_health
from kibun.insight.status import FeedSummary
from kibun.records import printable
from kibun.store.set_aside import list_set_aside

_SET_ASIDE_SHOWN = 20
_PAYLOAD_SHOWN = 80
_FAR_OFF_DAYS = 1000


def _draw() -> None:
    now = clock.now()
    health = read_health(database(), now)
    status = health.status
    show_stalls()
    days = status.days_until_full
    full = say("disk_full", days=days) if days is not None and days < _FAR_OFF_DAYS else ""
    figures = [
        (say("lag"), _duration(health.lag), say("no_live_source" if health.lag is None else "lag_note")),
        (say("rate"), f"{health.rate:,.1f}", say("rate_note", minutes=RATE_MINUTES)),
        (say("stored"), f"{status.posts:,}", say("stored_note", unscored=status.unscored, undated=status.undated)),
        (say("set_aside"), f"{status.set_aside:,}", say("set_aside_note")),
        (say("database"), f"{status.database_bytes / 1e6:,.1f} MB", full),
    ]
    show("figures", figures)
    sources = [
        (
            each.name,
            say("stalled" if each.stalled(now) else "reading"),
            when(each.last_post_at),
            when(each.covered_until),
        )
        for each in status.sources
    ]
    _section("sources", zone().key, ("name", "state", "last_post", "read_until"), sources)
    headers = "name", "kind", "post_count", "unscored", "undated", "period"
    _section("feeds", "", headers, [_feed_row(feed) for feed in status.feeds])
    set_aside = [
        (
            when(each.set_aside_at),
            each.origin,
            each.reason,
            printable(each.payload[:_PAYLOAD_SHOWN].decode(errors="replace")),
        )
        for each in list_set_aside(database(), _SET_ASIDE_SHOWN)
    ]
    _section("set_aside", say("set_aside_note"), ("time", "origin", "reason", "message"), set_aside)
    _draw_models(health)


def _section(title: str, note: str, headers: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    if rows:
        with st.container(border=True):
            show("heading", say(title), note)
            show("table", headers, rows)


def _feed_row(feed: FeedSummary) -> tuple[str, ...]:
    kind = say("live" if feed.live else "imported")
    return (
        feed.name,
        say("emoji_feed", feed=kind) if feed.by_emoji else kind,
        *(f"{count:,}" for count in (feed.posts, feed.unscored, feed.undated)),
        between(feed.start, feed.end) if feed.start and feed.end else "–",
    )


def _draw_models(health: Health) -> None:
    def figure(metrics: dict[str, dict[str, float]], emotion: str, name: str) -> str:
        value = metrics.get(emotion, {}).get(name)
        return "–" if value is None else f"{value:.2f}"

    card = next(model.card for model in health.models if model.active)
    rows = [
        (say(name), *(figure(card.metrics, emotion, name) for emotion in EMOTIONS))
        for name in ("r", "precision", "recall")
    ]
    rows.append((say("threshold"), *(f"{card.thresholds[emotion]:.2f}" for emotion in EMOTIONS)))
    with st.container(border=True):
        note = say("measured_on", posts=card.measured_on) if card.measured_on else say("not_measured")
        show("heading", say("active_model", model=card.name), note)
        show("table", ("measure", *EMOTIONS), rows)
        st.caption(say("reliability_note"))
    others = [
        (model.name, when(model.created_at), *(figure(model.card.metrics, emotion, "r") for emotion in EMOTIONS))
        for model in reversed(health.models)
        if not (model.active or model.pruned)
    ]
    _section("other_models", say("r"), ("name", "trained", *EMOTIONS), others)


def _duration(length: timedelta | None) -> str:
    if length is None:
        return "–"
    units = {"days": 86_400, "hours": 3600, "minutes": 60}
    seconds = length.total_seconds()
    unit = next((unit for unit, size in units.items() if seconds >= 2 * size), "seconds")
    return say(unit, count=seconds / units.get(unit, 1))


if __name__ == "__main__":
    keep_fresh(_draw, 5)
