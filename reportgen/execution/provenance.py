"""What a report was made from, with what, and when."""

import os
import platform
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from reportgen.plan.tasks import Plan
from reportgen.version import __version__

_LIBRARIES = ("numpy", "scipy", "duckdb", "matplotlib", "weasyprint")


def report_time() -> datetime:
    """SOURCE_DATE_EPOCH fixes it, for reports that must come out byte for byte the same."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    return datetime.fromtimestamp(int(epoch), UTC) if epoch.isdecimal() else datetime.now().astimezone()


@cache
def versions() -> dict[str, str]:
    return {"reportgen": __version__, "Python": platform.python_version()} | {
        name: metadata.version(name) for name in _LIBRARIES
    }


def provenance_of(plan: Plan, now: datetime) -> dict[str, Any]:
    return {
        "generated": now.astimezone(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        "sources": dict(plan.sources),
        "options": {
            task.name: task.options.model_dump(mode="json", exclude={"title", "note", "body"}) for task in plan.tasks
        },
    }
