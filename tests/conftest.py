import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.services.fixtures"]

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

# Read once, when the hub's client is imported.
os.environ["HF_HUB_OFFLINE"] = "1"

_DATA = os.environ.get("KIBUN_DATA")
_CORPORA = Path(_DATA).absolute() if _DATA else None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Give each test a new home, and none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith("KIBUN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KIBUN_HOME", str(tmp_path / "home"))
    # No default may lead a test to an outside service.
    monkeypatch.setenv("KIBUN_DOWNLOAD_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("KIBUN_X_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("KIBUN_BLUESKY_HOSTS", "ws://127.0.0.1:9")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def corpora():
    if _CORPORA is None or not _CORPORA.is_dir():
        pytest.skip("KIBUN_DATA does not name a folder of corpora")
    return _CORPORA


@pytest.fixture
def kibun(capfd, monkeypatch):
    """Run a command in this process, as `main` runs it. It must succeed unless `fails` is set."""
    from kibun.cli import main

    def run(*arguments, fails=False):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["kibun", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        result = subprocess.CompletedProcess(arguments, ended.value.code or 0, *capfd.readouterr())
        assert bool(result.returncode) == fails, result.stderr
        return result

    return run
