"""Whatever befalls the spec, the clock or the files, no period is lost and none is mailed twice."""

import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timedelta

import pytest

MONDAY = "2026-01-05T07:00"
NORTH = "Sales at north · 2026-W01"


def later(**time):
    return datetime.fromisoformat(MONDAY) + timedelta(**time)


@pytest.mark.parametrize(
    ("old", "new", "has_run"),
    [("x: x}", "x: x", False), ("when: failed", "when: [failed", True), ("* MON", "* MOON", True)],
)
def test_a_spec_that_cannot_be_read_is_told_of_once_and_caught_up(shop, mail_server, old, new, has_run):
    server, sound = mail_server(), shop.text
    shop.fill("2026-01-05")
    if has_run:
        shop.tick("2025-12-29T07:00")
    shop.edit(old, new)
    assert [shop.tick(later(minutes=minutes))[0] for minutes in (0, 5, 20)] == [2, 2, 2]
    assert server.briefly("analyst") == ["Failed: sales · 2026-W01"]
    assert "sales.yaml:" in server.received[-1][1].get_body("plain").get_content()
    shop.spec.write_text(sound)
    shop.tick(later(minutes=21))
    assert server.briefly("north")[has_run:] == [NORTH]


def test_saves_use_up_no_retries_and_the_last_one_is_told(shop, mail_server):
    server = mail_server()
    shop.edit("Berlin}", "Berlin, retries: 2}")
    for minutes in range(0, 90, 5):
        shop.fill("2025-12-29")
        shop.tick(later(minutes=minutes))
    runs = shop.history()
    assert [run["started"][11:16] for run in runs if run["trigger"] == "retry"] == ["06:15", "06:45"]
    assert len(runs) == 6
    assert server.briefly("analyst") == ["Failed: sales · 2026-W01", "Failed: sales · 2026-W01 (last try)"]
    shop.fill("2026-01-05")
    shop.tick(later(minutes=90))
    assert server.briefly("north") == [NORTH]


@pytest.mark.parametrize("has_run", [False, True])
def test_a_tick_in_the_future_silences_nothing(shop, mail_server, has_run):
    server = mail_server()
    shop.fill("2025-12-29")
    if has_run:
        shop.tick("2025-12-29T07:00")
    shop.tick("2026-03-02T07:00")
    for week in range(1, 10):
        shop.fill(later(weeks=week - 1).date(), since=str(later(weeks=week - 3).date()))
        assert shop.tick(later(weeks=week - 1))[0] == 0
    assert server.briefly("north")[has_run:] == [f"Sales at north · 2026-W0{week}" for week in range(1, 10)]


def test_a_tick_in_the_past_repeats_nothing(shop, mail_server):
    server = mail_server()
    shop.fill("2026-01-12")
    for now in (later(hours=2), later(weeks=1), MONDAY, later(weeks=1, hours=1)):
        shop.tick(now)
    assert (len(server.received), len(shop.history())) == (6, 2)


def test_a_renamed_spec_keeps_its_history_and_a_new_one_does_not_take_it(shop, mail_server):
    server = mail_server()
    shop.edit("title: Sales at {{ batch.site }}\n", "")
    shop.fill("2026-01-12")
    shop.tick(MONDAY)
    shop.spec.unlink()
    (other := shop.folder / "other.yaml").write_text(shop.text.replace("model:", "another:").split("deliver:")[0])
    assert "carries on" not in shop.command("schedule", "tick", other, "--now", MONDAY)[1]
    shop.spec = shop.folder / "weekly.yaml"
    shop.edit("boss@example.org", "boss@example.org, new@example.org")
    assert len(shop.history()) == 1
    assert "carries on from the history of sales.yaml" in shop.tick(later(hours=1))[1]
    assert [len(server.briefly(name)) for name in ("north", "boss", "new")] == [1, 1, 1]
    shop.tick(later(weeks=1))
    assert shop.results("2026-W02", "weekly/north")["changes"]["since"] == "2026-W01"


@pytest.mark.parametrize(
    ("old", "new"),
    [("rows.csv", "theirs.csv"), ("time: day", "time: day, where: x < 9"), ("batch:", "params: {client: B}\nbatch:")],
)
def test_another_clients_spec_of_the_same_pattern_inherits_no_past(shop, mail_server, old, new):
    mail_server()
    shop.fill("2026-01-12")
    shutil.copy(shop.folder / "rows.csv", shop.folder / "theirs.csv")
    shop.tick(MONDAY)
    shop.spec = shop.spec.rename(shop.folder / "other.yaml")
    shop.edit(old, new)
    shop.tick(later(weeks=1))
    assert shop.results("2026-W02", "other/north")["changes"]["since"] is None


def test_a_trial_leaves_the_periods_files_and_history_alone(shop, mail_server):
    server = mail_server()
    shop.edit(
        "time: day",
        "time: day, where: x > $least",
        "batch:",
        "params: {least: -9}\nbatch:",
        ", expect: {min_rows: 40}",
        "",
    )
    shop.fill("2026-01-12")
    server.stop()
    shop.tick(MONDAY)
    assert shop.command("run", shop.spec, "--period", "2026-W01", "--set", "least=0")[0] == 0
    used = [shop.results(folder)["analyses"]["model"]["rows"]["used"] for folder in ("2026-W01", "2026-W01-trial")]
    assert used[0] == 42 > used[1]
    server.start()
    assert (shop.tick(MONDAY)[0], server.briefly("north")) == (0, [NORTH])


def test_a_commit_to_the_write_ahead_log_is_a_save_and_reading_it_is_none(shop):
    shop.spec.write_text(
        "datasets: {d: {database: 'sqlite:///shop.db', query: SELECT * FROM t, time: day}}\n"
        "analyses: {a: {type: describe, columns: y}}\noutput: {formats: html}\nschedule: {cron: 0 7 * * MON}"
    )
    with closing(sqlite3.connect(shop.folder / "shop.db", isolation_level=None)) as writer:
        writer.executescript(
            "PRAGMA journal_mode = wal; CREATE TABLE t (day, y); INSERT INTO t VALUES ('2025-12-01', 1)"
        )
    assert [shop.tick(later(minutes=minutes))[0] for minutes in (0, 1)] == [1, 0]
    with closing(sqlite3.connect(shop.folder / "shop.db", isolation_level=None)) as writer:
        writer.execute("INSERT INTO t VALUES ('2026-01-04', 2)")
        assert "done: sales 2026-W01" in shop.tick(later(minutes=2))[1]


def test_specs_whose_files_would_clash_do_not_tick(shop, mail_server):
    server = mail_server()
    shop.fill("2026-01-05")
    shutil.copy(shop.spec, shop.folder / "sales.yml")
    code, output = shop.command("schedule", "tick", shop.folder, "--now", MONDAY)
    assert (code, "would overwrite that of" in output, (shop.folder / "reports").exists()) == (2, True, False)
    assert {address for (address,), _ in server.received} == {"analyst@example.org"}


def test_on_windows_the_history_may_lie_on_another_drive_and_install_gives_a_task(shop, monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    shop.edit(shop.text[shop.text.index("deliver:") :], "")
    shop.fill("2026-01-05")
    (shop.folder / "it's.yaml").write_text("extends: sales.yaml")
    with monkeypatch.context() as patched:
        patched.setattr("os.path.relpath", across_drives)
        assert "done" in shop.command("schedule", "tick", shop.folder / "it's.yaml", "--now", MONDAY)[1]
    monkeypatch.setattr("reportgen.cli.schedule.sys", type("sys", (), {"platform": "win32"}))
    advice = shop.command("schedule", "install", shop.folder / "it's.yaml")[1]
    assert "Register-ScheduledTask" in advice and "it''s.yaml --quiet'" in advice and sys.executable in advice
    assert "cron" not in advice
