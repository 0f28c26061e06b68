"""The results file. Its format is a promise to users: change it only together with its version and a migration."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from reportgen.analyses.composer import Composed
from reportgen.core.period import Period
from reportgen.core.problems import InputError, Problem
from reportgen.document import blocks
from reportgen.document.markdown import plain_paragraphs
from reportgen.document.wording import term

FORMAT = 1


def results_of(
    title: str,
    batch: Mapping[str, str] | None,
    period: Period | None,
    provenance: Mapping[str, Any],
    analyses: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "title": title,
        "batch": batch,
        "period": period and {"name": period.name, "start": str(period.start), "end": str(period.end)},
        "changes": None,
        "provenance": provenance,
        "analyses": analyses,
    }


def overview_entries(
    batch: Mapping[str, Any], comparisons: Mapping[str, Composed], groups: blocks.Section
) -> dict[str, Any]:
    reports = [
        {key: report[key] for key in ("batch", "status", "rows")}
        | {"verdict": report["trust"], "results": report["links"].get("json")}
        for report in batch["reports"]
    ]
    return {
        "groups": {
            "title": groups.title,
            "status": "ok",
            "verdict": groups.trust,
            "headline": groups.headline,
            "is_finding": True,
        },
        "reports": reports,
        "skipped": batch["skipped"],
        "ungrouped_rows": batch["left_out"]["ungrouped"],
        "comparisons": {key: analysis_entry("comparison", composed) for key, composed in comparisons.items()},
    }


def encoded(results: Mapping[str, Any]) -> bytes:
    return (json.dumps(results, ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode()


def read_results(path: Path) -> dict[str, Any]:
    try:
        results = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(Problem(f"Cannot read the results: {error.strerror}.", "Check the path.", str(path))) from None
    except (ValueError, RecursionError):
        results = None
    if not isinstance(results, dict) or not isinstance(results.get("format"), int) or "analyses" not in results:
        raise InputError(Problem("This is not a results file.", "Name the NAME.json that a run wrote.", str(path)))
    if results["format"] > FORMAT:
        raise InputError(Problem("These results were written by a newer reportgen.", "Upgrade reportgen.", str(path)))
    return results


def notices_of(results: Mapping[str, Any]) -> list[str]:
    """What looks wrong in its data."""
    sources = results.get("provenance", {}).get("sources", {}).values()
    return [*results.get("shortages", ()), *(text for source in sources for text in source["notices"])]


def trust_of(entry: Mapping[str, Any]) -> str:
    return entry["verdict"] or "unchecked" if entry["status"] == "ok" else entry["status"]


def findings_of(results: Mapping[str, Any]) -> list[dict[str, str]]:
    """As the first page lists them."""
    entries = [
        *filter(None, [results.get("groups")]),
        *results.get("comparisons", {}).values(),
        *results.get("analyses", {}).values(),
    ]
    return [
        {
            "trust": trust_of(each),
            "mark": term(f"trust_{trust_of(each)}"),
            "title": each["title"],
            "headline": each["headline"],
        }
        for each in entries
        if each["is_finding"]
    ]


def analysis_entry(kind: str, composed: Composed) -> dict[str, Any]:
    result, section = composed.result, composed.section
    dropped = [
        {"cause": each.cause, "column": each.column or None, "count": each.count} for each in result.rows.dropped
    ]
    return {
        "type": kind,
        "title": section.title,
        "status": result.status,
        "verdict": result.verdict,
        "matters": result.facts.get("matters"),
        "rows": {"total": result.rows.total, "used": result.rows.used, "dropped": dropped},
        "headline": composed.headline,
        "is_finding": section.is_finding,
        "text": "\n\n".join(filter(None, [section.headline, *_prose(section.blocks)])) or composed.headline,
        "estimates": [
            {"name": each.name, "term": each.term}
            | {key: _number(getattr(each, key)) for key in ("value", "se", "low", "high")}
            | {"method": each.method}
            for each in result.estimates
        ],
        "key_estimates": [
            {"name": key.name, "term": key.term, "label": label, "unit": "".join(unit), "df": _number(key.df)}
            | {"basis": list(key.basis), "matters": key.matters, "null": key.null}
            for key, (label, *unit) in composed.quantities.items()
        ],
        "tests": [
            {
                "name": each.name,
                "term": each.term,
                "statistic": _number(each.statistic),
                "df": list(map(_number, each.df)),
            }
            | {key: _number(getattr(each, key)) for key in ("p", "p_adjusted", "critical")}
            | {"method": each.method}
            for each in result.tests
        ],
        "checks": [
            {
                "name": each.name,
                "verdict": each.verdict,
                "message": composed.check_messages[each.name],
                "rows": list(filter(None, each.rows)),
            }
            for each in result.checks
        ],
    }


def _number(value: float) -> float | None:
    if isinstance(value, int):
        return value
    # Adding zero turns -0.0 into 0.0.
    return float(value) + 0.0 if math.isfinite(value) else None


def _prose(content: Iterable[blocks.Block]) -> Iterable[str]:
    for block in content:
        if isinstance(block, blocks.Paragraph | blocks.Notice):
            yield block.text
        elif isinstance(block, blocks.Markdown):
            yield from plain_paragraphs(block.source)
        elif isinstance(block, blocks.Checks):
            yield from (f"{line.title}: {line.message}" for line in block.lines)
