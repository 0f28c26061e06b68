import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses.anova.checks import checks_of, stray_subjects, welch_test
from reportgen.analyses.anova.layout import Arrangement, lay_out
from reportgen.analyses.anova.model import Anova
from reportgen.analyses.anova.options import Options
from reportgen.analyses.anova.plots import plots_of
from reportgen.analyses.conclusion_checks import practical_importance
from reportgen.analyses.sample import Streams
from reportgen.core.table import Table
from reportgen.numeric.cell_means import Hypothesis
from reportgen.numeric.design import subsets
from reportgen.numeric.inference import adjusted_p_values, chi_square_p_value, f_critical
from reportgen.numeric.rank_tests import kruskal_wallis
from reportgen.numeric.rounding import is_constant
from reportgen.result import Estimate, KeyEstimate, Result, Rows, Test

MOST_COMPARED_LEVELS = 50
MOST_DIFFERENCES_SHOWN = 28
_MOST_SLICES = 60
_MOST_SLICED_DIFFERENCES = 400


def compute(options: Options, table: Table, streams: Streams) -> Result:
    layout, sample, lost = lay_out(options, table)
    dropouts = [(layout.between.described(cell), int(lost[cell])) for cell in np.flatnonzero(lost)]
    if obstacle := _obstacle(options, layout, sample.rows, dropouts):
        return obstacle
    if not (fit := layout.fit()):
        return Result.undefined(sample.rows, "unreplicated", dropouts=dropouts)
    model = Anova(layout, fit, options.covariates, options.confidence)
    hypotheses = {names: model.test(names) for names in model.terms}
    if not any(each.ss_error for names, each in hypotheses.items() if set(names) >= set(options.within)):
        return Result.undefined(sample.rows, "no_scatter")

    alpha = 1 - options.confidence
    terms = [_term(model, names, hypotheses, alpha) for names in hypotheses]
    factors = {name: _factor(model, name) for name in options.factors}
    slices = [each for names in subsets(options.factors, 2) for name in names for each in _slices(model, names, name)]
    lead = _lead(model, terms, factors, slices)
    facts: dict[str, Any] = {"terms": terms, "factors": factors, "lead": lead, "dropouts": dropouts}
    facts |= {"subjects": len(layout.cells), "covariates": model.covariates, "df": fit.df}
    facts["slices"] = [each for each in slices if any(each["of"] == term["term"] and term["leads"] for term in terms)]
    facts["shown"], facts["compared"] = _shown_differences(facts)
    facts["matters"] = _matters(lead["all"], options.matters)

    differences = [each for group in (*factors.values(), *slices) for each in group["differences"]]
    estimates = [*_sums_of_squares(model, hypotheses), *_means(model), *(each["estimate"] for each in differences)]
    tests = [*_f_tests(model, hypotheses), *_one_way_tests(model), *(each["test"] for each in (*slices, *differences))]
    keys = tuple(
        KeyEstimate(
            "difference", each["estimate"].term, fit.df, (), (_matters([each], options.matters) or {}).get("class")
        )
        for place in range(1, MOST_COMPARED_LEVELS)
        for factor in factors.values()
        for each in factor["differences"][place - 1 : place]
        if not each["pair"][0]
    )
    apart = stray_subjects(model)
    checks = checks_of(model, hypotheses, facts, apart, table)
    plots = plots_of(model, facts, apart, table)
    defined = tuple(each for each in tests if not math.isnan(each.p))
    residuals = fit.residuals.ravel()
    by_row = {"position": layout.positions.ravel(), "fitted": layout.y.ravel() - residuals, "residual": residuals}
    return Result(sample.rows, tuple(estimates), defined, tuple(checks), facts, plots, keys=keys, by_row=by_row)


def _obstacle(options: Options, layout: Arrangement, rows: Rows, dropouts: list[Any]) -> Result | None:
    if not layout.y.size:
        return Result.undefined(rows, "no_subjects" if dropouts else "too_few_rows", needed=3, dropouts=dropouts)
    for name, levels in layout.levels.items():
        if len(levels) == 1:
            return Result.undefined(rows, "one_group", column=name, level=levels[0])
    if is_constant(layout.y):
        return Result.undefined(rows, "constant", column=options.y, value=float(layout.y[0, 0]))
    if empty := [layout.between.described(cell) for cell in np.flatnonzero(layout.counts == 0)]:
        return Result.undefined(rows, "empty_cells", cells=empty, dropouts=dropouts)
    return None


def _term(
    model: Anova, names: tuple[str, ...], everything: dict[tuple[str, ...], Hypothesis], alpha: float
) -> dict[str, Any]:
    """One `leads` if it is clear and no clear interaction holds it, so that it can be read by itself."""
    found, is_factorial = everything[names], names[0] not in model.covariates
    held = any(
        set(names) < set(other) and other[0] not in model.covariates and each.p() < alpha
        for other, each in everything.items()
    )
    return {
        "term": ":".join(names),
        "names": names,
        "p": found.p(),
        "f": found.f,
        "dfs": tuple(df * found.epsilon for df in found.dfs),
        "corrected": len(found.error) > 1,
        "is_factorial": is_factorial,
        "is_clear": found.p() < alpha,
        "held": held,
        "leads": is_factorial and found.p() < alpha and not held,
    }


def _factor(model: Anova, name: str) -> dict[str, Any]:
    levels, means = model.layout.levels[name], [model.mean(at) for at in model.settings([name])]
    low, high = (int(find([each.value for each in means])) for find in (np.argmin, np.argmax))
    widest = (min(low, high), max(low, high)) if low != high else (0, 1)
    pairs = model.pairs(name) if len(levels) <= MOST_COMPARED_LEVELS else [widest]
    differences = [model.difference(name, pair, {}) for pair in pairs]
    return {"levels": levels, "means": means, "differences": differences, "widest": differences[pairs.index(widest)]}


def _slices(model: Anova, names: tuple[str, ...], focal: str) -> list[dict[str, Any]]:
    """One factor's simple effects, at each combination of the others in an interaction."""
    sizes = {name: len(model.layout.levels[name]) for name in names}
    settings, pairs = model.settings([name for name in names if name != focal]), model.pairs(focal)
    if len(settings) > _MOST_SLICES or (len(names) > 2 and focal != min(sizes, key=sizes.__getitem__)):
        return []
    found = [model.test([focal], at) for at in settings]
    pairs = pairs if len(pairs) * len(settings) <= _MOST_SLICED_DIFFERENCES else []
    adjusted = adjusted_p_values(np.array([each.p() for each in found]), "holm").tolist()
    return [
        {
            "of": ":".join(names),
            "factor": focal,
            "at": [(name, model.layout.levels[name][place]) for name, place in at.items()],
            "test": replace(
                _f_test("simple_effect", f"{focal} | {model.term_of(at, ', ')}", each, model.confidence, True),
                p_adjusted=p,
            ),
            "differences": [model.difference(focal, pair, at) for pair in pairs],
        }
        for at, each, p in zip(settings, found, adjusted, strict=True)
    ]


def _lead(
    model: Anova, terms: list[dict[str, Any]], factors: dict[str, Any], slices: list[dict[str, Any]]
) -> dict[str, Any]:
    """The term that the headline is about, with the differences that tell it and `all` that bear on it."""
    candidates = [each for each in terms if each["leads"]]
    candidates = candidates or [each for each in terms if each["is_factorial"] and len(each["names"]) == 1]
    term = min(
        candidates, key=lambda each: (-len(each["names"]), np.nan_to_num(each["p"], nan=1), -np.nan_to_num(each["f"]))
    )
    if len(term["names"]) == 1:
        own = factors[term["term"]]
        return {**term, "told": [own["widest"]], "all": own["differences"]}
    focal = min(term["names"], key=lambda name: len(model.layout.levels[name]))
    sliced = [each["differences"] for each in slices if (each["of"], each["factor"]) == (term["term"], focal)]
    by_pair = [sorted(same, key=lambda each: each["estimate"].value) for same in zip(*sliced, strict=True)]
    told = max(by_pair, key=lambda same: same[-1]["estimate"].value - same[0]["estimate"].value, default=[])
    return {**term, "focal": focal, "told": told[:1] + told[-1:], "all": [each for own in sliced for each in own]}


def _shown_differences(facts: dict[str, Any]) -> tuple[list[dict[str, Any]], int]:
    """Averaged over a factor that it interacts with, a difference would mislead. Also how many there are in all."""
    held = {term["term"] for term in facts["terms"] if term["held"]}
    found = [*facts["lead"]["all"]] if len(facts["lead"]["names"]) > 1 else []
    found += [each for name, factor in facts["factors"].items() if name not in held for each in factor["differences"]]
    clearest = np.argsort([each["test"].p for each in found], kind="stable")[:MOST_DIFFERENCES_SHOWN]
    return [found[place] for place in sorted(clearest)], len(found)


def _matters(differences: list[dict[str, Any]], size: float | None) -> dict[str, Any] | None:
    if size is None or not differences:
        return None
    classes = {(practical_importance(each["estimate"], size) or {})["class"] for each in differences}
    return {"size": size, "class": next(each for each in ("matters", "undecided", "too_small") if each in classes)}


def _sums_of_squares(model: Anova, hypotheses: dict[tuple[str, ...], Hypothesis]) -> Iterator[Estimate]:
    within, errors = model.layout.within.levels, {}
    for names, found in hypotheses.items():
        term, own = ":".join(names), [name for name in names if name in within]
        errors["(residual)" if len(own) == len(within) else f"(residual: {':'.join(own) or 'subjects'})"] = (
            found.ss_error
        )
        yield Estimate("ss", term, found.ss, method="Type III")
        yield Estimate("ss_error", term, found.ss_error)
        yield Estimate(
            "partial_eta_squared", term, found.ss / (found.ss + found.ss_error) if found.ss_error else math.nan
        )
        yield from [Estimate("epsilon", term, found.epsilon, method="Greenhouse-Geisser")] * bool(own)
    yield from (Estimate("ss", term, ss) for term, ss in errors.items())


def _means(model: Anova) -> Iterator[Estimate]:
    layout = model.layout
    for names in subsets(list(layout.levels), 1):
        if len(settings := model.settings(names)) <= _MOST_SLICED_DIFFERENCES:
            for at in settings:
                yield model.mean(at)
                yield Estimate("n", model.term_of(at), int(layout.counts[layout.between.average(at) > 0].sum()))
    yield from map(model.slope, model.covariates)


def _f_test(name: str, term: str, found: Hypothesis, confidence: float, corrected: bool) -> Test:
    corrected = corrected and (len(found.error) > 1 or name == "f_greenhouse_geisser")
    dfs = tuple(df * found.epsilon for df in found.dfs) if corrected else found.dfs
    method = "Greenhouse-Geisser" if corrected else "Type III"
    return Test(name, term, found.f, dfs, found.p(corrected), method, f_critical(confidence, dfs[0], dfs[1]))


def _f_tests(model: Anova, hypotheses: dict[tuple[str, ...], Hypothesis]) -> Iterator[Test]:
    for names, found in hypotheses.items():
        term, contrasts = ":".join(names), len(found.error)
        yield _f_test("f", term, found, model.confidence, False)
        if names[-1] in model.layout.within.levels:
            yield _f_test("f_greenhouse_geisser", term, found, model.confidence, True)
        if contrasts > 1:
            w, p = found.mauchly()
            yield Test("mauchly", term, w, (contrasts * (contrasts + 1) // 2 - 1,), p, "chi-square approximation")


def _one_way_tests(model: Anova) -> Iterator[Test]:
    layout = model.layout
    if len(layout.levels) == 1 == len(layout.between.levels) and not model.covariates:
        (name,), df = layout.levels, layout.between.size - 1
        yield from filter(None, [welch_test(model, [name])])
        h = kruskal_wallis(layout.cells, layout.y[0])
        yield Test("kruskal_wallis", name, h, (df,), chi_square_p_value(h, df), "chi-square approximation")
