import re

from jinja2 import TemplateError

from reportgen.analyses.composer import Composer, Parts, Unanswerable
from reportgen.analyses.text.options import Options
from reportgen.analyses.text.quoting import NoAnswer, QuotedAnalysis
from reportgen.analyses.text.sandbox import ALL_ANALYSES, sandbox
from reportgen.document.blocks import Markdown
from reportgen.document.markdown import plain_paragraphs
from reportgen.result import Result, Rows


def parts(composer: Composer[Options]) -> Parts:
    quotable = {name: QuotedAnalysis(name, composed) for name, composed in composer.context.quotable.items()}
    try:
        source = (
            sandbox()
            .from_string(composer.options.body)
            .render({ALL_ANALYSES: quotable, **quotable, **composer.context.values})
        )
    except NoAnswer as error:
        raise Unanswerable(Result.undefined(Rows(), "quotes_nothing", analysis=str(error))) from None
    except (TemplateError, ValueError, TypeError, ArithmeticError) as error:
        failure = Result(facts={"error": str(error).strip()}, status="failed", reason="bad_text")
        raise Unanswerable(failure) from None
    opening = next(iter(plain_paragraphs(source)), composer.words.say("title"))
    return Parts([Markdown(source)], is_finding=False, headline=re.split(r"(?<=[.!?])\s+(?=[A-Z])", opening)[0])
