"""Alembic migrations. Revisions are numbered in order, and HEAD names the last."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from kibun.errors import KibunError
from kibun.store.schema import metadata

HEAD = "0001"


def is_current(connection: Connection) -> bool:
    """Tell whether the schema is at HEAD, without the cost of importing Alembic."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and not (revision.isdigit() and revision <= HEAD):
        raise KibunError(
            f"The database has schema {revision}, from a newer Kibun or another program; this one knows up to {HEAD}. "
            "Upgrade Kibun, or point KIBUN_DATABASE elsewhere."
        )
    return revision == HEAD


def upgrade(connection: Connection) -> None:
    """Apply what is missing, within the caller's transaction, which must keep other upgraders out."""
    if is_current(connection):
        return
    tables = set(inspect(connection).get_table_names())
    if "alembic_version" not in tables and (taken := sorted(tables & metadata.tables.keys())):
        raise KibunError(
            f"The database has a table {taken[0]!r} of another program. Point KIBUN_DATABASE at an empty database."
        )
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, HEAD)
