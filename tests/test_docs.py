"""Runs the manual's examples, each page's in a copy of configs/, or beside it if their paths start with `configs/`.

- A `yaml` block is a whole spec, and must build.
- A page's `python` blocks run in order, and share their names.
- In a `console` block, each line that starts with `$ reportgen` runs in order. The lines under it must be among what it
  prints, with `...` for any text. It must exit with 0, unless they show an error.
- Any block is saved as a file if the paragraph before it ends in the file's name and a colon, as in "Take `lab.csv`:".
- In the tutorial, a quotation must be in the report of the spec before it.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

import reportgen
from reportgen.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
TESTED_ELSEWHERE = {"extending", "options", "speed"}
BLOCK = re.compile(r"(?:`([\w./-]+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    file: str | None
    language: str
    text: str
    prose_after: str


def blocks_of(page):
    _, *parts = BLOCK.split(page.read_text("utf-8"))
    return [Block(*parts[start : start + 4]) for start in range(0, len(parts), 4)]


def pages_with(language):
    pages = [page for page in PAGES if page.stem not in TESTED_ELSEWHERE]
    chosen = [page for page in pages if any(block.language == language for block in blocks_of(page))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Goes through a page as its reader would, saving its files, and yields the blocks of one language."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs", ignore=shutil.ignore_patterns(".reportgen", "reports"))
    monkeypatch.setenv("BROWSER", "true")

    def follow(page, language):
        # With no mail server and no secrets, an example has nowhere to send anything.
        text = page.read_text("utf-8")
        assert all(url.startswith("${") for url in re.findall(r"\bnotify: *[\"']?(\S+)", text))
        for name in [*re.findall(r"\$\{(\w+)\}", text), *(name for name in os.environ if "REPORTGEN_" in name)]:
            monkeypatch.delenv(name, raising=False)
        is_beside = any("configs/" in block.text for block in blocks_of(page) if block.language == language)
        monkeypatch.chdir(folder := tmp_path if is_beside else tmp_path / "configs")
        for block in blocks_of(page):
            if block.file and block.language != "console":
                (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
                (folder / block.file).write_text(block.text, encoding="utf-8")
            if block.language == language:
                yield block

    return follow


def squeezed(text):
    return " ".join(text.split())


def quotations(prose):
    return [squeezed(re.sub(r"(?m)^>", "", each)) for each in re.findall(r"(?m)(?:^>.*\n)+", prose)]


@pages_with("yaml")
def test_every_spec_builds(page, follow):
    for block in follow(page, "yaml"):
        (spec := Path(block.file or "example.yaml")).write_text(block.text, encoding="utf-8")
        report = reportgen.run(spec, formats="html")
        assert not report.failures, block.text
        assert not report.unanswered, block.text


def test_the_tutorial_quotes_its_reports(follow):
    page, expected = ROOT / "docs" / "tutorial.md", {}
    for block in blocks_of(page):
        if block.language == "yaml":
            quoted = expected[block] = []
        if expected:
            quoted += quotations(block.prose_after)
    assert sum(map(len, expected.values())) == len(quotations(page.read_text("utf-8")))
    for block in follow(page, "yaml"):
        results = reportgen.run(block.file, formats="json").files["json"].read_text("utf-8")
        said = squeezed(json.dumps(json.loads(results), ensure_ascii=False))
        assert [each for each in expected[block] if each not in said] == []


@pages_with("python")
def test_every_program_runs(page, follow):
    names = {"__name__": "__main__"}
    for block in follow(page, "python"):
        exec(compile(block.text, page.name, "exec"), names)


@pages_with("console")
def test_every_command_does_what_is_shown(page, follow):
    for block in follow(page, "console"):
        before, *commands = re.split(r"(?m)^\$ ", block.text)
        assert not before
        for command, *shown in map(str.splitlines, commands):
            program, *arguments = shlex.split(command, comments=True)
            assert program == "reportgen"
            done = subprocess.run(
                [sys.executable, "-m", "reportgen", *arguments],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8"},
            )
            fails = any(line.startswith("error:") for line in shown)
            status = 2 if "Nothing was written" in "".join(shown) else int(fails)
            assert done.returncode == status, f"{command}\n{done.stdout}"
            printed = map(squeezed, done.stdout.splitlines())
            for line in (line for line in map(squeezed, shown) if line not in ("", "...")):
                pattern = re.compile(".*".join(map(re.escape, line.split("..."))))
                assert any(map(pattern.fullmatch, printed)), f"{command} does not print {line!r}:\n{done.stdout}"


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r'(?:\]\(|<img src=")([^)"]+)', re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [link.partition("#")[::2] for link in links if "://" not in link]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    assert {ROOT / path for path, _ in links_of(PAGES[0])} >= set(PAGES[1:])


def test_every_command_and_option_is_described():
    text = (ROOT / "docs" / "commands.md").read_text("utf-8")

    def words(group, prefix=""):
        for name, command in group.commands.items():
            yield from words(command, f"{name} ") if hasattr(command, "commands") else [prefix + name]
            yield from (each.opts[0] for each in command.params if each.opts[0].startswith("--"))

    assert [word for word in words(typer.main.get_command(app)) if not re.search(rf"`{word}\b", text)] == []
