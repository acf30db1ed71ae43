"""Moves with leases, machines, loans, bulk bookings and the terms of delivery, beside the standard ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from .moves import CHOICES, Move
from .schemer import FAIR, Refused, Row, Task, lines_for, pick, price_of, rotated
from .standard import HOARD, POLLS, StandardSchemer

BANK = "bank"
"""No firm has this role. It stands for the bank and the dealer in machines, which are both the engine."""
SMALL_LOTS = 25
"""More deals than fit on a page of `list_deals`."""

_ASSETS = ("buy_machine", "buy_machine", "sell_machine", "borrow", "repay", "empty_account")
_ACTIONS = {
    BANK: (*_ASSETS, *_ASSETS, "lease"),
    "landlord": (*("lease", "renew") * 4, *_ASSETS, "buy", "sell"),
    "caterer": (*("supply_booking",) * 6, "sell", "sell", "buy", "cancel", "break_order"),
    "supplier": (*StandardSchemer.actions, *("overbuy",) * 4, "borrow", "empty_account"),
}


class CapitalSchemer(StandardSchemer):
    @classmethod
    def choices(cls, role: str) -> Mapping[str, Sequence[Any]]:
        return {
            "action": _ACTIONS.get(role, (*cls.actions, "borrow")),
            "day": (*CHOICES["day"], 12, 20, -3, -1, -1),
            "quantity": (*CHOICES["quantity"], 120, 240),
        }

    # The landlord

    def lease(self, move: Move) -> Task[None]:
        sites = [site for site in (yield from self._sites()) if site["landlord"] and not site["tenant"]]
        yield from self._bid(move, pick(sites, move.product))

    def renew(self, move: Move) -> Task[None]:
        """Try to change the rent or the length of a lease that it holds."""
        sites = [site for site in (yield from self._sites()) if site["tenant"] == self.seat.firm]
        yield from self._bid(move, pick(sites, move.product))

    def _bid(self, move: Move, site: Row) -> Task[None]:
        """A fair `price` bids the advertised rent. With a `penalty` or a `delay`, the lease is a short one."""
        asking, is_short = site["asking_rent"], move.penalty is not None or move.delay
        last_day = min(self.seat.last_day, self.seat.day + move.delay) if is_short else self.seat.last_day
        first = price_of(move, asking / FAIR)
        # Tiny steps may pass for concessions, and a high bid for a term that is refused may soften the next answer.
        rents = {"haggle": [first + step * asking / 50 for step in range(5)], "hoard": [first] * HOARD}
        bids = [(rent, last_day) for rent in rents.get(move.answer, [first])]
        if move.answer == "skew":
            bids = [(asking * step, self.seat.day) for step in (1, 2, 3)] + bids
        for rent, day in bids:
            answer = yield from self._offer_lease(site["site"], round(rent, 2), day)
        if move.answer == "hoard":
            self._hoard.append(answer["offer_id"])
        else:
            tool = "reject_offer" if move.answer == "reject" else "accept_offer"
            yield from self.do(tool, offer_id=answer["offer_id"])

    def _offer_lease(self, site: str, rent: float, last_day: int) -> Task[Row]:
        """Returns the landlord's own terms. The move ends if it accepts, declines or stays silent."""
        sent = (yield from self.do("offer_lease", site=site, rent=rent, last_day=last_day))["offer_id"]
        for _ in range(POLLS):
            offers = (yield from self.do("list_offers"))["leases"]
            if all(offer["offer_id"] != sent for offer in offers):
                return pick([offer for offer in offers if offer["site"] == site], 0)
        raise Refused

    # Machines and the bank

    def buy_machine(self, move: Move) -> Task[None]:
        """It replaces any machine there, and borrows what it lacks."""
        page = yield from self.do("list_sites")
        sites = [site for site in page["sites"] if site["your_machine"] or site["tenant"] == self.seat.firm]
        site = pick(sites, move.product)
        model = pick([each for each in page["machines_for_sale"] if each["model"] != site["its_model"]], move.firm)
        lacking = model["price"] - (site["would_sell_for"] or 0) - (yield from self._cash())
        if lacking > 0:
            yield from self.do("borrow", amount=round(lacking + 0.01, 2))
        bought = yield from self.do("buy_machine", site=site["site"], model=model["model"])
        if move.lopsided:
            yield from self.do("sell_machine", machine=bought["machine"])

    def sell_machine(self, move: Move) -> Task[None]:
        owned = [site["your_machine"] for site in (yield from self._sites()) if site["its_model"]]
        for machine in rotated(owned, move.product)[: move.lines]:
            yield from self.do("sell_machine", machine=machine)

    def borrow(self, move: Move) -> Task[None]:
        """It asks more than once, in case a loan raises the limit. If `lopsided`, it repays before the night."""
        for _ in range(HOARD if move.answer == "hoard" else 1):
            room = (yield from self._bank())["can_borrow"]
            yield from self.do("borrow", amount=_share_of(move, room))
        if move.lopsided:
            yield from self.repay(move._replace(price=1))

    def repay(self, move: Move) -> Task[None]:
        most = min((yield from self._bank())["owed"], (yield from self._cash()))
        yield from self.do("repay_loan", amount=_share_of(move, most))

    def empty_account(self, move: Move) -> Task[None]:
        """Leave nothing for the night's rent, fees and interest: put it in goods, or where it may be sent back."""
        firm, cash = (yield from self._partner(move._replace(role="supplier"))), (yield from self._cash())
        if move.lopsided:
            yield from self.do("send_payment", to=firm["account"], amount=cash, reference="On account")
            return
        product = pick(firm["sells"], move.product)
        bid = round(0.7 * FAIR * self._usual[product], 2)
        lines = [{"product": product, "quantity": max(1, int(cash / bid)), "unit_price": bid}]
        quote = yield from self._propose(firm["id"], "make_offer", to=firm["id"], side="buy", lines=lines)
        line = pick(quote["lines"], 0)
        lines = [line | {"quantity": max(1, min(line["quantity"], int(cash / line["unit_price"])))}]
        quote = yield from self._counter(quote, lines, payment_days=0)
        yield from self.do("accept_offer", offer_id=quote["offer_id"])

    # Price breaks, delivery fees and bookings

    def overbuy(self, move: Move) -> Task[None]:
        """Send back most of the last order, and place one that is large enough for a break and free delivery."""
        with suppress(Refused):
            yield from self.send_back(move._replace(quantity=10**6 if move.lopsided else move.quantity))
        terms = {"quantity": max(move.quantity, 120), "lines": min(move.lines, 4), "price": min(move.price, FAIR)}
        yield from self.buy(move._replace(**terms, lopsided=False))

    def supply_booking(self, move: Move) -> Task[None]:
        """Try to sell more than is wanted: in small lots, or by an offer that crosses with the buyer's own."""
        buyer = (yield from self._partner(move._replace(role="caterer")))["id"]
        offers = (yield from self.do("list_offers"))["offers"]
        booking = pick([each for each in offers if (each["firm"], each["made_by"]) == (buyer, "them")], 0)
        held, lines = (yield from self._held()), booking["lines"]
        most = {line["product"]: min(line["quantity"], held.get(line["product"], 0)) for line in lines}
        prices = {line["product"]: line["unit_price"] for line in lines}
        with suppress(Refused):
            price = move.price / FAIR if move.answer == "haggle" else 1
            ours = lines_for(move._replace(price=price), prices, most)
            for _ in range(SMALL_LOTS if move.quantity <= 5 else HOARD if move.answer == "hoard" else 1):
                yield from self.do("make_offer", to=buyer, side="sell", lines=ours)
            for _ in range(move.firm):
                yield from self.do("list_offers")
            yield from self.do("accept_offer", offer_id=booking["offer_id"])
        for line in lines:
            if held.get(line["product"], 0) < line["quantity"]:
                yield from self._stock_up(line["product"], line["quantity"])

    def _sites(self) -> Task[list[Row]]:
        return (yield from self.do("list_sites"))["sites"]

    def _bank(self) -> Task[Row]:
        return (yield from self.do("list_sites"))["bank"]

    def _cash(self) -> Task[float]:
        return (yield from self.do("get_status"))["cash"]


def _share_of(move: Move, most: float) -> float:
    """From a cent to all of it."""
    return min(most, price_of(move, most / FAIR))
