import csv

import numpy as np
import pytest

SPEC = """\
title: Sales at {{ batch.site }}
datasets: {d: sites.csv}
analyses:
  all: {type: describe, columns: [y, team]}
  model: {type: regression, y: y, x: x}
batch: {by: site}
"""


@pytest.fixture
def sites(tmp_path):
    """Writes `sites.csv` and `sales.yaml`. Each site's rows depend only on its name, and the sites' rows interleave."""

    def write(names=("north", "south", "west"), spec=SPEC, changed=None):
        rows = []
        for name in names:
            rng = np.random.default_rng([*name.encode(), name == changed])
            rows += [(i, name, i, round(2 * i + rng.normal(), 3), f"{name}-team-{i % 2}") for i in range(12)]
        with (tmp_path / "sites.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("site", "x", "y", "team"), *(row[1:] for row in sorted(rows))])
        (tmp_path / "sales.yaml").write_text(spec, encoding="utf-8")
        return tmp_path / "sales.yaml"

    write.spec = SPEC
    return write


@pytest.fixture
def files():
    return lambda folder: {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*") if path.is_file()
    }


@pytest.fixture
def injected(tmp_path):
    """An environment in which every Python process first runs this code."""

    def environment(code, name="injected"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sitecustomize.py").write_text(code)
        return {"PYTHONPATH": str(tmp_path / name)}

    return environment
