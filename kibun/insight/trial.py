"""Trying the active model on a text or a file, storing nothing."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import IO, NamedTuple

from kibun.emotions import ModelInfo
from kibun.ingest.files import ReadOptions, Row, read_table
from kibun.insight.drivers import Driver, word_drivers
from kibun.insight.scored_rows import OtherColumns, RowScorer
from kibun.models.registry import ActiveModel
from kibun.records import Format, Record, write_records
from kibun.settings import Settings
from kibun.store.database import Database

_ROWS_SHOWN = 200


class ScoredText(NamedTuple):
    scores: Record
    model: ModelInfo
    drivers: list[Driver]


class ScoredFile(NamedTuple):
    first_rows: list[Record]
    csv: bytes
    """What `kibun score` would write."""
    rows: int
    unscored: int
    notes: list[str]


class Trial:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._model = ActiveModel(database, settings)

    def score_text(self, text: str) -> ScoredText | None:
        """Return None if the model cannot read the text."""
        scorer = self._model.scorer()
        (record,) = RowScorer(scorer).records([Row(0, {}, text)])
        return None if record["polarity"] is None else ScoredText(record, scorer.info, word_drivers(scorer, text))

    def score_file(self, file: IO[bytes], options: ReadOptions, on_row: Callable[[int], None]) -> ScoredFile:
        """Call `on_row` with each row's number, as it is scored."""
        scorer, csv = RowScorer(self._model.scorer()), BytesIO()
        first_rows: list[Record] = []

        def watched(records: Iterable[Record]) -> Iterator[Record]:
            for record in records:
                if scorer.rows <= _ROWS_SHOWN:
                    first_rows.append(record)
                on_row(scorer.rows)
                yield record

        with read_table(file, options) as table:
            others = OtherColumns(table, scorer.columns)
            records = watched(scorer.records(table.every_row(), others))
            write_records(records, [*scorer.columns, *others.columns], Format.CSV, csv)
        return ScoredFile(first_rows, csv.getvalue(), scorer.rows, scorer.unscored, table.notes())
