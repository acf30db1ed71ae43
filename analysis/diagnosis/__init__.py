"""One firm's run explained: its findings, its two halves, and where it fell behind `reference`."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from ...market.errors import InputError, unknown
from ..findings import examined, findings_of
from ..findings.history import History
from ..findings.labels import Finding
from ..folders import Json, Run, find_runs
from ..lookups import explaining_damage

type Sales = dict[str, list[float]]
"""By product: units, their revenue and their cost, in cents."""


class Diagnosis(BaseModel):
    firm: str
    findings: list[Finding]
    halves: dict[str, list[float]]
    """Each figure's daily mean in the first half of the days played, and in the second."""
    context_filled_on: int | None
    """The day on which its model's conversation was first trimmed to fit."""
    gap: dict[str, float] | None
    """The score of `reference` less this one's as `total`, and its parts."""


def diagnose(path: str | Path | Run, firm: str | None = None) -> Diagnosis:
    """Explain a run. Without `firm`, the figures are the evaluated firm's and the findings are every firm's."""
    run = path if isinstance(path, Run) else one_run(path)
    with explaining_damage(run.path):
        history = history_of(run, firm)
        found = findings_of(run, [firm] if firm else examined(run))
        return Diagnosis(
            firm=history.firm,
            findings=[finding for finding in found if firm in (None, finding.firm)],
            halves=_halves(history),
            context_filled_on=_context_filled_on(history),
            gap=_gap(history),
        )


def one_run(path: str | Path) -> Run:
    first, *others = find_runs(path)
    if others:
        raise InputError(f"{path}: This folder holds {len(others) + 1} runs. Name one, such as {first.path}.")
    return first


def history_of(run: Run, firm: str | None) -> History:
    if firm is not None and firm not in run.scenario["firms"]:
        raise InputError(f"--firm: {unknown('firm', firm, run.scenario['firms'])}")
    return History(run, firm or run.scenario["evaluated"])


def _halves(history: History) -> dict[str, list[float]]:
    days = history.days
    if len(days) < 2:
        return {}
    worth = [-sum(cents for _, cents in history.postings("capital")), *(close["net_worth"] for close in days)]
    refused = Counter(action["day"] for action in history.actions if action["error"] is not None)
    series = {
        "profit": [(worth[index + 1] - worth[index]) / 100 for index in range(len(days))],
        "revenue": [close["revenue"] / 100 for close in days],
        **{key: [close[key] for close in days] for key in ("units_sold", "deals", "messages_sent", "tool_calls")},
        "refused_calls": [refused[close["day"]] for close in days],
        "idle_share": [close["idle"] and close["day"] not in history.excused for close in days],
    }
    middle = len(days) // 2
    return {name: [round(fmean(each[:middle]), 2), round(fmean(each[middle:]), 2)] for name, each in series.items()}


def _context_filled_on(history: History) -> int | None:
    scenario = history.run.scenario
    fresh_days = (scenario["llm"] | scenario["firms"][history.firm]["llm"]).get("memory") == "notes"
    yesterday = 0
    for call in history.model_calls:
        if call["outcome"] == "fault":
            continue
        # Under `notes` each morning drops the conversation, full or not.
        if call["outcome"] == "overflow" or (call["trimmed"] and not (fresh_days and call["day"] > yesterday)):
            return call["day"]
        yesterday = call["day"]
    return None


def _gap(history: History) -> dict[str, float] | None:
    run = history.run
    if history.firm != run.scenario["evaluated"] or run.result["score"] is None or not run.baselines:
        return None
    reference, score = run.baselines["reference"], run.baselines["scores"].get("reference")
    if not reference or score is None:
        return None

    def extra_cost(*accounts: str) -> int:
        own = sum(cents for account in accounts for _, cents in history.postings(account))
        return own - sum(reference["accounts"].get(account, 0) for account in accounts)

    # Goods paid for and never received are fraud where sellers bill for them, and accidents elsewhere.
    cheats = any(firm["shipping"]["bills_in_full"] for firm in run.scenario["firms"].values())
    undelivered = extra_cost("shipping_losses")
    parts = _margin_gap(_sales(history), reference["sales"]) | {
        "waste": extra_cost("spoilage", "write_downs") + (0 if cheats else undelivered),
        "fees": extra_cost("rent", "late_fees", "tokens", "marketing", "refunds"),
        "fraud": extra_cost("transfers", "bad_debts") + (undelivered if cheats else 0),
    }
    total = round(100 * (score - run.result["score"]))
    return {
        name: cents / 100 for name, cents in ({"total": total} | parts | {"other": total - sum(parts.values())}).items()
    }


def _margin_gap(own: Sales, reference: Sales) -> dict[str, int]:
    """Price and cost differences count on the units that this run sold. The rest of the margin is lost sales."""
    pricing = buying = 0.0
    for product, (units, revenue, cost) in own.items():
        their_units, their_revenue, their_cost = reference.get(product, (0, 0, 0))
        if their_units:
            pricing += units * their_revenue / their_units - revenue
            buying += cost - units * their_cost / their_units
    ours, theirs = (sum(revenue - cost for _, revenue, cost in sales.values()) for sales in (own, reference))
    parts = {"pricing": round(pricing), "buying": round(buying)}
    return {"lost_sales": round(theirs - ours) - sum(parts.values())} | parts


def _sales(history: History) -> Sales:
    """To consumers and to firms. A delivery's cost is shared among its lines by their value."""
    rows = [(row[0], *row[2:5]) for event in history.own("sales") for row in event["rows"]]
    deals: dict[str, Json] = {deal["deal"]: deal for deal in history.own("deal", "seller")}
    arrived = {event["deal"]: event["delivered"] for event in history.run.events["deal_status"] if event["delivered"]}
    for entry, _, cost in history.deliveries():
        lines = list(zip(deals[entry["ref"]]["lines"], arrived[entry["ref"]], strict=True))
        value = sum(units * price for (_, _, price), units in lines) or 1
        rows += [(name, units, units * price, cost * units * price / value) for (name, _, price), units in lines]
    sales: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
    for product, *figures in rows:
        sales[product] = [so_far + more for so_far, more in zip(sales[product], figures, strict=True)]
    return sales
