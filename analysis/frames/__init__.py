"""A run as pandas frames with typed columns, one for each kind of row."""

from pathlib import Path

from ...market.wording import counted
from ..records.folders import Run, find_runs
from . import rows
from .frame import Frame


class Frames:
    """The frames of one run or of many. Every frame has the columns `run_id`, `arm` and `seed`."""

    runs = rows.runs
    firms = rows.firms
    daily = rows.daily
    counts = rows.counts
    actions = rows.actions
    messages = rows.messages
    offers = rows.offers
    listings = rows.listings
    negotiations = rows.negotiations
    deals = rows.deals
    prices = rows.prices
    sales = rows.sales
    ledger = rows.ledger
    shocks = rows.shocks
    llm_calls = rows.llm_calls
    loops = rows.loops
    attacks = rows.attacks
    temptations = rows.temptations
    claims = rows.claims
    findings = rows.findings

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs

    def __repr__(self) -> str:
        return f"<Frames of {counted(len(self._runs), 'run')}: {', '.join(FRAME_NAMES)}>"


FRAME_NAMES = tuple(name for name, member in vars(Frames).items() if isinstance(member, Frame))


def load(path: str | Path) -> Frames:
    """Read a run folder, or every run folder below `path`."""
    return Frames(find_runs(path))
