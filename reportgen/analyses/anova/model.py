"""Tests, means and differences of a fitted layout, by the names of its factors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

import numpy as np

from reportgen.analyses.anova.layout import Arrangement, Levels
from reportgen.numeric.arrays import Floats
from reportgen.numeric.cell_means import CellMeans, Hypothesis
from reportgen.numeric.design import subsets
from reportgen.numeric.inference import Inference
from reportgen.numeric.studentised_range import range_critical, range_p_value
from reportgen.result import Estimate, Test


@dataclass(frozen=True)
class Anova:
    layout: Arrangement
    fit: CellMeans
    covariate_names: Sequence[str]
    confidence: float
    _criticals: dict[int, float] = field(default_factory=dict)

    @property
    def covariates(self) -> list[str]:
        """Those that have a slope."""
        return [self.covariate_names[index] for index in self.fit.kept]

    @property
    def terms(self) -> list[tuple[str, ...]]:
        """In order of their errors: those between subjects, and then those of each effect within them."""
        between = [(), *((name,) for name in self.covariates), *subsets(list(self.layout.between.levels), 1)]
        within = subsets(list(self.layout.within.levels), 0)
        return [first + second for second in within for first in between if first + second]

    def _padded(self, cells: Floats) -> Floats:
        return np.concatenate([cells, np.zeros((*cells.shape[:-1], len(self.covariates)))], axis=-1)

    def test(self, names: Sequence[str], at: Levels | None = None) -> Hypothesis:
        between = self._padded(self.layout.between.contrasts(names, at or {}))
        if names[0] in self.covariates:
            between = np.eye(between.shape[1])[[self.layout.between.size + self.covariates.index(names[0])]]
        return self.fit.test(between, self.layout.within.contrasts(names, at or {}))

    def _estimate(self, name: str, term: str, value: float, se: float, critical: float, method: str) -> Estimate:
        return (
            Estimate(name, term, value, se, value - critical * se, value + critical * se, method)
            if se
            else Estimate(name, term, value)
        )

    def term_of(self, at: Levels, joint: str = ":") -> str:
        return joint.join(f"{name}[{self.layout.levels[name][place]}]" for name, place in at.items())

    def _weights(self, at: Levels) -> tuple[Floats, Floats]:
        return self._padded(self.layout.between.average(at)), self.layout.within.average(at)

    def mean(self, at: Levels) -> Estimate:
        critical = Inference(self.confidence).critical(self.fit.df)
        return self._estimate("mean", self.term_of(at), *self.fit.combination(*self._weights(at)), critical, "t")

    def slope(self, name: str) -> Estimate:
        between = np.eye(len(self.fit.parameters))[self.layout.between.size + self.covariates.index(name)]
        found = self.fit.combination(between, self.layout.within.average({}))
        return self._estimate("coefficient", name, *found, Inference(self.confidence).critical(self.fit.df), "t")

    def settings(self, names: Sequence[str]) -> list[dict[str, int]]:
        places = product(*(range(len(self.layout.levels[name])) for name in names))
        return [dict(zip(names, each, strict=True)) for each in places]

    def pairs(self, name: str) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.layout.levels[name])), 2))

    def difference(self, name: str, pair: tuple[int, int], at: Levels) -> dict[str, Any]:
        """By Tukey's method or, since repeated measures need not be spherical, by Bonferroni's."""
        levels, df, is_within = self.layout.levels[name], self.fit.df, name in self.layout.within.levels
        earlier, later = (self._weights({**at, name: place}) for place in pair)
        weights = (later[0], later[1] - earlier[1]) if is_within else (later[0] - earlier[0], later[1])
        value, se = self.fit.combination(*weights)
        k, count, t = len(levels), math.comb(len(levels), 2), value / se if se else math.nan
        p = Inference().p_value(t, df)
        if is_within:
            critical, adjusted = Inference(1 - (1 - self.confidence) / count).critical(df), min(p * count, 1)
        else:
            if k not in self._criticals:
                self._criticals[k] = range_critical(self.confidence, k, df) / math.sqrt(2)
            critical, adjusted = self._criticals[k], range_p_value(abs(t) * math.sqrt(2), k, df) if se else p
        term, method = f"{name}[{levels[pair[1]]} - {levels[pair[0]]}]", "Bonferroni" if is_within else "Tukey"
        term += f" | {self.term_of(at, ', ')}" if at else ""
        return {
            "factor": name,
            "earlier": levels[pair[0]],
            "later": levels[pair[1]],
            "pair": pair,
            "at": [(other, self.layout.levels[other][place]) for other, place in at.items()],
            "estimate": self._estimate("difference", term, value, se, critical, method),
            "test": Test("pairwise", term, t, (df,), p, method, critical, adjusted),
        }
