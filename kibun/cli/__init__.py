"""The `kibun` command. Each module adds thin commands, and imports what is slow inside them."""

import sys

import typer

from kibun.cli import alerts, dashboard, export, forget, label, models, score, store, stream, tagger, topics
from kibun.errors import KibunError

app = typer.Typer(
    help="Kibun: a streaming emotion monitor for Japanese social media.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (dashboard, stream, score, store, topics, alerts, export, label, models, tagger, forget):
    app.add_typer(module.app)


def main() -> None:
    try:
        app(prog_name="kibun")
    except KibunError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
