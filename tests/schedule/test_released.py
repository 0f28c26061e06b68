import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import reportgen

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def upgraded(shop):
    for name in ("sales.yaml", "rows.csv"):
        shutil.copy(RELEASED / name, shop.folder)
    (shop.folder / ".reportgen").mkdir()
    shutil.copy(RELEASED / "history.sqlite", shop.folder / ".reportgen")
    return shop


def rows_in(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
        return {
            table: connection.execute(f"SELECT * FROM {table}").fetchall()
            for table in ("runs", "reports", "deliveries")
        }


def test_the_history_opens_whole_and_the_schedule_carries_on_from_it(upgraded, mail_server):
    server = mail_server()
    upgraded.history()
    then, now = rows_in(RELEASED / "history.sqlite"), rows_in(upgraded.folder / ".reportgen/history.sqlite")
    assert {table: [row[: len(then[table][0])] for row in rows] for table, rows in now.items()} == then
    assert upgraded.tick("2026-01-12T09:00") == (0, "")
    upgraded.fill("2026-01-19", slope=lambda site, day: 5 if site == "south" and str(day) >= "2026-01-12" else 2)
    assert upgraded.tick("2026-01-19T07:00")[0] == 0
    assert [run["status"] for run in upgraded.history()] == ["done", "failed", "done", "done"]
    assert server.briefly("south") == ["Sales at south · 2026-W03"]
    changes = upgraded.results("2026-W03", "sales/south")["changes"]
    assert (changes["since"], changes["changed"], changes["revised"]) == ("2026-W02", True, [])
    assert changes["estimates"][0]["untested"] != "spec"


def test_a_spec_that_is_renamed_with_the_upgrade_mails_nobody_again(upgraded, mail_server):
    server = mail_server()
    upgraded.spec = upgraded.spec.rename(upgraded.folder / "weekly.yaml")
    assert "carries on from the history of sales.yaml" in upgraded.tick("2026-01-12T09:00")[1]
    assert server.received == []


def test_results_open_whole_and_compare_with_new_ones(upgraded):
    old = RELEASED / "written/sales/north.json"
    assert reportgen.load(old).results == json.loads(old.read_bytes())
    assert len(reportgen.load(RELEASED / "written/sales.json").comparisons) == 1
    reportgen.run(upgraded.spec, period="2026-W02", formats="json")
    new = upgraded.folder / "reports/2026-W02/sales/north.json"
    assert reportgen.load(new)["model"].estimate("coefficient", "x").value == pytest.approx(
        reportgen.load(old)["model"].estimate("coefficient", "x").value, rel=1e-12
    )
    assert json.loads(upgraded.command("diff", old, new, "--json")[1])["changed"] is False


def test_its_files_are_known_as_ours(upgraded):
    out = shutil.copytree(RELEASED / "written", upgraded.folder / "out")
    (out / "sales.json").unlink()
    report = reportgen.run(upgraded.spec, out=out, formats="html,pdf,docx,xlsx,svg")
    assert not report.failures
    assert (out / "sales.pdf").read_bytes() != (RELEASED / "written/sales.pdf").read_bytes()
