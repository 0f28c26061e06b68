import base64
import io
import re
from pathlib import Path

import docx
import numpy as np
import pytest
from PIL import Image, ImageColor
from pypdf import PdfReader

import reportgen

MANUAL = (Path(__file__).parents[2] / "docs" / "themes.md").read_text("utf-8")
EXTENDS = '{% extends "builtin/report.html.j2" %}\n'
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="30mm" height="10mm"><text y="20">{}</text></svg>'
SPEC = """\
title: Growth & <more>
datasets: {d: data.csv}
analyses: {m: {type: regression, y: y, x: x}}
output:
  formats: html
  detail: brief
  theme:
"""


def snippets(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def themed(project, tmp_path):
    """Writes a spec whose theme's keys start on line 8, and the files of the folder `own`."""

    def write(keys="templates: own", files=None, more=""):
        for name, text in (files or {}).items():
            (path := tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return project(SPEC + "".join(f"    {line}\n" for line in keys.split("\n")) + more)

    return write


def page_of(spec, **options):
    report = reportgen.run(spec, **options)
    assert not report.failures
    return report.files["html"].read_text("utf-8")


def test_the_accent_colours_the_page_and_the_figures(themed):
    page = page_of(themed("accent: darkred"))
    figure = Image.open(io.BytesIO(base64.b64decode(re.search(r"image/png;base64,([^\"]+)", page)[1])))
    near = np.abs(np.asarray(figure.convert("RGB"), int) - (139, 0, 0)).max(axis=2) < 12
    assert near.sum() > 1000
    assert ("#8b0000" in page, "#1d5a8c" in page) == (True, False)


@pytest.mark.parametrize("colour", ["yellow", "white", "'#00ffff'", "'#888'"])
def test_a_light_accent_is_darkened_to_the_contrast_that_wcag_asks_for(themed, colour):
    shown = re.search(r"a \{ color: (#\w+)", page_of(themed(f"accent: {colour}")))[1]
    shares = np.array(ImageColor.getrgb(shown)) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    assert 4.5 <= 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05) < 5.5


@pytest.mark.parametrize("ending", ["png", "jpeg"])
def test_a_logo_is_on_the_first_page(themed, tmp_path, ending):
    Image.new("RGB", (120, 40), "red").save(tmp_path / f"logo.{ending}")
    report = reportgen.run(themed(f"logo: logo.{ending}"), formats="html,pdf")
    assert '<img class="logo" src="data:image/png;base64,' in report.files["html"].read_text("utf-8")
    assert (120, 40) in [each.image.size for each in PdfReader(report.files["pdf"]).pages[0].images]


def test_an_svg_logo_the_footer_and_the_style_sheet_reach_the_pdf(themed):
    keys = 'logo: own/logo.svg\nfooter: A "b" <c>\ncss: own/own.css'
    spec = themed(keys, {"logo.svg": SVG.format("ACME"), "own.css": snippets("css")[0]})
    pages = [each.extract_text() for each in PdfReader(reportgen.run(spec, formats="pdf").files["pdf"]).pages]
    assert "ACME" in pages[0]
    assert ['A "b" <c>' in page for page in pages] == [True, True]
    assert ["Data and methods" in page for page in pages] == [False, True]


def test_a_style_sheet_cannot_end_its_element(themed):
    page = page_of(themed("css: own/own.css", {"own.css": "/* </style><p> */"}))
    assert page.count("</style>") == page.count("<style")


def test_each_block_can_be_filled_in_its_place(themed):
    names = ["header", "opening", "findings", "closing", "appendix"]
    blocks = "".join(f"{{% block {name} %}}[{name}]{{% endblock %}}" for name in names)
    page = page_of(themed(files={"report.html.j2": EXTENDS + blocks}))
    order = re.findall(r'\[([a-z]+)\](?!::)|<(?:h1|section id="(\S+)")', page.partition("<body>")[2])
    assert ["".join(each) for each in order] == [*names[:3], "section-1", *names[3:]]


def test_the_documented_values_are_there_and_escaped_even_in_an_included_file(themed):
    values = "{{ [title, subtitle, author, group, period, footer, logo, sections[0].number]|join('|') }}"
    files = {"report.html.j2": '{% include "_all.j2" %}', "_all.j2": values + "{{ sections[0].body }}"}
    assert page_of(themed(files=files)).startswith('Growth &amp; &lt;more&gt;||||||None|1<div class="figures">')


def test_the_manuals_templates(themed, tmp_path):
    (page, wording), (glossary,) = snippets("jinja"), snippets("yml")
    files = {"report.html.j2": page, "wording/regression.j2": wording, "wording/glossary.yaml": glossary}
    spec = themed(files=files)
    (tmp_path / "data.csv").write_text("x,y\n1,1\n2,3\n3,2\n4,5\n5,4\n")
    report = reportgen.run(spec, formats="html,docx")
    # These have a correlation of 0.8.
    headline = "The model explains 64% of the variation in y."
    assert report.results["analyses"]["m"]["headline"] == headline
    html = report.files["html"].read_text("utf-8")
    for text in ("<h1>Growth", "<p>Draft of ", f"<p>1. {headline}</p>", "<h2>Key results</h2>", "Ordinary least"):
        assert text in html
    assert {headline, "How this was made"} <= {each.text for each in docx.Document(report.files["docx"]).paragraphs}


def test_built_in_sentences_use_an_overridden_phrase_and_the_next_report_does_not(themed):
    phrase = "{% macro ci(e, scale=1, shift=0) %}roughly {{ span(e, scale, shift) }}{% endmacro %}"
    assert "(roughly " in page_of(themed(files={"wording/common.j2": phrase}))
    assert "(roughly " not in page_of(themed("accent: teal"))


@pytest.mark.parametrize(
    ("keys", "name", "text"),
    [
        ("css: own/own.css", "own.css", ".WORD { color: red }"),
        ("templates: own", "report.html.j2", "WORD"),
        ("templates: own", "wording/glossary.yaml", "findings: WORD"),
        ("templates: own", "wording/regression.j2", "{% macro title() %}WORD{% endmacro %}"),
        ("logo: own/logo.svg", "logo.svg", SVG.format("WORD")),
    ],
)
def test_editing_a_themes_file_rebuilds_the_report(themed, keys, name, text):
    for word in ("Before", "Afters"):
        content = text.replace("WORD", word)
        page = page_of(themed(keys, {name: content}))
        assert word in page or base64.b64encode(content.encode()).decode() in page


def test_workers_apply_the_theme_and_the_locale(themed, cli, tmp_path):
    files = {"report.html.j2": EXTENDS + "{% block opening %}[{{ group }}]{% endblock %}"}
    keys = "templates: own\naccent: darkred\nfooter: For {{ batch.g }}"
    spec = themed(keys, files, "  locale: de_DE\nbatch: {by: g}")
    (tmp_path / "data.csv").write_text("x,y,g\n" + "".join(f"{n // 2},{n + n % 3},{'ab'[n % 2]}\n" for n in range(24)))
    assert cli("run", spec, "--jobs", 2).returncode == 0
    for group in "ab":
        page = (tmp_path / "reports" / "spec" / f"{group}.html").read_text("utf-8")
        assert all(text in page for text in (f"[g: {group}]", f"<footer>For {group}</footer>", "#8b0000"))
        assert re.search(r"CI.−?\d+,\d+ to", page)


@pytest.mark.parametrize(
    ("keys", "cause", "remedy"),
    [
        ("logo: absent.png", "Cannot read 'absent.png'", "relative to the spec"),
        ("logo: data.csv", "is not a picture", "PNG, JPEG or SVG"),
        ("logo: own/cut.svg", "not a usable SVG", "well-formed"),
        ("css: absent.css", "Cannot read 'absent.css'", "relative to the spec"),
        ("templates: absent", "no folder 'absent'", "relative to the spec"),
        ("accent: bluish", "is not a colour", "teal"),
    ],
)
def test_a_mistake_in_the_spec_is_located(themed, keys, cause, remedy):
    with pytest.raises(reportgen.InputError) as raised:
        reportgen.run(themed(keys, {"cut.svg": SVG[:-3]}))
    (problem,) = raised.value.problems
    assert (Path(problem.file).name, problem.line) == ("spec.yaml", 8)
    assert re.search(f"{cause}.*{remedy}", str(problem))


@pytest.mark.parametrize(
    ("name", "text", "line", "words"),
    [
        ("report.html.j2", EXTENDS + "{% if %}", 2, "not a valid template.*Correct"),
        ("report.html.j2", EXTENDS + "{% block header %}\n{{ titel }}{% endblock %}", 3, "undefined.*'title'"),
        ("report.html.j2", EXTENDS + "{% block heder %}{% endblock %}", 2, "no block.*'header'"),
        ("report.html.j2", '{% extends "report.html.j2" %}', 1, "itself.*builtin/report"),
        ("report.html.j2", '\n{% include "_absent.j2" %}', 2, "no template '_absent.j2'"),
        ("report.html", "", None, "'report.html.j2'"),
        ("wording/mail.j2", "", None, "not to mail"),
        ("wording/regression.j2", "\n{% macro hedline() %}{% endmacro %}", 2, "Nothing uses.*'headline'"),
        ("wording/regression.j2", "{% macro title() %}\n{{ optoins }}{% endmacro %}", 2, "undefined.*'options'"),
        ("wording/glossary.yaml", "checks: a\nfindngs: b", 2, "no label.*'findings'"),
        ("wording/glossary.yaml", "checks: a\nfindings: {count}", 2, "quotes"),
    ],
)
def test_a_mistake_in_a_template_is_located_before_anything_is_written(themed, tmp_path, name, text, line, words):
    with pytest.raises(reportgen.InputError, match=words) as raised:
        reportgen.run(themed(files={name: text}))
    assert [(Path(each.file), each.line) for each in raised.value.problems] == [(tmp_path / "own" / name, line)]
    assert not (tmp_path / "reports").exists()


def test_check_lists_all_of_a_themes_mistakes(themed, cli):
    done = cli("check", themed("logo: absent.png\ncss: absent.css\ntemplates: own", {"report.html.j2": "{{ titel }}"}))
    assert done.returncode == 2
    assert all(place in done.stderr for place in ("spec.yaml:8", "spec.yaml:9", "report.html.j2:1"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("report.html.j2", EXTENDS + "{% block header %}{{ sections[0].nope }}{% endblock %}", "'nope'"),
        ("report.html.j2", "\n{{ title.__class__.__mro__ }}", "unsafe"),
        ("wording/regression.j2", "{% macro headline() %}\n{{ 1 / 0 }}{% endmacro %}", "division by zero"),
    ],
)
def test_a_failure_in_a_running_template_names_its_line(themed, name, text, cause):
    (failure,) = reportgen.run(themed(files={name: text})).failures
    assert re.search(f"{name}:2: .*{cause}", failure.message)
