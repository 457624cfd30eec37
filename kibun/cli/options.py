"""Options that several commands share.

@app.command()
@reads_files
def label(file: Path, reading: ReadOptions, format: FormatOption = None, output: OutputOption = None) -> None:
    with read_table(file, reading) as table:
        write_records(..., format, output)
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from kibun.errors import KibunError
from kibun.ingest.files.options import DateOrder, InputFormat, ReadOptions
from kibun.records import Format

Command = Callable[..., None]


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo("Asia/Tokyo" if name.upper() == "JST" else "UTC" if name.upper() == "UTC" else name)
    except KeyError, ValueError, OSError:
        raise KibunError(f"Unknown time zone {name!r}. Give --timezone a name such as Asia/Tokyo or UTC.") from None


FormatOption = Annotated[
    Format | None, typer.Option("--format", help="By default a table, or what the extension of --output names.")
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here instead of standard output.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="A model's name or folder. By default the active one.")
]
TimezoneOption = Annotated[
    ZoneInfo | None,
    typer.Option(
        "--timezone", parser=_zone, metavar="ZONE", help="For times that name no zone. By default the configured one."
    ),
]


def _column(holds: str) -> Any:
    return Annotated[str | None, typer.Option(metavar="COLUMN", help=f"Name or number of the column of {holds}.")]


_TABLE_OPTIONS = {
    "text_column": _column("texts"),
    "id_column": _column("ids"),
    "no_header": Annotated[bool, typer.Option("--no-header", help="The table's first row is a post.")],
    "sheet": Annotated[str | None, typer.Option(metavar="NAME", help="The Excel sheet to read.")],
    "input_format": Annotated[InputFormat | None, typer.Option(help="By default, told from the name and content.")],
    "encoding": Annotated[str | None, typer.Option(metavar="NAME", help="Such as utf-8 or cp932.")],
}
_POST_OPTIONS = {
    "time_column": _column("times"),
    "author_column": _column("authors"),
    "timezone": TimezoneOption,
    "date_order": Annotated[DateOrder | None, typer.Option(help="How to read a date such as 01/02/2026.")],
}


def reads_files(command: Command) -> Command:
    """Turn a command's `reading: ReadOptions` parameter into the options for reading a table."""
    return option_group("reading", ReadOptions, _TABLE_OPTIONS)(command)


def imports_files(command: Command) -> Command:
    """As `reads_files`, with the options for authors and times too, `--timezone` among them."""
    return option_group("reading", ReadOptions, _TABLE_OPTIONS | _POST_OPTIONS)(command)


def option_group(parameter: str, record: type, options: dict[str, Any]) -> Callable[[Command], Command]:
    """Make a decorator that turns a command's parameter, a dataclass, into options for the given fields."""
    return functools.partial(_with_options, group=parameter, record=record, options=options)


def _with_options(command: Command, group: str, record: type, options: dict[str, Any]) -> Command:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        arguments[group] = record(**{name: arguments.pop(name) for name in options})
        command(**arguments)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != group] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(record, name), annotation=option)
        for name, option in options.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
