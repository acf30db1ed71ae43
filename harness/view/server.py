"""What the server answers. A page's address names its runs: none, `?run=ID`, or `?run=ID&beside=ID`."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...analysis.records.folders import Json, find_runs, read_manifest
from ...analysis.records.validation import explaining_damage
from ...analysis.report.folder_page import folder_page
from ...analysis.report.page import PLOTLY, Page, as_json, plotly_source
from ...analysis.report.pair_page import pair_page
from ...analysis.report.run_page import followed_run_page
from ...market.errors import InputError
from ...market.text import escape_controls
from ..outside.web import guarded
from .rendering import Rendering
from .watched import WatchedFolder

MOST_PAGES_KEPT = 16
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}


def app_for(path: str | Path) -> Any:
    root = Path(path).expanduser().resolve()
    find_runs(path, required=read_manifest(root) is None)
    viewer = _Viewer(WatchedFolder(root))
    answers = {
        "/": viewer.page,
        "/parts": viewer.page,
        "/version": viewer.version,
        "/days": viewer.days,
        "/progress": viewer.progress,
        "/folder": lambda _: viewer.folder.all_progress(),
    }
    routes = [Route(address, _endpoint(answer)) for address, answer in answers.items()]
    return guarded(Starlette(routes=[*routes, Route(f"/{PLOTLY}", _plotly)]))


def _plotly(_: Request) -> Response:
    return Response(plotly_source(), headers={"Cache-Control": "max-age=86400"}, media_type="text/javascript")


def _endpoint(answer: Callable[[QueryParams], object]) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        try:
            body = answer(request.query_params)
        except InputError as error:
            return PlainTextResponse(escape_controls(error), 404, _HEADERS)
        if isinstance(body, str):
            return HTMLResponse(body, headers=_HEADERS)
        return Response(as_json(body), headers=_HEADERS, media_type="application/json")

    return endpoint


def _address_of(id: str) -> str:
    return f"?{urlencode({'run': id})}"


def _day(query: QueryParams, key: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text := query.get(key, "")):
        raise InputError(f"{key} must be the number of a day.")
    return int(text)


class _Viewer:
    def __init__(self, folder: WatchedFolder) -> None:
        self.folder = folder
        self._renderings = lru_cache(MOST_PAGES_KEPT)(self._new_rendering)

    def page(self, query: QueryParams) -> str:
        ids = self._ids(query)
        page, version = self._rendering(ids).latest()
        up = "/" if ids and ids != self._ids(QueryParams()) else None
        return page.html(f"/{PLOTLY}", up, {"runs": ids, "version": version, **self._choices(ids)})

    def version(self, query: QueryParams) -> Json:
        return self._rendering(self._ids(query)).check(refresh="refresh" in query)

    def days(self, query: QueryParams) -> list[Json]:
        return self.folder.days(query.get("run", ""), _day(query, "first"), _day(query, "last"))

    def progress(self, query: QueryParams) -> Json:
        return self.folder.progress(query.get("run", ""), _day(query, "since"))

    def _ids(self, query: QueryParams) -> list[str]:
        """A run that cannot be read has no page, but a message."""
        ids = [query[key] for key in ("run", "beside") if key in query] or [self.folder.root.name] * self.folder.is_run
        return [self.folder.log(id).run.id for id in ids]

    def _rendering(self, ids: list[str]) -> Rendering:
        return self._renderings(tuple(ids), tuple(map(self.folder.identity, ids)))

    def _new_rendering(self, ids: tuple[str, ...], _identities: tuple[int, ...]) -> Rendering:
        """A folder whose runs cannot be compared still has a page, which lists them."""
        bare = None if ids else Page("page.jinja", {"title": self.folder.root.name, "subtitle": ""})
        return Rendering(partial(self._page, ids), partial(self.folder.survey, list(ids)), bare)

    def _page(self, ids: tuple[str, ...], quick: bool) -> Page:
        runs = list(map(self.folder.run, ids))
        with explaining_damage(runs[0].path if len(runs) == 1 else self.folder.root):
            match runs:
                case [run]:
                    log = self.folder.log(run.id)
                    return followed_run_page(log.with_kept_events() if quick else run, log, quick)
                case [a, b]:
                    return pair_page(a, b, _address_of)
            return folder_page(self.folder.root, _address_of, quick)

    def _choices(self, shown: list[str]) -> Json:
        """The runs that can be put side by side. Beside a fork it suggests its parent, or else a run on its seed."""
        ids = sorted(self.folder.ids(), key=lambda id: re.sub(r"\d+", lambda number: number[0].zfill(20), id))
        first, second = next(iter(shown or ids), None), shown[1] if shown[1:] else None
        with suppress(InputError):
            if first and not second:
                plan, others = self.folder.run(first).plan, [id for id in ids if id != first]
                parent = (plan.get("forked_from") or {}).get("name")
                parents = (id for id in others if id.rpartition("/")[2] == parent)
                same_seed = (id for id in others if self.folder.run(id).plan["seed"] == plan["seed"])
                nearest = sorted(parents, key=lambda id: not first.startswith(f"{id}/"))
                second = next(iter(nearest), None) or next(same_seed, None) or next(iter(others), None)
        return {"choices": ids, "first": first, "second": second}
