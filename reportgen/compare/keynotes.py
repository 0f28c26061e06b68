"""The part of a results file that later runs compare themselves with. It keeps that file's format."""

from collections.abc import Mapping
from typing import Any


def keynotes(results: Mapping[str, Any]) -> dict[str, Any]:
    kept = {
        key: results[key]
        for key in ("format", "title", "batch", "period", "changes", "reports", "incomplete")
        if key in results
    }
    provenance = {key: value for key, value in results["provenance"].items() if key != "generated"}
    return kept | {
        "provenance": provenance,
        "analyses": {name: _entry(each) for name, each in results["analyses"].items()},
    }


def _entry(entry: Mapping[str, Any]) -> dict[str, Any]:
    keys = {(each["name"], each["term"]) for each in entry["key_estimates"]}
    return {key: entry[key] for key in ("title", "status", "verdict", "rows", "key_estimates")} | {
        "estimates": [each for each in entry["estimates"] if (each["name"], each["term"]) in keys],
        "checks": [{"name": each["name"], "verdict": each["verdict"]} for each in entry["checks"]],
    }
