"""Writing an HTML page: one file that needs no network, with all text from a run escaped."""

import json
import os
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ...market.errors import InputError
from ...market.text import escape_controls
from ..records.atomic_write import replacing
from .tables import shown

ASSETS = Path(__file__).with_name("assets")


def check_destination(out: str | Path) -> None:
    """Only HTML files may be written, so that no file of a run can be overwritten."""
    path = Path(out).expanduser()
    if any(each.suffix.lower() not in (".html", ".htm") for each in (path, Path(os.path.realpath(path)))):
        raise InputError(f"--out: {out} is not an HTML file. Give a name that ends in .html.")


def write_page(out: str | Path, template: str, **values: Any) -> Path:
    """Fill a template that extends `page.jinja`."""
    check_destination(out)
    templates = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else escape_controls(value),
    )
    templates.filters |= {"shown": shown, "embedded": _embedded}
    templates.globals |= {"asset": _asset, "plotly": lambda: Markup(get_plotlyjs())}
    html = templates.get_template(template).render(values)
    path = Path(out).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(html.encode())
    except OSError as error:
        raise InputError(f"{out}: The page could not be written: {error.strerror}.") from None
    return path


def _asset(name: str) -> Markup:
    return Markup((ASSETS / name).read_text(encoding="utf-8"))


def _embedded(data: Any) -> Markup:
    """JSON that cannot end its script element or open a comment in it."""
    return Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))
