"""A Kibun command in a process of its own, which can be signalled and killed."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.services.server import wait_until


class Command:
    """Keyword arguments are settings. Leaving its block kills it, if it is still running."""

    def __init__(self, *arguments, **settings):
        self._arguments = [sys.executable, "-m", "kibun", *map(str, arguments)]
        self._settings = {f"KIBUN_{name.upper()}": str(value) for name, value in settings.items()}
        self.peak_megabytes = 0
        """The most memory that it was seen to hold. Linux only."""
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        self._folder = tempfile.TemporaryDirectory(prefix="kibun-command-")
        self._log = Path(self._folder.name, "log")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                self._arguments, env=os.environ | self._settings, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def restart(self):
        self.__exit__()
        self.start()

    @property
    def output(self):
        """Standard output and standard error together, since it last started."""
        return self._log.read_text("utf-8", errors="replace")

    def running(self):
        with suppress(OSError):
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
                self.peak_megabytes = max(self.peak_megabytes, int(peak[1]) // 1024)
        return self.process.poll() is None

    def check(self):
        if not self.running():
            raise RuntimeError(f"kibun {self._arguments[3]} ended with {self.process.returncode}:\n{self.output}")

    def wait_for(self, condition, what, seconds=180, every=0.2):
        """Wait for a condition, failing at once if the command ends first."""
        try:
            return wait_until(lambda: condition() or self.check(), what, seconds, every)
        except TimeoutError as error:
            error.add_note(self.output)
            raise

    def wait_for_output(self, text):
        self.wait_for(lambda: text in self.output, repr(text))

    def wait(self, seconds=180):
        wait_until(lambda: not self.running(), f"kibun {self._arguments[3]} to end", seconds, every=0.02)
        return self.process.returncode

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.running()
        self.process.terminate()
        return self.wait()

    def kill(self):
        if self.running():
            self.process.kill()
            self.process.wait()
