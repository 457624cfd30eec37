"""Excel workbooks and Parquet files. Their libraries are slow to import, so each is imported on use."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from kibun.errors import KibunError
from kibun.ingest.files import columns
from kibun.ingest.files.entries import Content, Entry, Findings, content_of_records
from kibun.ingest.files.grid import GridRow, find_header, first_rows, tabulate
from kibun.ingest.files.options import ReadOptions

_PARQUET_BATCH = 1000
_EXCEL_ROWS = 1_048_576


@contextmanager
def _library_errors(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except KibunError:
        raise
    except Exception as error:  # Both libraries meet a damaged file with errors of every type.
        raise KibunError(f"Cannot read {name} as {kind} ({error!r:.200}). Save it again, or save it as CSV.") from None


def read_workbook(stream: IO[bytes], options: ReadOptions, findings: Findings, stack: ExitStack) -> Content:
    from openpyxl import load_workbook

    # The warnings are about styles and extensions, which hold no posts.
    warnings.filterwarnings("ignore", module="openpyxl")
    name = findings.file
    with _library_errors(name, "an Excel workbook"):
        workbook = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        stack.callback(workbook.close)
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    title = _choose_sheet(sheets, options, findings)
    if title is None:
        return Content([], iter(()), [])
    return tabulate(_sheet_rows(sheets[title], name), options, findings, delimiter=None)


def _choose_sheet(sheets: dict[str, Any], options: ReadOptions, findings: Findings) -> str | None:
    if options.sheet is not None:
        if title := columns.first_of(list(sheets), [options.sheet]):
            return title
        known = columns.listed(list(sheets))
        raise KibunError(f"{findings.file} has no sheet {options.sheet!r}. Give --sheet one of {known}.")
    visible = {title: sheet for title, sheet in sheets.items() if sheet.sheet_state == "visible"}
    heads = {title: head for title, sheet in visible.items() if (head := first_rows(_sheet_rows(sheet, findings.file)))}
    with_posts = [title for title, head in heads.items() if find_header(head, options).has_text] or list(heads)
    if len(with_posts) > 1:
        others = columns.listed(with_posts[1:])
        findings.remark(f"Only the sheet {with_posts[0]!r} was read. Give --sheet to read {others}.")
    return next(iter(with_posts), None)


def _sheet_rows(sheet: Any, name: str) -> Iterator[GridRow]:
    from openpyxl.utils.escape import unescape

    with _library_errors(name, "an Excel workbook"):
        sheet.reset_dimensions()  # Many programs declare a wrong size, which would cut the table short.
        for number, cells in zip(range(1, _EXCEL_ROWS + 1), sheet.iter_rows(values_only=True), strict=False):
            yield GridRow(number, [_unescaped(cell, unescape) for cell in cells])


def _unescaped(cell: Any, unescape: Any) -> Any:
    """Excel spells a carriage return `_x000D_`, and some programs spell an emoji as two such halves."""
    if isinstance(cell, str) and "_x" in cell:
        return unescape(cell).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return cell


def read_parquet(stream: IO[bytes], name: str) -> Content:
    from pyarrow.parquet import ParquetFile

    with _library_errors(name, "Parquet"):
        file = ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        names = file.schema_arrow.names
    content = content_of_records(_parquet_entries(file, name))
    return content if content.columns else Content(names, iter(()), names)


def _parquet_entries(file: Any, name: str) -> Iterator[Entry]:
    with _library_errors(name, "Parquet"):
        batches = file.iter_batches(_PARQUET_BATCH, use_threads=False)
        for number, cells in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield Entry(number, cells)
