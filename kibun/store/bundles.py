"""Reading and writing stored bundles."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select, update

from kibun.clock import now, to_millis
from kibun.store.database import Database
from kibun.store.schema.bundles import bundle_chunks, bundles

Kind = Literal["emotion", "tagger"]


class Chunk(NamedTuple):
    file: str
    position: int
    content: bytes


class Bundle(NamedTuple):
    id: int
    kind: Kind
    name: str
    digest: str
    card: str
    verdict: str | None
    created_at: int
    activated_at: int | None
    active: bool
    automatic: bool
    pruned: bool


def list_bundles(database: Database, kind: Kind, *, active_only: bool = False) -> list[Bundle]:
    """Oldest first."""
    query = select(bundles).where(bundles.c.kind == kind).order_by(bundles.c.id)
    with database.read() as connection:
        return [Bundle(*row) for row in connection.execute(query.where(bundles.c.active) if active_only else query)]


def add_bundle(
    database: Database,
    kind: Kind,
    name: str,
    chunks: Iterable[Chunk],
    *,
    digest: str,
    card: str,
    verdict: str | None,
    automatic: bool,
) -> None:
    """Store a bundle, inactive, in one transaction. It takes the place of any of the same name."""
    described = {"kind": kind, "name": name, "digest": digest, "card": card, "verdict": verdict}
    state = {"created_at": to_millis(now()), "active": False, "automatic": automatic, "pruned": False}
    with database.write() as connection:
        same_name = select(bundles.c.id).where(bundles.c.kind == kind, bundles.c.name == name)
        connection.execute(delete(bundle_chunks).where(bundle_chunks.c.bundle_id.in_(same_name)))
        connection.execute(delete(bundles).where(bundles.c.id.in_(same_name)))
        bundle_id = connection.execute(insert(bundles).values(described | state).returning(bundles.c.id)).scalar_one()
        for chunk in chunks:
            connection.execute(insert(bundle_chunks), {"bundle_id": bundle_id, **chunk._asdict()})


def read_chunks(database: Database, bundle: Bundle) -> Iterator[Chunk]:
    columns = bundle_chunks.c.file, bundle_chunks.c.position
    query = select(*columns, bundle_chunks.c.content).where(bundle_chunks.c.bundle_id == bundle.id).order_by(*columns)
    with database.read() as connection:
        for row in connection.execution_options(yield_per=1).execute(query):
            yield Chunk(*row)


def set_active(database: Database, kind: Kind, name: str, active: bool = True, *, alone: bool = False) -> None:
    """Switch a bundle on or off. With `alone`, every other of its kind goes off in the same transaction."""
    of_kind = update(bundles).where(bundles.c.kind == kind)
    with database.write_alone() as connection:
        if alone:
            connection.execute(of_kind.where(bundles.c.active).values(active=False))
        stamp = {"activated_at": to_millis(now())} if active else {}
        connection.execute(of_kind.where(bundles.c.name == name).values(active=active, **stamp))


def remove_bundle(database: Database, bundle: Bundle, *, keep_card: bool = False) -> None:
    with database.write() as connection:
        connection.execute(delete(bundle_chunks).where(bundle_chunks.c.bundle_id == bundle.id))
        change = update(bundles).values(pruned=True) if keep_card else delete(bundles)
        connection.execute(change.where(bundles.c.id == bundle.id))
