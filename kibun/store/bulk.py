"""Statements over many rows, without SQLAlchemy's cost for each row or a limit on their number."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
from sqlalchemy import ARRAY, Column, ColumnElement, Connection, Table, any_, bindparam, func, select

Rows = Sequence[Sequence[Any]]

_SQLITE_PARAMETERS = 8000


def among(connection: Connection, column: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """Return `column IN values`, bound as one parameter."""
    if connection.dialect.name == "sqlite":
        return column.in_(select(func.json_each(_json(list(values))).table_valued("value").c.value))
    return column == any_(bindparam(None, list(values), type_=ARRAY(column.type)))


def insert_rows(connection: Connection, columns: Sequence[Column[Any]], rows: Rows, on_conflict: str = "") -> None:
    """Insert in the order given. `on_conflict` is what to do with a row whose primary key is taken."""
    if not rows:
        return
    table = columns[0].table
    start = f"INSERT INTO {table.name} ({_names(columns)})"
    end = f"ON CONFLICT ({_names(table.primary_key)}) {on_conflict}" if on_conflict else ""
    if connection.dialect.name == "sqlite":
        # Many rows a statement: the driver gives up the GIL at each, and may wait long to get it back.
        places = f"({', '.join('?' * len(columns))})"
        for part in _parts(rows, _SQLITE_PARAMETERS // len(columns)):
            statement = f"{start} VALUES {', '.join([places] * len(part))} {end}"
            connection.exec_driver_sql(statement, tuple(chain.from_iterable(part)))
    else:
        connection.exec_driver_sql(f"{start} {_select_from_json(connection, columns)} {end}", (_json(rows),))


def replace_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert whole rows, overwriting those with the same primary key."""
    values = [f'"{column.name}" = excluded."{column.name}"' for column in table.c if not column.primary_key]
    insert_rows(connection, list(table.c), rows, f"DO UPDATE SET {', '.join(values)}")


def add_to_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert whole rows, adding their values to those with the same primary key."""
    sums = [f"{c.name} = {table.name}.{c.name} + excluded.{c.name}" for c in table.c if not c.primary_key]
    insert_rows(connection, list(table.c), rows, f"DO UPDATE SET {', '.join(sums)}")


def delete_rows(connection: Connection, table: Table, keys: Rows, condition: str = "TRUE") -> None:
    """Delete the rows with these primary keys that meet the condition."""
    if not keys:
        return
    columns = list(table.primary_key)
    start = f"DELETE FROM {table.name} WHERE {condition} AND ({_names(columns)})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"{start} = ({', '.join('?' * len(columns))})", list(map(tuple, keys)))
    else:
        connection.exec_driver_sql(f"{start} IN ({_select_from_json(connection, columns)})", (_json(keys),))


def _parts(rows: Rows, most: int) -> Iterator[Rows]:
    """Each part's length is a power of two, so that the driver has few statements to compile and keep."""
    start = 0
    while start < len(rows):
        length = 1 << (min(most, len(rows) - start).bit_length() - 1)
        yield rows[start : start + length]
        start += length


def _select_from_json(connection: Connection, columns: Sequence[Column[Any]]) -> str:
    # One JSON parameter costs psycopg far less than a parameter for each value.
    fields = [f"(item ->> {index})::{column.type.compile(connection.dialect)}" for index, column in enumerate(columns)]
    return f"SELECT {', '.join(fields)} FROM jsonb_array_elements(%s::jsonb) AS item"


def _names(columns: Iterable[ColumnElement[Any]]) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
