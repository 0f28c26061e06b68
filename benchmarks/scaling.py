"""Times every type of analysis, reader, export and command at a usual size and at ten times that.

Each runs through the command line and, where it has one, the Python interface, whose libraries are loaded by then.
"""

import argparse
import contextlib
import datetime
import gzip
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat
import yaml
from processes import REPORTGEN, measure

import reportgen

ROWS = 20_000
SLOPE = {"type": "regression", "y": "y", "x": "x0"}


@dataclass(frozen=True)
class Case:
    analyses: dict[str, Any] = field(default_factory=lambda: {"a": SLOPE})
    rows: int = ROWS
    columns: int = 3
    levels: int = 4
    source: str = "csv"
    formats: str = "html,pdf"
    spec: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    """Instead of `run`, which is then run first if the command needs its results."""
    periods: int = 0
    copies: int = 0


def table(case: Case) -> pd.DataFrame:
    rng, n = np.random.default_rng(case.rows), case.rows
    frame = pd.DataFrame(rng.normal(50, 9, (n, case.columns)) + rng.normal(0, 4, (n, 1))).round(3).add_prefix("x")
    level, place = rng.integers(0, case.levels, n), np.arange(n)
    y = (frame.x0 / 2 + level % 3 + rng.normal(0, 6, n)).round(3)
    return frame.assign(
        y=y,
        gappy=y.where(rng.random(n) > 0.05),
        event=(y + rng.logistic(0, 5, n) > y.mean()).astype(int),
        level=[f"level {each}" for each in level],
        arm=rng.choice(["control", "treated"], n),
        subject=place // 4,
        visit=place % 4,
        day=np.datetime_as_string(np.datetime64("2024-01-01") + place * 7 * (case.periods or 100) // n),
    )


def to_sqlite(frame: pd.DataFrame, path: Path) -> None:
    with contextlib.closing(sqlite3.connect(path)) as connection:
        frame.to_sql("t", connection, index=False)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "comma.csv": partial(pd.DataFrame.to_csv, index=False, sep=";", decimal=","),
    "utf16.csv": partial(pd.DataFrame.to_csv, index=False, sep="\t", encoding="utf-16"),
    "money.csv": partial(pd.DataFrame.to_csv, index=False, float_format="${:,.2f}".format),
    "aligned.txt": lambda frame, path: path.write_text(frame.drop(columns="level").to_string(index=False)),
    "csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False).encode(), 1)),
    "parquet": pd.DataFrame.to_parquet,
    "json": partial(pd.DataFrame.to_json, orient="records"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "sqlite": to_sqlite,
}

TYPES: dict[str, dict[str, Any]] = {
    "describe": {"type": "describe", "columns": ["y", "x0", "level"], "group": "arm"},
    "t_test": {"type": "t_test", "y": "y", "group": "arm"},
    "paired": {"type": "t_test", "y": ["x0", "x1"]},
    "correlation": {"type": "correlation", "x": "x0", "y": "y", "resamples": 999},
    "kendall": {"type": "correlation", "x": "x0", "y": "y", "method": "kendall", "resamples": 99},
    "partial": {"type": "correlation", "x": "x0", "y": "y", "control": "x1", "bootstrap": "bca", "resamples": 999},
    "line": SLOPE | {"order_by": "day"},
    "regression": SLOPE | {"x": ["x0", "x1", "level"], "interactions": [["x0", "level"]]},
    "hac": SLOPE | {"standard_errors": "hac", "order_by": "day"},
    "clustered": SLOPE | {"standard_errors": "clustered", "cluster": "subject"},
    "anova": {"type": "anova", "y": "y", "between": ["level", "arm"], "covariates": "x0"},
    "one-way": {"type": "anova", "y": "y", "between": "level"},
    "repeated": {"type": "anova", "y": "y", "within": "visit", "subject": "subject"},
    "logistic": {"type": "logistic", "y": "event", "x": ["x0", "level"]},
    "crosstab": {"type": "crosstab", "x": "level", "y": "arm"},
    "plot": {"type": "plot", "x": "day", "y": "y", "group": "level"},
    "table": {"type": "table", "columns": ["level", "y"], "order_by": "y", "limit": 20},
}


def cases(times: int) -> Iterator[tuple[str, Case]]:
    for name, options in TYPES.items():
        yield f"rows/{name}", Case({"a": options}, ROWS * times)
    numbers = [f"x{place}" for place in range(10 * times)]
    for name, options in {
        "describe": {"type": "describe", "columns": numbers},
        "matrix": {"type": "correlation", "columns": numbers},
        "gappy-matrix": {"type": "correlation", "columns": ["gappy", *numbers]},
        "regression": SLOPE | {"x": numbers},
        "logistic": TYPES["logistic"] | {"x": numbers},
    }.items():
        yield f"columns/{name}", Case({"a": options}, 2000, len(numbers))
    yield "columns/unused", Case(rows=2000, columns=100 * times)
    by_level = {name: TYPES[name] | {"group": "level"} for name in ("describe", "correlation")}
    by_level["describe"]["columns"] = ["y", "arm"]
    for name in ("describe", "correlation", "regression", "anova", "one-way", "logistic", "crosstab"):
        yield f"levels/{name}", Case({"a": (TYPES | by_level)[name]}, 5000, levels=5 * times)
    yield "levels/plot", Case({"a": TYPES["plot"]}, 5000, levels=2 * times)
    yield "groups/batch", Case(rows=400 * times, levels=4 * times, spec={"batch": {"by": "level"}})
    joined = {"d": "data.csv", "j": {"sql": "SELECT *, y - avg(y) OVER (PARTITION BY arm) AS z FROM d"}}
    by_query = {"spec": {"datasets": joined, "batch": {"by": "level"}}, "formats": "json"}
    yield "groups/sql", Case({"a": SLOPE | {"data": "j", "y": "z"}}, 2000 * times, levels=20 * times, **by_query)
    yield "analyses/spec", Case({f"a{place}": SLOPE for place in range(3 * times)}, 500)
    yield "shown/table", Case({"a": TYPES["table"] | {"limit": 50 * times}})
    for source in WRITERS:
        yield f"reader/{source}", Case(rows=ROWS * times, source=source, formats="json")
    yield "reader/glob", Case(rows=500, formats="json", dataset={"path": "data*.csv"}, copies=20 * times)
    yield "reader/derive", Case(rows=ROWS * times, formats="json", dataset={"derive": {"z": "y * 2"}, "where": "z > 0"})
    for form in ("html", "pdf", "docx", "xlsx", "svg"):
        yield f"export/{form}", Case(rows=ROWS * times, formats=form)
    batch = Case(rows=2000 * times, levels=20 * times, spec={"batch": {"by": "level"}})
    for command in ("check", "plan"):
        yield f"command/{command}", replace(batch, command=(command, "spec.yaml"))
    yield "command/init", Case(rows=ROWS * times, command=("init", "data.csv"))
    yield "command/init-wide", Case(rows=2000, columns=20 * times, command=("init", "data.csv"))
    diff = ("diff", "reports/spec.json", "reports/spec.json")
    yield "command/diff", Case({f"a{place}": SLOPE for place in range(3 * times)}, 500, command=diff)
    weekly = {"schedule": {"cron": "0 7 * * MON", "period": "week", "catch_up": 100}}
    for name, command in (("tick", ("schedule", "tick", "spec.yaml")), ("history", ("history", "spec.yaml"))):
        scheduled = {"spec": weekly, "dataset": {"time": "day"}, "command": command, "periods": 10 * times}
        yield f"periods/{name}", Case(rows=500 * times, **scheduled)


def set_up(case: Case, folder: Path) -> tuple[str, ...]:
    """Returns the arguments to time."""
    WRITERS[case.source](table(case), folder / f"data.{case.source}")
    for copy in range(case.copies):
        shutil.copy(folder / "data.csv", folder / f"data{copy}.csv")
    source = {"database": "sqlite:///data.sqlite", "query": "SELECT * FROM t"}
    dataset = (source if case.source == "sqlite" else {"path": f"data.{case.source}"}) | case.dataset
    spec = {"datasets": {"d": dataset}, "analyses": case.analyses, "output": {"formats": "html"}} | case.spec
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    mondays = [
        f"{datetime.date(2024, 1, 1) + datetime.timedelta(weeks=week)}T08:00" for week in range(case.periods + 1)
    ]
    for now in mondays[1:2] + mondays[-2:-1]:
        measure([(*REPORTGEN, "schedule", "tick", "spec.yaml", "--now", now)], folder=folder)
    if "diff" in case.command:
        reportgen.run(folder / "spec.yaml", formats="json")
    return (
        (*case.command, "--now", mondays[-1])
        if "tick" in case.command
        else case.command or ("run", "spec.yaml", "--format", case.formats)
    )


def timed(case: Case, keep: Path | None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        arguments = set_up(case, folder := Path(scratch))
        if keep:
            shutil.copytree(folder, keep, dirs_exist_ok=True)
        cost, start = measure([(*REPORTGEN, *arguments)], folder=folder), time.perf_counter()
        if not case.command:
            reportgen.run(folder / "spec.yaml", formats=case.formats, cache=False)
        in_python = "-" if case.command else f"{time.perf_counter() - start:.2f}"
    return f"{cost.seconds:9.2f}{in_python:>9}{cost.megabytes:7.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the cases whose names hold one of these")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the larger inputs here, to profile them")
    asked = parser.parse_args()
    timed(Case(rows=100), None)
    print(f"{'':24}{'Usual size':>25}{'Ten times that':>25}\n{'':24}" + f"{'CLI, s':>9}{'API, s':>9}{'MB':>7}" * 2)
    for (name, usual), (_, larger) in zip(cases(1), cases(10), strict=True):
        if any(part in name for part in asked.names or [""]):
            print(f"{name:24}{timed(usual, None)}{timed(larger, asked.keep and asked.keep / name)}", flush=True)


if __name__ == "__main__":
    main()
