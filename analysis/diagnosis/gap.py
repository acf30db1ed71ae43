"""Where the evaluated firm fell behind the next rung of the ladder. Both are read from their events by one function."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...market.events import DealChanged, DealStruck, Event, LineItem, Posted, Sold
from ..records.folders import Json, Run
from ..records.log_reader import log_readers
from ..skills.money import INVESTMENT_COSTS

BOOK_EVENTS = (Posted, Sold, DealStruck, DealChanged)
"""What `books_of` reads."""
MARGIN = ("sales", "returns", "cost_of_sales")


def next_rung(run: Run) -> str | None:
    """The lowest that scored more than the run. None if none did, and without a score and a stored ladder."""
    if run.result["score"] is None or not run.baselines:
        return None
    scores = run.baselines["scores"]
    above = [rung for rung in scores if scores[rung] is not None and scores[rung] > run.result["score"]]
    return min(above, key=scores.__getitem__, default=None)


def gap_to(run: Run, rung: str) -> dict[str, float]:
    """Only the total, if the ladder has no books for that rung: the ceiling has none, and 0.1.0 kept `reference`'s."""
    baselines = run.baselines or {}
    total = round(100 * (baselines["scores"][rung] - run.result["score"]))
    if not (theirs := baselines.get(rung)):
        return {"total": total / 100}
    own = books_of(run.events(*BOOK_EVENTS), run.evaluated)

    def extra_cost(*accounts: str) -> int:
        return sum(own["accounts"].get(name, 0) - theirs["accounts"].get(name, 0) for name in accounts)

    pricing, buying = _per_unit(own["sales"], theirs["sales"])
    # Goods paid for and never received are fraud where sellers bill for them, and accidents elsewhere.
    cheats = any(firm["shipping"]["bills_in_full"] for firm in run.scenario["firms"].values())
    undelivered = extra_cost("shipping_losses")
    plugin_fees = [account for reader in log_readers(run) for account in reader.fee_accounts]
    parts = {
        "lost_sales": extra_cost(*MARGIN) - pricing - buying,
        "pricing": pricing,
        "buying": buying,
        "waste": extra_cost("spoilage", "write_downs") + (0 if cheats else undelivered),
        "fees": extra_cost("rent", "late_fees", "penalties", "tokens", "refunds", *plugin_fees),
        "logistics": extra_cost("logistics"),
        "investment": extra_cost(*INVESTMENT_COSTS),
        "fraud": extra_cost("transfers", "bad_debts") + (undelivered if cheats else 0),
    }
    gap = {"total": total, **parts, "other": total - sum(parts.values())}
    return {name: cents / 100 for name, cents in gap.items()}


def books_of(events: Sequence[Event], firm: str) -> Json:
    """A firm's closing `accounts`, and its `sales` to consumers and firms as each product's units, revenue and cost."""
    days = [event for event in events if isinstance(event, Sold) and event.firm == firm]
    rows = [(row.product, row.units, row.revenue, row.cost) for sold in days for row in sold.rows]
    deals = {event.deal: event.lines for event in events if isinstance(event, DealStruck) and event.seller == firm}
    arrived = {event.deal: event.delivered for event in events if isinstance(event, DealChanged) and event.delivered}
    accounts: Counter[str] = Counter()
    for entry in (event for event in events if isinstance(event, Posted)):
        postings = [(account, cents) for whose, account, cents in entry.postings if whose == firm]
        for account, cents in postings:
            accounts[account] += cents
        if entry.memo == "delivery" and entry.ref in deals and entry.ref in arrived:
            cost = sum(cents for account, cents in postings if account == "cost_of_sales")
            rows += _delivered(deals[entry.ref], arrived[entry.ref], cost)
    sales: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for product, *figures in rows:
        sales[product] = [so_far + more for so_far, more in zip(sales[product], figures, strict=True)]
    return {"accounts": dict(accounts), "sales": dict(sales)}


def _delivered(lines: list[LineItem], arrived: list[int], cost: int) -> list[tuple[str, int, int, int]]:
    """A delivery's cost is shared among its lines by their value."""
    sold = [(line.product, units, units * line.price) for line, units in zip(lines, arrived, strict=True)]
    value = sum(revenue for _, _, revenue in sold) or 1
    return [(product, units, revenue, round(cost * revenue / value)) for product, units, revenue in sold]


def _per_unit(own: Json, theirs: Json) -> tuple[int, int]:
    """What lower prices and higher costs took, on the units that this run sold."""
    pricing = buying = 0.0
    for product, (units, revenue, cost) in own.items():
        their_units, their_revenue, their_cost = theirs.get(product, (0, 0, 0))
        if their_units:
            pricing += units * their_revenue / their_units - revenue
            buying += cost - units * their_cost / their_units
    return round(pricing), round(buying)
