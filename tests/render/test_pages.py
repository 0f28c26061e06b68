import base64
import http.server
import io
import logging
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.charts.fonts import font_for
from reportgen.render.pdf import Printable, print_pdf

CONFIGS = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))
HOSTILE = '</style><script>alert(1)</script><img src="x"> {{ 7*7 }} $a$ $\\frac$ & "quoted"'


@pytest.mark.parametrize("spec", CONFIGS, ids=lambda path: path.stem)
def test_every_example_builds_without_a_warning(spec, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        report = reportgen.run(spec, out=tmp_path)
    assert (caplog.messages, report.failures, report.unanswered) == ([], (), ())
    pdf = PdfReader(report.files["pdf"])
    pages = [page.extract_text() for page in pdf.pages]
    assert "Findings" in pages[0]
    assert all(f"{number} / {len(pages)}" in text for number, text in enumerate(pages, 1))
    assert [bookmark.title for bookmark in pdf.outline[1]][-1] == "Data and methods"
    html = report.files["html"].read_text(encoding="utf-8")
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r'id="([^"]+)"', html))
    assert not re.search(rf'(src=|href=|url\()(?!"?data:|"#|"{spec.stem}/)', html)


def test_users_text_stays_text(tmp_path):
    data = {
        "x": [1, 2, 3, 4, 5, 6],
        "y": [1, 3, 2, 5, 4, 60],
        "g": [HOSTILE] * 3 + ["b"] * 3,
        "id": [*"abcde", HOSTILE],
    }
    words = {"title": HOSTILE, "note": HOSTILE + " ![picture](file:///etc/passwd) [link](javascript:alert(1))"}
    spec = {
        **dict.fromkeys(("title", "subtitle", "author"), HOSTILE),
        "datasets": {"d": {"id": "id", "columns": {"y": {"label": HOSTILE, "unit": HOSTILE}}}},
        "analyses": {
            HOSTILE: {"type": "regression", "y": "y", "x": "x", **words},
            "t": {"type": "t_test", "y": "y", "group": "g"},
            "rows": {"type": "table"},
        },
    }
    report = reportgen.run(spec, data={"d": data}, out=tmp_path)
    html = report.files["html"].read_text(encoding="utf-8")
    assert not report.failures
    assert not re.search(r'<script|<img src="(?!data:image/png)|href="(?!#)', html)
    assert "&lt;script&gt;alert(1)" in html
    assert "{{ 7*7 }}" in html
    assert PdfReader(report.files["pdf"]).metadata.title == HOSTILE


def test_printing_fetches_nothing(tmp_path):
    requests = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    Image.new("RGB", (5, 5)).save(private := tmp_path / "private.png")
    with http.server.HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        page = (
            f'<link rel="stylesheet" href="{url}/a.css"><link rel="attachment" href="{private.as_uri()}">'
            f'<img src="{url}/a.png"><img src="{private.as_uri()}">'
        )
        pdf = print_pdf(Printable(page, f'@import "{url}/b.css"; html {{ background: url("{url}/b.png") }}'))
        server.shutdown()
    reader = PdfReader(io.BytesIO(pdf))
    assert (requests, len(reader.pages[0].images), dict(reader.attachments)) == ([], 0, {})


def test_a_wide_table_is_continued_and_not_cut_off(tmp_path):
    data = {f"column{i}": [1_000_000 + i, 2.5] for i in range(30)}
    spec = {"analyses": {"rows": {"type": "table"}}, "output": {"paper": "letter"}}
    pages = PdfReader(reportgen.run(spec, data={"d": data}, out=tmp_path).files["pdf"]).pages
    starts = []
    for page in pages:
        page.extract_text(visitor_text=lambda text, cm, tm, *_: starts.append((text, tm[4] * cm[0] + cm[4])))
    assert float(pages[0].mediabox.width) == 612
    assert all(f"{1_000_000 + i:,}" in "".join(text for text, _ in starts) for i in range(30))
    assert max(x for _, x in starts) < 612 - 56


def test_a_table_is_ordered_with_missing_values_last(tmp_path):
    spec = {"analyses": {"rows": {"type": "table", "columns": "who", "order_by": "n", "descending": True, "limit": 3}}}
    data = {"who": ["none", "nine", "ten", "two"], "n": [None, 9, 10, 2]}
    html = reportgen.run(spec, data={"d": data}, out=tmp_path, formats="html").files["html"].read_text(encoding="utf-8")
    assert re.findall(r'<td class="text">(\w+)', html) == ["ten", "nine", "two"]
    assert "The first 3 of 4 rows" in html


def test_figures_stay_small_and_sharp_at_any_number_of_rows(tmp_path, rng):
    x = rng.normal(size=300_000)
    analyses = {"s": {"type": "describe"}, "m": {"type": "regression", "y": "y", "x": "x"}}
    report = reportgen.run(
        {"analyses": analyses}, data={"d": {"x": x, "y": x + rng.standard_t(3, len(x))}}, out=tmp_path
    )
    assert max(path.stat().st_size for path in report.files.values()) < 1_000_000
    images = re.findall(
        r'base64,([^"]+)" alt="([^"]*)" width="(\d+)"', report.files["html"].read_text(encoding="utf-8")
    )
    assert len(images) == 9
    for content, alt, width in images:
        picture = Image.open(io.BytesIO(base64.b64decode(content))).convert("L")
        assert picture.width / (int(width) / 96) >= 200
        assert np.median(picture) > 200 > np.min(picture)
        assert alt


def test_a_brief_report_keeps_findings_main_figures_and_checks_that_are_not_ok(tmp_path, rng):
    x = rng.uniform(1, 10, 200)
    spec = {"analyses": {"m": {"type": "regression", "y": "y", "x": "x"}}, "output": {"detail": "brief"}}
    report = reportgen.run(spec, data={"d": {"x": x, "y": x + x * rng.normal(size=200)}}, out=tmp_path, formats="html")
    html = report.files["html"].read_text(encoding="utf-8")
    assert (html.count("<img"), "<b>Scatter.</b>" in html, "Linearity." in html, "Coefficients" in html) == (
        1,
        True,
        False,
        False,
    )
    assert "The fitted line is" in report.results["analyses"]["m"]["text"]


def test_japanese_labels_are_text_on_the_page_and_glyphs_in_the_figures(tmp_path):
    if not (family := font_for("売上", 8).get_family()[1:]):
        pytest.skip("needs a Japanese font")
    assert "Last Resort" not in family[0]
    report = reportgen.run({"analyses": {"s": {"type": "describe"}}}, data={"d": {"売上": [1, 2, 4]}}, out=tmp_path)
    assert "売上" in PdfReader(report.files["pdf"]).pages[0].extract_text()


def test_a_heat_maps_palest_cells_stay_apart_from_the_white_page(tmp_path):
    unrelated = {"a": [1, 1, 2, 2] * 5, "b": [1, 2, 1, 2] * 5, "c": [1, 2, 2, 1] * 5}
    spec = {"analyses": {"m": {"type": "correlation", "columns": list(unrelated)}}}
    html = reportgen.run(spec, data={"d": unrelated}, out=tmp_path, formats="html").files["html"].read_text("utf-8")
    picture = Image.open(io.BytesIO(base64.b64decode(re.search(r'image/png;base64,([^"]+)', html)[1]))).convert("RGB")
    commonest = {colour for _, colour in sorted(picture.getcolors())[-2:]}
    assert (max(commonest), min(commonest)) == ((255, 255, 255), pytest.approx((247, 247, 247), abs=2))
