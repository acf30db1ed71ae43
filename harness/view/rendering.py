"""A page that is worked out in the background, and again when its runs have changed enough."""

from collections.abc import Callable
from secrets import token_hex
from threading import Lock, Thread

from ...analysis.records.folders import Json
from ...analysis.report.page import Page
from ...market.errors import InputError
from .watched import Survey

GROWTH = 1.25
"""While runs play, their figures are worked out again once the logs have grown by this factor.

That takes reading all of them. At this rate the work of a whole run is five times that of reading it once.
"""


class Rendering:
    def __init__(self, make: Callable[[bool], Page], survey: Callable[[], Survey], bare: Page | None) -> None:
        """`make` is told whether the page must be quick. If it fails, the last page or else `bare` shows why."""
        self._make, self._survey, self._bare = make, survey, bare
        self._lock = Lock()
        self._latest: tuple[Page, str] | None = None
        self._whole_at: Survey | None = None
        self._worker: Thread | None = None

    def latest(self) -> tuple[Page, str]:
        """The page and its version. At first it is the quick one."""
        with self._lock:
            self._latest = self._latest or self._rendered(quick=True)
            return self._latest

    def check(self, refresh: bool) -> Json:
        """Start on the whole page if that is due, and say how the page stands."""
        self.latest()
        with self._lock:
            now, then = self._survey(), self._whole_at
            is_working, has_changed = bool(self._worker and self._worker.is_alive()), not then or then != now
            is_due = not then or refresh or not now.is_playing or now.size > GROWTH * then.size
            if has_changed and is_due and not is_working:
                self._whole_at, self._worker, is_working = now, Thread(target=self._complete, daemon=True), True
                self._worker.start()
        _, version = self.latest()
        return {"version": version, "isBehind": has_changed and not is_working, "isWhole": not is_working}

    def _complete(self) -> None:
        self._latest = self._rendered(quick=False)

    def _rendered(self, quick: bool) -> tuple[Page, str]:
        try:
            page = self._make(quick)
        except InputError as error:
            if not (before := self._latest[0] if self._latest else self._bare):
                raise
            page = Page(before.template, before.values | {"warnings": [str(error)]})
        return page, token_hex(8)
