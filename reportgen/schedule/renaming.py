"""Whether a spec is an earlier one under a new name."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.core.withheld import comparable


def likeness(spec: Mapping[str, Any], provenances: Sequence[Mapping[str, Any]]) -> int:
    """Between a spec's content and a run's reports, the last of which is the single one or the overview.

    It is zero unless both chose the very same rows. Another client's spec, made from the same pattern, must not
    be compared with this one's past.
    """
    sources, options = (
        {name: each for own in provenances for name, each in own[key].items()} for key in ("sources", "options")
    )
    datasets, analyses = (
        {
            name: {"path": each} if isinstance(each, str) else _entries(each)
            for name, each in _entries(spec.get(key)).items()
        }
        for key in ("datasets", "analyses")
    )
    kept = analyses.keys() & options.keys()
    is_same = (
        2 * len(kept) >= max(len(analyses), len(options))
        and _entries(spec.get("params")) == provenances[-1]["params"]
        and all(name in datasets and _reads_the_same(datasets[name], then) for name, then in sources.items())
        and all(comparable(analyses[name].get("where")) == comparable(options[name].get("where")) for name in kept)
    )
    alike = (options[name].get(key) in (value, [value]) for name in kept for key, value in analyses[name].items())
    return sum(alike) if is_same else 0


def _entries(content: Any) -> Mapping[str, Any]:
    return content if isinstance(content, Mapping) else {}


def _reads_the_same(dataset: Mapping[str, Any], then: Mapping[str, Any]) -> bool:
    # A URL is recorded without its credentials and options.
    place = str(dataset.get("path") or dataset.get("database") or "").replace("\\", "/")
    if "database" in dataset:
        place = place.partition("?")[0].rpartition("@")[2].rpartition("://")[2]
    query = dataset.get("query") or (str(dataset.get("sql") or "").strip().removesuffix(";").strip() or None)
    return (
        place == (then["path"] or "").rpartition("://")[2]
        and comparable(dataset.get("where")) == comparable(then["where"])
        and comparable(query) == comparable(then["query"])
    )
