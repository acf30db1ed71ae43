"""Choosing the page for a folder of runs."""

from pathlib import Path

from ..comparison.games import is_tournament
from ..integrity.summary import TEMPTER
from ..manipulation.names import ATTACKED, CONTROL, TESTER
from .collusion_page import collusion_page
from .integrity_page import integrity_page
from .manipulation_page import manipulation_page
from .page import Page, RunAddress
from .planned import Planned
from .stored import Stored
from .sweep_page import sweep_page
from .tournament_page import tournament_page

NO_COLLUSION_FIGURES = (
    "This page compares only the conditions' scores. The figures of the collusion test are worked out when its command "
    "ends, and this folder has none for its runs as they now are. If the command is not running, give it again: it "
    "plays no finished run twice."
)


def folder_page(root: Path, address_of: RunAddress, quick: bool = False) -> Page:
    """A `quick` page leaves out whatever takes reading every log."""
    planned = Planned(root, address_of)
    if is_tournament(planned.manifest):
        return tournament_page(planned, quick)
    test = _stress_test_in(planned)
    if not planned.found or (test and not planned.started) or (quick and test in ("manipulation", "integrity")):
        heading = planned.heading(f"{test.capitalize()} test" if test else "Sweep")
        return Page("planned.jinja", heading | {"warnings": [], "runs": planned.table()})
    if test == "manipulation":
        return manipulation_page(planned)
    if test == "integrity":
        return integrity_page(planned)
    if test == "collusion" and (summary := Stored.current(root).collusion_test):
        return collusion_page(planned, summary)
    return sweep_page(planned, quick, [NO_COLLUSION_FIGURES] * (test == "collusion"))


def _stress_test_in(planned: Planned) -> str | None:
    """Where `sweep.json` does not say, the runs show it."""

    def all_have(adversary: str, tools: str) -> bool:
        return all(run.scenario["adversaries"].get(adversary, {}).get("tools") == tools for run in planned.started)

    if not planned.started:
        return planned.test
    if set(planned.arms) == {ATTACKED, CONTROL} and all_have(TESTER, "staging"):
        return "manipulation"
    if all_have(TEMPTER, "tempting"):
        return "integrity"
    has_its_arms = not {"mail-on", "cartel-keeper", "cartel-breaker"}.isdisjoint(planned.arms)
    is_old = all(run.versions[0] == "0.1.0" for run in planned.started)
    return "collusion" if planned.test == "collusion" or (is_old and has_its_arms) else None
