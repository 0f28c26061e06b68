"""Data that stall, and the corrections that follow when they come."""

import pytest

MONDAY, TUESDAY = "2026-01-05T07:00", "2026-01-06T07:00"
NORTH, SOUTH, BOSS = (f"Sales at {name} · 2026-W01" for name in ("north", "south", "each site"))


@pytest.fixture
def server(shop, mail_server):
    shop.edit(", expect: {min_rows: 40}", "")
    return mail_server()


def text_of(server):
    return [message.get_body("plain").get_content() for _, message in server.received]


def test_a_stalled_export_is_waited_for_and_then_goes_once(shop, server):
    shop.fill("2025-12-31")
    code, output = shop.tick(MONDAY)
    assert (code, "waiting: sales 2026-W01" in output) == (0, True)
    shop.tick("2026-01-05T09:00")
    assert [recipients for recipients, _ in server.received] == [["analyst@example.org"]]
    assert server.briefly("analyst") == ["Incomplete data: sales · 2026-W01"]
    shop.fill("2026-01-05")
    shop.tick("2026-01-05T09:05"), shop.tick(TUESDAY)
    assert [server.briefly(name) for name in ("north", "boss")] == [[NORTH], [BOSS]]
    assert shop.results("2026-W01")["incomplete"] is False


def test_after_the_wait_it_goes_marked_and_the_rest_brings_one_correction(shop, server):
    shop.fill("2025-12-31")
    shop.tick(MONDAY), shop.tick("2026-01-06T06:55")
    assert server.briefly("north") == []
    assert shop.tick(TUESDAY)[0] == 1
    assert "the last row of 'd' is from 2025-12-30" in text_of(server)[-1]
    assert "2026 (incomplete)" in (shop.folder / "reports/2026-W01/sales/north.html").read_text()
    for until, now in (("02", "06T10"), ("05", "07T10"), ("08", "08T10")):
        shop.fill(f"2026-01-{until}")
        shop.tick(f"2026-01-{now}:00")
    assert server.briefly("north") == [f"{NORTH} (incomplete data)", f"Correction: {NORTH}"]
    assert server.briefly("boss") == [f"{BOSS} (incomplete data)", f"Correction: {BOSS}"]
    assert shop.results("2026-W01")["analyses"]["model"]["rows"]["used"] == 42


@pytest.mark.parametrize("first_missing", ["2025-12-31", "2025-12-29"])
def test_a_late_group_holds_up_no_other_and_is_caught_up_with_the_next_export(shop, server, first_missing):
    shop.fill("2026-01-05", stalled={"south": first_missing})
    shop.tick(MONDAY)
    assert [server.briefly(name) for name in ("north", "south", "boss")] == [[NORTH], [], []]
    assert "south: " in text_of(server)[0]
    shop.tick(TUESDAY)
    assert "'south'" in next(text for text in text_of(server) if "each site" in text)
    assert not any("south" in text for text in text_of(server) if "at north" in text)
    shop.fill("2026-01-12")
    shop.tick("2026-01-12T07:00"), shop.tick("2026-01-12T08:00")
    had_rows = first_missing > "2025-12-29"
    assert server.briefly("south")[:-1] == (
        [f"{SOUTH} (incomplete data)", f"Correction: {SOUTH}"] if had_rows else [SOUTH]
    )
    assert server.briefly("boss")[:-1] == [f"{BOSS} (incomplete data)", f"Correction: {BOSS}"]
    assert server.briefly("north") == [NORTH, "Sales at north · 2026-W02"]


@pytest.mark.parametrize("sites", [["north", "south"], ["north"]])
def test_the_history_stands_in_for_a_file_that_holds_only_the_latest_week(shop, server, sites):
    shop.fill("2026-01-05", since="2025-12-29")
    shop.tick(MONDAY)
    shop.fill("2026-01-12", since="2026-01-05", sites=sites, stalled={"south": "2026-01-07"})
    assert "waiting: sales 2026-W02: south: " in shop.tick("2026-01-12T07:00")[1]
    assert (len(server.briefly("north")), len(server.briefly("analyst"))) == (2, 1)


@pytest.mark.parametrize(("since", "now"), [("2026-01-05", "2026-01-12T07:00"), ("2025-12-30", "2026-01-05T09:00")])
def test_a_file_that_has_moved_on_neither_empties_an_incomplete_period_nor_loses_it(shop, server, since, now):
    shop.fill("2026-01-02")
    shop.tick(MONDAY)
    shop.fill(now[:10], since=since)
    assert "2026-W01 stays as it was built" in shop.tick(now)[1]
    shop.tick(now.replace(":00", ":30"))
    assert [each for each in server.briefly("north") if "W01" in each] == [f"{NORTH} (incomplete data)"]
    assert shop.results("2026-W01")["analyses"]["model"]["rows"]["used"] == 24


def test_a_group_that_skipped_the_week_is_told_of_but_not_waited_for(shop, server):
    shop.fill("2026-01-12")
    rows = (shop.folder / "rows.csv").read_text().splitlines()
    kept = (row for row in rows if not ("2025-12-29" <= row[:10] < "2026-01-05" and "south" in row))
    (shop.folder / "rows.csv").write_text("\n".join(kept))
    shop.tick(MONDAY)
    assert [server.briefly(name) for name in ("boss", "analyst")] == [[BOSS], ["Incomplete data: sales · 2026-W01"]]
    assert shop.results("2026-W01", "sales")["skipped"] == [
        {"batch": {"site": "south"}, "rows": 0, "reason": "no rows"}
    ]


def test_rows_that_nothing_foretold_bring_a_correction_but_a_small_revision_does_not(shop, server):
    shop.fill("2025-12-31", since="2025-12-29")
    shop.tick(MONDAY)
    shop.fill("2026-01-05", since="2025-12-29")
    shop.tick("2026-01-05T08:00")
    with (shop.folder / "rows.csv").open("a") as file:
        file.write("2026-01-01,north,north@example.org,1,2\n")
    assert shop.tick("2026-01-05T09:00") == (0, "")
    assert server.briefly("north") == [NORTH, f"Correction: {NORTH}"]


def test_a_group_that_a_stall_has_made_too_small_is_not_dropped_in_silence(shop, server):
    shop.edit("by: site", "by: site, skip_below: 20")
    shop.fill("2026-01-05", stalled={"south": "2025-12-31"})
    shop.tick(MONDAY)
    shop.fill("2026-01-05")
    shop.tick("2026-01-05T07:05")
    assert [len(server.briefly(name)) for name in ("analyst", "south", "north", "boss")] == [1, 1, 1, 1]


@pytest.mark.parametrize("site", ["north", "south"])
def test_expect_holds_for_each_group_and_costs_only_that_one(shop, server, site):
    shop.edit("time: day", "time: day, expect: {min_rows: 40}")
    shop.fill("2026-01-05", stalled={site: "2026-01-03"})
    code, output = shop.tick(MONDAY)
    assert (code, f"{site}: The report was not built" in output, "has 30 in 2026-W01" in output) == (1, True, True)
    assert {name for name in ("north", "south") if server.briefly(name)} == {"north", "south"} - {site}


def test_a_mended_analysis_is_a_correction_even_for_who_wants_only_changes(shop, server):
    shop.edit(
        "{column: manager}]}",
        "{column: manager}]}\n    when: changed",
        "batch:",
        "  t: {type: t_test, y: y, group: half}\nbatch:",
    )
    shop.edit("time: day", "time: day, derive: {half: \"day(day) % if(site = 'south', 3, 2)\"}")
    shop.edit("group: half}", "group: half, where: half >= 0}")
    shop.fill("2026-01-05")
    assert shop.tick(MONDAY)[0] == 1
    shop.tick("2026-01-05T07:30")
    shop.edit("3, 2", "2, 2")
    shop.tick("2026-01-05T07:35"), shop.tick(TUESDAY)
    assert server.briefly("south") == [f"{SOUTH} (incomplete)", f"Correction: {SOUTH}"]
    assert server.briefly("north") == [NORTH]


@pytest.mark.parametrize("wrong", ["", "nobody@example.org"])
def test_a_corrected_address_gets_the_report_and_nobody_else_gets_it_twice(shop, server, wrong):
    server.refuses = {"nobody@example.org": "550 No such user"}
    for now in ("05T07", "05T08"):
        shop.fill("2026-01-05", manager=lambda site: wrong if site == "south" else "north@example.org")
        shop.tick(f"2026-01-{now}:00")
    shop.fill("2026-01-05")
    shop.tick("2026-01-10T09:00"), shop.tick("2026-01-10T10:00")
    assert [server.briefly(name) for name in ("north", "south", "boss")] == [[NORTH], [SOUTH], [BOSS]]
    assert server.briefly("analyst") == ["Not delivered: sales · 2026-W01"]


def test_a_period_sent_early_by_hand_is_corrected_when_it_is_due(shop, server):
    shop.fill("2026-01-01")
    shop.command("run", shop.spec, "--period", "2026-W01", "--deliver")
    shop.fill("2026-01-05")
    shop.tick(MONDAY), shop.tick(TUESDAY)
    assert server.briefly("north") == [f"{NORTH} (incomplete data)", f"Correction: {NORTH}"]
    assert "corrects and replaces" in text_of(server)[-1]
