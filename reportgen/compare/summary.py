"""The little that is kept of each report while a batch runs."""

import math
from collections.abc import Mapping
from typing import Any

from reportgen.document.blocks import TRUST_BEST_FIRST
from reportgen.spec.model import Analysis

MOST_KEY_ESTIMATES = 6


def summarise(results: Mapping[str, Any], analyses: Mapping[str, Analysis]) -> dict[str, Any]:
    entries = {name: _summary(entry, analyses[name]) for name, entry in results["analyses"].items()}
    statuses = {entry["status"] for entry in results["analyses"].values()}
    return {
        "status": "failed" if "failed" in statuses else "ok",
        "trust": max((entry["trust"] for entry in entries.values()), key=TRUST_BEST_FIRST.index, default="unchecked"),
        "analyses": entries,
    }


def _summary(entry: Mapping[str, Any], options: Analysis) -> dict[str, Any]:
    verdict = entry["verdict"] or "unchecked"
    keys = [row for row in entry["estimates"] if options.is_key(row["name"], row["term"]) and row["value"] is not None]
    # A difference is comparable only with one between the same two levels.
    arms = tuple(row["term"] for row in entry["estimates"] if row["name"] == "group_mean")
    return {
        "title": entry["title"],
        "trust": verdict if entry["status"] == "ok" else entry["status"],
        "concerns": [
            check["name"] for check in entry["checks"] if check["verdict"] == verdict in ("caution", "problem")
        ],
        "estimates": [{**row, "arms": arms, "df": _df(entry, row["term"])} for row in keys[:MOST_KEY_ESTIMATES]],
    }


def _df(entry: Mapping[str, Any], term: str) -> float:
    """Of the estimate's standard error."""
    tested = (row["df"][0] for row in entry["tests"] if (row["name"], row["term"]) == ("t", term))
    counted = (row["value"] - 1 for row in entry["estimates"] if (row["name"], row["term"]) == ("n", term))
    return next(tested, None) or next(counted, math.inf)
