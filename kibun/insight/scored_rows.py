"""Scoring a file's rows as they stream past, with no database."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import isnan
from typing import Any

from kibun.emotions import SCORE_COLUMNS
from kibun.ingest.files import Row, Table
from kibun.models.scorer import Scorer

Tag = Callable[[list[str]], Sequence[Sequence[str]]]

_BATCH_ROWS = 2000
_BATCH_CHARACTERS = 1_000_000
_BATCHES_AHEAD = 2
"""So that the scorer never waits while rows are read and written."""
_UNSCORED: list[Any] = [None] * len(SCORE_COLUMNS)


class RowScorer:
    def __init__(self, scorer: Scorer, tag: Tag | None = None) -> None:
        self._scorer, self._tag = scorer, tag
        self.columns = ["id", "text", *SCORE_COLUMNS, "model", *(["tags"] if tag else [])]
        self.rows = self.unscored = 0

    def records(self, rows: Iterable[Row], others: OtherColumns | None = None) -> Iterator[dict[str, Any]]:
        """One record for each row, in order."""
        for batch, results in self._scored_batches(rows):
            for row, result in zip(batch, results, strict=True):
                self.rows += 1
                self.unscored += result["polarity"] is None
                yield {"id": row.id, "text": row.text, **result, **(others.of(row) if others else {})}

    def _scored_batches(self, rows: Iterable[Row]) -> Iterator[tuple[list[Row], list[dict[str, Any]]]]:
        pending: deque[tuple[list[Row], Future[list[dict[str, Any]]]]] = deque()
        with ThreadPoolExecutor(_BATCHES_AHEAD) as pool:
            for batch in _batches(rows):
                pending.append((batch, pool.submit(self._score, [row.text for row in batch])))
                if len(pending) > _BATCHES_AHEAD:
                    oldest, results = pending.popleft()
                    yield oldest, results.result()
            for batch, results in pending:
                yield batch, results.result()

    def _score(self, texts: list[str]) -> list[dict[str, Any]]:
        results = [
            dict(
                zip(SCORE_COLUMNS, _UNSCORED if isnan(scores[0]) else scores, strict=True), model=self._scorer.info.name
            )
            for scores in self._scorer.predict(texts).tolist()
        ]
        if self._tag:
            for result, tags in zip(results, self._tag(texts), strict=True):
                result["tags"] = list(tags)
        return results


class OtherColumns:
    """The user's columns beside the results. One named like a result, such as `joy`, is kept as `input_joy`."""

    def __init__(self, table: Table, results: Sequence[str]) -> None:
        self._taken = {*results, *table.columns}
        self._results = {name.casefold() for name in results}
        self._names: dict[str, str | None] = {table.text_column: None}
        if table.id_column and table.id_column.casefold() == "id":
            self._names[table.id_column] = None
        self.columns = list(self.of(Row(0, dict.fromkeys(table.columns), "")))

    def of(self, row: Row) -> dict[str, Any]:
        for column in row.cells.keys() - self._names.keys():
            self._names[column] = self._free_name(column)
        return {name: value for column, value in row.cells.items() if (name := self._names[column]) is not None}

    @property
    def late(self) -> list[str]:
        """Keys of JSON records that first appeared after the columns were settled."""
        return sorted({name for name in self._names.values() if name is not None}.difference(self.columns))

    def _free_name(self, column: str) -> str:
        name = column
        if column.casefold() in self._results:
            while name == column or name in self._taken:
                name = f"input_{name}"
        self._taken.add(name)
        return name


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += len(row.text)
        if len(batch) == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
