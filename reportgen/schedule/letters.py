"""What a delivery says: a subject, and the findings or the failure as plain text and as HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reportgen.document.templating import environment
from reportgen.document.wording import Wording
from reportgen.render.results_file import findings_of, notices_of

_MOST_FAILURES = 20


class Undelivered(Exception):
    """`pending` is tried again; `refused` would only be refused again; `uncertain` may have arrived."""

    def __init__(self, reason: str, status: Literal["pending", "refused", "uncertain"] = "pending") -> None:
        super().__init__(reason)
        self.status = status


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


def report_letter(results: Mapping[str, Any], is_correction: bool) -> Letter:
    findings, words = findings_of(results), Wording("mail", {})
    subject = words.say("subject", results=results, trusts=[each["trust"] for each in findings])
    paragraphs = words.paragraphs("opening", results=results, notices=notices_of(results))
    # Apart from the two above, which a theme may have replaced.
    if results.get("incomplete"):
        subject = words.say("incomplete_subject", subject=subject)
    if is_correction:
        subject, paragraphs = words.say("correction_subject", subject=subject), [words.say("correction"), *paragraphs]
    return _letter(subject, paragraphs, findings, False)


def failure_letter(
    name: str, period: str | None, messages: Sequence[str], retried: bool, final: bool, incomplete: bool
) -> Letter:
    words = Wording("mail", {})
    closing = words.say("failure_closing", more=max(len(messages) - _MOST_FAILURES, 0), retried=retried)
    subject = words.say("shortage_subject" if incomplete else "failure_subject", name=name, period=period)
    if final:
        subject, closing = words.say("final_subject", subject=subject), f"{words.say('final')} {closing}"
    return _letter(subject, [*messages[:_MOST_FAILURES], closing], [], True)


def undelivered_letter(name: str, period: str | None, entries: Sequence[tuple[str, str, str]]) -> Letter:
    """Each entry has a group, a recipient and the reason."""
    words = Wording("mail", {})
    lines = [
        words.say("undelivered", group=group, to=to, reason=reason) for group, to, reason in entries[:_MOST_FAILURES]
    ]
    closing = words.say("undelivered_closing", more=len(entries) - len(lines))
    return _letter(words.say("undelivered_subject", name=name, period=period), [*lines, closing], [], True)
