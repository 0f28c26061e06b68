"""A Result as bytes for the cache."""

import dataclasses
import io
import pickle
from typing import Any

from reportgen.result import Result

_OWN_MODULES = ("reportgen.result", "reportgen.charts.plot")
_ARRAY_PARTS = {
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _PlainDataOnly(pickle.Unpickler):
    """A cache may arrive with someone else's folder, so it must not be able to name code to run."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _ARRAY_PARTS or (module in _OWN_MODULES and "." not in name):
            found = super().find_class(module, name)
            if module not in _OWN_MODULES or dataclasses.is_dataclass(found):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a result")


def pack(result: Result) -> bytes:
    return pickle.dumps(dataclasses.replace(result), protocol=5)


def unpack(content: bytes | None) -> Result | None:
    try:
        found = _PlainDataOnly(io.BytesIO(content)).load() if content else None
    except Exception:
        return None
    return found if isinstance(found, Result) else None
