"""One self-contained HTML page about an alert, or a topic and period. It has no script, and loads nothing."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from kibun import clock
from kibun.emotions import EMOTIONS, HOSTILE
from kibun.errors import KibunError
from kibun.insight.alerts import VOLUME, Alert, list_alerts
from kibun.insight.alerts.incident import family
from kibun.insight.coverage import covered_fraction, missing_spans
from kibun.insight.explain import TOP_AUTHORS, Explanation, alert_filter, explain, explain_alert, post_url
from kibun.insight.intervals import choose_interval
from kibun.insight.palette import COLOURS, VOLUME_COLOUR
from kibun.insight.report.chart import draw_chart
from kibun.insight.report.phrases import name_interval, say
from kibun.insight.series import Record, compare_mood, series_records, summarize
from kibun.insight.spans import span_of
from kibun.store.database import Database
from kibun.store.feeds import list_feeds
from kibun.store.models import scoring_models
from kibun.store.posts import PostFilter
from kibun.store.topics import list_topics

_PAGES = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
_MOST_BUCKETS = 100
_POSTS_A_BUCKET = 8
_MIN_LEAD_IN = timedelta(minutes=30)


class _Subject(NamedTuple):
    chosen: PostFilter
    charted: PostFilter
    emotion: str
    alert: Alert | None
    """The one reported on, if any."""
    alerts: list[Alert]
    baseline: float | None
    baseline_note: str


def alert_report(database: Database, alert: Alert, zone: ZoneInfo, language: str) -> str:
    chosen = alert_filter(database, alert)
    # The chart shows the calm on either side too.
    lead_in = max(2 * (alert.ended_at - alert.started_at), _MIN_LEAD_IN)
    first, last = span_of(database, replace(chosen, start=None, end=None)) or (alert.started_at, alert.ended_at)
    charted = replace(chosen, start=max(first, alert.started_at - lead_in), end=min(last, alert.ended_at + lead_in / 2))
    subject = _Subject(chosen, charted, alert.emotion, alert, [alert], alert.baseline, "baseline_alert")
    return _render(database, subject, explain_alert(database, alert), zone, language)


def period_report(database: Database, chosen: PostFilter, zone: ZoneInfo, language: str) -> str:
    """Report on the filter's emotion; failing that, the longest alert's, hostile first; or else what rose most."""
    emotion, chosen = chosen.emotion, replace(chosen, emotion=None)
    alerts, mood = _alerts_in(database, chosen), _mood(database, chosen)
    emotion = emotion or _main_emotion(alerts, mood)
    baseline, note, calm_until = mood[emotion]["baseline"], "baseline_period", None
    # A period that begins with the data has no week before it, but may hold a calm of its own.
    if baseline is None and (onset := _onset(alerts, emotion)):
        calm_until, note = onset.started_at, "baseline_onset"
        baseline = _mood(database, replace(chosen, start=calm_until))[emotion]["baseline"]
    explanation = explain(database, replace(chosen, emotion=emotion), calm_until)
    subject = _Subject(chosen, chosen, emotion, None, alerts, baseline, note)
    return _render(database, subject, explanation, zone, language)


def _main_emotion(alerts: list[Alert], mood: dict[str, Record]) -> str:
    if felt := [alert for alert in alerts if alert.emotion != VOLUME]:
        return max(felt, key=lambda alert: (alert.emotion in HOSTILE, alert.ended_at - alert.started_at)).emotion
    return max(mood, key=lambda emotion: (mood[emotion]["share"] or 0) - (mood[emotion]["baseline"] or 0))


def _onset(alerts: list[Alert], emotion: str) -> Alert | None:
    return next((alert for alert in alerts if family(emotion) in map(family, alert.signals)), None)


def _mood(database: Database, chosen: PostFilter) -> dict[str, Record]:
    rows = compare_mood(database, chosen).to_dict("records")
    return {row["emotion"]: {name: None if value != value else value for name, value in row.items()} for row in rows}


def _alerts_in(database: Database, chosen: PostFilter) -> list[Alert]:
    """Alerts watch all fair feeds together, so one feed's report has none."""
    names = {topic.id: topic.label for topic in list_topics(database, tags=True)}
    alerts = [] if chosen.feed_id else list_alerts(database, start=chosen.start, end=chosen.end)
    return [alert for alert in reversed(alerts) if alert.topic == names.get(chosen.topic_id)]


def _render(database: Database, subject: _Subject, explanation: Explanation, zone: ZoneInfo, language: str) -> str:
    chosen, charted, emotion, alert, alerts, baseline, baseline_note = subject
    span, chart_span, summary = span_of(database, chosen), span_of(database, charted), summarize(database, chosen)
    if not (span and chart_span and summary):
        raise KibunError("No dated posts fall in that period. `kibun status` shows what is stored.")
    charted_posts = sum(record["posts"] for record in summarize(database, charted))
    interval = choose_interval(*chart_span, max(12, min(_MOST_BUCKETS, charted_posts // _POSTS_A_BUCKET)))
    records = list(series_records(database, charted, interval, zone))
    within = [record for record in records if record["model"] and record["end"] > span[0] and record["start"] < span[1]]
    # By the interval's lower end, so that a bucket of two posts is not the peak.
    peak = max(within, key=lambda record: record["posts" if emotion == VOLUME else f"{emotion}_low"] or 0)

    gaps = missing_spans(database, chosen.feed_id, *span)
    chart_gaps = missing_spans(database, chosen.feed_id, *chart_span)
    thresholds = dict(scoring_models(database).values())
    return _PAGES.get_template("page.html").render(
        language=language,
        say=partial(say, language),
        when=partial(_when, zone),
        percent=lambda share: "–" if share is None else f"{share:.0%}",
        post_url=post_url,
        colours={**COLOURS, VOLUME: VOLUME_COLOUR},
        emotions=EMOTIONS,
        top_authors=TOP_AUTHORS,
        topic=next((topic for topic in list_topics(database, tags=True) if topic.id == chosen.topic_id), None),
        feed=next((feed for feed in list_feeds(database) if feed.id == chosen.feed_id), None),
        span=span,
        zone=zone.key,
        emotion=emotion,
        alert=alert,
        alerts=alerts,
        onset=_onset(alerts, emotion),
        posts=sum(record["posts"] for record in summary),
        models=[(record, thresholds[record["model"]]) for record in summary],
        mood=_mood(database, chosen),
        baseline=baseline,
        baseline_note="no_baseline" if baseline is None else baseline_note,
        peak=peak,
        interval=name_interval(language, interval),
        chart=draw_chart(records, None if emotion == VOLUME else emotion, baseline, alerts, chart_gaps),
        explanation=explanation,
        gaps=gaps,
        coverage=covered_fraction(gaps, *span),
        written_at=clock.now(),
    )


def _when(zone: ZoneInfo, moment: datetime) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"
