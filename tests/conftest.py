import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import settings

import reportgen

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20240229)


class Found(dict):
    """One analysis's entry in the results file."""

    def estimate(self, name, term=""):
        (row,) = [row for row in self["estimates"] if (row["name"], row["term"]) == (name, term)]
        return row

    def value(self, name, term=""):
        return self.estimate(name, term)["value"]

    def interval(self, name, term=""):
        return self.estimate(name, term)["low"], self.estimate(name, term)["high"]

    def test(self, name, term=""):
        (row,) = [row for row in self["tests"] if (row["name"], row["term"]) == (name, term)]
        return row

    def check(self, name):
        (row,) = [row for row in self["checks"] if row["name"] == name]
        return row


@pytest.fixture(scope="session")
def analyse(tmp_path_factory):
    """Runs one analysis on a dict of columns, without drawing unless `formats` asks for it."""
    out = tmp_path_factory.mktemp("analyse")

    def run(data, dataset=None, formats="json", **options):
        spec = {"datasets": {"d": dataset or {}}, "analyses": {"a": options}}
        report = reportgen.run(spec, data={"d": data} if data is not None else None, out=out, formats=formats)
        assert not report.failures
        return Found(report.results["analyses"]["a"])

    return run


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in a fresh process, in the test's folder."""

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | environment)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def project(tmp_path):
    """A folder with `data.csv`, and a function that writes a spec beside it."""
    (tmp_path / "data.csv").write_text("x,y,g\n1,2.1,a\n2,3.9,a\n3,6.2,a\n4,7.8,b\n5,10.3,b\n6,11.7,b\n")

    def write(text="datasets: {d: data.csv}\nanalyses: {m: {type: regression, y: y, x: x}}", name="spec.yaml"):
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return tmp_path / name

    return write
