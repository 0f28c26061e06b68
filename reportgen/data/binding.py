"""Binds a database query's parameters. Each is text where it stands for text, and otherwise what it looks like."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal

from reportgen.data.sandbox import typed_param

_QUOTED_OR_PARAM = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$([A-Za-z_]\w*)(?![\w$])""", re.DOTALL)
_EQUALS = r"(?:(?<![<>])==?|!=|<>)"
_TEXT_OPERATOR = r"(?:\|\||\b(?:LIKE|GLOB|MATCH|REGEXP)\b)"
_ARITHMETIC = r"\s*[-+*/%|&<>=]"
_POSTGRESQL_CASTS = {bool: "::boolean", int: "::integer", Decimal: "::numeric", date: "::date"}
_LOOK_AROUND = 2000


def params_in(query: str) -> list[re.Match[str]]:
    return [match for match in _QUOTED_OR_PARAM.finditer(query) if match[1]]


def for_sqlite(query: str, params: Mapping[str, str]) -> tuple[str, list[object]]:
    """SQLite compares anything with anything: the number 1.10 equals a text column's '1.1', but no function's text.

    So a test for equality gets the value as it is written, and also as a number if that is spelt the same.
    """
    statement, values, done = "", list[object](), 0
    for match in params_in(query):
        text, typed = params[match[1]], typed_param(params[match[1]])
        number = typed if isinstance(typed, int | float) else text
        both = [text, number] if isinstance(typed, bool) or str(number) == text else [text]
        statement, after, done = statement + query[done : match.start()], query[match.end() :], match.end()
        before, stands_alone = statement[-_LOOK_AROUND:], not re.match(_ARITHMETIC, after)
        marks = ", ".join("?" * len(both))
        if stands_alone and (operator := re.search(rf"{_EQUALS}\s*$", before)):
            negation = "" if operator[0].startswith("=") else " NOT"
            statement, own = f"{statement.removesuffix(operator[0])}{negation} IN ({marks})", both
        elif stands_alone and re.search(r"\bIN\s*\((?!\s*SELECT\b)([^()]*,)?\s*$", before, re.IGNORECASE):
            statement, own = statement + marks, both
        elif re.match(rf"\s*{_EQUALS}", after) and not re.search(r"[-+*/%]\s*$", before):
            statement, own = statement + "?", both[-1:]
        else:
            beside_text = re.search(rf"{_TEXT_OPERATOR}\s*$", before, re.IGNORECASE) or after.lstrip().startswith("||")
            statement, own = statement + "?", [text if beside_text else number]
        values += own
    return statement + query[done:], values


def for_postgresql(
    query: str, params: Mapping[str, str], mismatch_in: Callable[[str], int | None]
) -> tuple[str, dict[str, object]]:
    """`mismatch_in` gives the place in a statement at which the server finds types that do not go together.

    The parameter there is then sent as text of no stated type, which takes that of whatever stands beside it.
    """
    matches = params_in(query)
    typed = [typed_param(params[each[1]]) for each in matches]
    values = [
        Decimal(params[each[1]]) if isinstance(own, float) else own for each, own in zip(matches, typed, strict=True)
    ]

    def filled(placeholder: Callable[[int], str], escaped: Callable[[str], str] = str) -> tuple[str, list[range]]:
        statement, places, done = "", [], 0
        for index, match in enumerate(matches):
            statement += escaped(query[done : match.start()])
            places.append(range(len(statement), len(statement := statement + placeholder(index))))
            done = match.end()
        return statement + escaped(query[done:]), places

    while candidates := [index for index, value in enumerate(values) if not isinstance(value, str)]:
        probe, places = filled(lambda index: f"(NULL{_POSTGRESQL_CASTS.get(type(values[index]), '')})")
        if (at := mismatch_in(probe)) is None:
            break
        # It stands directly before the operator, or else is the first after it.
        chosen = next((each for each in candidates if not probe[places[each].stop : at].strip()), candidates[-1])
        values[chosen] = params[matches[chosen][1]]
    statement, _ = filled(lambda index: f"%(p{index})s", lambda text: text.replace("%", "%%"))
    return statement, {f"p{index}": value for index, value in enumerate(values)}
