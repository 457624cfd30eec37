"""`kibun score`: texts in, scores out, with no database."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kibun.cli.options import FormatOption, ModelOption, OutputOption, reads_files
from kibun.errors import KibunError
from kibun.ingest.files import ReadOptions
from kibun.records import Format, Record, choose_format, refuse_overwrite, write_records

if TYPE_CHECKING:
    from kibun.insight.scored_rows import RowScorer

app = typer.Typer()


@app.command()
@reads_files
def score(
    reading: ReadOptions,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A file of posts, or - for standard input.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A text to score. May be repeated.")
    ] = None,
    model: ModelOption = None,
    tagger: Annotated[str | None, typer.Option(metavar="NAME", help="Add this tagger's tags.")] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Score each row of a file, or a text, without storing anything."""
    if (file is None) == (not text):
        raise KibunError("Give either a FILE (- for standard input) or --text, and not both.")
    format = choose_format(format, output)
    if file is not None:
        refuse_overwrite(file, output)
        _score_file(file, reading, model, tagger, format, output)
    elif text:
        _score_texts(text, model, tagger, format, output)


def _score_texts(texts: list[str], model: str | None, tagger: str | None, format: Format, output: Path | None) -> None:
    from kibun.ingest.files import Row

    scorer = _load(model, tagger)
    # Bytes that are not text reach Python as lone surrogates, which no output can hold.
    rows = [Row(0, {}, os.fsencode(each).decode(sys.getfilesystemencoding(), "replace")) for each in texts]
    write_records(scorer.records(rows), _shown(scorer.columns, format, has_ids=False), format, output)
    _report_unscored(scorer)


def _score_file(
    file: Path, reading: ReadOptions, model: str | None, tagger: str | None, format: Format, output: Path | None
) -> None:
    from kibun.ingest.files.columns import listed
    from kibun.ingest.files.table import count_rows, read_table
    from kibun.insight.scored_rows import OtherColumns
    from kibun.progress import progress

    with read_table(file, reading) as table, ExitStack() as stack:
        scorer = _load(model, tagger)
        others = OtherColumns(table, scorer.columns)
        records: Iterable[Record] = scorer.records(table.every_row(), others)
        # A bar among the results would garble them, and a log has no use for one.
        if sys.stderr.isatty() and (output or not sys.stdout.isatty()):
            advance = stack.enter_context(progress(table.name, count_rows(file, reading) if output else None))
            records = _counted(records, advance)
        columns = _shown([*scorer.columns, *others.columns], format, has_ids=table.id_column is not None)
        write_records(records, columns, format, output, extra_keys=True)
    if others.late and format != Format.JSONL:
        typer.echo(f"Left out {listed(others.late)}, which the first rows lack. --format jsonl keeps all.", err=True)
    _report_unscored(scorer)


def _load(model: str | None, tagger: str | None) -> RowScorer:
    from kibun.insight.scored_rows import RowScorer
    from kibun.models.loading import load_scorer
    from kibun.tagging import load_tagger

    return RowScorer(load_scorer(model), None if tagger is None else load_tagger(tagger).tag)


def _shown(columns: list[str], format: Format, *, has_ids: bool) -> list[str]:
    return columns if has_ids or format != Format.TABLE else [column for column in columns if column != "id"]


def _counted(records: Iterable[Record], advance: Callable[[int], None]) -> Iterator[Record]:
    for record in records:
        yield record
        advance(1)


def _report_unscored(scorer: RowScorer) -> None:
    if scorer.unscored:
        typer.echo(
            f"No scores for {scorer.unscored:,} of {scorer.rows:,} rows: "
            "no text, or a language that the model does not read.",
            err=True,
        )
