"""The files of SPSS, Stata and SAS."""

import io
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from reportgen.core.problems import InputError, Problem
from reportgen.data.cells import Cells
from reportgen.data.frames import PythonColumns
from reportgen.data.unpacking import as_text

PACKAGES = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}

_SAS_DATES = {
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[BEI]S?8601D[NTXZ]|EURDFDT)[\d.]*": "s",
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|WEEKDAT[EX]|WORDDAT[EX]|WEEK[UVW]"
    r"|NLDATE[A-Z]*|[BEI]S?8601DA|EURDF(DD|DE|MY|WDX|WKX)|MONNAME|MONTH|QTRR?|DOWNAME|WEEKDAY|DAY|JULDAY)[\d.]*": "D",
}
# By package: the day that it counts from, and what a number counts under each kind of display format.
_CALENDARS = {
    "dta": (
        "1960-01-01",
        {"%-?t?d.*": "D", "%-?t[cC].*": "ms", "%-?tw.*": "W", "%-?tm.*": "M", "%-?tq.*": "3M", "%-?th.*": "6M"},
    ),
    "sav": ("1582-10-14", {r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": "s"}),
    "sas7bdat": ("1960-01-01", _SAS_DATES),
    "xport": ("1960-01-01", _SAS_DATES),
}
_SECONDS = {"ms": 0.001, "s": 1, "D": 86_400}
_STATA_WEEKS = 52
_CLOCK = re.compile(r"(D?TIME|HHMM|TOD|TIMEAMPM|[BEI]S?8601TM)[\d.]*|%tcHH:MM(:SS)?")


class _Package(PythonColumns):
    def load(self, positions: Collection[int]) -> Cells:
        """These packages keep whole numbers as floats too."""
        return replace(super().load(positions), reals=frozenset())


def catalog_of(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own, named after the data or shared by the folder."""
    if ".sas7bdat" not in map(str.lower, path.suffixes):
        return None
    names = (path.name.lower().partition(".sas7bdat")[0] + ".sas7bcat", "formats.sas7bcat")
    siblings = {each.name.lower(): each for each in path.parent.iterdir()}
    return next((siblings[name] for name in names if name in siblings), None)


def package_source(connection: duckdb.DuckDBPyConnection, content: bytes, file: str, suffix: str) -> PythonColumns:
    """With the labels of its columns and values. What the file declares as missing is missing."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            Problem("This file needs pyreadstat.", "Install it with: pip install 'reportgen[packages]'", file)
        ) from None

    def read(form: str, source: io.BytesIO | Path, name: str, **options: bool) -> Any:
        try:
            return getattr(pyreadstat, f"read_{form}")(source, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise InputError(Problem(f"The file cannot be read: {error}.", "Export it again.", name)) from None

    columns, about = read(form := PACKAGES[suffix], io.BytesIO(content), file, disable_datetime_conversion=True)
    value_labels = about.variable_value_labels
    if catalog := catalog_of(Path(file)):
        listed = read("sas7bcat", catalog, str(catalog))[1].value_labels
        # A format's name may carry a width, as in SEX6., and cannot otherwise end in a digit.
        formats = {each.rstrip("0123456789."): labels for each, labels in listed.items()}
        value_labels = {name: formats.get(each.rstrip("0123456789.")) for name, each in about.variable_to_label.items()}
    meant = [
        (name, _as_meant(values, form, about.original_variable_types[name] or "", about.readstat_variable_types[name]))
        for name, values in columns.items()
    ]
    source = _Package(connection, meant, file, form)
    for position, name in enumerate(source.names):
        source.labels[position] = " ".join((about.column_names_to_labels.get(name) or "").split())
        if coded := value_labels.get(name):
            source.value_labels[position] = {as_text(code): " ".join(label.split()) for code, label in coded.items()}
    return source


def _as_meant(values: Any, form: str, display: str, storage: str) -> Any:
    """pyreadstat knows only the commonest formats of dates, wraps times after 24 hours, and widens single precision."""
    if not isinstance(next((each for each in values if each is not None), None), int | float):
        return values
    if _CLOCK.fullmatch(display):
        return [_as_clock(each, is_stata=form == "dta") for each in values]
    origin, units = _CALENDARS[form]
    if unit := next((unit for pattern, unit in units.items() if re.fullmatch(pattern, display)), None):
        return _dates(np.array(values, dtype=float), np.datetime64(origin), unit)
    return np.array(values, dtype=np.float32) if storage == "float" else values


def _as_clock(count: float | None, is_stata: bool) -> str | None:
    """Stata counts milliseconds, and shows the time of day of any date."""
    if count is None or not np.isfinite(count):
        return None
    minutes, seconds = divmod(round(count / 1000 % _SECONDS["D"] if is_stata else abs(count), 6), 60)
    shown = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return f"-{shown}" if count < 0 and not is_stata else shown


def _dates(counts: Any, origin: np.datetime64, unit: str) -> Any:
    """A week, month, quarter or half-year becomes its first day."""
    known, counts = np.isfinite(counts), np.nan_to_num(counts, posinf=0, neginf=0)
    if unit in _SECONDS:
        moments = origin + np.round(counts * _SECONDS[unit] * 1000).astype("timedelta64[ms]")
    elif unit == "W":
        years, weeks = np.divmod(counts.astype(np.int64), _STATA_WEEKS)
        moments = (origin.astype("datetime64[Y]") + years).astype("datetime64[D]") + 7 * weeks
    else:
        moments = origin.astype("datetime64[M]") + counts.astype(np.int64).astype(f"timedelta64[{unit}]")
    return np.where(known, moments.astype("datetime64[us]"), np.datetime64("NaT", "us"))
