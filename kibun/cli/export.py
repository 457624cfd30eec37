"""Taking results away: posts, series and reports."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kibun.cli.opening import opened
from kibun.cli.options import FormatOption, OutputOption, TimezoneOption
from kibun.cli.selection import (
    CopiesOption,
    FeedOption,
    QueryOption,
    RepostsOption,
    SinceOption,
    TopicOption,
    UntilOption,
    choose_posts,
)
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.records import Format, Record, choose_format, open_output, write_records

app = typer.Typer()
export = typer.Typer(help="Write stored posts, or a series of their emotions.", no_args_is_help=True)
app.add_typer(export, name="export")

Emotion = StrEnum("Emotion", EMOTIONS)  # type: ignore[misc]


class Language(StrEnum):
    JA = "ja"
    EN = "en"


_SERIES_TABLE = ("start", "coverage", "posts", "scored", "authors", *(f"{name}_share" for name in EMOTIONS), "model")


@export.command()
def posts(
    topic: TopicOption = None,
    feed: FeedOption = None,
    query: QueryOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    emotion: Annotated[Emotion | None, typer.Option(help="Only posts that show this emotion.")] = None,
    reposts: RepostsOption = True,
    copies: CopiesOption = True,
    real_authors: Annotated[bool, typer.Option("--real-authors", help="Name authors, not their pseudonyms.")] = False,
    timezone: TimezoneOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Write stored posts with their scores and tags, in time order."""
    from kibun.insight.exports import POST_COLUMNS, post_records

    with opened(timezone=timezone) as (settings, database):
        conditions = {"query": query, "emotion": emotion and emotion.value, "reposts": reposts, "copies": copies}
        chosen = choose_posts(database, settings.timezone, topic, feed, since, until, **conditions)
        records = post_records(database, chosen, settings.timezone, real_authors=real_authors)
        write_records(_counted(records, output), POST_COLUMNS, format, output)


@export.command()
def series(
    topic: TopicOption = None,
    feed: FeedOption = None,
    query: QueryOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    interval: Annotated[str, typer.Option(metavar="LENGTH", help="Such as 1m, 15m, 1h, 1d, 1w or 1mo.")] = "1h",
    by_tag: Annotated[str | None, typer.Option(metavar="TAGGER", help="A series for each of a tagger's tags.")] = None,
    reposts: RepostsOption = True,
    copies: CopiesOption = True,
    authors: Annotated[bool, typer.Option(help="Count distinct authors, which means reading every post.")] = True,
    timezone: TimezoneOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Write each bucket's counts, shares, intervals and mean intensities: a row for each model that scored it."""
    from kibun.insight.exports import SERIES_COLUMNS, series_export

    columns: tuple[str, ...] = SERIES_COLUMNS
    if choose_format(format, output) == Format.TABLE:
        columns = ("tag", *_SERIES_TABLE) if by_tag else _SERIES_TABLE
    with opened(timezone=timezone) as (settings, database):
        conditions = {"query": query, "reposts": reposts, "copies": copies}
        chosen = choose_posts(database, settings.timezone, topic, feed, since, until, **conditions)
        records = series_export(database, chosen, interval, settings.timezone, authors=authors, tagger=by_tag)
        write_records(_counted(_with_advice(records), output), columns, format, output)


@app.command()
def report(
    alert: Annotated[int | None, typer.Option(metavar="ID", help="An alert, as `kibun alerts` numbers it.")] = None,
    topic: TopicOption = None,
    feed: FeedOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    emotion: Annotated[Emotion | None, typer.Option(help="What to report on. By default what rose most.")] = None,
    language: Annotated[Language | None, typer.Option(help="By default that of alerts, Japanese.")] = None,
    timezone: TimezoneOption = None,
    output: OutputOption = None,
) -> None:
    """Write one self-contained HTML page, for an alert or for a topic and period."""
    from kibun.insight.alerts import find_alert, replay
    from kibun.insight.report import alert_report, period_report

    if alert is not None and any((topic, feed, since, until, emotion)):
        raise KibunError("An alert has its own topic, period and emotion. Give --alert alone, or leave it out.")
    with opened(timezone=timezone) as (settings, database):
        zone, tongue = settings.timezone, language.value if language else settings.alert_language
        replay(database)
        if alert is None:
            chosen = choose_posts(database, zone, topic, feed, since, until, emotion=emotion and emotion.value)
            page = period_report(database, chosen, zone, tongue)
        elif found := find_alert(database, alert):
            page = alert_report(database, found, zone, tongue)
        else:
            raise KibunError(f"There is no alert {alert}. `kibun alerts` lists them.")
    with open_output(output) as stream:
        stream.write(page.encode())


def _counted(records: Iterator[Record], output: Path | None) -> Iterator[Record]:
    """Show progress, unless the records themselves are going to the screen or a pipe."""
    from kibun.progress import progress

    if output is None:
        yield from records
        return
    with progress("Exporting") as advance:
        for record in records:
            yield record
            advance(1)


def _with_advice(records: Iterator[Record]) -> Iterator[Record]:
    models = set()
    for record in records:
        models.add(record["model"])
        yield record
    names = sorted(models - {None})
    if len(names) > 1:
        advice = f"{', '.join(names)} each scored part of this series. Their rows are kept apart and do not compare"
        typer.echo(f"{advice}; `kibun rescore` brings all posts under the active model.", err=True)
    elif not names:
        typer.echo("No dated post matches. A feed selected by emoji counts only when named with --feed.", err=True)
