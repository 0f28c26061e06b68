import errno
import os
import subprocess
import sys

import pytest

import reportgen
from reportgen.analyses.regression import compute

TWO = "datasets: {d: data.csv}\nanalyses:\n  m: {type: regression, y: y, x: x}\n  s: {type: describe}"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


def test_one_failing_analysis_leaves_a_notice_and_spoils_no_other(project, monkeypatch):
    monkeypatch.setattr(compute, "compute", lambda *_: 1 / 0)
    report = reportgen.run(project(TWO), formats="html")
    assert [entry["status"] for entry in report.results["analyses"].values()] == ["failed", "ok"]
    assert [(problem.line, "ZeroDivisionError" in problem.message) for problem in report.failures] == [(3, True)]
    assert "This analysis failed" in report.files["html"].read_text(encoding="utf-8")


def test_a_full_disk_leaves_the_previous_report_whole(project, tmp_path, monkeypatch):
    reportgen.run(project(), formats="html")
    before, calls = contents(tmp_path / "reports"), []

    def fsync(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(reportgen.InputError, match="No space left"):
        reportgen.run(project(TWO), formats="html")
    assert contents(tmp_path / "reports") == before
    assert len(list((tmp_path / "reports").iterdir())) == 2


def test_a_run_killed_while_writing_leaves_the_previous_report_whole(project, tmp_path):
    reportgen.run(project(), formats="html")
    before = contents(tmp_path / "reports")
    script = (
        f"import os, reportgen; os.fsync = lambda _: os._exit(9); reportgen.run({str(project(TWO))!r}, formats='html')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert contents(tmp_path / "reports") == before


def test_a_private_report_stays_private(project):
    html = reportgen.run(project(), formats="html").files["html"]
    html.chmod(0o600)
    reportgen.run(project(TWO), formats="html")
    assert html.stat().st_mode & 0o777 == 0o600


def test_a_report_never_overwrites_its_input(project, tmp_path):
    spec = project('{"datasets": {"d": "data.csv"}, "analyses": {"s": {"type": "describe"}}}', "spec.json")
    with pytest.raises(reportgen.InputError, match="overwrite its own input"):
        reportgen.run(spec, out=tmp_path)
