"""The manual's examples, as a reader would type them."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These serve until stopped, reach a service or train for minutes. Each has tests of its own.
NOT_RUN_HERE = {"consume", "dashboard", "demo", "ingest", "run", "train"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        words = shlex.split(line.removesuffix("&"), comments=True)
        if "kibun" in words:
            yield words[words.index("kibun") + 1 :]


@pytest.fixture
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/examples", tmp_path / "examples"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_link_exists(kibun, page):
    for arguments in commands(page):
        assert "Usage" in kibun(*arguments, "--help").stdout
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.usefixtures("examples")
@pytest.mark.parametrize("name", ["getting-started.md", "getting-started.ja.md"])
def test_getting_started_finds_the_pile_on_and_writes_its_files(kibun, name):
    page = ROOT / "docs" / name
    printed = {each[0]: kibun(*each).stdout for each in commands(page) if each[0] not in NOT_RUN_HERE}
    assert re.search("anger|disgust", printed["alerts"])
    assert "残高" in Path("report.html").read_text("utf-8")
    assert len(Path("series.csv").read_text("utf-8").splitlines()) == 1 + 4
    for program in blocks(page, "python"):
        exec(program, {})


@pytest.mark.usefixtures("examples")
@pytest.mark.parametrize("name", ["exports.md", "storage.md", "topics.md", "training.md"])
def test_a_pages_examples_run_in_order(kibun, name):
    kibun("import", "posts.csv")
    ran = [kibun(*each) for each in commands(ROOT / "docs" / name) if each[0] not in NOT_RUN_HERE]
    assert any(each.stdout or each.stderr for each in ran)
