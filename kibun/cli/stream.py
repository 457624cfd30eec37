import logging
from collections import Counter
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from kibun.cli.dashboard import Port
from kibun.cli.opening import opened
from kibun.cli.options import ModelOption, imports_files
from kibun.errors import KibunError
from kibun.ingest.files.options import ReadOptions

if TYPE_CHECKING:
    from kibun.store.database import Database

logger = logging.getLogger(__name__)
app = typer.Typer()

EmojiOnlyOption = Annotated[
    bool, typer.Option("--emoji-only", help="Keep only posts with emoji, in a feed of their own.")
]
MetricsPort = Annotated[int | None, typer.Option(metavar="PORT", help="Serve /metrics and /health on this port.")]
_INTERRUPTED = 130


@app.command()
@imports_files
def run(
    reading: ReadOptions,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="bluesky (the default), x, or a file.")
    ] = None,
    emoji_only: EmojiOnlyOption = False,
    no_dashboard: Annotated[bool, typer.Option("--no-dashboard", help="Do not serve the dashboard.")] = False,
    port: Port = None,
    metrics_port: MetricsPort = None,
) -> None:
    """Ingest, score, alert and serve the dashboard."""
    from kibun.dashboard.server import check_servable, serving
    from kibun.ingest.opening import open_source
    from kibun.stream.cluster import ensure_topic
    from kibun.stream.crew import Crew, stop_on_signals
    from kibun.stream.loop import Loop
    from kibun.stream.metrics import serving_metrics
    from kibun.stream.monitor import monitor

    with opened(port=port, metrics_port=metrics_port) as (settings, database), serving_metrics(settings):
        if not no_dashboard:
            check_servable(settings)
        if settings.kafka:
            ensure_topic(settings)
        feeding = [
            open_source(spec, settings, database, emoji_only=emoji_only, options=reading)
            for spec in sources or ["bluesky"]
        ]
        loop = Loop(database, settings)
        with (
            nullcontext() if no_dashboard else serving(settings) as dashboard,
            stop_on_signals() as stop,
            Crew(stop) as crew,
        ):
            crew.start("monitor", lambda: _log_counts(monitor(loop, settings, feeding, stop)))
            while dashboard and not stop.wait(0.5):
                if dashboard.poll() is not None:
                    raise KibunError("The dashboard's process ended unexpectedly. Start `kibun run` again.")


@app.command("import")
@imports_files
def import_files(
    reading: ReadOptions,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files of posts, or - for standard input.")],
    model: ModelOption = None,
    emoji_only: EmojiOnlyOption = False,
) -> None:
    """Score files into the database, on their own times."""
    from kibun.ingest.files import FileSource
    from kibun.models.loading import load_scorer
    from kibun.stream.crew import stop_on_signals
    from kibun.stream.importing import PATIENCE_SECONDS, import_file
    from kibun.stream.loop import Loop

    with opened() as (settings, database):
        scorer = load_scorer(model, settings.threads) if model else None
        # Every file is checked before any is stored.
        checked = [FileSource(file, reading) for file in files]
        loop = Loop(database, settings, scorer, PATIENCE_SECONDS)
        with stop_on_signals() as stop:
            for file in checked:
                typer.echo(import_file(loop, file, stop, settings.timezone, emoji_only=emoji_only))
                if stop.is_set():
                    typer.echo("Interrupted. Run the same command to carry on.", err=True)
                    raise typer.Exit(_INTERRUPTED)
        _replay_alerts(database)


@app.command()
@imports_files
def ingest(
    reading: ReadOptions,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="bluesky, x, or a file.")],
    emoji_only: EmojiOnlyOption = False,
    metrics_port: MetricsPort = None,
) -> None:
    """Send a source's posts to Kafka."""
    from kibun.ingest.opening import open_source
    from kibun.stream.cluster import ensure_topic
    from kibun.stream.crew import stop_on_signals
    from kibun.stream.metrics import serving_metrics
    from kibun.stream.producing import publish_sources

    with opened(metrics_port=metrics_port) as (settings, database), serving_metrics(settings):
        ensure_topic(settings)
        feeding = open_source(source, settings, database, emoji_only=emoji_only, options=reading)
        with stop_on_signals() as stop:
            sent = publish_sources(database, settings, [feeding], stop)
        logger.info("Sent %s new posts to %s.", f"{sent:,}", settings.kafka_topic)
        if stop.is_set() and not feeding.live:
            raise typer.Exit(_INTERRUPTED)


@app.command()
def consume(metrics_port: MetricsPort = None) -> None:
    """Score and store the posts in Kafka, and alert."""
    from kibun.stream.chores import doing_chores
    from kibun.stream.cluster import ensure_topic
    from kibun.stream.consuming import consume_topic
    from kibun.stream.crew import stop_on_signals
    from kibun.stream.loop import Loop
    from kibun.stream.metrics import serving_metrics

    with opened(metrics_port=metrics_port) as (settings, database), serving_metrics(settings):
        ensure_topic(settings)
        loop = Loop(database, settings)
        with stop_on_signals() as stop, doing_chores(database, settings, stop):
            _log_counts(consume_topic(loop, settings, stop))


@app.command()
def rescore() -> None:
    """Bring stored posts up to the active model."""
    from kibun.models.registry import ActiveModel
    from kibun.progress import progress
    from kibun.store import rescoring

    with opened() as (settings, database):
        scorer = ActiveModel(database, settings).scorer()
        with progress("Rescoring", rescoring.count_stale(database, scorer.info)) as advance:
            rescored = rescoring.rescore(database, scorer.info, scorer.predict, advance)
        typer.echo(f"Rescored {rescored:,} posts with {scorer.info.name}.")
        _replay_alerts(database)


def _replay_alerts(database: Database) -> None:
    from kibun.insight.alerts import replay
    from kibun.progress import progress

    with progress("Evaluating alerts") as advance:
        replay(database, advance)


def _log_counts(counts: Counter[str]) -> None:
    logger.info("Finished storing: %s posts added, %s deleted.", f"{counts['added']:,}", f"{counts['deleted']:,}")
