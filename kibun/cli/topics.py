"""`kibun topics`."""

from typing import Annotated

import typer

from kibun.cli.opening import opened
from kibun.cli.options import FormatOption, OutputOption
from kibun.emotions import SCORE_COLUMNS
from kibun.records import Format, choose_format, printable, write_records

app = typer.Typer()
topics_app = typer.Typer(help="Follow topics: queries with series and alerts of their own.", no_args_is_help=True)
app.add_typer(topics_app, name="topics")

_QUERY_HELP = "Words and \"phrases\" with AND, OR, NOT and brackets, as one argument: 'イオン (値上げ OR 値下げ)'."
QueryArgument = Annotated[str, typer.Argument(help=_QUERY_HELP)]


@topics_app.command()
def add(name: str, query: QueryArgument) -> None:
    """Add a topic, and fill in its past posts and alerts."""
    from kibun.insight.topics import add_topic
    from kibun.progress import progress

    with opened() as (_, database):
        _report(name, add_topic(database, name, query, progress))


@topics_app.command()
def edit(
    name: str,
    query: Annotated[str | None, typer.Argument(help=_QUERY_HELP)] = None,
    new_name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Rename the topic.")] = None,
) -> None:
    """Change a topic's query or name. With neither, finish filling it in after an interruption."""
    from kibun.insight.topics import edit_topic
    from kibun.progress import progress

    with opened() as (_, database):
        _report(new_name or name, edit_topic(database, name, query, new_name, progress))


@topics_app.command()
def remove(name: str) -> None:
    """Remove a topic with its series and alerts. Its posts stay."""
    from kibun.insight.topics import remove_topic

    with opened() as (_, database):
        topic = remove_topic(database, name)
    typer.echo(printable(f"Removed the topic {topic.name}, whose query was: {topic.query}"))


@topics_app.command("list")
def list_(format: FormatOption = None, output: OutputOption = None) -> None:
    """List the topics, with their posts."""
    from kibun.store.topics import list_topics
    from kibun.store.totals import EVERY_POST, load_totals

    with opened() as (_, database):
        topics, totals = list_topics(database), load_totals(database)
    records = (
        {"name": each.name, "posts": totals[EVERY_POST, each.id].posts, "filled": each.filled, "query": each.query}
        for each in topics
    )
    write_records(records, ("name", "posts", "filled", "query"), format, output)


@topics_app.command()
def preview(
    query: QueryArgument,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many of the newest matches to show.")] = 20,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Show what a query would match, without adding it."""
    from kibun.insight.topics import preview_topic

    with opened() as (settings, database):
        found = preview_topic(database, query, limit)
    records = (
        post._asdict()
        | (post.scores or {})
        | {"created_at": post.created_at and post.created_at.astimezone(settings.timezone)}
        for post in found.newest
    )
    brief = choose_format(format, output) is Format.TABLE
    columns = ("created_at", "text") if brief else ("id", "created_at", "text", *SCORE_COLUMNS, "model")
    write_records(records, columns, format, output)
    since = f" since {found.since.astimezone(settings.timezone):%Y-%m-%d %H:%M %Z}" if found.since else ""
    typer.echo(f"Matching posts{since}: {found.matches:,}.", err=True)


def _report(name: str, posts: int) -> None:
    typer.echo(f"The topic {printable(name)} has {posts:,} {'post' if posts == 1 else 'posts'}.")
