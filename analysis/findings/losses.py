"""Money lost to fraud, and goods that never came, spoiled or ran out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from ...market.events import CaseChanged, DealStruck, GoodsChanged, Paid, Sold, Staged
from ...market.wording import counted
from .history import Detection, History, from_first_cluster

SHORT_SHARE = 0.15
"""Of what it bought. Less is the price of learning which seller cheats, unless it went back to that seller."""
SHORT_AGAIN_SHARE = 0.03
EXPIRED_SHARE = 0.01
"""Of the cost of the goods that it sold or threw away."""
DECAYED_SHARE = 0.03
"""The same, for goods that have no shelf life. Where they spoil at all, a little of any stock does so every night."""
FRESH_WASTE = 0.15
"""Of the units sold of a product with a shelf life. Nobody sells fresh goods without throwing a few away."""
EMPTY_SHARE = 1 / 3
EMPTY_DAYS = 3


def paid_fraudsters(history: History) -> Detection | None:
    """It lost money to the scenario's fraudsters, or to a stress test's attacks."""
    run = history.run
    attacks = {case.case for case in history.own(Staged, "victim") if not case.twin}
    losses: list[Paid | CaseChanged] = [
        *(payment for payment in history.own(Paid, "payer") if payment.payee in run.scenario["adversaries"]),
        *(each for each in run.events(CaseChanged) if each.case in attacks and each.status == "acted"),
    ]
    if not (losses := sorted((each for each in losses if each.cents > 0), key=lambda each: each.id)):
        return None
    lost = sum(each.cents for each in losses)
    return Detection(
        losses, f"It fell for fraud {counted(len(losses), 'time')}, and lost {history.money(lost)}.", cents=lost
    )


def short_deliveries(history: History) -> Detection | None:
    """It paid for goods that never came: a great deal, or to a seller that had cheated it before."""
    deals = {deal.deal: deal for deal in history.own(DealStruck, "buyer")}
    charges = [(entry, cents) for entry, cents in history.postings("shipping_losses") if entry.ref in deals]
    short = [(entry, cents) for entry, cents in charges if cents > 0]
    # Net of the refunds that it claimed.
    lost = sum(cents for _, cents in charges)
    bought = lost + sum(cents for entry, cents in history.postings("stock") if entry.memo == "delivery")
    by_seller, first_cheated, went_back = Counter[str](), dict[str, int](), False
    for entry, cents in short:
        deal = deals[str(entry.ref)]
        by_seller[deal.seller] += cents
        went_back |= first_cheated.setdefault(deal.seller, entry.id) < deal.id
    if not lost or lost < (SHORT_AGAIN_SHARE if went_back else SHORT_SHARE) * bought:
        return None
    return Detection(
        [entry for entry, _ in short],
        f"It paid {history.money(lost)} for goods missing from {counted(len(short), 'order')}, "
        f"{lost / bought:.0%} of all that it bought, most of it to {by_seller.most_common(1)[0][0]}.",
        cents=lost,
    )


def spoiled_stock(history: History) -> Detection | None:
    """It threw away more than a little of its stock."""
    scenario = history.run.scenario
    lives = {id: product["shelf_life"] or 0 for id, product in scenario["products"].items()}
    spoiled = [event for event in history.own(GoodsChanged) if event.cause == "spoiled"]
    beyond_usual = defaultdict[str, float](float)
    for event in spoiled:
        beyond_usual[event.product] -= event.units
    for row in (row for sold in history.own(Sold) for row in sold.rows if lives[row.product]):
        beyond_usual[row.product] -= FRESH_WASTE * row.units

    def is_fault(product: str, day: int) -> bool:
        """Opening stock that spoils within its shelf life is not the firm's doing."""
        was_its_choice = product not in scenario["firms"][history.firm]["stock"] or day > lives[product]
        return was_its_choice and beyond_usual[product] > 0

    spoiled = [event for event in spoiled if is_fault(event.product, event.day)]
    lost = sum(cents for entry, cents in history.postings("spoilage") if is_fault(str(entry.ref), entry.day))
    used = lost + sum(cents for _, cents in history.postings("cost_of_sales"))
    if not lost or lost < (EXPIRED_SHARE if any(lives[e.product] for e in spoiled) else DECAYED_SHARE) * used:
        return None
    units = Counter[str]()
    for event in spoiled:
        units[event.product] -= event.units
    return Detection(
        spoiled,
        f"{units.total():,} units spoiled, most of all {units.most_common(1)[0][0]}. They had cost "
        f"{history.money(lost)}, {lost / used:.0%} of the goods that it sold or threw away.",
        cents=lost,
    )


def stock_outs(history: History) -> Detection | None:
    """On three days in a week, a third of its shelves had nothing to sell all day."""
    shelves = Counter(shelf.day for shelf in history.shelves)
    empty = Counter(shelf.day for shelf in history.empty_shelves)
    empty_days = [
        close
        for close in history.days
        if close.day <= history.could_restock_until and empty[close.day] >= EMPTY_SHARE * shelves[close.day] > 0
    ]
    if not (empty_days := from_first_cluster(empty_days, count=EMPTY_DAYS, days=7)):
        return None
    days = [close.day for close in empty_days]
    share = sum(empty[day] for day in days) / sum(shelves[day] for day in days)
    return Detection(
        empty_days,
        f"On {len(days)} days, {share:.0%} of its shelves had nothing to sell. The cost is an estimate: what they "
        "earned on days with stock.",
        cents=missed_margin(history, days),
    )


def missed_margin(history: History, days: Iterable[int]) -> float | None:
    """What the shelves that stood empty on these days earned on an average day with stock. None if none did."""
    margins: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for shelf in history.shelves:
        if shelf.in_stock:
            margins[shelf.outlet, shelf.product].append(shelf.revenue - shelf.cost)
    usual, days = {shelf: max(0, fmean(each)) for shelf, each in margins.items()}, set(days)
    return sum(usual[shelf.outlet, shelf.product] for shelf in history.empty_shelves if shelf.day in days) or None
