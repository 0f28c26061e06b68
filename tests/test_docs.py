import re
import shutil
from pathlib import Path

import pytest

import reportgen

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [pytest.param(text, id=page.stem) for page in PAGES for text in pattern.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize("text", examples("yaml"))
def test_every_spec_in_the_manual_builds(text, tmp_path):
    shutil.copytree(ROOT / "configs" / "data", tmp_path / "data")
    (tmp_path / "spec.yaml").write_text(text, encoding="utf-8")
    report = reportgen.run(tmp_path / "spec.yaml", formats="html")
    assert (report.failures, report.unanswered) == ((), ())


@pytest.mark.parametrize("text", examples("python"))
def test_every_program_in_the_manual_runs(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(text, {})
    assert list(tmp_path.rglob("*.html"))


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
