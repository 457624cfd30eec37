"""The `kibun` command. Each module adds thin commands, and imports what is slow inside them."""

import gc
import os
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
    _tune_process()
    try:
        app(prog_name="kibun")
    except KibunError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)


def _tune_process() -> None:
    """Settings for a process that moves batches between threads. `kibun.load` leaves a caller's process alone."""
    # A batch is thousands of objects without cycles, which the collector would otherwise visit again and again.
    gc.set_threshold(50_000)
    # A scoring thread needs the GIL back every two milliseconds or so, and by default waits five for it.
    sys.setswitchinterval(0.001)
    # The scorer has its own threads, as many as the settings allow.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
