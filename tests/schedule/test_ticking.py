import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

import reportgen
from reportgen import InputError

MONDAY = "2026-01-05T07:00"


@pytest.fixture
def silent(shop):
    shop.edit(shop.text[shop.text.index("deliver:") :], "")
    shop.fill("2026-03-02")
    return shop


def statuses(shop):
    return [(run["period"], run["status"]) for run in shop.history()]


def test_the_first_tick_builds_only_the_latest_period_and_later_ones_catch_up_so_far(silent):
    silent.edit("Berlin}", "Berlin, catch_up: 2}")
    silent.tick(MONDAY)
    assert "2026-W02 is beyond `catch_up`" in silent.tick("2026-02-02T07:00")[1]
    assert statuses(silent) == [
        ("2026-W01", "done"),
        ("2026-W02", "skipped"),
        *((f"2026-W0{week}", "done") for week in (3, 4, 5)),
    ]


def test_retries_are_bounded_however_often_ticks_come_and_late_data_still_get_through(silent):
    silent.edit("Berlin}", "Berlin, retries: 2}")
    silent.fill("2025-12-29")
    for minutes in range(0, 300, 5):
        silent.tick(datetime.fromisoformat(MONDAY) + timedelta(minutes=minutes))
    assert [run["started"][11:16] for run in silent.history()] == ["06:00", "06:15", "06:45"]
    silent.fill("2026-01-05")
    assert silent.tick("2026-01-06T07:00")[0] == 0
    assert statuses(silent)[3:] == [("2026-W01", "done")]


def test_a_period_that_the_data_have_not_reached_fails_without_being_told_to(silent):
    silent.edit(", expect: {min_rows: 40}", "")
    assert "no row from 2026-W10 or later" in silent.tick("2026-03-09T07:00")[1]


def test_two_ticks_at_once_build_a_period_once(silent):
    command = [sys.executable, "-m", "reportgen", "schedule", "tick", silent.spec, "--now", MONDAY, "--jobs", "1"]
    assert [each.wait() for each in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert statuses(silent) == [("2026-W01", "done")]


def test_the_history_outlives_the_cache_and_is_never_overwritten(silent):
    silent.tick(MONDAY)
    shutil.rmtree(silent.folder / ".reportgen" / "cache")
    assert silent.tick(MONDAY) == (0, "")
    with sqlite3.connect(file := silent.folder / ".reportgen" / "history.sqlite") as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
        connection.execute("PRAGMA user_version = 99")
    assert "newer reportgen" in silent.tick(MONDAY)[1]
    file.write_bytes(b"not a database, but somebody's" * 9)
    assert "history cannot be used" in silent.tick(MONDAY)[1]
    assert file.read_bytes().startswith(b"not a database")


def test_specs_of_one_name_keep_apart_in_a_shared_state(silent, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("REPORTGEN_STATE", str(tmp_path_factory.mktemp("state")))
    other = shutil.copytree(silent.folder, tmp_path_factory.mktemp("other") / "client")
    silent.tick(MONDAY)
    assert "2026-W01" in silent.command("schedule", "tick", other, "--now", MONDAY)[1]


def test_a_rerun_has_the_same_rows_and_a_revision_is_pointed_out_to_its_own_group(silent):
    silent.fill("2026-01-05")
    silent.tick(MONDAY)
    first = silent.results("2026-W01")["analyses"]
    silent.fill("2026-01-19")
    assert silent.command("run", silent.spec, "--period", "2026-W01")[0] == 0
    assert silent.results("2026-W01")["analyses"] == first
    header, *rows = (silent.folder / "rows.csv").read_text().splitlines()
    (silent.folder / "rows.csv").write_text(
        "\n".join([header, *reversed(rows), "2026-01-01,south,south@example.org,1,2"])
    )
    silent.tick("2026-01-12T07:00")
    revised = {
        name: silent.results("2026-W02", name)["changes"]["revised"] for name in ("sales", "sales/north", "sales/south")
    }
    assert revised == {"sales": ["2026-W01"], "sales/north": [], "sales/south": ["2026-W01"]}
    assert "2026-W01 have been revised" in (silent.folder / "reports/2026-W02/sales/south.html").read_text()


def test_the_cut_follows_the_zone_the_window_and_the_bound_dates(tmp_path):
    times = [
        "2026-03-22 23:59",
        "2026-03-23",
        "2026-03-29T21:59:00Z",
        "2026-03-29T22:00:00Z",
        "2026-03-30",
        "2026-03-16",
        "",
    ]
    spec = {
        "datasets": {
            "cut": {"time": "t"},
            "wide": {"time": "t", "window": 2},
            "own": {"where": "t >= $period_start AND t < $period_end"},
        },
        "analyses": {name: {"type": "describe", "data": name, "columns": "y"} for name in ("cut", "wide", "own")},
        "schedule": {"cron": "@weekly", "timezone": "Europe/Berlin"},
    }
    frames = {name: {"t": times, "y": [1, 2, 4, 8, 16, 32, 64]} for name in spec["datasets"]}
    report = reportgen.run(spec, data=frames, out=tmp_path, formats="html", period="2026-W13")
    values = [{row["name"]: row["value"] for row in each["estimates"]} for each in report.results["analyses"].values()]
    assert [each["n"] * each["mean"] for each in values] == [6, 39, 6]
    assert report.files["html"] == tmp_path / "2026-W13" / "report.html"
    assert "4 of other dates, and 1 with no date" in report.files["html"].read_text()


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("0 7 * * MON", "0 7 * *", "five fields"),
        ("0 7 * * MON", "0 7 31 2 *", "not a cron expression"),
        ("Europe/Berlin", "Berlin", "Try Europe/Berlin"),
        ("boss@example.org", "boss", "not a mail address"),
        ("column: manager", "column: manger", "Did you mean 'manager'"),
        ("when: failed", "wen: failed", "sales.yaml:12: Unknown key 'wen'"),
        ("to: analyst", "attach: pdf, to: analyst", "No pdf is written"),
        ("time: day", "time: x", "holds no dates"),
    ],
)
def test_mistakes_are_named(shop, old, new, says):
    shop.fill("2026-01-05")
    shop.edit(old, new)
    with pytest.raises(InputError, match=says):
        reportgen.run(shop.spec, period="2026-W01")


def test_the_crontab_line_runs_as_printed(silent, tmp_path_factory):
    folder = shutil.copytree(silent.folder, tmp_path_factory.mktemp("cron") / "it's 100% $mine")
    line = silent.command("schedule", "install", folder / "sales.yaml")[1].splitlines()[-1]
    assert "%" not in line.replace("\\%", "")
    command = line.split(maxsplit=5)[5].replace("\\%", "%")
    subprocess.run(f"{command} --jobs 1 --now {shlex.quote(MONDAY)}", shell=True, check=True, cwd="/")
    assert (folder / "reports" / "2026-W01" / "sales.html").exists()
    assert "100%% $$mine" in silent.command("schedule", "install", folder, "--systemd")[1]


def test_serve_runs_what_is_due_and_stops_cleanly(silent):
    today = datetime.now().date()
    silent.fill(today + timedelta(1), since=str(today - timedelta(21)))
    command = [sys.executable, "-m", "reportgen", "schedule", "serve", silent.spec, "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert any(line.startswith("done:") for line in server.stdout)
        server.send_signal(signal.SIGTERM)
        assert server.wait() == 0
    assert [status for _, status in statuses(silent)] == ["done"]


def test_an_edit_to_sql_that_a_groups_report_withholds_is_still_noticed(silent):
    silent.edit("time: day", "time: day, where: site <> 'closed'")
    for day in ("05", "12", "19"):
        silent.edit("'closed'", "'gone'" if day == "19" else "'closed'")
        silent.tick(f"2026-01-{day}T07:00")
    reasons = [silent.results(week)["changes"]["estimates"][0]["untested"] for week in ("2026-W02", "2026-W03")]
    assert [reason == "spec" for reason in reasons] == [False, True]
