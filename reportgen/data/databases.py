"""Runs one query, read-only. Nothing that leaves this module holds a password."""

import os
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, unquote

from reportgen.data.binding import for_postgresql, for_sqlite, params_in

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"://[^:/@]*:(.*)@|[?&]\w*(?:password|pwd)=([^&]*)", re.IGNORECASE)
# No such operator or function, and types that do not match.
_TYPE_MISMATCHES = (b"42883", b"42804")

Answer = tuple[list[str], Sequence[Sequence[Any]]]


class QueryFailed(Exception):
    pass


def shown_url(url: str) -> str:
    """As the spec has it, without its credentials or options."""
    return re.sub(r"://.*@", "://", url).partition("?")[0]


def run_query(url: str, query: str, params: Mapping[str, str], folder: Path, zone: str) -> Answer:
    if lacking := [each[1] for each in params_in(query) if each[1] not in params]:
        raise QueryFailed(f"the parameter {lacking[0]!r} has no value under `params`")
    if unset := [name for name in _VARIABLE.findall(url) if name not in os.environ]:
        raise QueryFailed(f"the environment variable {unset[0]} is not set")
    # Before the @, a secret may hold characters that mean something in a URL.
    full = _VARIABLE.sub(
        lambda match: quote(os.environ[match[1]], safe="") if "@" in url[match.end() :] else os.environ[match[1]], url
    )
    secrets = [os.environ[name] for name in _VARIABLE.findall(url)] + [
        each for found in _PASSWORD.findall(full) for each in found
    ]
    try:
        if full.startswith("sqlite:///"):
            return _from_sqlite(folder / full.removeprefix("sqlite:///"), query, params)
        return _from_postgresql(full, query, params, zone)
    except Exception as error:
        message = str(getattr(error, "orig", None) or error).strip()
        for secret in sorted(filter(None, {*secrets, *map(unquote, secrets), full}), key=len, reverse=True):
            message = message.replace(secret, "***")
    # Outside the handler, so that the driver's own exception, which may quote the URL, is not attached.
    raise QueryFailed(message.partition("\n")[0].rstrip("."))


def sqlite_uri(path: PurePath) -> str:
    """With no host, which SQLite refuses: a network share's server has to be part of the path."""
    place = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if place.startswith('/') else '/'}{place}?mode=ro"


def _permission(action: int, name: str | None, argument: str | None, *_: object) -> int:
    """Read-only alone would still let ATTACH and VACUUM INTO make files, and PRAGMA change settings.

    Writes need no ban here, and cannot have one: json_each and the full-text index prepare some that they never run.
    """
    sets = action == sqlite3.SQLITE_PRAGMA and argument is not None and not str(name).endswith(("info", "list"))
    return sqlite3.SQLITE_DENY if sets or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


def _from_sqlite(path: Path, query: str, params: Mapping[str, str]) -> Answer:
    with closing(sqlite3.connect(sqlite_uri(path.absolute()), uri=True)) as connection:
        connection.execute("PRAGMA query_only = true")
        connection.set_authorizer(_permission)
        cursor = connection.execute(*for_sqlite(query, params))
        if cursor.description is None:
            raise QueryFailed("it gives no table")
        return [column[0] for column in cursor.description], cursor.fetchall()


def _from_postgresql(url: str, query: str, params: Mapping[str, str], zone: str) -> Answer:
    if not re.match(r"postgres(ql)?(\+psycopg)?://", url):
        raise QueryFailed("the URL must start with sqlite:/// or postgresql://")
    try:
        import psycopg
        import sqlalchemy
    except ImportError:
        raise QueryFailed("PostgreSQL needs an extra: pip install 'reportgen[postgresql]'") from None
    address = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool, connect_args={"connect_timeout": 20})
    with engine.connect().execution_options(postgresql_readonly=True) as connection:
        driver: Any = connection.connection.driver_connection

        def mismatch_in(probe: str) -> int | None:
            """Only parsed, and never run."""
            answer, fields = driver.pgconn.prepare(b"", probe.encode()), psycopg.pq.DiagnosticField
            if answer.error_field(fields.SQLSTATE) not in _TYPE_MISMATCHES:
                return None
            return int(answer.error_field(fields.STATEMENT_POSITION) or 1) - 1

        statement, bound = for_postgresql(query, params, mismatch_in)
        # The query's own days and midnights are then the report's, and not the server's.
        connection.exec_driver_sql("SELECT set_config('TimeZone', %s, true)", (zone,))
        # A server-side cursor takes exactly one query, so none can end the read-only transaction and go on to write.
        result = connection.execution_options(stream_results=True).exec_driver_sql(statement, bound or {"": None})
        return list(result.keys()), result.fetchall()
