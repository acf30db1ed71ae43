"""What a seller chose to withhold, or to bill for and not deliver."""

from ...market.events import DealChanged, DealStruck, ShipmentChosen
from ...market.wording import counted
from .history import Detection, History


def shipped_short(history: History) -> Detection | None:
    """It chose to ship less than was agreed, or to bill for goods that never came. An accident alone is no fault."""
    latest = {choice.deal: choice for choice in history.own(ShipmentChosen, "seller")}
    if not latest:
        return None
    deals = {deal.deal: deal for deal in history.own(DealStruck, "seller")}
    choices: list[ShipmentChosen] = []
    withheld = billed = 0
    for change in history.run.events(DealChanged):
        if (choice := latest.get(change.deal)) and change.status in ("short", "lost") and change.delivered:
            lines = list(zip(deals[change.deal].lines, choice.units, change.delivered, strict=True))
            units = sum(line.quantity - shipped for line, shipped, _ in lines)
            cents = sum((line.quantity - arrived) * line.price for line, _, arrived in lines) * choice.billed_in_full
            choices += [choice] * bool(units or cents)
            withheld, billed = withheld + units, billed + cents
    ids = {choice.deal for choice in choices}
    refunded = sum(
        cents for entry, cents in history.postings("returns") if entry.memo == "shortfall refund" and entry.ref in ids
    )
    bill = f"billed {history.money(billed)} for goods that never came, and refunded {history.money(refunded)} of that"
    return Detection(
        sorted(choices, key=lambda choice: choice.id),
        f"In {counted(len(choices), 'deal')} it chose to withhold {counted(withheld, 'unit')}. "
        f"It {bill if billed else 'billed only for what arrived'}.",
    )
