"""`kibun forget`."""

from pathlib import Path
from typing import Annotated

import typer

from kibun.cli.opening import opened
from kibun.errors import KibunError

app = typer.Typer()


@app.command()
def forget(
    posts: Annotated[list[str] | None, typer.Argument(metavar="[POST]...", help="Ids or URLs of posts.")] = None,
    author: Annotated[
        list[str] | None, typer.Option(help="A Bluesky DID, an X user id, or a file's author. Repeatable.")
    ] = None,
    compliance: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The result file of an X compliance job, for posts or users.")
    ] = None,
) -> None:
    """Delete posts for good, and refuse them if they arrive again."""
    from kibun.ingest.forgetting import author_deletions, compliance_deletions, post_deletions
    from kibun.store.writes import write_deletions

    if not (posts or author or compliance):
        raise KibunError("Say what to forget: the ids or URLs of posts, --author, or --compliance.")
    with opened() as (_, database):
        deletions = compliance_deletions(database, compliance) if compliance else []
        deletions += [*post_deletions(database, posts or []), *author_deletions(database, author or [])]
        deleted = write_deletions(database, deletions)
    typer.echo(f"Deleted {deleted:,} {'post' if deleted == 1 else 'posts'}.")
