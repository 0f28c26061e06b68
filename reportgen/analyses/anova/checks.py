import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.analyses import thresholds
from reportgen.analyses.anova.layout import Arrangement
from reportgen.analyses.anova.model import Anova
from reportgen.analyses.conclusion_checks import Refit, robustness_check, sample_size_check
from reportgen.analyses.line_checks import all_but
from reportgen.analyses.sample_checks import (
    MOST_FLAGGED,
    most_moved,
    no_outliers,
    normality_check,
    outlier_check,
    outlier_verdict,
    stray_rows,
)
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats, Integers
from reportgen.numeric.cell_means import Hypothesis, cell_means, welch
from reportgen.numeric.inference import Inference, f_p_value
from reportgen.numeric.least_squares import least_squares
from reportgen.numeric.ranks import midranks, tie_codes
from reportgen.numeric.spread import spread_between
from reportgen.result import Check, Estimate, Test, Verdict

_MOST_REFITTED_DIFFERENCES = 30


def checks_of(
    model: Anova, hypotheses: dict[tuple[str, ...], Hypothesis], facts: dict[str, Any], apart: Integers, table: Table
) -> Iterator[Check]:
    """`apart` are places in the layout's values, flattened."""
    layout, lead = model.layout, facts["lead"]
    subjects = np.unique(apart % len(layout.cells))
    rest = _refit(model, layout.only(all_but(subjects, len(layout.cells)))) if len(apart) else model
    spread, evened = _spread_check(rest or model)
    yield from (of_covariates := list(_covariate_checks(rest or model)))
    is_masked = any(each.name == "linearity" and each.verdict == "problem" for each in of_covariates)
    yield _outliers_check(
        model, rest, lead, table.row_names(layout.positions.ravel()[apart[:MOST_FLAGGED]]), len(apart)
    )
    yield Check("equal_variance", "unknown", "masked") if is_masked else spread
    yield normality_check(evened, layout.y.size)
    hypotheses = {names: rest.test(names) for names in hypotheses} if rest and len(apart) else hypotheses
    yield _sphericity_check(hypotheses, 1 - model.confidence)
    yield _sample_size_check(model, facts)
    yield _robustness(model, lead, subjects, table)


def _refit(model: Anova, layout: Arrangement) -> Anova | None:
    fit = layout.fit()
    return (
        replace(model, layout=layout, fit=fit, _criticals={}) if fit and len(fit.kept) == len(model.fit.kept) else None
    )


def tested_residuals(model: Anova) -> Floats:
    """Of repeated measures, without each subject's own level, which no comparison within subjects depends on."""
    residuals = model.fit.residuals
    return residuals if len(residuals) == 1 else residuals - residuals.mean(axis=0)


def stray_subjects(model: Anova) -> Integers:
    """A subject's farthest value. One that is usual for its own cell shows only that the cell is widely spread."""
    layout, residuals, found = model.layout, tested_residuals(model), []
    n, counts = len(layout.cells), layout.counts[layout.cells]
    farthest = np.abs(residuals).argmax(axis=0)
    layers = [residuals] + [model.fit.residuals.mean(axis=0)[None]] * (len(residuals) > 1 and layout.between.size > 1)
    for layer in layers:
        scaled = layer / np.sqrt(np.maximum(1 - 1 / counts, 0.5))
        # Of two measurements, each residual mirrors the other.
        scaled = scaled[:1] if len(scaled) == 2 else scaled
        suspects = np.array(list(dict.fromkeys(stray_rows(scaled.ravel()) % n)), dtype=np.intp)
        others = all_but(suspects, n)
        for cell in np.unique(layout.cells[suspects]):
            own, peers = suspects[layout.cells[suspects] == cell], scaled[:, others & (layout.cells == cell)]
            centre, limit = peers.mean(axis=1, keepdims=True) if peers.size else 0, 0.0
            if peers.shape[1] >= thresholds.FEWEST_IN_LEVEL:
                critical = Inference(1 - 5 * thresholds.OUTLIER_ALPHA / peers.size).critical(peers.size - len(peers))
                limit = critical * math.sqrt(float(peers.var(axis=1, ddof=1).max()))
            distances = scaled[:, own] - centre
            is_spread = (
                len(scaled) == 1 < layout.between.size
                and distances.min() < 0 < distances.max()
                and len(own) == len(suspects)
            )
            found += own[np.abs(distances).max(axis=0) > limit * (1 + is_spread)].tolist()
    subjects = np.array(list(dict.fromkeys(found)), dtype=np.intp)
    subjects = subjects[np.argsort(-np.abs(residuals[farthest[subjects], subjects]), kind="stable")]
    return farthest[subjects] * n + subjects


def _outliers_check(model: Anova, rest: Anova | None, lead: dict[str, Any], names: Sequence[Any], count: int) -> Check:
    if not count:
        return no_outliers(model.layout.y.size)
    name = lead.get("focal") or lead["names"][0]
    compared = [*lead["told"], *lead["all"][:_MOST_REFITTED_DIFFERENCES]] or [model.difference(name, (0, 1), {})]

    def again(found: dict[str, Any]) -> Estimate:
        at = {other: model.layout.levels[other].index(level) for other, level in found["at"]}
        return rest.difference(name, found["pair"], at)["estimate"] if rest else Estimate("difference", "", math.nan)

    reported, without = most_moved((each["estimate"], again(each)) for each in compared)
    inflation = reported.se / without.se if without.se > 0 else math.inf
    moved = next(each for each in compared if each["estimate"] is reported)
    verdict = outlier_verdict(reported, without, inflation)
    return outlier_check(verdict, "stray", names, count, reported=reported, without=without, moved=moved)


def _spread_check(model: Anova) -> tuple[Check, Floats]:
    """Also the residuals with any unequal spread taken out."""
    layout, residuals = model.layout, tested_residuals(model)
    counts = layout.counts[layout.cells]
    residuals = residuals[: 1 if len(residuals) == 2 else None]
    plain = residuals[:, counts > 1].T.ravel()
    if layout.between.size == 1:
        return Check("equal_variance", "unknown", "one_group", applies=False), plain
    own = model.fit.residuals
    series = own if len(own) == 1 else [own.mean(axis=0), own[-1] - own[0]]
    found = [spread for values in series if (spread := spread_between(layout.cells, values))]
    if not found:
        return Check("equal_variance", "unknown", "few"), plain
    spread = min(found, key=lambda each: each.p)
    verdict = thresholds.SPREAD.verdict(spread.p * len(found), spread.ratio, len(layout.cells))
    if verdict in ("ok", "unknown"):
        return Check("equal_variance", verdict, "even" if verdict == "ok" else "few"), plain
    ends = (layout.between.described(int(find(spread.sd))) for find in (np.nanargmax, np.nanargmin))
    facts = {"widest": next(ends), "narrowest": next(ends), "ratio": spread.ratio}
    return Check("equal_variance", verdict, "uneven", facts), spread.evened if len(own) == 1 else plain


def _sphericity_check(hypotheses: dict[tuple[str, ...], Hypothesis], alpha: float) -> Check:
    """The prose always goes by the corrected tests, so a departure misleads only a reader of the plain ones."""
    repeated = {":".join(names): each for names, each in hypotheses.items() if len(each.error) > 1 and each.ss_error}
    if not repeated:
        return Check("sphericity", "ok", "two_levels", applies=False)
    term, worst = min(repeated.items(), key=lambda each: each[1].epsilon)
    p, facts = worst.mauchly()[1], {"term": term, "epsilon": worst.epsilon}
    overturned = [name for name, each in repeated.items() if each.p(corrected=False) < alpha <= each.p()]
    if overturned:
        return Check("sphericity", "caution", "overturned", facts | {"overturned": overturned})
    if worst.epsilon < thresholds.SPHERICAL and p < 0.05:
        return Check("sphericity", "caution", "unequal", facts)
    verdict: Verdict = "unknown" if math.isnan(p) or worst.df_residual < thresholds.FEW_ROWS - 1 else "ok"
    return Check("sphericity", verdict, "few" if verdict == "unknown" else "spherical", facts)


def _covariate_checks(model: Anova) -> Iterator[Check]:
    """Adjusted means assume one straight line for all cells."""
    layout = model.layout
    if left_out := [name for name in model.covariate_names if name not in model.covariates]:
        yield Check("collinearity", "caution", "covariates", {"left_out": left_out})
    if not model.covariates:
        return
    y, covariates = layout.y.mean(axis=0), layout.covariates[model.fit.kept]
    sse, df = float((model.fit.residuals.mean(axis=0) ** 2).sum()), model.fit.df
    curved = cell_means(
        y[None], layout.cells, np.vstack([covariates, (covariates - covariates.mean(axis=1)[:, None]) ** 2])
    )
    members = np.split(np.argsort(layout.cells, kind="stable"), np.cumsum(layout.counts)[:-1])
    separate = [least_squares(covariates[:, rows], y[rows]) for rows in members]
    freer = {
        "bent": (float(curved.error[0, 0]), curved.df),
        "unparallel": (sum(fit.sse for fit in separate), sum(fit.df_error for fit in separate)),
    }
    trials = [
        (
            f_p_value(max(sse - own, 0) / (df - left) / (own / left), df - left, left) if own else 0.0,
            1 - own / left / (sse / df),
            name,
        )
        for name, (own, left) in freer.items()
        if 1 < left < df and sse
    ]
    if not trials:
        yield Check("linearity", "unknown", "few")
        return
    p, share, finding = min(trials)
    verdict = thresholds.CURVE.verdict(p * len(trials), share, len(y))
    yield Check("linearity", verdict, {"ok": "parallel", "unknown": "few"}.get(verdict, finding), {"share": share})


def _sample_size_check(model: Anova, facts: dict[str, Any]) -> Check:
    layout, lost = model.layout, sum(count for _, count in facts["dropouts"])
    sizes = [np.bincount(codes, layout.counts).min() for codes in layout.between.grid.values()]
    unit = ("subjects" if layout.within.levels else "rows") + " in the smallest group" * bool(sizes)
    check = sample_size_check(int(min(sizes, default=len(layout.cells))), model.fit.df, unit, facts["matters"])
    if check.verdict != "problem" and (share := lost / (lost + len(layout.cells))) >= thresholds.MISSING_CAUTION:
        return Check(
            "sample_size", "problem" if share >= thresholds.MISSING_PROBLEM else "caution", "dropout", {"share": share}
        )
    return check


def welch_test(model: Anova, names: Sequence[str]) -> Test | None:
    """None unless every cell has a variance of its own."""
    layout = model.layout
    if layout.counts.min() < 2 or model.covariates or layout.within.levels:
        return None
    variances = np.bincount(layout.cells, model.fit.residuals[0] ** 2) / (layout.counts - 1)
    if variances.min() <= 1e-20 * variances.max():
        return None
    f, dfs = welch(layout.between.contrasts(names, {}), model.fit.parameters[:, 0], variances, layout.counts)
    return Test("welch", ":".join(names), f, dfs, f_p_value(f, *dfs), "unequal variances")


def _robustness(model: Anova, lead: dict[str, Any], apart: Integers, table: Table) -> Check:
    layout, names, refits = model.layout, lead["names"], []
    if found := welch_test(model, names):
        refits.append(Refit("welch", 0, found.p))
    distances = np.abs(tested_residuals(model)).max(axis=0) / layout.counts[layout.cells]
    left_out = apart if len(apart) else np.array([distances.argmax()])
    variants = {}
    if layout.y.size <= thresholds.REFITTED_ROWS:
        variants["without"] = layout.only(all_but(left_out, len(layout.cells)))
        # Ranks bend the scale, and so make and unmake interactions.
        if len(layout.levels) == 1 and not model.covariates:
            variants["ranks"] = replace(layout, y=midranks(tie_codes(layout.y.ravel())).reshape(layout.y.shape))
    refits += [
        Refit(name, 0, other.test(names).p()) for name, each in variants.items() if (other := _refit(model, each))
    ]
    rows = table.row_names(layout.positions[0, left_out[:5]])
    facts = {"left_out": rows, "left_out_count": len(left_out)}
    return robustness_check(Refit("", 0, lead["p"]), refits, 1 - model.confidence, **facts)
