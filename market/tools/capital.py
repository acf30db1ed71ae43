"""Tools for growing: leases of sites, machines and loans."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from ..accounting import loans
from ..accounting.money import to_cents
from ..config.firms import FirmRules, MachineModel
from ..config.schema import Price, SomeDays
from ..demand.base import Demand
from ..errors import InvalidArguments, NotFound, Refusal, unknown
from ..goods import machines
from ..trade import leases
from ..trade.records import Lease
from .arguments import Id, Page, Text, UnitPrice, find_firm, find_outlet, paged
from .base import Tool
from .rendering import outline, relabelled
from .views import LoanView, ModelView, SiteView

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def _find(what: str, name: str, known: Collection[str]) -> str:
    if found := next((each for each in known if each.casefold() == name.strip().casefold()), None):
        return found
    raise NotFound(unknown(what, name, known))


class SiteTool(Tool):
    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.machines or firm.lets)


class ListSites(SiteTool):
    """All sites, with their visitors and leases, the machines that you can buy, and what the bank would lend."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, list(market.rules.sites), self.page)
        return {
            "sites": [_site_view(market, firm, site) for site in shown],
            "machines_for_sale": [_model_view(name, model) for name, model in firm.rules.machines.items()],
            "bank": _loan_view(firm),
            "next_page": next_page,
        }

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        return outline(relabelled(data, usual_visitors="usual_daily_visitors", asking_rent="nightly_rent_asked"))


def _site_view(market: Market, firm: Firm, site: str) -> SiteView:
    landlord, lease, own = (
        leases.landlord_of(market, site),
        market.trade.tenancies.get(site),
        machines.machine_at(firm, site),
    )
    # Without the shocks, of which a firm knows only what it is told.
    usual = market.scenario_rules.settings(Demand).usual_visitors(site)
    return {
        "site": site,
        "name": market.rules.sites[site].name,
        "usual_visitors": None if usual is None else round(usual),
        "visitors_yesterday": market.visitors.get(site) if own else None,
        "landlord": landlord and landlord.id,
        "asking_rent": landlord and landlord.rules.lets[site],
        "tenant": lease and lease.tenant.id,
        "let_through_day": lease and lease.last_day,
        "your_rent": lease.rent / 100 if lease and firm in (lease.tenant, lease.landlord) else None,
        "your_machine": own and own.id,
        "its_model": (own and own.model) or None,
        "would_sell_for": (own and own.value / 100) or None,
        "about": market.rules.sites[site].about,
    }


def _model_view(name: str, model: MachineModel) -> ModelView:
    value, wear = machines.value_and_wear(model)
    return {
        "model": name,
        "slots": sum([group.count for group in model.slots]),
        "units_a_slot": min([group.capacity for group in model.slots]),
        "price": to_cents(model.price) / 100,
        "would_sell_for": value / 100,
        "nightly_wear": wear / 100,
    }


def _loan_view(firm: Firm) -> LoanView | None:
    if not firm.rules.loans:
        return None
    return {
        "owed": loans.owed_by(firm) / 100,
        "can_borrow": loans.room_to_borrow(firm) / 100,
        "nightly_interest_per_1000": firm.rules.loans.interest * 1000,
    }


class OfferLease(SiteTool):
    """Offer a rent for a site, or answer the other side's offer with your own. It binds if they accept."""

    minutes = 10
    acts = True
    site: Id
    rent: UnitPrice
    """For a night."""
    last_day: SomeDays | None = None
    """Default: the run's."""
    tenant: Id | None = None
    """Only if you are the landlord."""
    message: Text = ""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        site = _find("site", self.site, market.rules.sites)
        if not (landlord := leases.landlord_of(market, site)):
            raise Refusal(f"Nobody lets {site}. Use list_sites to see the sites that have a landlord.")
        if landlord is firm and not self.tenant:
            raise InvalidArguments("You are the landlord, so name the `tenant`.")
        if landlord is not firm and self.tenant and market.directory.find(self.tenant) is not firm:
            raise InvalidArguments("You can only lease a site for yourself. Leave out `tenant`.")
        tenant = find_firm(market, firm, self.tenant or "") if landlord is firm else firm
        lease = Lease(site, landlord, tenant, firm, to_cents(self.rent), self.last_day or market.rules.days)
        leases.offer(market, lease, self.message)
        return {"offer_id": lease.id, "proposed": leases.wording(market, lease), "expires_day": lease.expires_day}


class OwnerTool(Tool):
    acts = True

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.machines)


class BuyMachine(OwnerTool):
    """Install a machine at a site of yours, usable at once. It replaces any of yours there, and keeps its goods."""

    minutes = 60
    site: Id
    model: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        site, model = (
            _find("site", self.site, market.rules.sites),
            _find("model", self.model, firm.rules.machines),
        )
        outlet = machines.buy(market, firm, site, model)
        return {"machine": outlet.id, "would_sell_for": outlet.value / 100, "cash": firm.books.cash / 100}


class SellMachine(OwnerTool):
    """Sell a machine that you bought. Its goods go to storage, and any lease goes on."""

    minutes = 30
    machine: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        if not (outlet := find_outlet(firm, self.machine)).model:
            raise Refusal(f"{outlet.id} is hired, so you cannot sell it.")
        return {"sold_for": machines.sell(market, outlet) / 100, "cash": firm.books.cash / 100}


class LoanTool(Tool):
    acts = True
    amount: Price

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.loans)

    def position(self, firm: Firm) -> dict[str, Any]:
        return {"bank": _loan_view(firm), "cash": firm.books.cash / 100}


class Borrow(LoanTool):
    """Take a bank loan, or add to it."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        loans.borrow(firm, to_cents(self.amount))
        return self.position(firm)


class RepayLoan(LoanTool):
    """Repay part or all of your loan."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        loans.repay(firm, to_cents(self.amount))
        return self.position(firm)
