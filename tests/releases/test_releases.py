"""What each release stored must open whole. A release's folder is never edited; the stream's tests read its messages.

`home.zip` holds a SQLite database, with a tiny model and a tagger in it, and the same model as a folder, `bundle`.
`printed.json` has the records that each command printed for that home when it was released.
"""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from kibun.settings import load_settings
from kibun.store.corrections import list_corrections
from kibun.store.database import open_database

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/home.zip"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, home, monkeypatch):
    shutil.unpack_archive(request.param / "home.zip", home)
    shutil.copy(request.param / "kibun.toml", home)
    monkeypatch.chdir(home)
    return request.param


def test_commands_print_all_that_they_did(kibun, release):
    for command, before in json.loads((release / "printed.json").read_text("utf-8")).items():
        printed = map(json.loads, kibun(*shlex.split(command), "--format", "jsonl").stdout.splitlines())
        for old, new in zip(before, printed, strict=True):
            for key, value in old.items():
                assert new[key] == (pytest.approx(value, abs=1e-3) if isinstance(value, float) else value), command
    kibun("status", "--check")


def test_corrections_and_settings_are_kept(release):
    settings = load_settings()
    assert (settings.x_daily_budget, settings.kafka_retention_hours, settings.alert_language) == (1000, 22, "en")
    with open_database(settings) as database:
        (correction,) = list_corrections(database)
    assert correction.labels["anger"] == 3
