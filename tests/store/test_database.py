import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import DBAPIError

from kibun.errors import KibunError
from kibun.settings import load_settings
from kibun.store import migrations
from kibun.store.database import DatabaseUnavailable, open_database
from kibun.store.recount import recount
from kibun.store.schema import metadata
from kibun.store.writes import prepare_batch, write_batch
from tests.store.sample import MODEL, keys, post, scores_for, write

OPEN = """
import sys
from kibun.settings import load_settings
from kibun.store.database import open_database
print(flush=True)
sys.stdin.read()
open_database(load_settings()).close()
print("alembic" in sys.modules)
"""


def test_of_processes_that_start_together_one_migrates_and_the_others_never_import_alembic(database_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", OPEN], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert sorted(process.stdout.read().strip() for process in processes) == ["False", "False", "True"]


def test_the_migrations_end_at_head_and_give_the_declared_schema(database):
    assert ScriptDirectory(Path(migrations.__file__).parent).get_current_head() == migrations.HEAD
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_schema_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(KibunError, match="Upgrade Kibun"):
        open_database(load_settings())


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("hunter2", "not a database URL"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "not a database URL"),
        ("postgresql://me:hunter2/db", "not a database URL"),
        ("postgresql://me:a@hunter2@127.0.0.1:1/db", "%40"),
        ("mysql://me:hunter2@127.0.0.1:1/db", "SQLite and PostgreSQL"),
        ("sqlite://", "no SQLite file"),
        ("sqlite://kibun.db", "no SQLite file"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, complaint):
    with pytest.raises(KibunError, match=complaint) as refused:
        open_database(load_settings(database=url))
    assert "hunter2" not in str(refused.value)


def test_an_unreachable_server_is_a_passing_fault_shown_without_its_password():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DatabaseUnavailable, match="server is up") as refused:
            open_database(load_settings(database=f"postgres://me:hunter2@127.0.0.1:{deaf.getsockname()[1]}/db"))
    assert "hunter2" not in str(refused.value)


def test_a_missing_driver_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(KibunError, match="`postgres` extra"):
        open_database(load_settings(database=f"postgresql:///db?host={tmp_path}"))


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/kibun.db", "."])
def test_a_path_that_is_no_database_is_a_lasting_fault_and_is_left_alone(tmp_path, name):
    (tmp_path / "notes.txt").write_text("precious " * 100)
    with pytest.raises(KibunError, match="KIBUN_DATABASE") as refused:
        open_database(load_settings(database=f"sqlite:///{tmp_path / name}"))
    assert not isinstance(refused.value, DatabaseUnavailable)
    assert (tmp_path / "notes.txt").read_text() == "precious " * 100


def test_another_programs_database_is_refused(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "kibun.db")) as other:
        other.execute("CREATE TABLE posts (title)")
    with pytest.raises(KibunError, match="another program"):
        open_database(load_settings())


def test_a_full_or_locked_file_is_a_passing_fault_and_the_batch_can_be_written_again(home):
    with open_database(load_settings()) as database:
        batch = prepare_batch(database, [post(number, "長い" * 2000) for number in range(20)])
        scores = scores_for(batch.texts)

        def pragma(setting):
            with database.read() as connection:
                connection.exec_driver_sql(f"PRAGMA {setting}").all()

        pragma("max_page_count = 1")
        with pytest.raises(DatabaseUnavailable, match="full"):
            write_batch(database, batch, scores, MODEL)
        pragma("max_page_count = 100000")
        pragma("busy_timeout = 0")
        with closing(sqlite3.connect(database.file)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(DatabaseUnavailable, match="locked"):
                write_batch(database, batch, scores, MODEL)
        assert write_batch(database, batch, scores, MODEL).added == 20
        assert recount(database) == []


def test_a_connection_cut_by_the_server_is_a_passing_fault(postgres_url):
    with open_database(load_settings(database=postgres_url)) as database:
        with pytest.raises(DatabaseUnavailable), database.write_alone() as connection:
            connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")
        assert write(database, post(1)).added == 1


def test_a_bug_is_not_taken_for_a_passing_fault(database):
    with pytest.raises(DBAPIError), database.read() as connection:
        connection.exec_driver_sql("SELECT * FROM nowhere")


def test_a_read_sees_one_snapshot_and_blocks_no_writer(database):
    count = "SELECT count(*) FROM posts"
    with database.read() as connection:
        assert connection.exec_driver_sql(count).scalar() == 0
        write(database, post(1))
        assert connection.exec_driver_sql(count).scalar() == 0
    assert keys(database) == ["1"]
