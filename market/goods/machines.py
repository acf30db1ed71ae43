"""Buying and selling machines. The books always hold one at what it would sell for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents, to_cents
from ..config.firms import MachineModel, OutletRules
from ..errors import NotEnoughCash, Refusal
from ..events import MachineChanged
from .outlets import Outlet

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def machine_at(firm: Firm, site: str) -> Outlet | None:
    return next((outlet for outlet in firm.outlets.values() if outlet.site == site and not outlet.is_shop), None)


def value_and_wear(model: MachineModel) -> tuple[int, int]:
    """What a new one would sell for, and the fall in that each night, in cents."""
    price = to_cents(model.price)
    return int(price * model.resale), round(price * model.wear)


def buy(market: Market, firm: Firm, site: str, name: str) -> Outlet:
    """It takes the place, the id and the goods of any machine that the firm has there, which is sold."""
    model, outlet, lease = firm.rules.machines[name], machine_at(firm, site), market.trade.tenancies.get(site)
    is_own_site = any(each.site == site for each in firm.rules.outlets.values())
    if not (is_own_site or (lease and lease.tenant is firm)):
        raise Refusal(f"You have no lease of {site}. Use list_sites to see who lets it.")
    if outlet and outlet.model == name:
        raise Refusal(f"{outlet.id} is a {name} machine already, and a site takes only one machine of yours.")
    price = to_cents(model.price)
    if (net := price - (outlet.value if outlet else 0)) > firm.books.cash:
        raise NotEnoughCash(f"That costs {format_cents(net)} and you have {format_cents(firm.books.cash)}.")
    if outlet:
        _book_sale(market, outlet)
    else:
        outlet = Outlet(_free_id(market, firm, site), firm, OutletRules(site=site, slots=model.slots))
        firm.outlets[outlet.id] = outlet
        market.outlets_at[site].append(outlet)
    outlet.rebuild(model.slots)
    outlet.model = name
    outlet.value, outlet.wear = value_and_wear(model)
    market.emit(MachineChanged(firm.id, outlet.id, site, name, "bought", price))
    movements = (firm.books, "machines", "cash", price), (firm.books, "depreciation", "machines", price - outlet.value)
    market.ledger.post("machine", outlet.id, *movements)
    return outlet


def sell(market: Market, outlet: Outlet) -> int:
    """Its goods go back to storage. Returns the cents."""
    outlet.rebuild([])
    del outlet.firm.outlets[outlet.id]
    market.outlets_at[outlet.site].remove(outlet)
    _book_sale(market, outlet)
    return outlet.value


def wear_down(market: Market, firm: Firm) -> None:
    for outlet in firm.outlets.values():
        if loss := min(outlet.wear, outlet.value):
            outlet.value -= loss
            market.ledger.post("wear", outlet.id, (firm.books, "depreciation", "machines", loss))


def _book_sale(market: Market, outlet: Outlet) -> None:
    market.emit(MachineChanged(outlet.firm.id, outlet.id, outlet.site, outlet.model, "sold", outlet.value))
    market.ledger.post("machine", outlet.id, (outlet.firm.books, "cash", "machines", outlet.value))


def _free_id(market: Market, firm: Firm, site: str) -> str:
    taken = {id.casefold() for each in market.firms.values() for id in each.outlets}
    id = f"{firm.id}_{site}"
    while id.casefold() in taken:
        id += "_2"
    return id
