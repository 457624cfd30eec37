"""`kibun status`, `kibun feeds` and `kibun compact`."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

import typer

from kibun import clock
from kibun.cli.opening import opened
from kibun.cli.options import FormatOption, OutputOption
from kibun.errors import KibunError
from kibun.records import Format, choose_format, printable, write_records

if TYPE_CHECKING:
    from kibun.insight.status import Status

app = typer.Typer()
feeds_app = typer.Typer(help="List feeds, or undo an import.", no_args_is_help=True)
app.add_typer(feeds_app, name="feeds")


@app.command()
def status(
    check: Annotated[bool, typer.Option("--check", help="Also recount every post, and fail on a difference.")] = False,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Show what is stored, and how the sources and the disk are doing."""
    from kibun.insight.status import read_status
    from kibun.store.recount import recount

    with opened() as (settings, database):
        found = read_status(database)
        if choose_format(format, output) is Format.TABLE:
            rows = ({"item": item, "value": value} for item, value in _describe(found, settings.timezone))
            write_records(rows, ("item", "value"), Format.TABLE, output)
        else:
            write_records([_record(found, settings.timezone)], found._fields, format, output)
        if check:
            if differences := recount(database):
                raise KibunError(f"The series differ from the posts: {differences[0]}. Restore a backup.")
            typer.echo("The series equal a recount of the posts.", err=True)


@app.command()
def compact() -> None:
    """Rewrite the database, freeing the space of deleted posts. Writers wait until it is done."""
    from rich.filesize import decimal

    from kibun.store.totals import database_bytes

    with opened() as (_, database):
        before = database_bytes(database)
        database.compact()
        typer.echo(f"The database went from {decimal(before)} to {decimal(database_bytes(database))}.")


@feeds_app.command("list")
def list_feeds(format: FormatOption = None, output: OutputOption = None) -> None:
    """List the live feeds and imports, with their posts."""
    from kibun.insight.status import FeedSummary, summarize_feeds

    with opened() as (settings, database):
        records = [_record(feed, settings.timezone) for feed in summarize_feeds(database)]
    write_records(records, FeedSummary._fields, format, output)


@feeds_app.command()
def remove(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help="Remove a live feed, whose posts cannot be read again.")] = False,
) -> None:
    """Remove a feed, and those of its posts that are in no other. Its file can then be imported again."""
    from kibun.insight.alerts import replay
    from kibun.progress import progress
    from kibun.store.feeds import find_feed, remove_feed
    from kibun.store.totals import ALL_TOPICS, load_totals

    with opened() as (_, database):
        feed = find_feed(database, name)
        posts = load_totals(database)[feed.id, ALL_TOPICS].posts
        if feed.live and not yes:
            raise KibunError(f"{name!r} is a live feed, so its posts cannot be read again. Add --yes to remove it.")
        with progress("Removing posts", posts) as advance:
            deleted = remove_feed(database, feed, advance)
        with progress("Revising alerts") as advance:
            replay(database, advance)
    kept = max(0, posts - deleted)
    typer.echo(f"Removed the feed {printable(feed.name)}. Posts deleted: {deleted:,}; kept for other feeds: {kept:,}.")


def _record(value: Any, zone: ZoneInfo) -> Any:
    """Turn named tuples into dictionaries, and put their times in the zone."""
    if isinstance(value, datetime):
        return value.astimezone(zone)
    if isinstance(value, list):
        return [_record(item, zone) for item in value]
    if hasattr(value, "_asdict"):
        return {name: _record(item, zone) for name, item in value._asdict().items()}
    return value


def _describe(found: Status, zone: ZoneInfo) -> Iterator[tuple[str, str]]:
    from rich.filesize import decimal

    yield "posts", f"{found.posts:,}"
    yield "unscored", f"{found.unscored:,}"
    yield "undated", f"{found.undated:,}"
    for feed in found.feeds:
        yield "feed", f"{feed.name}: {feed.posts:,}{', selected by emoji' if feed.by_emoji else ''}"
    yield "topics", str(found.topics)
    for name in found.unfilled_topics:
        yield "unfilled topic", f"{name}: finish it with `kibun topics edit`"
    for source in found.sources:
        last = f"{source.last_post_at.astimezone(zone):%Y-%m-%d %H:%M %Z}" if source.last_post_at else "none"
        yield "source", f"{source.name}: last post {last}{', not reading' if source.stalled(clock.now()) else ''}"
    yield "set aside", f"{found.set_aside:,}"
    yield "model", found.model
    yield "database", f"{found.database} ({decimal(found.database_bytes)})"
    if found.days_until_full is not None:
        yield "days until full", f"{found.days_until_full:,}"
