"""What the real test servers share: a folder, a child process, and waiting."""

import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import requests


class MissingPartError(Exception):
    """A program that a server needs is not installed."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(port, path):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(f"http://127.0.0.1:{port}{path}", timeout=60)


def wait_until(condition, what, seconds=120, every=0.2):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(every)
    return value


class Server:
    """A server on loopback with a folder of its own. It keeps its ports and data from `crash` to `start`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="kibun-service-"))
        self._process = None

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def prepare(self):
        raise NotImplementedError

    def start(self):
        raise NotImplementedError

    def crash(self):
        """End the server with no chance to tidy up."""
        if self._process:
            self._kill(self._process)
            self._process.wait()
            self._process = None

    def _kill(self, process):
        process.kill()

    def _run(self, command, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")

    def _launch(self, command, ready_line, **options):
        log = self.folder / "server.log"
        with log.open("wb") as output:
            # In a session of its own, so that Ctrl-C reaches only the owner, who then tidies up.
            self._process = subprocess.Popen(
                command, cwd=self.folder, stdout=output, stderr=output, start_new_session=True, **options
            )

        def ready():
            if self._process.poll() is not None:
                raise RuntimeError(f"{command[0]} ended:\n{log.read_text(errors='replace')[-3000:]}")
            return ready_line in log.read_bytes()

        wait_until(ready, f"{command[0]} to start", seconds=300)
