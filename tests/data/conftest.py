import pytest

from reportgen.execution.preparation import Request, prepare


@pytest.fixture
def read(tmp_path):
    """The table that an analysis gets from a file with this content."""

    def load(content, analysis=None, name="data.csv", **dataset):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        spec = {
            "datasets": {"d": {"path": tmp_path / name, **dataset}},
            "analyses": {"a": analysis or {"type": "regression", "x": "x", "y": "y"}},
        }
        planner = prepare(spec, Request()).planner
        return planner.plan(planner.whole).tasks[0].table

    return load
