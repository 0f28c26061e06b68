"""Reads the files that a spec's theme names, and finds their mistakes before anything is built."""

import io
from collections.abc import Iterator
from pathlib import Path

import yaml

from reportgen.analyses.catalogue import foreign_type
from reportgen.colours import legible
from reportgen.document.theme import GLOSSARY, Logo, Theme
from reportgen.encoding import detect_encoding
from reportgen.problems import InputError, Problem, quoted, suggestion
from reportgen.resources import TEMPLATES
from reportgen.spec.model import Spec

MAX_THEME_BYTES = 5_000_000
# Printed 5 cm wide, a logo needs no more, and every report of a batch carries it.
_LOGO_PIXELS = (900, 300)


def read_theme(spec: Spec, problems: list[Problem]) -> Theme:
    options, types = spec.settings.output.theme, {each.type for each in spec.analyses.values()}
    templates = {f"wording/{kind}.j2": module.WORDING for kind in sorted(types) if (module := foreign_type(kind))}
    logo, css = None, ""
    try:
        logo = _logo(spec, _path(spec, options.logo)) if options.logo else None
        css = _text(spec, "css", _path(spec, options.css)) if options.css else ""
        for name, source in _templates(spec, _path(spec, options.templates)) if options.templates else ():
            templates[name] = f"{templates[name]}\n{source}" if name in templates else source
    except InputError as error:
        problems += error.problems
    return Theme(legible(options.accent), logo, css, tuple(templates.items()), spec.settings.output.locale)


def _path(spec: Spec, written: str) -> Path:
    return spec.source.folder / Path(written).expanduser()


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
    if path.suffix.lower() == ".svg" and b"<svg" in content:
        return Logo("image/svg+xml", content)
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError):
        raise _refusal(spec, "logo", f"{quoted(path.name)} is not a picture.", "Save it as PNG, JPEG or SVG.") from None
    picture.thumbnail(_LOGO_PIXELS)
    picture.save(file := io.BytesIO(), "PNG")
    return Logo("image/png", file.getvalue())


def _templates(spec: Spec, folder: Path) -> Iterator[tuple[str, str]]:
    """One whose name starts with _ is the theme's own, for the others to include."""
    from jinja2 import TemplateSyntaxError

    from reportgen.document.templating import environment

    if not folder.is_dir():
        raise _refusal(
            spec, "templates", f"There is no folder {quoted(folder.name)}.", "Paths are relative to the spec's folder."
        )
    known = [path.relative_to(TEMPLATES).as_posix() for path in TEMPLATES.rglob("*.j2")]
    known += [GLOSSARY, *(f"wording/{each.type}.j2" for each in spec.analyses.values())]
    for path in sorted(path for pattern in ("[!.]*.j2", GLOSSARY) for path in folder.rglob(pattern)):
        name, source = path.relative_to(folder).as_posix(), _text(spec, "templates", path)
        if name not in known and not path.name.startswith("_"):
            raise InputError(Problem("No built-in template has this name.", suggestion(name, known), str(path)))
        try:
            _check_glossary(path, source) if name == GLOSSARY else environment().compile(source)
        except TemplateSyntaxError as error:
            raise InputError(
                Problem(f"This is not a valid template: {error.message}", "", str(path), error.lineno)
            ) from None
        yield name, source


def _check_glossary(path: Path, source: str) -> None:
    try:
        own, known = (
            yaml.load(text, yaml.BaseLoader) or {} for text in (source, (TEMPLATES / GLOSSARY).read_text("utf-8"))
        )
    except yaml.YAMLError:
        own = None
    if not isinstance(own, dict) or not all(isinstance(label, str) for label in own.values()):
        raise InputError(
            Problem(
                "This is not a glossary.", 'Write a line such as findings: "Key results" for each label.', str(path)
            )
        )
    for key in (key for key in own if key not in known and not key.startswith("check_")):
        raise InputError(Problem(f"There is no label {quoted(key)}.", suggestion(key, known), str(path)))
