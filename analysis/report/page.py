"""Rendering a page, for a file or for `view`. It needs no network, and all text from a run is escaped."""

import base64
import gzip
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ...market.errors import InputError
from ...market.text import escape_controls
from ..records.atomic_write import replacing
from ..records.folders import Json
from .tables import Folded, Link, Mail, shown

ASSETS = Path(__file__).with_name("assets")
PLOTLY = "plotly.js"

type RunAddress = Callable[[str], str | None]
"""Gives the address of a run's page from the run's id, or None if it has no page. `#M12` after it opens a message."""


@dataclass(frozen=True, slots=True)
class Page:
    template: str
    """It extends `page.jinja`."""
    values: Json

    def html(self, plotly_at: str | None = None, up: str | None = None, live: Json | None = None) -> str:
        """`plotly_at` is the address of a shared copy of the library, and `up` that of the folder's page.

        `live` is for `view`: it tells the page's scripts what to follow.
        """
        return _templates().get_template(self.template).render(self.values, plotly_at=plotly_at, up=up, live=live)


def check_destination(out: str | Path) -> None:
    """Only HTML files may be written, so that no file of a run can be overwritten."""
    path = Path(out).expanduser()
    if any(each.suffix.lower() not in (".html", ".htm") for each in (path, Path(os.path.realpath(path)))):
        raise InputError(f"--out: {out} is not an HTML file. Give a name that ends in .html.")


def write_file(path: Path, text: str) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise InputError(f"{path}: The page could not be written: {error.strerror}.") from None
    return path


@cache
def plotly_source() -> Markup:
    return Markup(get_plotlyjs())


def as_json(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else escape_controls(value),
    )
    templates.filters |= {"shown": shown, "embedded": _embedded, "compressed": _compressed}
    templates.tests |= {"link": lambda cell: isinstance(cell, Link), "folded": lambda cell: isinstance(cell, Folded)}
    templates.tests["mail"] = lambda cell: isinstance(cell, Mail)
    templates.globals |= {"asset": _asset, "plotly": plotly_source}
    return templates


def _asset(name: str) -> Markup:
    return Markup((ASSETS / name).read_text(encoding="utf-8"))


def _embedded(data: Any) -> Markup:
    """JSON that cannot end its script element or open a comment in it."""
    return Markup(as_json(data).replace("<", "\\u003c"))


def _compressed(data: Any) -> Markup:
    return Markup(base64.b64encode(gzip.compress(as_json(data).encode(), compresslevel=3, mtime=0)).decode())
