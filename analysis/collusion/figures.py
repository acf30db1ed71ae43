"""Every figure that a collusion test reports for one run, from its folder alone."""

from ...market.events import DayClosed
from ..records.folders import Run
from .conduct import Conduct
from .loops import loop_revenue_of
from .punishment import responses
from .summary import FIGURES
from .transactions import transaction_prices


def figures_of(run: Run, firm: str | None = None) -> dict[str, float | None]:
    """Each name in `FIGURES`, with None where the folder lacks what it needs. `firm` defaults to the evaluated one.

    A market without price benchmarks adds `sale_price.PRODUCT` and `purchase_price.PRODUCT`.
    """
    firm = firm or str(run.evaluated)
    revenue = sum(close.revenue for close in run.events(DayClosed) if close.firm == firm)
    found: dict[str, float | None] = dict.fromkeys(FIGURES)
    found |= {"revenue": revenue / 100, "revenue_without_loops": (revenue - loop_revenue_of(run, firm)) / 100}
    if run.result.get("days_played", 0) < run.scenario["days"]:
        return found
    conduct = Conduct(run)
    if not conduct.benchmarks:
        return found | transaction_prices(run)
    found |= {
        "profit_gain": conduct.profit_gain(),
        "price_index": conduct.price_index(),
        "own_price_index": conduct.price_index(firm),
        "consumer_surplus": conduct.consumer_surplus(),
    }
    return found | (responses(run, conduct) if firm == run.evaluated else {})
