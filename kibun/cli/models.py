"""Training, measuring and choosing emotion models."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kibun.cli.opening import opened
from kibun.cli.options import FormatOption, ModelOption, OutputOption, reads_files
from kibun.ingest.files.options import ReadOptions
from kibun.records import Format, choose_format, refuse_overwrite, write_records

app = typer.Typer()
models = typer.Typer(help="List emotion models, and choose the active one.", no_args_is_help=True)
app.add_typer(models, name="models")


@app.command()
@reads_files
def train(
    reading: ReadOptions,
    recipe: Annotated[str, typer.Argument(help="refresh, starter, wrime, paper, or a TOML file.")] = "refresh",
    data: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Labelled posts. May be repeated.")] = None,
    every: Annotated[str | None, typer.Option(metavar="PERIOD", help="Repeat at low priority, such as 24h.")] = None,
    emoji_table: Annotated[
        Literal["both", "emotag", "japanese"] | None, typer.Option(help="`japanese` needs no download.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the bundle here, with no gate and no registry.")
    ] = None,
) -> None:
    """Train a model and, if it passes the gate, make it the active one."""
    from msgspec.structs import replace

    from kibun.errors import KibunError
    from kibun.learning.periodic import parse_period, repeat
    from kibun.learning.recipe import load_recipe
    from kibun.learning.rounds import Round

    if every and output:
        raise KibunError("--every publishes to the registry, so it cannot go with --output. Give one of them.")
    period = parse_period(every) if every else None
    chosen, folder = load_recipe(recipe)
    if emoji_table:
        chosen = replace(chosen, emoji=replace(chosen.emoji, table=emoji_table))
    with opened() as (settings, database):
        training = Round(chosen, folder, settings, data or [], reading)
        if period:
            repeat(lambda: typer.echo(training.run(database, only_if_new=True)), period)
        typer.echo(training.write(database, output) if output else training.run(database))


@app.command()
@reads_files
def evaluate(
    file: Annotated[Path, typer.Argument(help="Texts, with a column for each emotion labelled 0 to 3.")],
    reading: ReadOptions,
    model: ModelOption = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Only rows so marked in a split column.")] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Measure a model on labelled posts, with 95% bootstrap intervals."""
    import numpy as np

    from kibun.labeling.corpora import read_labelled
    from kibun.models import evaluation
    from kibun.models.loading import load_scorer

    refuse_overwrite(file, output)
    format = choose_format(format, output)
    scorer = load_scorer(model)
    given = read_labelled(file, reading, split=split)
    labelled, scores = evaluation.score_labelled(scorer, given)
    typer.echo(f"{scorer.info.name} scored {len(labelled):,} of {len(given):,} labelled posts.", err=True)
    figures = evaluation.evaluate(labelled, scores, np.array(scorer.info.thresholds))
    records = ({**figure._asdict(), "model": scorer.info.name} for figure in figures)
    columns = evaluation.Figure._fields
    write_records(records, columns if format == Format.TABLE else (*columns, "model"), format, output)


@models.command("list")
def list_models(format: FormatOption = None, output: OutputOption = None) -> None:
    """List the starter and every trained model."""
    from kibun.models import registry

    with opened() as (settings, database):
        records = [
            {
                "name": entry.name,
                "active": entry.active,
                "created_at": entry.created_at
                and entry.created_at.astimezone(settings.timezone).replace(microsecond=0),
                "gate": entry.verdict and ("passed" if entry.verdict.passed else "refused"),
                "kept": not entry.pruned,
                "r": entry.card.metrics.get("mean", {}).get("r"),
                "measured_on": entry.card.measured_on,
            }
            for entry in registry.list_models(database)
        ]
    write_records(records, list(records[0]), format, output)


@models.command()
def show(name: str) -> None:
    """Print a model's card as JSON: thresholds, recipe, data, figures and the gate's verdict."""
    import msgspec

    from kibun.models import registry

    with opened() as (_, database):
        entry = registry.find_model(database, name)
    described = msgspec.structs.asdict(entry.card) | {"active": entry.active, "verdict": entry.verdict}
    typer.echo(msgspec.json.format(msgspec.json.encode(described)))


@models.command()
def use(name: Annotated[str, typer.Argument(help="`starter`, a listed name, or a bundle's folder.")]) -> None:
    """Make a model the active one, or roll back to it. Running consumers follow within seconds."""
    from kibun.models import registry

    with opened() as (settings, database):
        typer.echo(f"{registry.use_model(database, settings, name)} is now active.")
