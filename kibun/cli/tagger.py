"""`kibun tagger`."""

from pathlib import Path
from typing import Annotated

import typer

from kibun.cli.options import FormatOption, OutputOption, option_group, reads_files
from kibun.errors import KibunError
from kibun.ingest.files.options import ReadOptions
from kibun.records import choose_format, refuse_overwrite, write_records
from kibun.tagging.options import FeatureKind, LongTexts, Method, Objective, Protocol, TaggerOptions

app = typer.Typer()
tagger_app = typer.Typer(
    help="Learn your own tags or aspects, to see what each emotion is about.", no_args_is_help=True
)
app.add_typer(tagger_app, name="tagger")

FileArgument = Annotated[
    Path,
    typer.Argument(help="Texts with a `tags` column, a 0/1 column a tag, or a positive/negative column an aspect."),
]
TagsColumnOption = Annotated[str | None, typer.Option(metavar="COLUMN", help="Name or number of the column of tags.")]

trains_taggers = option_group(
    "options",
    TaggerOptions,
    {
        "method": Annotated[Method, typer.Option(help="`auto` compares the others on held-out rows.")],
        "thresholds": Annotated[Objective, typer.Option(help="The F that each label's threshold is fitted for.")],
        "max_tags": Annotated[int | None, typer.Option(min=1, help="The most tags that a text may get.")],
        "clean": Annotated[bool, typer.Option("--clean", help="Drop symbols, emoji, spaces and line breaks.")],
        "seed": Annotated[int, typer.Option(min=0, max=2**31, help="Decides the held-out rows, and BERT's start.")],
        "features": Annotated[FeatureKind | None, typer.Option(help="SVM: by default, the best on held-out rows.")],
        "dictionary": Annotated[
            Path | None, typer.Option(metavar="FILE", help="SVM: a word a line, followed by its other spellings.")
        ],
        "encoder": Annotated[str | None, typer.Option(metavar="NAME", help="BERT: a Hugging Face name, or a folder.")],
        "layers": Annotated[int | None, typer.Option(min=1, help="BERT: keep only the encoder's lowest layers.")],
        "long_texts": Annotated[LongTexts, typer.Option(help="BERT: how to read a text longer than --max-tokens.")],
        "max_tokens": Annotated[int, typer.Option(min=8, help="BERT: how many tokens it reads at once.")],
        "epochs": Annotated[int | None, typer.Option(min=1, help="BERT: by default 3, or up to 10 for a small file.")],
        "learning_rate": Annotated[
            float | None, typer.Option(min=1e-8, max=1, help="BERT: by default, set by the encoder's depth.")
        ],
    },
)


@tagger_app.command()
@reads_files
@trains_taggers
def train(
    file: FileArgument,
    reading: ReadOptions,
    options: TaggerOptions,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="It replaces any tagger of this name.")],
    off: Annotated[bool, typer.Option("--off", help="Keep it out of the stream and the stored posts.")] = False,
    tags_column: TagsColumnOption = None,
) -> None:
    """Train a tagger and switch it on. Prints how each method did on held-out rows."""
    from msgspec.structs import asdict

    from kibun.progress import progress
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging import registry
    from kibun.tagging.examples import read_examples, warn_if_all_tagged
    from kibun.tagging.training import fit_tagger

    registry.check_name(name)
    settings = load_settings()
    examples = read_examples(file, reading, tags_column)
    warn_if_all_tagged(examples)
    with open_database(settings) as database:
        tagger = fit_tagger(examples, options)
        registry.store_tagger(database, name, tagger)
        card = tagger.card
        write_records(map(asdict, card.trials), card.own_trial.__struct_fields__)
        if len(card.trials) > 1:
            typer.echo(f"{card.method} won. A slower method wins only by a clear margin.")
        typer.echo(f"{name} learnt from {card.rows:,} rows. Its tags: {', '.join(card.labels)}")
        if off:
            registry.switch_off(database, name)
        else:
            registry.switch_on(database, settings, name, progress)
    typer.echo(f"{name} is {'off' if off else 'on'}. Try it: kibun score --tagger {name} --text ...")


@tagger_app.command()
@reads_files
@trains_taggers
def evaluate(
    file: FileArgument,
    reading: ReadOptions,
    options: TaggerOptions,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Test this stored tagger on the whole file instead.")
    ] = None,
    protocol: Annotated[Protocol, typer.Option(help="`joined` tests on rows made by joining others.")] = "hold-out",
    folds: Annotated[int, typer.Option(min=2, max=100, help="Parts, of which one is held out at a time.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Times to repeat, with the rows divided anew.")] = 1,
    tags_column: TagsColumnOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Train on part of a file and test on the rest, storing nothing: precision, recall and F, overall and by label."""
    from kibun.tagging import evaluation, load_tagger
    from kibun.tagging.examples import read_examples

    refuse_overwrite(file, output)
    format = choose_format(format, output)
    outcomes = []
    if name is None:
        examples = read_examples(file, reading, tags_column)
        for outcome in evaluation.run_protocol(examples, options, protocol, folds, repeats):
            outcomes.append(outcome)
            typer.echo(f"Run {len(outcomes)}: {outcome.method}, tested on {len(outcome.truth):,} rows.", err=True)
    elif (options, protocol, folds, repeats) != (TaggerOptions(), "hold-out", 5, 1):
        raise KibunError("--name tests a stored tagger as it is. Drop it, or the options for training and dividing.")
    else:
        tagger = load_tagger(name)
        examples = read_examples(file, reading, tags_column, tagger.card.labels)
        outcomes.append(evaluation.Outcome(tagger.card.method, examples.truth, tagger.choose(examples.texts)))
    figures = evaluation.summarize(examples.labels, outcomes)
    write_records((figure._asdict() for figure in figures), evaluation.Figure._fields, format, output)


@tagger_app.command("list")
def list_(format: FormatOption = None, output: OutputOption = None) -> None:
    """List the taggers, with their held-out macro F1."""
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging.registry import Entry, list_taggers

    with open_database(load_settings()) as database:
        write_records((entry._asdict() for entry in list_taggers(database)), Entry._fields, format, output)


@tagger_app.command()
def on(name: str) -> None:
    """Tag the stream and the stored posts, or finish doing so after an interruption."""
    from kibun.progress import progress
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging.registry import switch_on

    settings = load_settings()
    with open_database(settings) as database:
        switch_on(database, settings, name, progress)
    typer.echo(f"{name} is on.")


@tagger_app.command()
def off(name: str) -> None:
    """Stop tagging, and drop the stored posts' tags. The tagger is kept."""
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging.registry import switch_off

    with open_database(load_settings()) as database:
        switch_off(database, name)
    typer.echo(f"{name} is off.")


@tagger_app.command()
def remove(name: str) -> None:
    """Remove a tagger with its tags. The posts stay."""
    from kibun.settings import load_settings
    from kibun.store.database import open_database
    from kibun.tagging.registry import remove_tagger

    settings = load_settings()
    with open_database(settings) as database:
        remove_tagger(database, settings, name)
    typer.echo(f"Removed {name}.")
