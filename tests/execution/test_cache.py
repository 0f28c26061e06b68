import os
import pickle
import shutil
from pathlib import Path

import pytest

import reportgen
from reportgen.execution import building, stored_results
from reportgen.execution.cache import Cache


@pytest.fixture
def run(monkeypatch):
    """Returns the groups that were built, and the tasks that were computed."""
    computed, compute = [], building._compute
    monkeypatch.setattr(building, "_compute", lambda task: computed.append((*task.group, task.name)) or compute(task))

    def counted(spec, **options):
        computed.clear()
        report = reportgen.run(spec, formats="html", **options)
        assert not report.failures
        return [each.name.removeprefix("sales: ") for each in report.groups if each.state == "built"], list(computed)

    return counted


def test_one_groups_change_rebuilds_only_it_and_the_overview(sites, run, tmp_path):
    run(sites())
    stamps = {path: path.stat().st_mtime_ns for path in (tmp_path / "reports").rglob("*.html")}
    assert run(sites()) == ([], [])
    assert run(sites(changed="south")) == (["south"], [("south", "all"), ("south", "model")])
    assert {path.name for path, stamp in stamps.items() if path.stat().st_mtime_ns != stamp} == {
        "south.html",
        "sales.html",
    }


@pytest.mark.parametrize(
    ("old", "new", "shows", "recomputed"),
    [
        ("Sales at", "Takings at", "Takings at west", []),
        ("sites.csv}", "{path: sites.csv, columns: {y: {label: turnover}}}}", "turnover", []),
        ("x: x}", "x: x, note: Provisional}", "Provisional", []),
        ("batch:", "output: {paper: letter}\nbatch:", "size: letter", []),
        ("x: x}", "x: x, confidence: 0.8}", "80%", ["model"]),
        ("x: x}", "x: x, where: x > 2}", "9 of 12 rows", ["model"]),
        ("sites.csv}", "{path: sites.csv, missing: 0}}", "11 of 12 rows", ["model"]),
    ],
)
def test_no_change_is_missed_and_wording_recomputes_nothing(sites, run, tmp_path, old, new, shows, recomputed):
    run(sites(["west"]))
    assert run(sites(["west"], sites.spec.replace(old, new))) == (["west"], [("west", name) for name in recomputed])
    assert shows in (tmp_path / "reports" / "sales" / "west.html").read_text("utf-8")


def test_a_change_of_template_or_code_is_noticed_and_plan_says_which(sites, cli, tmp_path):
    root, copy = Path(reportgen.__file__).parents[1], tmp_path / "copy"
    for folder in ("reportgen", "templates"):
        shutil.copytree(root / folder, copy / folder)

    def call(command):
        return cli(command, "sales.yaml", "--format", "html", PYTHONPATH=str(copy)).stdout

    sites(["west"])
    assert "will run: it has not run before" in call("plan")
    call("run")
    assert "will run" not in call("plan")
    with (copy / "templates" / "report.css").open("a") as file:
        file.write("/* edited */")
    plan = call("plan")
    assert (plan.count("  cached"), "will run: a template or the theme changed" in plan) == (2, True)
    call("run")
    assert "/* edited */" in (tmp_path / "reports" / "sales" / "west.html").read_text("utf-8")
    with (copy / "reportgen" / "version.py").open("a") as file:
        file.write("# edited")
    sites(["west"], changed="west")
    assert call("plan").count("will run: reportgen or a library changed; the data changed") == 2


def test_damaged_entries_and_lost_files_are_made_again(sites, run, files, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    run(sites(["west"]))
    before = files(tmp_path / "reports")
    (tmp_path / "reports" / "sales" / "west.html").write_bytes(before["sales/west.html"][:2000])
    assert run(sites(["west"])) == ([], [])
    assert files(tmp_path / "reports") == before
    for number, entry in enumerate((tmp_path / ".reportgen" / "cache").glob("[!.]*")):
        content = entry.read_bytes()
        entry.write_bytes(content[: len(content) // 2] if number % 2 else content[:-9] + b"\0" + content[-8:])
    assert run(sites(["west"])) == (["west"], [("west", "all"), ("west", "model")])
    assert files(tmp_path / "reports") == before


@pytest.mark.parametrize("library", ["python-docx", "xlsxwriter", "babel"])
def test_a_new_version_of_a_library_that_writes_files_rebuilds_them(sites, cli, injected, library):
    upgraded = injected(
        "from importlib import metadata\nversion = metadata.version\n"
        f"metadata.version = lambda name: '99' if name == {library!r} else version(name)"
    )
    assert cli("run", sites(["west"]), "--format", "json").returncode == 0
    assert "a library changed" in cli("plan", "sales.yaml", "--format", "json", **upgraded).stdout


def test_a_cache_that_cannot_be_written_costs_only_time(sites, run, tmp_path):
    (tmp_path / ".reportgen").write_text("not a folder")
    assert run(sites(["west"])) == run(sites(["west"])) == (["west"], [("west", "all"), ("west", "model")])


def test_the_limit_evicts_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("REPORTGEN_CACHE_MB", "1")
    cache = Cache(tmp_path)
    for age, key in enumerate("abc"):
        cache.put(key, bytes(400_000))
        os.utime(tmp_path / "cache" / key, (age, age))
    cache.get("a")
    cache.trim()
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_a_cached_result_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    assert stored_results.unpack(pickle.dumps(Trap())) is None
    assert not (tmp_path / "sprung").exists()
