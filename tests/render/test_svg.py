import base64
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageFilter

import reportgen

LINE = {"type": "regression", "y": "y", "x": "x"}
PLOT = {"type": "plot", "y": "y", "x": "x"}
KINDS = {
    "line": (40, LINE),
    "density": (30_000, PLOT),
    "heat": (40, {"type": "correlation", "columns": ["x", "y", "z"], "method": "pearson"}),
    "histogram": (40, {"type": "describe", "columns": ["x", "g"]}),
    "groups": (40, {"type": "anova", "y": "y", "between": ["g", "h"]}),
    "shares": (40, {"type": "crosstab", "x": "g", "y": "h"}),
    "logistic": (200, {"type": "logistic", "y": "h", "event": "v", "x": "x"}),
}


def columns(rng, n=20):
    x = rng.exponential(size=n)
    groups = {"g": rng.choice(["a", "b", "c"], n), "h": rng.choice(["u", "v"], n)}
    return {"x": x, "y": 3 * x + rng.normal(size=n), "z": rng.normal(size=n) - x, **groups}


def build(out, data, analysis, formats="svg", **spec):
    report = reportgen.run({"analyses": {"a": analysis}, **spec}, data={"d": data}, out=out, formats=formats)
    assert not report.failures
    return report


def softened(picture):
    """Two rasterisers differ by a pixel at every edge."""
    return np.asarray(picture.convert("RGB").filter(ImageFilter.GaussianBlur(6)), dtype=float)


@pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="needs librsvg")
@pytest.mark.parametrize("kind", KINDS)
def test_each_figure_looks_like_the_pages(kind, tmp_path, rng):
    rows, analysis = KINDS[kind]
    report = build(tmp_path, columns(rng, rows), analysis, "html,svg")
    on_page = re.findall(r'src="data:image/png;base64,([^"]+)', report.files["html"].read_text("utf-8"))
    assert on_page
    for encoded, path in zip(on_page, sorted(report.files["svg"].iterdir()), strict=True):
        png = Image.open(io.BytesIO(base64.b64decode(encoded)))
        command = ["rsvg-convert", "-b", "white", "-w", str(png.width), "-h", str(png.height), path]
        svg = Image.open(io.BytesIO(subprocess.check_output(command)))
        assert np.abs(softened(png) - softened(svg)).max() < 40, path.name


def test_a_figure_has_its_printed_size_and_the_accent(tmp_path, rng):
    folder = build(tmp_path, columns(rng), LINE, output={"theme": {"accent": "#0b6e4f"}}).files["svg"]
    text = (folder / "figure-01.svg").read_text("utf-8")
    assert float(ElementTree.fromstring(text).get("width").removesuffix("pt")) == pytest.approx(170 / 25.4 * 72)
    assert "stroke: #0b6e4f" in text


def test_users_text_is_drawn_letter_for_letter(tmp_path, rng):
    def drawn(label):
        datasets = {"d": {"columns": {"x": {"label": label}}}}
        folder = build(tmp_path, data, PLOT, datasets=datasets).files["svg"]
        return [each.tag.rpartition("}")[2] for each in ElementTree.parse(folder / "figure-01.svg").iter()]

    data, label = columns(rng), r"--><script>alert(1)</script>$\frac{a}$&---"
    tags = drawn(label)
    assert set(tags) <= {"svg", "defs", "style", "path", "g", "use", "clipPath", "rect"}
    assert tags.count("use") - drawn("x").count("use") == len(label) - 1


def test_only_the_reports_own_stale_figures_are_removed(tmp_path, rng):
    folder = build(tmp_path, columns(rng), LINE).files["svg"]
    shutil.copy(folder / "figure-05.svg", folder / "figure-05-edited.svg")
    build(tmp_path, columns(rng), PLOT)
    assert sorted(path.name for path in folder.iterdir()) == ["figure-01.svg", "figure-05-edited.svg"]


def test_equal_reports_give_equal_figures(tmp_path, rng):
    data = columns(rng)
    first, second = (build(tmp_path / name, data, LINE).files["svg"] / "figure-01.svg" for name in "ab")
    assert first.read_bytes() == second.read_bytes()
