"""Arranges a table as subjects in cells, each with a value for every measurement."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analyses.anova.options import Options
from reportgen.analyses.sample import Sample, complete_rows
from reportgen.core.table import Table
from reportgen.numeric.arrays import Floats, Integers, Mask
from reportgen.numeric.cell_means import CellMeans, cell_means
from reportgen.numeric.design import Design, Predictor
from reportgen.result import Dropped

Levels = Mapping[str, int]
"""Some factors, each at the level of this place."""


@dataclass(frozen=True)
class Factors:
    """Fully crossed. With none, there is one cell."""

    levels: dict[str, tuple[str, ...]]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.levels.values()))

    @cached_property
    def grid(self) -> dict[str, Integers]:
        """Each cell's level of each factor."""
        shape = list(map(len, self.levels.values()))
        return dict(zip(self.levels, np.indices(shape).reshape(len(shape), self.size), strict=True))

    def cells_of(self, codes: Mapping[str, Integers], count: int) -> Integers:
        cells = np.zeros(count, dtype=np.intp)
        for name, levels in self.levels.items():
            cells = cells * len(levels) + codes[name]
        return cells

    def described(self, cell: int | np.intp) -> list[tuple[str, str]]:
        return [(name, levels[self.grid[name][cell]]) for name, levels in self.levels.items()]

    def average(self, at: Levels) -> Floats:
        """Equal weights for the cells at these levels."""
        inside = np.ones(self.size)
        for name in at.keys() & self.levels.keys():
            inside *= self.grid[name] == at[name]
        return inside / inside.sum()

    def contrasts(self, names: Sequence[str], at: Levels) -> Floats:
        """Of the effect of those of these factors that are here, among the cells at some levels of the others."""
        if not (own := tuple(name for name in self.levels if name in names)):
            return self.average(at)[None]
        design = Design(
            tuple(Predictor(name, self.levels[name]) for name in own), (own,) * (len(own) > 1), coding="sum"
        )
        places = (place for place, column in enumerate(design.columns) if len(column.parts) == len(own))
        return design.matrix(self.grid, places) * self.average(at)


@dataclass(frozen=True)
class Arrangement:
    between: Factors
    within: Factors
    cells: Integers
    y: Floats
    """A row for each measurement and a column for each subject, as in `positions`."""
    covariates: Floats
    positions: Integers
    """In the table."""

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        return self.between.levels | self.within.levels

    @property
    def counts(self) -> Integers:
        return np.bincount(self.cells, minlength=self.between.size)

    def only(self, subjects: Mask) -> "Arrangement":
        arrays = {name: getattr(self, name)[..., subjects] for name in ("cells", "y", "covariates", "positions")}
        return replace(self, **arrays)

    def fit(self) -> CellMeans | None:
        """None if a cell is empty, or nothing is left to measure the error by."""
        if not self.counts.all() or len(self.cells) <= self.between.size:
            return None
        fit = cell_means(self.y, self.cells, self.covariates)
        return fit if fit.df > 0 else None


def lay_out(options: Options, table: Table) -> tuple[Arrangement, Sample, Integers]:
    """Also how many subjects each cell lost for lacking a measurement."""
    names = [*options.between, *filter(None, [options.subject]), *options.within, options.y, *options.covariates]
    sample = complete_rows(table, names)
    columns = {name: sample.column(name) for name in options.factors}
    between, within = (
        Factors({name: columns[name].levels for name in own}) for own in (options.between, options.within)
    )
    codes = {name: column.values for name, column in columns.items()}
    cells, places, lost = between.cells_of(codes, sample.n), np.arange(sample.n)[None], np.zeros(between.size, np.intp)
    if options.subject and sample.n:
        places = np.full((within.size, len(table[options.subject].levels)), -1)
        places[within.cells_of(codes, sample.n), sample[options.subject]] = np.arange(sample.n)
        complete = places.min(axis=0) >= 0
        places, lost = places[:, complete], _lost_subjects(table, options.subject, between, complete)
    covariates = np.array([sample[name][places[0]] for name in options.covariates]).reshape(
        len(options.covariates), places.shape[1]
    )
    layout = Arrangement(
        between, within, cells[places[0]], sample[options.y][places], covariates, sample.in_table(places)
    )
    return layout, sample.only(places.ravel(), Dropped("incomplete", 0, options.subject or "")), lost


def _lost_subjects(table: Table, subject: str, between: Factors, complete: Mask) -> Integers:
    """Counted from the whole table, since a subject may have no usable row at all."""
    subjects, codes = table[subject].values, {}
    usable = (subjects >= 0) & ~complete[subjects]
    for name, levels in between.levels.items():
        places = np.array([*(levels.index(level) if level in levels else -1 for level in table[name].levels), -1])
        codes[name] = places[table[name].values]
        usable &= codes[name] >= 0
    firsts = np.unique(subjects[usable], return_index=True)[1]
    return np.bincount(between.cells_of(codes, table.row_count)[usable][firsts], minlength=between.size)
