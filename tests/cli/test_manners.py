import os
import subprocess
import sys
from importlib import metadata

import pytest

import reportgen

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal and shell")
ANALYSIS = "\nanalyses: {m: {type: describe}}\n"


@pytest.fixture
def without(tmp_path):
    """The environment of a process that cannot import these modules."""

    def hide(*modules):
        (tmp_path / "hidden").mkdir()
        (tmp_path / "hidden" / "sitecustomize.py").write_text(f"import sys\nsys.modules |= dict.fromkeys({modules})")
        return {"PYTHONPATH": str(tmp_path / "hidden")}

    return hide


def test_version(cli):
    assert cli("--version").stdout == f"reportgen {reportgen.__version__}\n"


def test_no_command_has_its_summary_cut_short(cli):
    assert [line for line in cli("--help").stdout.partition("Commands:")[2].splitlines() if line.endswith("...")] == []


@pytest.mark.parametrize(
    "arguments", [["rnu"], ["run"], ["run", "absent.yaml"], ["init", "absent.csv"], ["help", "regresion"]]
)
def test_a_mistake_is_told_on_standard_error_alone(cli, arguments):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, "error" in done.stderr.lower()) == (2, "", True)


@pytest.mark.parametrize(
    ("typed", "offered"), [("pre", ["preview"]), ("run --no", ["--no-cache"]), ("help reg", ["regression"])]
)
def test_the_shell_completes(cli, typed, offered):
    words = {"COMP_WORDS": f"reportgen {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert cli(_REPORTGEN_COMPLETE="complete_bash", **words).stdout.split() == offered


@on_posix
@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_declined(no_color, is_coloured):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "reportgen", "help", "absent"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"NO_COLOR": no_color})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert (b"error:" in shown, b"\x1b[" in shown) == (True, is_coloured)


@on_posix
def test_open_hands_the_page_to_the_browser(cli, project, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    assert cli("run", project(), "--format", "html", "--open", BROWSER=str(browser)).returncode == 0
    assert (tmp_path / "opened").read_text().strip() == (tmp_path / "reports" / "spec.html").as_uri()


@pytest.mark.parametrize(
    ("extra", "module", "spec", "arguments"),
    [
        ("dask", "distributed", "datasets: {d: data.csv}", ["--dask", "tcp://127.0.0.1:1"]),
        ("packages", "pyreadstat", "datasets: {d: data.sav}", []),
        ("postgresql", "sqlalchemy", "datasets: {d: {database: 'postgresql:///d?host=/absent', query: SELECT 1}}", []),
        ("postgresql", "psycopg", "datasets: {d: {database: 'postgresql:///d?host=/absent', query: SELECT 1}}", []),
        ("notify", "apprise", "datasets: {d: data.csv}\ndeliver: {notify: 'absent://'}", ["--deliver"]),
    ],
)
def test_a_missing_extra_says_what_to_install(cli, project, without, tmp_path, extra, module, spec, arguments):
    (tmp_path / "data.sav").write_bytes(b"$FL2")
    done = cli("run", project(spec + ANALYSIS), "--format", "json", *arguments, **without(module))
    assert done.returncode
    assert f"pip install 'reportgen[{extra}]'" in done.stderr
    assert extra in metadata.metadata("reportgen").get_all("Provides-Extra")
