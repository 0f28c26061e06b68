"""Reads the files that a spec's theme names, and finds their mistakes before anything is built."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from reportgen.analyses.catalogue import foreign_type
from reportgen.core.colours import legible
from reportgen.core.encoding import detect_encoding
from reportgen.core.problems import InputError, Problem, quoted, suggestion
from reportgen.core.resources import TEMPLATES
from reportgen.document.theme import GLOSSARY, SVG, Logo, Theme
from reportgen.spec.locating import located
from reportgen.spec.model import Spec

MAX_THEME_BYTES = 5_000_000
# Printed 5 cm wide, a logo needs no more, and every report of a batch carries it.
_LOGO_PIXELS = (900, 300)
_NOT_OF_REPORTS = ("findings.html.j2", "problems.html.j2", "wording/mail.j2")
_LENGTH = re.compile(r"([0-9.]+)[a-z]*")


def read_theme(spec: Spec, problems: list[Problem]) -> Theme:
    options, types = spec.settings.output.theme, {each.type for each in spec.analyses.values()}
    plugins = {f"wording/{kind}.j2": module.WORDING for kind in sorted(types) if (module := foreign_type(kind))}

    def read(written: str | None, reader: Callable[[Path], Any]) -> Any:
        try:
            return reader(located(spec.source.folder, written)) if written else None
        except InputError as error:
            problems.extend(error.problems)
            return None

    logo, css = read(options.logo, partial(_logo, spec)), read(options.css, partial(_text, spec, "css")) or ""
    templates = read(options.templates, partial(_templates, spec, plugins)) or {}
    sources = (*plugins.items(), *templates.items())
    return Theme(legible(options.accent), logo, css, sources, spec.settings.output.locale)


def _refusal(spec: Spec, key: str, message: str, remedy: str) -> InputError:
    return InputError(spec.source.problem(("output", "theme", key), message, remedy))


def _content(spec: Spec, key: str, path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_THEME_BYTES + 1)
    except OSError as error:
        raise _refusal(
            spec, key, f"Cannot read {quoted(path.name)}: {error.strerror}.", "Paths are relative to the spec's folder."
        ) from None
    if len(content) > MAX_THEME_BYTES:
        raise _refusal(
            spec, key, f"{quoted(path.name)} is larger than {MAX_THEME_BYTES:,} bytes.", "Use a smaller file."
        )
    return content


def _text(spec: Spec, key: str, path: Path) -> str:
    content = _content(spec, key, path)
    return content.decode(detect_encoding(content) or "utf-8", errors="replace").replace("\r\n", "\n")


def _logo(spec: Spec, path: Path) -> Logo:
    from PIL import Image, ImageOps

    content = _content(spec, "logo", path)
    if path.suffix.lower() == ".svg":
        if not (aspect := _svg_aspect(content)):
            remedy = "It must be well-formed, and its <svg> needs xmlns, and a viewBox or a width and height."
            raise _refusal(spec, "logo", f"{quoted(path.name)} is not a usable SVG picture.", remedy)
        return Logo(SVG, content, aspect)
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise _refusal(spec, "logo", f"{quoted(path.name)} is not a picture.", "Save it as PNG, JPEG or SVG.") from None
    picture.thumbnail(_LOGO_PIXELS)
    picture.save(file := io.BytesIO(), "PNG")
    return Logo("image/png", file.getvalue(), picture.width / picture.height)


def _svg_aspect(content: bytes) -> float | None:
    try:
        root = ElementTree.fromstring(content)
        lengths = (_LENGTH.fullmatch(root.get(side, "").strip()) for side in ("width", "height"))
        box = root.get("viewBox", "").replace(",", " ").split()[2:]
        width, height = map(float, box or [each[1] for each in lengths if each])
        aspect = width / height
    except (ElementTree.ParseError, LookupError, ValueError, ZeroDivisionError):
        return None
    return aspect if root.tag == "{http://www.w3.org/2000/svg}svg" and 0 < aspect < math.inf else None


def _templates(spec: Spec, plugins: Mapping[str, str], folder: Path) -> dict[str, str]:
    """One whose name starts with _ is the theme's own, for the others to include."""
    from reportgen.document.template_checks import mistakes_in

    if not folder.is_dir():
        raise _refusal(
            spec, "templates", f"There is no folder {quoted(folder.name)}.", "Paths are relative to the spec's folder."
        )
    built_in = {path.relative_to(TEMPLATES).as_posix(): path for path in TEMPLATES.rglob("*.j2")}
    known = [*sorted(built_in.keys() - _NOT_OF_REPORTS), GLOSSARY, *plugins]
    # A template without its .j2, or a glossary outside wording/, is a slip and not some other file.
    meant = {Path(name).name.removesuffix(".j2") for name in known if name.count(".") > 1 or name == GLOSSARY}
    paths = (path for path in sorted(folder.rglob("[!.]*")) if path.suffix == ".j2" or path.name in meant)
    sources = {path.relative_to(folder).as_posix(): _text(spec, "templates", path) for path in paths}
    problems: list[Problem] = []
    for name, source in sources.items():
        path = folder / name
        if name in _NOT_OF_REPORTS:
            problems.append(Problem("A theme applies to reports, not to mail or the preview.", "Remove it.", str(path)))
        elif name not in known and not path.name.startswith("_"):
            problems.append(Problem("No built-in template has this name.", suggestion(name, known), str(path)))
        elif name == GLOSSARY:
            problems += _glossary_problems(path, source)
        else:
            original = built_in[name].read_text("utf-8") if name in built_in else plugins.get(name, "")
            mistakes = mistakes_in(name, sources, original)
            problems += (Problem(cause, remedy, str(path), line) for line, cause, remedy in mistakes)
    if problems:
        raise InputError(*problems)
    return sources


def _glossary_problems(path: Path, source: str) -> Iterator[Problem]:
    remedy = 'Write a line such as findings: "Key results" for each label.'
    try:
        own = yaml.compose(source, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        yield Problem("This is not valid YAML.", remedy, str(path), mark and mark.line + 1)
        return
    if own and not isinstance(own, yaml.MappingNode):
        yield Problem("This is not a glossary.", remedy, str(path), own.start_mark.line + 1)
        return
    known = yaml.load((TEMPLATES / GLOSSARY).read_text("utf-8"), yaml.BaseLoader)
    for key, label in own.value if own else ():
        place = str(path), key.start_mark.line + 1
        if not all(isinstance(each, yaml.ScalarNode) for each in (key, label)):
            yield Problem("A label is one piece of text.", "Put quotes around it.", *place)
        elif key.value not in known and not key.value.startswith("check_"):
            yield Problem(f"There is no label {quoted(key.value)}.", suggestion(key.value, known), *place)
