import pytest

from reportgen.execution.preparation import prepare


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
        return prepare(spec, {}).plan.tasks[0].table

    return load
