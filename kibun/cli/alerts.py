"""Reading alerts, muting authors and trying webhooks."""

from typing import Annotated

import typer

from kibun.cli.opening import opened
from kibun.cli.options import FormatOption, OutputOption, TimezoneOption
from kibun.cli.selection import SinceOption, UntilOption, read_span
from kibun.errors import KibunError
from kibun.records import Format, choose_format, printable, write_records

app = typer.Typer()
mute = typer.Typer(help="Authors whose posts count towards no alert.", no_args_is_help=True)
app.add_typer(mute, name="mute")

Authors = Annotated[list[str], typer.Argument(metavar="AUTHOR...", help="As `export posts --real-authors` shows them.")]

_TABLE_COLUMNS = ("id", "topic", "emotion", "fired_at", "open", "copies", "posts", "authors", "words")
_DETAILS = ("tags", "started_at", "ended_at", "signals", "baseline", "top_authors_share", "copies_share", "sampled")


@app.command()
def alerts(
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="One topic, or (all): the whole feed.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    open_only: Annotated[bool, typer.Option("--open", help="Only those that have not closed.")] = False,
    timezone: TimezoneOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """List open and closed alerts, oldest first, with the words that tell what each is about."""
    from kibun.insight.alerts import list_alerts, replay
    from kibun.insight.alerts.messages import WHOLE_FEED, alert_record
    from kibun.insight.explain import explain_alert
    from kibun.store.topics import find_topic

    columns = _TABLE_COLUMNS if choose_format(format, output) == Format.TABLE else _TABLE_COLUMNS + _DETAILS
    with opened(timezone=timezone) as (settings, database):
        start, end = read_span(since, until, settings.timezone)
        name = None if topic is None or topic == WHOLE_FEED else find_topic(database, topic).label
        replay(database)
        found = list_alerts(database, topic=name, start=start, end=end, open_only=open_only)
        if topic == WHOLE_FEED:
            found = [alert for alert in found if alert.topic is None]
        records = (alert_record(alert, explain_alert(database, alert), settings) for alert in reversed(found))
        write_records(records, columns, format, output)


@app.command()
def webhooks() -> None:
    """Send a trial message to each webhook that is set."""
    from kibun.insight.alerts.delivery import send
    from kibun.insight.alerts.messages import trial_message
    from kibun.settings import load_settings

    settings = load_settings()
    if not settings.webhooks:
        raise KibunError("No webhook is set. Set KIBUN_SLACK_WEBHOOK, KIBUN_DISCORD_WEBHOOK or KIBUN_WEBHOOK.")
    failures = {channel: send(channel, url, trial_message(settings)) for channel, url in settings.webhooks.items()}
    for channel, failure in failures.items():
        typer.echo(f"{channel}: {failure.cause if failure else 'delivered'}")
    if any(failures.values()):
        raise KibunError("A webhook did not take the message. Check its URL, and that this machine can reach it.")


@mute.command("add")
def mute_authors(authors: Authors) -> None:
    """Mute authors, in past alerts too. Their posts stay stored, and in every series."""
    _set_muted(authors, muted=True)


@mute.command("remove")
def unmute_authors(authors: Authors) -> None:
    """Count these authors again."""
    _set_muted(authors, muted=False)


@mute.command("list")
def list_authors(format: FormatOption = None, output: OutputOption = None) -> None:
    """List the muted authors."""
    from kibun.insight.alerts import list_muted

    with opened() as (_, database):
        write_records(({"author": author} for author in list_muted(database)), ["author"], format, output)


def _set_muted(authors: list[str], muted: bool) -> None:
    from kibun.insight.alerts import list_muted, replay, set_muted
    from kibun.progress import progress

    with opened() as (_, database):
        if not muted and (unknown := set(authors) - set(list_muted(database))):
            raise KibunError(f"{min(unknown)!r} is not muted. `kibun mute list` shows who is.")
        for author in authors:
            posts = set_muted(database, author, muted)
            hint = "" if posts else " If that is unexpected, see `kibun export posts --real-authors` for its spelling."
            typer.echo(f"{'Muted' if muted else 'Unmuted'} {printable(author)}, who has {posts:,} stored posts.{hint}")
        with progress("Evaluating alerts") as advance:
            replay(database, advance)
