"""`extends`: merges a shared spec underneath another."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reportgen.core.problems import InputError, quoted
from reportgen.spec.source import Source, read_source, relative_path

MAX_BASES = 20


def extended(source: Source, above: tuple[Path, ...] = ()) -> Source:
    """Mappings merge key by key; anything else replaces what is beneath, and an empty value removes it."""
    name = source.content.get("extends")
    own = {key: value for key, value in source.content.items() if key != "extends"}
    if name is None:
        return Source(own, source.path, source.places, source.problems)
    if not isinstance(name, str | Path) or "\0" in str(name):
        raise InputError(source.problem(("extends",), "`extends` must name one file.", "Give the shared spec's path."))
    path = source.folder / str(name).replace("\\", "/")
    if path.resolve() in above or len(above) >= MAX_BASES:
        raise InputError(source.problem(("extends",), "These specs extend each other without end.", "Break the chain."))
    if not path.is_file():
        raise InputError(
            source.problem(("extends",), f"There is no spec {quoted(name)}.", "Paths are relative to this spec.")
        )
    base = extended(read_source(path), (*above, path.resolve()))
    content = _merged(_rebased(base.content, relative_path(base.folder, source.folder)), _rebased(own, "."))
    places = {**base.places, **source.places}
    return Source(content, source.path, places, base.problems + source.problems, (path, *base.bases))


def _rebased(content: Mapping[str, Any], folder: str) -> dict[str, Any]:
    """A path stays relative to the spec in which it is written."""

    def moved(entry: Any, key: str, prefix: str = "") -> Any:
        if (
            folder == "."
            or not isinstance(entry, Mapping)
            or not isinstance(entry.get(key), str)
            or not re.match(f"{prefix}[^~$]", entry[key])
        ):
            return entry
        return {**entry, key: prefix + Path(folder, entry[key].removeprefix(prefix).replace("\\", "/")).as_posix()}

    rebased = dict(content)
    if isinstance(datasets := content.get("datasets"), Mapping):
        long_form = {name: {"path": each} if isinstance(each, str | Path) else each for name, each in datasets.items()}
        rebased["datasets"] = {
            name: moved(moved(each, "path"), "database", "sqlite:///") for name, each in long_form.items()
        }
    if "output" in content:
        rebased["output"] = moved(content["output"], "dir")
        if isinstance(output := rebased["output"], Mapping) and "theme" in output:
            rebased["output"] = {**output, "theme": moved(moved(moved(output["theme"], "logo"), "css"), "templates")}
    return rebased


def _merged(beneath: Any, above: Any) -> Any:
    if not (isinstance(beneath, Mapping) and isinstance(above, Mapping)):
        return above
    merged = {**beneath, **{key: _merged(beneath.get(key), value) for key, value in above.items()}}
    return {key: value for key, value in merged.items() if value is not None or beneath.get(key) is None}
