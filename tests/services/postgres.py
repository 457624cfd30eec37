"""A real PostgreSQL server, from the binaries on this machine."""

import os
import secrets
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

from tests.services.server import MissingPartError, Server, free_port


def _binaries():
    # Debian keeps the server's programs off the path.
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        raise MissingPartError("PostgreSQL is not installed: no initdb was found")
    return Path(found).resolve().parent


class Postgres(Server):
    def prepare(self):
        if find_spec("psycopg") is None:
            raise MissingPartError("psycopg is not installed: add the postgres extra")
        self._binaries = _binaries()
        self.port = free_port()
        self.password = secrets.token_hex(12)
        (self.folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, self._user)
        options = "-D data -U kibun -E UTF8 --no-locale --no-sync --auth=scram-sha-256 --pwfile=password"
        self._run([self._binaries / "initdb", *options.split()], user=self._user)

    def start(self):
        command = [self._binaries / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._launch(command, b"ready to accept connections", user=self._user)

    def _kill(self, process):
        # An immediate shutdown: it takes the children too, and the next start runs crash recovery.
        process.send_signal(signal.SIGQUIT)

    def new_database(self):
        """Create an empty database and return its SQLAlchemy URL."""
        name = f"kibun_{secrets.token_hex(4)}"
        self._execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://{self._server}/{name}"

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    @property
    def _server(self):
        return f"kibun:{self.password}@127.0.0.1:{self.port}"

    def _execute(self, statement):
        import psycopg

        with psycopg.connect(f"postgresql://{self._server}/postgres", autocommit=True) as connection:
            connection.execute(statement)
