"""Templates to HTML that needs no other file and no network."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from biasaudit.auditing.playback import Faces
from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, listing
from biasaudit.core.results import NotApplicable
from biasaudit.core.tables import read_text
from biasaudit.core.version import __version__
from biasaudit.report import wording
from biasaudit.report.figures import script_json
from biasaudit.report.tables import Table

TEMPLATES = Path(__file__).parent / "templates"
STATIC = Path(__file__).parent / "static"
THEME_STYLE = "theme.css"


def render_page(template_name: str, *, theme: Path | None = None, **context: Any) -> str:
    """Fill a template. A theme is a folder whose templates replace those of the same name."""
    if theme is None:
        return _DEFAULT.get_template(template_name).render(context)
    check_theme(theme)
    try:
        return _environment(theme).get_template(template_name).render(context)
    except (jinja2.TemplateError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The theme {theme} cannot be used: {_explain(error)}") from error


def notebook_view(page: str) -> str:
    """A page inside a frame, which keeps its styles and scripts apart from the notebook's."""
    style = "width: 100%; height: 48rem; border: 1px solid #d9dde1; background: white"
    return Markup('<iframe title="biasaudit report" style="{}" srcdoc="{}"></iframe>').format(style, page)


def check_theme(theme: Path) -> None:
    """Refuse a theme that is missing, would change nothing or does not parse, before any long work."""
    if not theme.is_dir():
        raise InputError(f"The theme {theme} is not a folder. Give a folder like templates/theme.")
    known = [THEME_STYLE, *sorted(path.name for path in TEMPLATES.glob("*.html.j2"))]
    if not any((theme / name).is_file() for name in known):
        raise InputError(f"The theme {theme} would change nothing. Add one of {listing(known, 4)}.")
    environment = _environment(theme)
    for path in sorted(theme.glob("*.j2")):
        try:
            environment.get_template(path.name)
        except jinja2.TemplateError as error:
            raise InputError(f"The theme {theme} cannot be used: {_explain(error)}") from error


def clips_json(faces: Faces, names: Sequence[str]) -> Markup:
    """Each clip's tracks in the order of `names`, with null for a pane that lacks the clip."""
    clips = [
        {"speaking": list(map(int, clip.speaking)), "tracks": list(map(clip.tracks.get, names))}
        | clip.model_dump(include={"start", "opens_at"})
        for clip in faces.clips
    ]
    return script_json({"fps": FPS, "clips": clips})


def _explain(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return wording.sentence(f"{error.name}, line {error.lineno}: {error.message}")
    if isinstance(error, jinja2.TemplateNotFound):
        return f"it names the template {error.name}, which does not exist."
    if isinstance(error, RecursionError):
        return 'a template extends itself. Name the bundled one as "default/NAME".'
    return wording.sentence(str(error))


def _environment(theme: Path | None) -> jinja2.Environment:
    bundled = jinja2.FileSystemLoader(TEMPLATES)
    own = [jinja2.FunctionLoader(partial(_theme_text, theme))] if theme else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, bundled, jinja2.PrefixLoader({"default": bundled})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        version=__version__,
        static=lambda name: Markup((STATIC / name).read_text(encoding="utf-8")),
        plotly=lambda: Markup(get_plotlyjs()),
        theme_style=Markup(_theme_text(theme, THEME_STYLE) or ""),
        asset=partial(_data_uri, theme or STATIC),
        clips_json=clips_json,
        Table=Table,
        zip=zip,
    )
    plain = ("number", "percent", "counted", "minutes", "joined", "sentence", "setting")
    environment.filters.update(
        {name: getattr(wording, name) for name in plain},
        p=wording.p_phrase,
        commands=lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
    )
    environment.tests["not_applicable"] = lambda value: isinstance(value, NotApplicable)
    return environment


def _theme_text(theme: Path | None, name: str) -> str | None:
    return read_text(theme / name) if theme and (theme / name).is_file() else None


def _data_uri(folder: Path, name: str) -> str:
    """A theme's image or font, inlined."""
    if not (folder / name).is_file():
        raise InputError(f"it names the file {name}, which is not in its folder")
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode((folder / name).read_bytes()).decode()}"


_DEFAULT = _environment(None)
