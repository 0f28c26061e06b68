"""From the paths and dicts that a call names to the specs in them, and from a spec's patterns to its files."""

import glob
import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reportgen.core.problems import InputError, Problem
from reportgen.core.sorting import natural_key
from reportgen.spec.extending import extended
from reportgen.spec.source import Source, read_source

SpecLike = str | os.PathLike[str] | Mapping[str, Any]


def spec_paths(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    return sorted(path for path in place.glob("[!._]*") if path.suffix.lower() in (".yaml", ".yml"))


def find_sources(specs: Sequence[SpecLike], problems: list[Problem]) -> list[Source]:
    sources, paths, named = [], dict[Path, Path](), set()
    for spec in specs:
        if isinstance(spec, Mapping):
            sources.append(extended(Source(spec)))
            continue
        if not (found := spec_paths(place := Path(spec))):
            problems.append(Problem("This folder holds no specs.", "A spec's name ends in .yaml.", str(place)))
        paths |= {path.resolve(): path for path in found}
        named.add(place.resolve())
    for path in paths.values():
        try:
            sources.append(extended(read_source(path)))
        except InputError as error:
            problems += error.problems
    # In a folder, a spec that is only there to be extended is no report of its own.
    bases = {base.resolve() for source in sources for base in source.bases} - named
    whole = {"datasets", "analyses"}
    return [
        each for each in sources if not (each.path and each.path.resolve() in bases) or whole <= each.content.keys()
    ]


def clashes(outputs: Sequence[tuple[Source, Path]]) -> dict[Path | None, Problem]:
    """Of specs with their output folders: by its path, each whose files would be those of an earlier one."""
    firsts: dict[str, Source] = {}
    return {
        source.path: Problem(
            f"Its report would overwrite that of {first.path}.", "Rename one of the specs.", str(source.path)
        )
        for source, folder in outputs
        if (first := firsts.setdefault(str((folder / source.name).resolve()).casefold(), source)) is not source
    }


def located(folder: Path, written: str) -> Path:
    """A leading ~ is a home folder only if there is one of that name."""
    return folder / os.path.expanduser(written)  # noqa: PTH111


def matching_files(folder: Path, written: str) -> list[Path]:
    """A file that exists is never taken for a pattern. Hidden files and Excel's lock files are no part of one."""
    pattern = located(Path(), written)
    if not glob.has_magic(str(pattern)) or misplaces_stars(written) or os.path.exists(folder / pattern):  # noqa: PTH110
        return [folder / pattern]
    matches = (folder / pattern.anchor).glob(str(pattern.relative_to(pattern.anchor)))
    files = [each for each in matches if each.is_file() and not each.name.startswith(("~$", "."))]
    return sorted(files, key=lambda each: natural_key(each.as_posix())) or [folder / pattern]


def misplaces_stars(pattern: str) -> bool:
    """`**.csv` is meant to look into subfolders, which it would not."""
    return any("**" in part and part != "**" for part in Path(pattern).parts)


def stamp_of(source: Source) -> str:
    """Changes when the spec or a file that it names is saved. The spec need not be valid."""

    def inside(content: Any, key: str) -> Any:
        return content.get(key) if isinstance(content, Mapping) else None

    datasets, theme = source.content.get("datasets"), inside(source.content.get("output"), "theme")
    entries = datasets.values() if isinstance(datasets, Mapping) else ()
    patterns = [inside(each, "path") or each for each in entries]
    urls = (str(inside(each, "database")) for each in entries)
    files = [url.removeprefix("sqlite:///") for url in urls if url.startswith("sqlite:///")]
    # A commit may reach only the write-ahead log, which a reader leaves behind empty.
    patterns += [*files, *(f"{file}-wal" for file in files)]
    patterns += [inside(theme, "logo"), inside(theme, "css"), (own := inside(theme, "templates")) and f"{own}/**/*"]
    written = (each.replace("\\", "/") for each in patterns if isinstance(each, str) and each.isprintable())
    stamps = []
    for path in filter(
        None, (source.path, *source.bases, *(file for each in written for file in matching_files(source.folder, each)))
    ):
        with suppress(OSError):
            if (status := path.stat()).st_size or not path.name.endswith("-wal"):
                stamps.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(stamps).encode()).hexdigest()
