"""The little that a comparison needs of each report's results."""

from collections.abc import Mapping
from typing import Any

from reportgen.document.blocks import TRUST_BEST_FIRST


def summarise(results: Mapping[str, Any]) -> dict[str, Any]:
    entries = {name: _summary(entry) for name, entry in results["analyses"].items()}
    statuses = {entry["status"] for entry in results["analyses"].values()}
    return {
        "status": "failed" if "failed" in statuses else "ok",
        "trust": max((entry["trust"] for entry in entries.values()), key=TRUST_BEST_FIRST.index, default="unchecked"),
        "analyses": entries,
        "changes": results.get("changes"),
    }


def concerns_of(entry: Mapping[str, Any]) -> list[str]:
    """The checks that earned an analysis its caution or its problem."""
    return [
        check["name"] for check in entry["checks"] if check["verdict"] == entry["verdict"] in ("caution", "problem")
    ]


def _summary(entry: Mapping[str, Any]) -> dict[str, Any]:
    verdict = entry["verdict"] or "unchecked"
    estimates = {(row["name"], row["term"]): row for row in entry["estimates"]}
    return {
        "title": entry["title"],
        "trust": verdict if entry["status"] == "ok" else entry["status"],
        "concerns": concerns_of(entry),
        "estimates": [estimates[key["name"], key["term"]] | key for key in entry["key_estimates"]],
    }
