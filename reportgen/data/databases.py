"""Runs one query, read-only. Nothing that leaves this module holds a password."""

import os
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from reportgen.data.expressions import typed_param

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"://[^:/@]*:(.*)@|[?&]\w*(?:password|pwd)=([^&]*)", re.IGNORECASE)
_QUOTED_OR_PARAM = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$([A-Za-z_]\w*)(?![\w$])""", re.DOTALL)
_SQLITE_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}

Answer = tuple[list[str], Sequence[Sequence[Any]]]


class QueryFailed(Exception):
    pass


def shown_url(url: str) -> str:
    """As the spec has it, without its credentials or options."""
    return re.sub(r"://.*@", "://", url).partition("?")[0]


def run_query(url: str, query: str, params: Mapping[str, str], folder: Path) -> Answer:
    names = [name for name in _QUOTED_OR_PARAM.findall(query) if name]
    if lacking := [name for name in names if name not in params]:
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
    bound = {name: typed_param(params[name]) for name in names}
    try:
        if full.startswith("sqlite:///"):
            return _from_sqlite(folder / full.removeprefix("sqlite:///"), query, bound)
        return _from_postgresql(full, query, bound)
    except Exception as error:
        message = str(getattr(error, "orig", None) or error).strip()
        for secret in sorted(filter(None, {*secrets, *map(unquote, secrets), full}), key=len, reverse=True):
            message = message.replace(secret, "***")
    # Outside the handler, so that the driver's own exception, which may quote the URL, is not attached.
    raise QueryFailed(message.partition("\n")[0].rstrip("."))


def _from_sqlite(path: Path, query: str, bound: Mapping[str, object]) -> Answer:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        # Read-only alone would still let ATTACH and VACUUM INTO make files.
        connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY
        )
        cursor = connection.execute(
            query, {name: each if isinstance(each, int | float) else str(each) for name, each in bound.items()}
        )
        return [column[0] for column in cursor.description], cursor.fetchall()


def _from_postgresql(url: str, query: str, bound: Mapping[str, object]) -> Answer:
    if not re.match(r"postgres(ql)?(\+psycopg)?://", url):
        raise QueryFailed("the URL must start with sqlite:/// or postgresql://")
    try:
        import psycopg  # noqa: F401
        import sqlalchemy
    except ImportError:
        raise QueryFailed("PostgreSQL needs an extra: pip install 'reportgen[postgresql]'") from None
    address = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool, connect_args={"connect_timeout": 20})
    statement = _QUOTED_OR_PARAM.sub(
        lambda match: f"%({match[1]})s" if match[1] else match[0], query.replace("%", "%%")
    )
    # A server-side cursor takes exactly one query, so none can end the read-only transaction and go on to write.
    with engine.connect().execution_options(postgresql_readonly=True, stream_results=True) as connection:
        result = connection.exec_driver_sql(statement, dict(bound) or {"": None})
        return list(result.keys()), result.fetchall()
