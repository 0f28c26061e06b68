import hashlib
import json
import re

CONSTANT = "datasets: {d: flat.csv}\nanalyses: {t: {type: t_test, y: y}}"


def test_run_writes_three_files_that_are_the_same_bytes_every_time(cli, project, tmp_path):
    project()
    for out in ("one", "two"):
        done = cli("run", "spec.yaml", "--out", out, "--quiet", "--no-cache", SOURCE_DATE_EPOCH="86400")
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    for name in ("spec.html", "spec.pdf", "spec.json"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    results = json.loads((tmp_path / "one" / "spec.json").read_text(encoding="utf-8"))
    assert (results["format"], results["provenance"]["generated"]) == (1, "1970-01-02T00:00:00+00:00")
    assert (
        results["provenance"]["sources"]["d"]["sha256"]
        == hashlib.sha256((tmp_path / "data.csv").read_bytes()).hexdigest()
    )


def test_one_unusable_spec_in_a_folder_stops_them_all(cli, project, tmp_path):
    project()
    project("datasets: {d: data.csv}\nanalyses: {m: {type: describe, columns: xx}}", "z.yaml")
    done = cli("run", ".")
    assert (done.returncode, done.stdout) == (2, "")
    assert "z.yaml:2: The dataset 'd' has no column 'xx'. Did you mean 'x'?" in done.stderr
    assert not (tmp_path / "reports").exists()


def test_two_specs_may_not_write_one_file(cli, project):
    done = cli("run", project(name="a.yaml"), project(name="A.yml"), "--format", "html")
    assert (done.returncode, "would overwrite" in done.stderr) == (2, True)


def test_no_answer_is_a_failure_only_when_strict(cli, project, tmp_path):
    (tmp_path / "flat.csv").write_text("y\n1\n1\n1\n")
    assert [cli("run", project(CONSTANT), "--format", "html", *flag).returncode for flag in ([], ["--strict"])] == [
        0,
        1,
    ]


def test_check_and_plan_write_nothing(cli, project, tmp_path):
    project()
    before = set(tmp_path.rglob("*"))
    assert cli("check", "spec.yaml").stdout == "ok spec.yaml: 1 analysis; d: 6 rows\n"
    plan = cli("plan", "spec.yaml").stdout
    assert re.findall(r"^  (\w+) +(\w+)", plan, re.MULTILINE) == [("read", "d"), ("compute", "m"), ("write", "reports")]
    assert set(tmp_path.rglob("*")) == before


def test_without_pango_html_is_still_written_and_one_line_says_what_to_install(cli, project, tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden" / "sitecustomize.py").write_text(
        "import cffi\n"
        "load = cffi.FFI.dlopen\n"
        "cffi.FFI.dlopen = lambda ffi, name, *rest: load(ffi, name.replace('pango', 'absent'), *rest)\n"
    )
    done = cli("run", project(), PYTHONPATH=str(tmp_path / "hidden"))
    assert done.returncode == 1
    assert re.fullmatch(r"error: .*Pango is missing. Install it with: .*pango.*\n", done.stderr)
    assert sorted(path.name for path in (tmp_path / "reports").iterdir()) == ["spec.html", "spec.json"]


def test_help_imports_no_numeric_library(cli):
    done = cli("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "matplotlib", "duckdb", "pandas", "weasyprint"}


def test_run_says_which_checks_found_a_problem(cli, project, tmp_path):
    project()
    assert "problem" not in cli("run", "spec.yaml", "--format", "json").stdout
    (tmp_path / "data.csv").write_text("x,y\n" + "".join(f"{x},{(x - 20) ** 2 + x % 3}\n" for x in range(40)))
    assert "checks found a problem in m (linearity)" in cli("run", "spec.yaml", "--format", "json").stdout
