"""The example in the manual, as an installed package."""

import json
import re
import shutil
import tomllib
from functools import partial
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator
from statsmodels.stats.proportion import proportion_confint

import reportgen

ROOT = Path(__file__).parents[2]
EXAMPLE = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "extending.md").read_text("utf-8"), re.DOTALL))
BESIDE = "  summary: {type: describe, columns: mpg}\n"


@pytest.fixture
def module(tmp_path):
    """Laid out as an installer would leave it."""
    project = tomllib.loads(EXAMPLE["toml"])["project"]
    ((group, entries),) = project["entry-points"].items()
    ((kind, name),) = entries.items()
    (info := tmp_path / "site" / f"{name}-{project['version']}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{kind} = {name}\n")
    (path := info.with_name(f"{name}.py")).write_text(EXAMPLE["python"], "utf-8")
    return path


@pytest.fixture
def cli(cli, module, project, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "configs" / "data" / "motors.csv", tmp_path / "data")
    project(EXAMPLE["yaml"] + BESIDE)
    # Bytecode would hide an edit that keeps the file's size and second.
    return partial(cli, PYTHONPATH=str(module.parent), PYTHONDONTWRITEBYTECODE="1")


@pytest.fixture
def results(tmp_path):
    return lambda name="spec": reportgen.load(tmp_path / "reports" / f"{name}.json")


def edit(module, old, new):
    assert old in EXAMPLE["python"]
    module.write_text(EXAMPLE["python"].replace(old, new), "utf-8")


def test_the_example_is_written_in_every_format(cli, results, tmp_path):
    done = cli("run", "spec.yaml", "--format", "html,pdf,docx,xlsx")
    assert (done.returncode, done.stderr) == (0, "")
    found = results()["frugal"]
    share = found.estimate("share")
    assert (share.value, share.low, share.high) == pytest.approx(
        (14 / 32, *proportion_confint(14, 32, method="wilson"))
    )
    assert found.headline == "In 44% of rows, mpg is above 20 (95% CI 28% to 61%)."
    assert found.check("balance").message == "The rarer side of the limit has 14 of the rows."
    assert found.headline in (tmp_path / "reports" / "spec.html").read_text("utf-8")


def test_it_has_help_and_a_schema(cli):
    assert re.search(r"above +The limit. Default: 0", cli("help", "share").stdout)
    validator = Draft7Validator(json.loads(cli("schema").stdout))
    assert validator.is_valid(yaml.safe_load(EXAMPLE["yaml"]))
    assert not validator.is_valid(yaml.safe_load(EXAMPLE["yaml"].replace("above", "abov")))


def test_workers_run_it_and_the_overview_compares_it(cli, project, results):
    project(EXAMPLE["yaml"] + "batch: {by: gearbox}")
    done = cli("run", "spec.yaml", "--format", "html", "--jobs", 2)
    assert (done.returncode, done.stderr) == (0, "")
    shares = [results(f"spec/{name}")["frugal"].estimate("share").value for name in ("automatic", "manual")]
    assert shares == pytest.approx([4 / 19, 10 / 13])
    (comparison,) = results().comparisons.values()
    assert "share above the limit" in comparison.headline


def test_an_edit_invalidates_only_its_own_cached_results(cli, module, results):
    cli("run", "spec.yaml", "--format", "json")
    assert "will run" not in cli("plan", "spec.yaml", "--format", "json").stdout
    edit(module, "> options.above", "< options.above")
    plan = cli("plan", "spec.yaml", "--format", "json").stdout
    assert re.findall(r"compute +(\w+).*  (cached|will run)", plan) == [("frugal", "will run"), ("summary", "cached")]
    cli("run", "spec.yaml", "--format", "json")
    assert results()["frugal"].estimate("share").value == 18 / 32


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("hits / sample.n", "hits / 0"),
        ("    return Result(\n", "    return None and Result(\n"),
        ("share.value|percent", "shair.value|percent"),
    ],
)
def test_a_fault_while_it_runs_costs_only_its_own_section(cli, module, results, old, new):
    edit(module, old, new)
    assert cli("run", "spec.yaml", "--format", "html").returncode == 1
    assert [each.status for each in results().analyses.values()] == ["failed", "ok"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import math", "import absent", "No module named 'absent'"),
        ("Options(Analysis)", "Options", "a subclass of `Analysis`"),
        ("y: str", "y: 'Text'", "name 'Text' is not defined"),
        ("|exact", "|exakt", "No filter named 'exakt'"),
        ("def compute", "def calculate", "a function `compute`"),
        ("macro title", "macro heading", "the macros `title` and `headline`"),
        ("macro title()", "macro title(", "line 4 of its `WORDING`"),
    ],
)
def test_one_that_cannot_be_loaded_says_why(cli, module, old, new, cause):
    edit(module, old, new)
    done = cli("check", "spec.yaml")
    assert done.returncode == 2
    assert re.match(f"error: .*'share' from reportgen_share cannot be loaded: .*{re.escape(cause)}", done.stderr)


def test_one_that_cannot_be_loaded_spoils_nothing_else(cli, module):
    edit(module, "import math", "import absent")
    assert cli("init", "data.csv").returncode == 0
    done = cli("run", "data.yaml", "--format", "json")
    assert (done.returncode, done.stderr) == (0, "")
    for command in ("help", "schema"):
        done = cli(command)
        assert (done.returncode, "regression" in done.stdout, "'share'" in done.stderr) == (0, True, True)
