import re
import shlex
import shutil
from pathlib import Path

import pytest
from samples import DEMO, folder_of, sketch

ROOT = Path(__file__).parents[1]
REFERENCE = (ROOT / "docs" / "reference.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def _files_that_the_examples_name(solved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEMO / "gallery", "photos")
    folder_of(tmp_path / "others", {"a.jpg": 30})
    for source, name in ((DEMO / "metadata.csv", "people.csv"), (sketch(1), "sketch.png"), (sketch(1), "second.png")):
        shutil.copy(source, name)


def test_every_command_in_the_reference_runs(cli):
    commands = re.findall(r"^\$ forensic-sketch (.*)", REFERENCE, re.MULTILINE)
    assert len(commands) > 30
    for command in commands:
        result = cli(*shlex.split(command))
        assert result.status == 0, (command, result.err)


def test_the_python_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", REFERENCE, re.DOTALL)[1], {})
    assert "\n1 Demo 01 " in capsys.readouterr().out


def test_every_link_between_the_pages_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower().replace(
                "-", " "
            )
