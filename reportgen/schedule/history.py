"""The record of a spec's runs and deliveries. It is the user's data: a change to its schema needs a migration."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from reportgen.core.period import Period
from reportgen.core.problems import InputError, Problem
from reportgen.schedule.renaming import likeness
from reportgen.spec.source import Source, relative_path

Row = sqlite3.Row
SHOWN_PERIODS = 12
"""How far back the trend charts and the search for revised data reach."""
BY_HAND = ("manual", "trial")
"""The triggers of runs that are not the schedule's."""
BUILT = ("done", "partial", "incomplete")
"""The statuses of runs that left reports."""

# Each takes the schema from the version of its place to the next.
_MIGRATIONS = (
    (
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY, spec TEXT NOT NULL, period TEXT, period_start TEXT, period_end TEXT,
            trigger TEXT NOT NULL, started TEXT NOT NULL, seconds REAL, status TEXT NOT NULL, message TEXT,
            inputs TEXT, fingerprints TEXT, routed INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE reports (
            run INTEGER NOT NULL REFERENCES runs, batch TEXT NOT NULL, results BLOB, digest TEXT, keynotes TEXT,
            files TEXT NOT NULL, addresses TEXT NOT NULL, failures TEXT NOT NULL, PRIMARY KEY (run, batch))""",
        """CREATE TABLE deliveries (
            id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, batch TEXT NOT NULL, kind TEXT NOT NULL,
            target TEXT NOT NULL, recipient TEXT NOT NULL, status TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0,
            queued TEXT NOT NULL, tried TEXT, message TEXT)""",
        "CREATE INDEX runs_by_period ON runs (spec, period)",
        "CREATE INDEX deliveries_by_run ON deliveries (run)",
        "CREATE INDEX deliveries_by_recipient ON deliveries (batch, target, recipient)",
        "CREATE INDEX deliveries_by_status ON deliveries (status)",
    ),
    (
        "CREATE TABLE specs (spec TEXT PRIMARY KEY, settings TEXT NOT NULL)",
        "ALTER TABLE deliveries ADD COLUMN reached TEXT",
    ),
)


def packed(results: Mapping[str, Any]) -> bytes:
    return zlib.compress(json.dumps(results).encode())


def unpacked(stored: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompress(stored))


class History:
    def __init__(self, connection: sqlite3.Connection, spec: str) -> None:
        self._connection, self._spec = connection, spec
        self.renamed_from: str | None = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._connection.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def _rows(self, query: str, *values: object) -> list[Row]:
        return self._connection.execute(query, values).fetchall()

    def add(self, table: str, **values: object) -> int:
        values = {"spec": self._spec, **values} if table == "runs" else values
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._connection.execute(query, tuple(values.values())).lastrowid or 0

    def add_run(self, period: Period | None, **values: object) -> int:
        names = (
            {"period": period.name, "period_start": str(period.start), "period_end": str(period.end)} if period else {}
        )
        return self.add("runs", **names, **values)

    def update(self, table: str, ids: Sequence[int], **values: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in values)
        query = f"UPDATE {table} SET {assignments} WHERE id IN (SELECT value FROM json_each(?))"
        self._connection.execute(query, (*values.values(), json.dumps(ids)))

    def forget(self, run: int) -> None:
        with self.transaction():
            self._connection.execute("DELETE FROM reports WHERE run = ?", (run,))
            self._connection.execute("DELETE FROM runs WHERE id = ?", (run,))

    def repeat(self, earlier: int, run: int) -> None:
        """Ends a run with the reports of an earlier one, so that any that were waiting can still go."""
        columns = "batch, results, digest, keynotes, files, addresses, failures"
        with self.transaction():
            self._connection.execute(
                f"INSERT INTO reports SELECT ?, {columns} FROM reports WHERE run = ?", (run, earlier)
            )
            self.update("runs", [run], status="skipped", message=self.run(earlier)["message"])

    def remembered(self) -> dict[str, Any]:
        """Of the spec's settings, for when it cannot be read."""
        rows = self._rows("SELECT settings FROM specs WHERE spec = ?", self._spec)
        return json.loads(rows[0][0]) if rows else {}

    def remember(self, settings: Mapping[str, Any]) -> None:
        if settings != self.remembered():
            self._connection.execute("REPLACE INTO specs VALUES (?, ?)", (self._spec, json.dumps(settings)))

    def follow_renaming(self, source: Source, home: Path, writes: bool) -> None:
        """A spec with no runs carries on from one that is gone, if that had its rows and its analyses."""
        if self._rows("SELECT 1 FROM runs WHERE spec = ? LIMIT 1", self._spec):
            return
        lasts = self._rows(
            "SELECT spec, max(run) FROM runs JOIN reports ON run = id WHERE keynotes NOT NULL GROUP BY spec"
        )
        gone = ((spec, run) for spec, run in lasts if not (home / spec).exists())
        scores = ((likeness(source.content, self._provenances(run)), run, spec) for spec, run in gone)
        score, _, former = max(scores, default=(0, 0, ""))
        if not score:
            return
        if not writes:
            self._spec = former
            return
        with self.transaction():
            self._connection.execute("UPDATE runs SET spec = ? WHERE spec = ?", (self._spec, former))
            self._connection.execute("UPDATE OR REPLACE specs SET spec = ? WHERE spec = ?", (self._spec, former))
        self.renamed_from = former

    def _provenances(self, run: int) -> list[dict[str, Any]]:
        reports = sorted(self.reports(run), key=lambda each: not each["batch"])
        return [json.loads(each["keynotes"])["provenance"] for each in reports if each["keynotes"]]

    def runs(self) -> list[Row]:
        return self._rows("SELECT * FROM runs WHERE spec = ? ORDER BY id", self._spec)

    def run(self, number: int) -> Row:
        return self._rows("SELECT * FROM runs WHERE id = ?", number)[0]

    def reports(self, run: int) -> list[Row]:
        return self._rows("SELECT batch, digest, keynotes, files, addresses, failures FROM reports WHERE run = ?", run)

    def report(self, run: int, batch: str) -> Row:
        return self._rows("SELECT * FROM reports WHERE run = ? AND batch = ?", run, batch)[0]

    def earlier(self, period: Period) -> dict[str, list[dict[str, Any]]]:
        """By group, the keynotes of the last periods of this kind before it, the oldest first."""
        built = (each for each in self.runs() if each["period"] and each["status"] in BUILT)
        latest = {Period.named(each["period"]): each["id"] for each in built if each["trigger"] != "trial"}
        found: dict[str, list[dict[str, Any]]] = {}
        for each in sorted(each for each in latest if each.unit == period.unit and each < period)[-SHOWN_PERIODS:]:
            for report in (report for report in self.reports(latest[each]) if report["keynotes"]):
                found.setdefault(report["batch"], []).append(json.loads(report["keynotes"]))
        return found

    def offering_runs(self) -> set[int]:
        """Those whose reports were put to their readers, whether or not they then went."""
        return {
            row[0] for row in self._rows("SELECT DISTINCT run FROM deliveries WHERE kind IN ('report', 'correction')")
        }

    def was_offered(self, period: str) -> bool:
        return not self.offering_runs().isdisjoint(each["id"] for each in self.runs() if each["period"] == period)

    def deliveries(self, **where: object) -> list[Row]:
        """With the `period`, `period_start` and `trigger` of each one's run, and the `digest` of its report."""
        conditions = "".join(f" AND deliveries.{name} = ?" for name in where)
        return self._rows(
            "SELECT deliveries.*, period, period_start, trigger, digest FROM deliveries "
            "JOIN runs ON runs.id = deliveries.run LEFT JOIN reports USING (run, batch) "
            f"WHERE spec = ?{conditions} ORDER BY deliveries.id",
            self._spec,
            *where.values(),
        )


def _identity(source: Source) -> tuple[Path, str]:
    """Relative, so that a project can be moved with its history; and a path, so that specs of one name keep apart."""
    if not source.path or not source.state:
        raise InputError(Problem("A spec given as a dict has no history.", "Save it as a file."))
    return source.state, relative_path(source.folder.resolve() / source.path.name, source.state.resolve().parent)


@contextmanager
def sole_run(source: Source, wait: bool) -> Iterator[bool]:
    """Whether no other process is running this spec. The lock dies with its process."""
    state, spec = _identity(source)
    lock = FileLock(state / "locks" / f"{hashlib.sha256(spec.encode()).hexdigest()[:32]}.lock")
    try:
        (state / "locks").mkdir(0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        yield False
        return
    except OSError as error:
        raise InputError(
            Problem(f"Cannot write here: {error.strerror}.", "Set $REPORTGEN_STATE to another folder.", str(state))
        ) from None
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def open_history(source: Source, create: bool) -> Iterator[History]:
    """If there is none and none is to be created, it is empty."""
    state, spec = _identity(source)
    path = state / "history.sqlite"
    try:
        if create and not path.exists():
            state.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        with closing(
            sqlite3.connect(path if path.exists() else ":memory:", timeout=60, isolation_level=None)
        ) as connection:
            connection.row_factory = sqlite3.Row
            _migrate(connection, history := History(connection, spec), path)
            history.follow_renaming(source, state.resolve().parent, create)
            yield history
    except sqlite3.DatabaseError as error:
        remedy = "Check that it can be written to; if it is damaged, restore it or move it aside."
        raise InputError(Problem(f"The history cannot be used: {error}.", remedy, str(path))) from None


def _migrate(connection: sqlite3.Connection, history: History, path: Path) -> None:
    def version() -> int:
        return connection.execute("PRAGMA user_version").fetchone()[0]

    if version() > len(_MIGRATIONS):
        raise InputError(Problem("This history was written by a newer reportgen.", "Upgrade reportgen.", str(path)))
    if version() < len(_MIGRATIONS):
        with history.transaction():
            for statement in (statement for migration in _MIGRATIONS[version() :] for statement in migration):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
