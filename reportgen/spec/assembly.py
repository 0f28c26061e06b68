"""Builds a Spec from its source, collecting every problem on the way."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from reportgen.core.problems import Problem, listed, nearest, quoted, suggestion
from reportgen.spec.analysis import Analysis
from reportgen.spec.dataset import Dataset
from reportgen.spec.model import Settings, Spec
from reportgen.spec.source import Source
from reportgen.spec.validation import validate

MAX_ANALYSES = 500


def assemble(
    source: Source, types: Mapping[str, type[Analysis]], given: Collection[str] = ()
) -> tuple[Spec, list[Problem]]:
    """Where there are problems, the Spec holds only what is sound enough to be held against the data.

    `given` names the datasets that the caller supplies from memory.
    """
    settings, found = validate(Settings, source.content, source, ())
    settings, problems = settings or Settings(), [*source.problems, *found]

    datasets = {}
    declared: dict[str, Any] = {name: {} for name in given} | settings.datasets
    for name, content in declared.items():
        if dataset := _dataset(name, content, source, name in given, problems):
            datasets[name] = dataset

    analyses = {}
    if not settings.analyses and not found:
        problems.append(source.problem(("analyses",), "The spec has no analyses.", "Add one under `analyses:`."))
    elif len(settings.analyses) > MAX_ANALYSES:
        message = f"The spec has more than {MAX_ANALYSES} analyses."
        problems.append(source.problem(("analyses",), message, "Split it into several."))
    else:
        for name, content in settings.analyses.items():
            if analysis := _analysis(name, content, source, settings, types, declared, problems):
                analyses[name] = _ordered_in_time(analysis, datasets.get(analysis.data or ""))
    for name, analysis in analyses.items():
        for option, companion in analysis.companions().items():
            if companion.data not in declared:
                message, remedy = (
                    f"There is no dataset {quoted(companion.data)}.",
                    suggestion(companion.data or "", declared),
                )
                problems.append(source.problem(("analyses", name, option), message, remedy))
        quotable = [other for other in settings.analyses if _can_quote(analysis, analyses.get(other), settings)]
        for unknown in sorted(analysis.quotes() - set(quotable)):
            place = " in every report that has this text" if settings.batch else ""
            message = f"There is no analysis {quoted(unknown)} to quote{place}."
            problems.append(source.problem(("analyses", name, "body"), message, suggestion(unknown, quotable)))
    return Spec(source, settings, datasets, analyses), problems


def _ordered_in_time(analysis: Analysis, dataset: Dataset | None) -> Analysis:
    if dataset and dataset.time and getattr(analysis, "order_by", "") is None:
        return analysis.model_copy(update={"order_by": dataset.time})
    return analysis


def _can_quote(text: Analysis, other: Analysis | None, settings: Settings) -> bool:
    """An analysis that has problems of its own gets the benefit of the doubt."""
    return other is None or (other.reads_data and (not settings.batch or other.scope in ("both", text.scope)))


def _dataset(name: str, content: Any, source: Source, given: bool, problems: list[Problem]) -> Dataset | None:
    keys = ("datasets", name)
    content = {"path": content} if isinstance(content, str | Path) else content or {}
    dataset, found = validate(Dataset, content, source, keys)
    problems += found
    if dataset is None or any(dataset.conflicts()):
        return None
    if not (dataset.path or dataset.sql or dataset.database or given):
        if not found:
            problems.append(
                source.problem(
                    keys, f"The dataset {quoted(name)} has no source.", "Add `path:`, `sql:` or `database:`."
                )
            )
        return None
    # Read without an option that was meant for it, a file would only raise echoes of that mistake.
    ignored = {key for key in content if content[key] is not None} & Dataset.model_fields.keys()
    return None if ignored - dataset.model_fields_set - {"columns", "id"} else dataset


def _analysis(
    name: str,
    content: Any,
    source: Source,
    settings: Settings,
    types: Mapping[str, type[Analysis]],
    datasets: Collection[str],
    problems: list[Problem],
) -> Analysis | None:
    keys = ("analyses", name)
    written = content.get("type") if isinstance(content, Mapping) else None
    if not isinstance(written, str):
        remedy = f"Add `type:` with one of {listed(types)}."
        problems.append(source.problem(keys, f"The analysis {quoted(name)} has no type.", remedy))
        return None
    if written not in types:
        message = f"Unknown type of analysis {quoted(written)}."
        problems.append(source.problem((*keys, "type"), message, suggestion(written, types)))
    if not (kind := written if written in types else nearest(written, types)):
        return None
    analysis, found = validate(types[kind], content, source, keys)
    problems += found
    if analysis is None:
        return None
    filled = {key: getattr(settings, key) for key in ("confidence", "seed") if key not in analysis.model_fields_set}
    if analysis.reads_data and analysis.data not in datasets:
        if analysis.data is None and len(datasets) == 1:
            filled["data"] = next(iter(datasets))
        elif not datasets:
            problems.append(source.problem(("datasets",), "The spec has no datasets.", "Add one under `datasets:`."))
        elif analysis.data is None:
            remedy = f"Add `data:` with one of {listed(datasets)}."
            problems.append(source.problem(keys, f"The analysis {quoted(name)} does not name its dataset.", remedy))
        else:
            message = f"There is no dataset {quoted(analysis.data)}."
            problems.append(source.problem((*keys, "data"), message, suggestion(analysis.data, datasets)))
    return analysis.model_copy(update=filled)
