from collections.abc import Iterator
from typing import ClassVar

from jinja2 import TemplateSyntaxError, meta, nodes

from reportgen.analyses.text.sandbox import ALL_ANALYSES, sandbox
from reportgen.spec.analysis import Analysis
from reportgen.spec.fields import Objection

_REPEATING = (nodes.For, nodes.Macro, nodes.CallBlock, nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)


class Options(Analysis):
    """Your own words, which can quote results."""

    example: ClassVar[str] = 'body: "Made for the *fleet* team."'

    reads_data: ClassVar[bool] = False

    body: str
    """Markdown. `{{ model.estimate("coefficient", "x") }}` quotes the analysis with the id `model`."""

    def conflicts(self) -> Iterator[Objection]:
        try:
            if next(self._parsed().find_all(_REPEATING), None):
                yield Objection(("body",), "A text cannot loop or load other templates.", "Quote each value by itself.")
            self._names()
        except TemplateSyntaxError as error:
            message = f"Line {error.lineno} of the text is not a valid template: {(error.message or '').rstrip('.')}."
            yield Objection(("body",), message, 'Quote a result as in {{ model.estimate("coefficient", "x") }}.')
        if not self.body.strip():
            yield Objection(("body",), "The text is empty.", "Write something, or remove the section.")

    def quotes(self) -> set[str]:
        try:
            return self._names()
        except TemplateSyntaxError:
            return set()

    def _parsed(self) -> nodes.Template:
        try:
            return sandbox().parse(self.body)
        except RecursionError:
            raise TemplateSyntaxError("it is nested too deeply", 1) from None

    def _names(self) -> set[str]:
        parsed = self._parsed()
        by_key = {
            str(item.arg.value)
            for item in parsed.find_all(nodes.Getitem)
            if isinstance(item.node, nodes.Name)
            and item.node.name == ALL_ANALYSES
            and isinstance(item.arg, nodes.Const)
        }
        return meta.find_undeclared_variables(parsed) - {ALL_ANALYSES, "batch", "params", "period"} | by_key
