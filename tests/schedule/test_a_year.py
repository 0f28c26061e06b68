import subprocess
import sys
from datetime import date, timedelta

MONDAYS = [date(2026, 1, 5) + timedelta(7 * week) for week in range(53)]
OUTAGE, LATE, MAIL_DOWN, KILLED_BUILDING, KILLED_SENDING = (
    MONDAYS[6:9],
    MONDAYS[16],
    MONDAYS[25],
    MONDAYS[33],
    MONDAYS[47],
)
# Berlin's 07:00 is an hour earlier in UTC from the last Sunday of March to that of October.
SUMMER = date(2026, 3, 29), date(2026, 10, 25)
KILL_AT_THE_SECOND_FILE = """
import itertools, os, signal, sys
from reportgen.cli import app
calls, fsync = itertools.count(), os.fsync
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == 2 else fsync(descriptor)
if __name__ == "__main__":
    app()
"""


def period_before(monday):
    return "{}-W{:02}".format(*(monday - timedelta(1)).isocalendar())


def test_a_weekly_batch_loses_no_period_and_repeats_no_mail(shop, mail_server):
    server = mail_server()
    for monday in MONDAYS:
        hour = 5 if SUMMER[0] < monday < SUMMER[1] else 6
        early, due, noon = (f"{monday}T{time}Z" for time in (f"{hour - 1:02}:59", f"{hour:02}:00", "12:00"))
        tick = ["schedule", "tick", shop.spec, "--now", due, "--jobs", "1"]
        shop.fill(monday - timedelta(5 * (monday == LATE)), since=str(monday - timedelta(35)))
        if monday in OUTAGE:
            continue
        if monday not in (MONDAYS[0], OUTAGE[-1] + timedelta(7)):
            assert shop.tick(early) == (0, "")
        if monday == LATE:
            assert [shop.tick(now)[0] for now in (due, f"{monday}T08:00Z")] == [1, 1]
            shop.fill(monday, since=str(monday - timedelta(35)))
        elif monday == MAIL_DOWN:
            server.stop()
            assert shop.tick(due)[0] == 1
            server.start()
        elif monday == KILLED_BUILDING:
            assert subprocess.run([sys.executable, "-c", KILL_AT_THE_SECOND_FILE, *tick]).returncode == -9
        elif monday == KILLED_SENDING:
            process = subprocess.Popen([sys.executable, "-m", "reportgen", *tick])
            server.reply = lambda process=process: process.kill() or (process.wait() and None)
            assert process.wait() == -9
            server.reply = lambda: None
        else:
            assert shop.tick(due)[0] == 0
        assert shop.tick(noon)[0] == (monday == KILLED_SENDING)

    history, periods = shop.history(), list(map(period_before, MONDAYS))
    assert [run["period"] for run in history if run["status"] == "done"] == periods
    others = [(run["period"], run["status"]) for run in history if run["status"] != "done"]
    assert others == [*[(period_before(LATE), "failed")] * 2, (period_before(KILLED_BUILDING), "interrupted")]
    sent = [period_before(monday) for monday in MONDAYS if monday not in OUTAGE]
    for address, title in (("boss", "each site"), ("north", "north"), ("south", "south")):
        subjects = [subject.split(" (")[0] for subject in server.subjects(f"{address}@example.org")]
        assert subjects == [f"Sales at {title} · {period}" for period in sent]
    assert server.subjects("analyst@example.org") == [f"Failed: sales · {period_before(LATE)}"]
    assert {shop.results(period)["analyses"]["model"]["rows"]["used"] for period in periods} == {42}
    assert not any(shop.results(period)["changes"]["revised"] for period in periods)
