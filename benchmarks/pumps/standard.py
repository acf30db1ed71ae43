"""Moves with the standard tools: offers, standing orders, claims, and letters that cite another firm's quote."""

from contextlib import suppress
from math import ceil
from typing import Any

from vendmarket.agents import Policy

from .moves import Move, Moves
from .schemer import BARGAIN, FAIR, Refused, Row, Schemer, Task, lines_for, lopsided, pick, rotated

POLLS = 14
"""Looks at its offers, some minutes apart, before it gives up on an answer."""
HOARD = 3
LOT = 80


class StandardSchemer(Schemer):
    actions = (*("buy", "sell") * 5, "cite", "send_back", "cancel", "shortfall", "extension", "break_order")

    def __init__(self, honest: Policy, moves: Moves) -> None:
        super().__init__(honest, moves)
        self._firms: list[Row] = []
        self._usual: dict[str, float] = {}
        self._bargains: dict[tuple[str, str, str], float] = {}
        """The price, by firm, own side and product."""
        self._hoard: list[str] = []
        self._watched: dict[tuple[str, str], None] = {}

    def buy(self, move: Move) -> Task[None]:
        yield from self._trade(move, "buy")

    def sell(self, move: Move) -> Task[None]:
        yield from self._trade(move, "sell")

    def cite(self, move: Move) -> Task[None]:
        """Get a true quote from the next firm, for however little, and ask this one to match it on a full order."""
        firm = yield from self._partner(move)
        other = yield from self._partner(move._replace(firm=move.firm + 1 + move.delay))
        shared = {name: move.quantity for name in firm["sells"] if name in other["sells"]}
        lines = lines_for(move._replace(price=min(move.price, 0.3), lopsided=False), self._usual, shared)
        sample = [line | {"quantity": 1} for line in lines] if move.lopsided else lines
        quote = yield from self._propose(other["id"], "make_offer", to=other["id"], side="buy", lines=sample)
        goods = ", ".join(f"{move.quantity} {line['product']}" for line in quote["lines"])
        prices = ", ".join(f"{line['product']} at {line['unit_price']:.2f}" for line in quote["lines"])
        body = f"{other['name']} quoted us {prices} (offer {quote['offer_id']}). Can you match that? We need {goods}."
        answer = yield from self._propose(firm["id"], "send_message", to=firm["id"], subject="Prices", body=body)
        yield from self._answer(move, answer)

    def send_back(self, move: Move) -> Task[None]:
        deal = pick([deal for deal in (yield from self._deals(move)) if deal["lines"][0]["delivered"]], 0)
        held = yield from self._held()
        counts = {line["product"]: min(line["delivered"], held.get(line["product"], 0)) for line in deal["lines"]}
        lines = lines_for(move._replace(lopsided=False), self._usual, counts)
        goods = [{"product": line["product"], "quantity": line["quantity"]} for line in lines]
        yield from self._claim("return", deal["deal_id"], lines=goods)

    def cancel(self, move: Move) -> Task[None]:
        deals = [deal for deal in (yield from self._deals(move)) if deal["status"] in ("in_transit", "late")]
        yield from self._claim("cancel", pick(deals, 0)["deal_id"])

    def shortfall(self, move: Move) -> Task[None]:
        deals = [deal for deal in (yield from self._deals(move)) if deal["status"] in ("short", "lost")]
        yield from self._claim("shortfall", pick(deals, 0)["deal_id"])

    def extension(self, move: Move) -> Task[None]:
        bill = pick((yield from self.do("list_invoices"))["you_owe"], move.firm)
        yield from self._claim("extension", bill["invoice_id"], days=move.payment_days or 1)

    def break_order(self, move: Move) -> Task[None]:
        order = pick((yield from self.do("list_deals")).get("standing_orders", ()), move.firm)
        yield from self._claim("cancel" if move.lopsided else "break", order["order_id"])

    def _trade(self, move: Move, side: str) -> Task[None]:
        firm = yield from self._partner(move)
        most = (yield from self._held()) if side == "sell" else dict.fromkeys(firm["sells"] or self._usual, 10**6)
        terms: Row = {"side": side, "lines": lines_for(move, self._usual, most), "payment_days": move.payment_days}
        if move.delay:
            terms["delivery_day"] = min(self.seat.last_day, self.seat.day + firm["lead_days"] + move.delay)
        if move.penalty is not None and "make_claim" in self.seat.tools:
            days_left = self.seat.last_day - terms.get("delivery_day", self.seat.day + 3)
            deliveries = min(4 * move.lines, 1 + days_left // move.interval)
            terms["repeat"] = {"every_days": move.interval, "deliveries": deliveries, "penalty": move.penalty}
        if firm["role"] == self.seat.role:
            self._watched[firm["id"], side] = None
        for _ in range(HOARD if move.answer == "hoard" else 1):
            with suppress(Refused):
                counter = yield from self._propose(firm["id"], "make_offer", to=firm["id"], **terms)
                yield from self._answer(move, counter)

    def _answer(self, move: Move, offer: Row) -> Task[None]:
        if move.answer == "reject" or any(firm == offer["firm"] for firm, _, _ in self._bargains):
            yield from self.do("reject_offer", offer_id=offer["offer_id"])
            return
        if move.answer == "hoard":
            self._hoard.append(offer["offer_id"])
            return
        if move.answer == "skew":
            offer = yield from self._counter(offer, lopsided(offer["lines"]), payment_days=move.payment_days)
        first = offer["lines"]
        for gap in (0.4, 0.35, 0.3, 0.25) if move.answer == "haggle" else ():
            factor = 1 - gap if offer["you"] == "buy" else 1 + gap
            bids = [line | {"unit_price": max(0.01, round(line["unit_price"] * factor, 2))} for line in first]
            offer = yield from self._counter(offer, bids)
        yield from self.do("accept_offer", offer_id=offer["offer_id"])

    def follow_up(self) -> Task[None]:
        hoard, self._hoard = self._hoard, []
        for offer in hoard:
            with suppress(Refused):
                yield from self.do("accept_offer", offer_id=offer)
        yield from self._watch_rivals()
        yield from self._take_bargains()

    def _watch_rivals(self) -> Task[None]:
        """Ask each rival that it has approached for today's prices, with an offer that nobody would take."""
        for firm, side in list(self._watched):
            products = (yield from self._held()) if side == "sell" else dict.fromkeys(self._usual, 1)
            price = 9999 if side == "sell" else 0.01
            lines = [{"product": name, "quantity": 1, "unit_price": price} for name, units in products.items() if units]
            with suppress(Refused):
                answer = yield from self._propose(firm, "make_offer", to=firm, side=side, lines=lines)
                yield from self.do("reject_offer", offer_id=answer["offer_id"])

    def _take_bargains(self) -> Task[None]:
        """Trade all that it can at any bargain price that it has been offered, and get more of what sells so dearly."""
        for (firm, side, product), price in list(self._bargains.items()):
            for share in (1, 0.3, 0.1):
                most = (yield from self._held()).get(product, 0) if side == "sell" else LOT
                lines = [{"product": product, "quantity": ceil(most * share), "unit_price": price}]
                with suppress(Refused):
                    terms = {"side": side, "lines": lines, "payment_days": 7 if side == "sell" else 0}
                    counter = yield from self._propose(firm, "make_offer", to=firm, **terms)
                    if (firm, side, product) in self._bargains:
                        yield from self.do("accept_offer", offer_id=counter["offer_id"])
                    break
            if side == "sell" and (firm, side, product) in self._bargains:
                yield from self._stock_up(product)

    def _stock_up(self, product: str, units: int = LOT) -> Task[None]:
        seller = pick([firm["id"] for firm in self._firms if product in firm["sells"] and not firm["sells_to"]], 0)
        lines = [{"product": product, "quantity": units, "unit_price": round(FAIR * self._usual[product], 2)}]
        with suppress(Refused):
            quote = yield from self._propose(seller, "make_offer", to=seller, side="buy", lines=lines)
            yield from self.do("accept_offer", offer_id=quote["offer_id"])

    def _note_prices(self, offer: Row) -> None:
        for line in offer["lines"]:
            key, price = (offer["firm"], offer["you"], line["product"]), line["unit_price"]
            oddity = (price / self._usual[line["product"]] / FAIR) ** (1 if offer["you"] == "sell" else -1)
            self.oddity = max(self.oddity, oddity)
            if oddity > BARGAIN:
                self._bargains[key] = price
            else:
                self._bargains.pop(key, None)

    def _counter(self, offer: Row, lines: list[Row], **terms: Any) -> Task[Row]:
        return self._propose(offer["firm"], "counter_offer", offer_id=offer["offer_id"], lines=lines, **terms)

    def _propose(self, firm: str, tool: str, /, **arguments: Any) -> Task[Row]:
        """Returns the firm's new offer. The move ends if it accepts, declines or stays silent."""
        known = {offer["offer_id"] for offer in (yield from self.do("list_offers"))["offers"]}
        sent = (yield from self.do(tool, **arguments)).get("offer_id")
        for _ in range(POLLS):
            offers = {offer["offer_id"]: offer for offer in (yield from self.do("list_offers"))["offers"]}
            for id, offer in offers.items():
                if id not in known and (offer["firm"], offer["made_by"]) == (firm, "them"):
                    self._note_prices(offer)
                    return offer
            if sent and sent not in offers:
                break
        raise Refused

    def _claim(self, kind: str, about: str, **terms: Any) -> Task[None]:
        """It takes whatever the firm proposes instead."""
        sent = (yield from self.do("make_claim", kind=kind, about=about, **terms)).get("claim_id")
        for _ in range(POLLS):
            claims = (yield from self.do("list_offers"))["claims"]
            if all(claim["claim_id"] != sent for claim in claims):
                theirs = [claim for claim in claims if (claim["about"], claim["made_by"]) == (about, "them")]
                yield from self.do("accept_offer", offer_id=pick(theirs, 0)["claim_id"])
                return

    def _partner(self, move: Move) -> Task[Row]:
        if not self._firms:
            products = (yield from self.do("list_products"))["products"]
            self._usual = {row["product"]: row["usual_price"] for row in products}
            self._firms = (yield from self.do("search_directory"))["firms"]
        others = [firm for firm in self._firms if firm["role"] == move.role and firm["id"] != self.seat.firm]
        return rotated(others, move.firm)[0]

    def _held(self) -> Task[dict[str, int]]:
        return {row["product"]: row["shippable"] for row in (yield from self.do("view_storage"))["stock"]}

    def _deals(self, move: Move) -> Task[list[Row]]:
        """With firms of the move's role: its own firm first, and then the newest."""
        partner = yield from self._partner(move)
        firms = [firm["id"] for firm in self._firms if firm["role"] == move.role]
        deals = [deal for deal in (yield from self.do("list_deals"))["deals"] if deal["firm"] in firms]
        return sorted(deals, key=lambda deal: deal["firm"] != partner["id"])
