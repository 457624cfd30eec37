"""`kibun label` and `kibun emoji-table`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kibun.cli.options import FormatOption, OutputOption, reads_files
from kibun.emotions import EMOTIONS
from kibun.errors import KibunError
from kibun.ingest.files.options import ReadOptions
from kibun.labeling import AUTHOR_CAP, TableChoice
from kibun.records import refuse_overwrite, write_records

app = typer.Typer()


@app.command()
@reads_files
def label(
    reading: ReadOptions,
    file: Annotated[Path | None, typer.Argument(help="Or - for standard input. By default, stored posts.")] = None,
    table: Annotated[
        TableChoice,
        typer.Option(help="With both, the Japanese table supplies what EmoTag lacks. Alone, it needs no download."),
    ] = "both",
    japanese_table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From `kibun emoji-table`, in place of the shipped one.")
    ] = None,
    representative: Annotated[bool, typer.Option("--representative", help="Use one emoji an emotion.")] = False,
    balance: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep only the posts that even out this labelled set.")
    ] = None,
    author_cap: Annotated[int, typer.Option(min=1, help="The most posts kept of any one author.")] = AUTHOR_CAP,
    author_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Name or number of the column of authors.")
    ] = None,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Turn posts with emoji into texts without them, and the eight values that their emoji give."""
    from kibun.ingest.files import read_table
    from kibun.labeling import balancing
    from kibun.labeling.candidates import file_candidates, stored_candidates
    from kibun.labeling.corpora import read_labelled
    from kibun.labeling.distant import Tally, label_posts
    from kibun.labeling.tables import load_table
    from kibun.settings import load_settings
    from kibun.store.database import open_database

    if japanese_table and table == "emotag":
        raise KibunError("--table emotag would leave --japanese-table unused. Choose --table both or japanese.")
    for source in filter(None, (file, balance, japanese_table)):
        refuse_overwrite(source, output)
    settings, tally = load_settings(), Tally()
    values = load_table(table, settings, japanese_table)
    with ExitStack() as stack:
        if file:
            reading = replace(reading, author_column=author_column)
            posts = file_candidates(stack.enter_context(read_table(file, reading)))
        else:
            posts = stored_candidates(stack.enter_context(open_database(settings)))
        records = label_posts(posts, values, tally, representative=representative, author_cap=author_cap)
        balanced = balancing.balance(records, read_labelled(balance).values) if balance else None
        chosen = balanced.records if balanced else records
        rows = ({"text": each.text, **dict(zip(EMOTIONS, each.values, strict=True))} for each in chosen)
        write_records(rows, ("text", *EMOTIONS), format, output)
    typer.echo(f"{tally} {balanced}" if balanced else tally, err=True)


@app.command()
@reads_files
def emoji_table(
    file: Annotated[Path, typer.Argument(help="Posts with their emoji, labelled for the eight emotions.")],
    reading: ReadOptions,
    format: FormatOption = None,
    output: OutputOption = None,
) -> None:
    """Derive an emoji table from labelled posts, leaving out the tenth that is held out of training."""
    from kibun.corpus import is_held_out
    from kibun.labeling.corpora import read_labelled
    from kibun.labeling.tables import TABLE_COLUMNS, derive_table

    refuse_overwrite(file, output)
    labelled = read_labelled(file, reading)
    kept = labelled.take([row for row, text in enumerate(labelled.texts) if not is_held_out(text)])
    rows = derive_table(kept.texts, kept.values.tolist())
    write_records(rows, TABLE_COLUMNS, format, output)
    typer.echo(f"Rated {len(rows):,} emoji from {len(kept):,} posts; {len(labelled) - len(kept):,} held out.", err=True)
