"""What a delivery says: a subject, and the findings or the failure as plain text and as HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.document.templating import environment
from reportgen.document.wording import Wording
from reportgen.render.results_file import findings_of

_MOST_FAILURES = 20


@dataclass(frozen=True)
class Letter:
    subject: str
    text: str
    html: str
    is_failure: bool = False


def _letter(subject: str, paragraphs: Sequence[str], findings: Sequence[Mapping[str, Any]], is_failure: bool) -> Letter:
    lines = [f"[{each['mark']}] {each['title']}\n{each['headline']}" for each in findings]
    html = (
        environment().get_template("findings.html.j2").render(title=subject, paragraphs=paragraphs, findings=findings)
    )
    return Letter(subject, "\n\n".join([subject, *paragraphs, *lines]) + "\n", html, is_failure)


def report_letter(results: Mapping[str, Any]) -> Letter:
    findings, words = findings_of(results), Wording("mail", {})
    subject = words.say("subject", results=results, trusts=[each["trust"] for each in findings])
    notices = [text for source in results["provenance"]["sources"].values() for text in source["notices"]]
    return _letter(subject, words.paragraphs("opening", results=results, notices=notices), findings, False)


def failure_letter(name: str, period: str | None, messages: Sequence[str], retried: bool) -> Letter:
    words = Wording("mail", {})
    closing = words.say("failure_closing", more=max(len(messages) - _MOST_FAILURES, 0), retried=retried)
    return _letter(
        words.say("failure_subject", name=name, period=period), [*messages[:_MOST_FAILURES], closing], [], True
    )
