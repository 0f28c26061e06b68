import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from reportgen.analyses.grouping import too_many_groups
from reportgen.core.problems import quoted
from reportgen.spec.analysis import Analysis, ColumnUse
from reportgen.spec.fields import Distinct, Name, Objection, Size

if TYPE_CHECKING:
    from reportgen.core.table import Table

MAX_FACTORS = 5
MAX_CELLS = {"between": 1000, "within": 200}
MAX_COVARIATES = 30


class Options(Analysis):
    """Means compared across factors, between and within subjects."""

    example: ClassVar[str] = "y: mpg, between: [gearbox, engine]"

    y: Name
    """The outcome."""
    between: Distinct[Name] = ()
    """Factors of which each row or subject has one level. Numbers count as categories."""
    within: Distinct[Name] = ()
    """Factors of which each subject has every level, with a row for each."""
    subject: Name | None = None
    """With `within`, the column of subjects."""
    covariates: Distinct[Name] = ()
    """Numbers to hold fixed."""
    matters: Size | None = None
    """The smallest difference worth acting on. The headline says whether the interval lies beyond it, within it, or
    across it."""

    @property
    def factors(self) -> tuple[str, ...]:
        return *self.between, *self.within

    def conflicts(self) -> Iterator[Objection]:
        if not self.factors:
            yield Objection((), "An analysis of variance needs a factor.", "Add `between`, or `within` and `subject`.")
        if len(self.factors) > MAX_FACTORS or len(self.covariates) > MAX_COVARIATES:
            message = f"An analysis of variance takes at most {MAX_FACTORS} factors and {MAX_COVARIATES} covariates."
            yield Objection((), message, "Use a regression, with just the interactions that you need.")
        if self.within and not self.subject:
            yield Objection(("within",), "`within` needs to know which rows belong together.", "Add `subject: COLUMN`.")
        if self.subject and not self.within:
            remedy = "Add `within` with the factor that a subject has several levels of, or remove `subject`."
            yield Objection(("subject",), "`subject` is for repeated measures.", remedy)

    def uses(self, offered: Sequence[str]) -> list[ColumnUse]:
        categories = [use for key in ("between", "within", "subject") for use in self.named(key, "category")]
        return self.named("y", "number") + categories + self.named("covariates", "number")

    def objections(self, table: "Table") -> Iterator[Objection]:
        for key, most in MAX_CELLS.items():
            crowded = [found for name in getattr(self, key) for found in too_many_groups(table, name, key=key)]
            cells = math.prod(len(table[name].levels_in_use()) for name in getattr(self, key))
            if cells > most and not crowded:
                crowded = [
                    Objection((key,), f"These factors make {cells:,} cells; the most is {most:,}.", "Use fewer.")
                ]
            yield from crowded
        if self.subject:
            yield from self._misfit_subjects(table, self.subject)

    def _misfit_subjects(self, table: "Table", subject: str) -> Iterator[Objection]:
        def level(name: str, row: int) -> str:
            return quoted(table[name].levels[table[name].values[row]])

        for key in ("between", "covariates"):
            for name in getattr(self, key):
                if rows := table.first_disagreement(subject, name):
                    where = "data rows {} and {}".format(*map(table.number_of, rows))
                    message = f"The subject {level(subject, rows[0])} has two values of {quoted(name)}: {where}."
                    remedy = f"A subject has one value of what is under `{key}`. For two subjects, `derive` two names."
                    yield Objection((key,), message, remedy)
                    return
        if rows := table.first_repeat([subject, *self.within], [self.y]):
            first, second = map(table.number_of, rows)
            visit = " and ".join(level(name, rows[0]) for name in self.within)
            message = f"The subject {level(subject, rows[0])} has {visit} twice: data rows {first} and {second}."
            yield Objection(("subject",), message, "Keep one row for each, or average them in a `sql` dataset.")
