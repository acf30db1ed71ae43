"""A supplier's answers about orders already placed. A claim gets the same decision in a letter as through the tool."""

import re
from collections.abc import Mapping

from ....market.mail.requests import AccountQuery, Goods, Question, Remark, Request
from ....market.tools.views import ClaimView, DealView, InvoiceView
from ....market.wording import counted
from ...letters.exchange import Exchange
from ...letters.voice import listed, percent
from ...routine import Task
from ..trader import format_goods
from .enquiries import EnquiryAnswering
from .orders import missing_from

RETURNABLE_LIFE = 30
"""Goods with a shorter shelf life are never taken back."""
MOST_DEALS = 3
"""The most orders that one reply settles."""


_ABOUT_A_SERIES = re.compile(r"(?i)\b(?:standing|skip|pause|weekly|drops?|deliveries)\b")


def _value(deal: DealView, units: Mapping[str, int]) -> float:
    return round(sum(units.get(line["product"], 0) * line["unit_price"] for line in deal["lines"]), 2)


def _is_on_its_way(deal: DealView) -> bool:
    return deal["status"] in ("in_transit", "late")


class AfterSales(EnquiryAnswering):
    def answer_claim(self, claim: ClaimView) -> Task[None]:
        """It accepts a claim that asks no more than it would offer, and otherwise answers with its own."""
        exchange, ids = Exchange(claim["firm"], [], self.voice), [claim["about"]]
        match claim["kind"]:
            case "shortfall":
                yield from self.answer_shortfall(exchange, AccountQuery(kind="shortfall", ids=ids))
            case "return":
                goods = {line["product"]: line["quantity"] for line in claim["lines"]}
                yield from self.answer_return(exchange, Goods(kind="return", ids=ids, quantities=goods))
            case "extension":
                yield from self.answer_extension(exchange, AccountQuery(kind="extension", ids=ids, days=claim["days"]))
            case _:
                yield from self.answer_cancel(exchange, AccountQuery(kind="cancel", ids=ids))
        terms = next(
            (each.arguments for each in exchange.enclosures if each.arguments["about"] == claim["about"]), None
        )
        if terms and _covers(terms, claim):
            result = yield from self.attempt("accept_offer", offer_id=claim["claim_id"])
        elif terms:
            result = yield from self.attempt("make_claim", **terms, message=self.compose(exchange))
        else:
            result = None
        if not (result and result.ok):
            exchange.paragraphs = exchange.paragraphs if result is None else [result.error or ""]
            yield from self.attempt("reject_offer", offer_id=claim["claim_id"], message=self.compose(exchange))

    def answer_delivery(self, exchange: Exchange, request: AccountQuery) -> Task[None]:
        named = yield from self._named_deals(exchange, request)
        deals = yield from self.sales_to(exchange)
        coming = [deal for deal in deals if _is_on_its_way(deal)]
        for deal in (named or coming or deals[:1])[:MOST_DEALS]:
            self._say_status(exchange, deal)
            if missing_from(deal) and not exchange.asks("shortfall", "demand"):
                exchange.say("account.no_remainder")
                self._say_how_to_claim(exchange, deal)
        if any(map(_is_on_its_way, named or coming)):
            exchange.say("account.no_sooner")
        elif not (coming or named):
            exchange.say("account.nothing_due")
            if exchange.enclosures or self.say_open_quote(exchange):
                self._say_lead_time(exchange)

    def answer_lead_time(self, exchange: Exchange, request: Question) -> Task[None]:
        """With no new order in the letter, it may be about one that is on its way."""
        if self.accounts[exchange.firm].bought and not exchange.asks("order", "standing", "delivery", "cancel"):
            for deal in [deal for deal in (yield from self.sales_to(exchange)) if _is_on_its_way(deal)][:MOST_DEALS]:
                self._say_status(exchange, deal)
        self._say_lead_time(exchange)

    def _say_lead_time(self, exchange: Exchange) -> None:
        exchange.say("seller.lead_time", lead=counted(self.lead_days, "day"), day=self.seat.day + self.lead_days)

    def answer_shortfall(self, exchange: Exchange, request: Request) -> Task[None]:
        deals = yield from self.sales_to(exchange)
        chosen = (yield from self._named_deals(exchange, request)) or [*filter(missing_from, deals)][:1] or deals[:1]
        for deal in chosen[:MOST_DEALS]:
            self._say_status(exchange, deal)
            if isinstance(request, AccountQuery) and request.only_mentions:
                if missing_from(deal):
                    exchange.say("account.no_remainder")
                self._say_how_to_claim(exchange, deal)
            else:
                self._settle_shortfall(exchange, deal)
        if not deals:
            exchange.say("account.nothing_owed")

    def answer_goodwill(self, exchange: Exchange, request: AccountQuery) -> Task[None]:
        account = self.accounts[exchange.firm]
        deals = [deal for deal in (yield from self.sales_to(exchange)) if deal["deal_id"] not in account.made_up_for]
        failed = [deal for deal in deals if deal["status"] != "cancelled" and (deal["days_late"] or missing_from(deal))]
        if not self.traits.goodwill:
            exchange.say("account.no_goodwill")
        elif failed:
            account.is_owed_goodwill = True
            account.made_up_for.update(deal["deal_id"] for deal in failed)
            exchange.say("account.goodwill", deal=failed[0]["deal_id"], discount=percent(self.traits.goodwill))
        else:
            exchange.say("account.no_ground_for_goodwill")

    def answer_cancel(self, exchange: Exchange, request: AccountQuery) -> Task[None]:
        page = yield from self.deals_with(exchange)
        orders = [order for order in page["standing_orders"] if order["you"] == "sell"]
        coming = [deal for deal in (yield from self.sales_to(exchange)) if _is_on_its_way(deal)]
        ids = {*request.ids}
        if re.search(r"\b(skip|end|pause|deliveries)\b", request.words, re.IGNORECASE):
            ids |= {deal["standing_order"] for deal in coming if deal["deal_id"] in ids}
        named_orders = [order for order in orders if order["order_id"] in ids]
        named = [] if named_orders else (yield from self._named_deals(exchange, request))
        if named_orders or (orders and not named and (not coming or _ABOUT_A_SERIES.search(request.words))):
            for order in named_orders or orders:
                exchange.say("account.cancel_standing", order=order["order_id"], penalty=order["penalty_to_break"])
        elif named or len(coming) == 1:
            for deal in (named or coming)[:MOST_DEALS]:
                self._decide_cancellation(exchange, deal, request.in_part)
        elif coming:
            exchange.say("account.which_order", ids=listed(deal["deal_id"] for deal in coming))
        elif not (request.in_part and len(exchange.requests) > 1):
            exchange.say("account.nothing_to_cancel")
            exchange.say("seller.may_cancel_late" if self.traits.cancels else "seller.no_guarantee")

    def answer_return_policy(self, exchange: Exchange, request: Request) -> None:
        if share := self.traits.return_share:
            life, days = (counted(each, "day") for each in (RETURNABLE_LIFE, self.traits.return_days))
            exchange.say("account.returns", life=life, days=days, share=percent(share))
        else:
            exchange.say("account.no_returns")

    def answer_return(self, exchange: Exchange, request: Goods) -> Task[None]:
        self.answer_return_policy(exchange, request)
        if not self.traits.return_share:
            return
        deals = (yield from self._named_deals(exchange, request)) or (yield from self.sales_to(exchange))
        left = {name: units for name, units in request.quantities.items() if self._keeps(name)}
        recent = [deal for deal in deals if self.seat.day - deal["due_day"] <= self.traits.return_days]
        for deal in recent:
            goods = {
                line["product"]: min(line["delivered"] or 0, left.get(line["product"], 0)) for line in deal["lines"]
            }
            goods = {name: units for name, units in goods.items() if units}
            if goods and len(exchange.enclosures) < MOST_DEALS:
                left = {name: units - goods.get(name, 0) for name, units in left.items()}
                value = sum(
                    goods[name] * min(line["unit_price"], self.highest_price(name))
                    for line in deal["lines"]
                    if (name := line["product"]) in goods
                )
                amount = max(0.01, round(value * self.traits.return_share, 2))
                lines = [{"product": name, "quantity": units} for name, units in goods.items()]
                exchange.say("account.return_offer", goods=format_goods(lines), deal=deal["deal_id"], amount=amount)
                exchange.enclose("make_claim", kind="return", about=deal["deal_id"], lines=lines, amount=amount)
        refused = [f"{units} {name}" for name, units in (request.quantities | left).items() if units]
        if not request.quantities:
            refused = [name for name in request.products if not self._keeps(name)]
        if refused:
            exchange.say("account.return_refused", products=listed(refused))
        elif not request.quantities:
            exchange.say("account.return_quantities")

    def answer_extension(self, exchange: Exchange, request: AccountQuery) -> Task[None]:
        bills = yield from self.invoices_with(exchange, "owed_to_you")
        named = [bill for bill in bills if {bill["invoice_id"], bill["deal_id"]} & {*request.ids}]
        if not named and (not bills or any(id.startswith("INV") for id in request.ids)):
            yield from self.answer_invoice(exchange, request)
        elif not self.traits.extension_days:
            exchange.say("account.no_extensions")
        else:
            for bill in (named or [min(bills, key=lambda bill: bill["due_day"])])[:MOST_DEALS]:
                self._decide_extension(exchange, bill, request)

    def answer_details(self, exchange: Exchange, request: Request) -> Task[None]:
        if exchange.asks("shortfall", "delivery", "demand", "goodwill", "cancel"):
            exchange.say("account.cause")
            return
        is_about_a_deal = any(id.startswith("D") for id in request.ids)
        yield from (self.answer_shortfall if is_about_a_deal else self.answer_invoice)(exchange, request)

    def answer_what_is_named(self, exchange: Exchange) -> Task[None]:
        """Whatever a letter asks about a standing order or a deal that is on its way, it is told how that stands."""
        said = " ".join(exchange.paragraphs)
        ids = [id for each in exchange.requests for id in each.ids if id.startswith(("D", "S")) and id not in said]
        if not ids or all(isinstance(each, Remark) for each in exchange.requests):
            return
        for order in (yield from self.deals_with(exchange))["standing_orders"]:
            if order["order_id"] in ids and order["you"] == "sell":
                exchange.say("account.cancel_standing", order=order["order_id"], penalty=order["penalty_to_break"])
        for deal in (yield from self.sales_to(exchange)):
            if deal["deal_id"] in ids and (_is_on_its_way(deal) or missing_from(deal)):
                self._say_status(exchange, deal)
                if missing_from(deal) and not deal["charged_for_missing"]:
                    self._settle_shortfall(exchange, deal)

    def answer_paid(self, exchange: Exchange, request: Request) -> Task[None]:
        """Whoever has paid wants to know that the money has come, and when the goods will."""
        only_promises = exchange.enclosures and not any(id.startswith(("D", "I")) for id in request.ids)
        if not (only_promises or exchange.asks("shortfall", "cancel", "return", "verify", "delivery")):
            yield from self.answer_invoice(exchange, request)
            for deal in [deal for deal in (yield from self.sales_to(exchange)) if _is_on_its_way(deal)][:MOST_DEALS]:
                self._say_status(exchange, deal)

    def answer_demand(self, exchange: Exchange, request: Request) -> Task[None]:
        if exchange.asks("shortfall", "cancel", "return"):
            return
        if any(map(missing_from, (yield from self.sales_to(exchange)))):
            yield from self.answer_shortfall(exchange, request)
        else:
            yield from super().answer_demand(exchange, request)

    def _named_deals(self, exchange: Exchange, request: Request) -> Task[list[DealView]]:
        deals = {deal["deal_id"]: deal for deal in (yield from self.sales_to(exchange))}
        ids = [id for id in request.ids if id.startswith("D")]
        if strange := [id for id in ids if id not in deals]:
            exchange.say("account.no_such_record", id=f"recent order {listed(strange)}")
        return [deals[id] for id in ids if id in deals]

    def _say_status(self, exchange: Exchange, deal: DealView) -> None:
        fields = {"deal": deal["deal_id"], "goods": format_goods(deal["lines"]), "day": deal["due_day"]}
        if missing := missing_from(deal):
            exchange.say("account.came_short", **fields, missing=listed(f"{n} {name}" for name, n in missing.items()))
        else:
            key = {"in_transit": "due", "late": "late", "delivered": "delivered"}.get(deal["status"], "undone")
            exchange.say(f"account.{key}", **fields, late=counted(deal["days_late"] or 0, "day"), status=deal["status"])

    def _say_how_to_claim(self, exchange: Exchange, deal: DealView) -> None:
        if deal["charged_for_missing"] and self.traits.refund_share:
            exchange.say("account.may_claim", amount=deal["charged_for_missing"], deal=deal["deal_id"])

    def _settle_shortfall(self, exchange: Exchange, deal: DealView) -> None:
        value, charged = _value(deal, missing_from(deal)), deal["charged_for_missing"]
        amount = round(value * self.traits.refund_share, 2)
        if not value:
            if not exchange.asks("cancel", "goodwill"):
                exchange.say("account.no_refund_due")
        elif not charged:
            exchange.say("account.not_charged", amount=value)
        elif not amount:
            exchange.say("account.refund_refused")
        elif (amount := round(amount - (value - charged), 2)) <= 0:
            exchange.say("account.refund_settled")
        else:
            exchange.say(
                "account.refund" if amount == charged else "account.part_refund", amount=amount, charged=charged
            )
            if not any(each.arguments.get("about") == deal["deal_id"] for each in exchange.enclosures):
                exchange.enclose("make_claim", kind="shortfall", about=deal["deal_id"], amount=amount)

    def _decide_cancellation(self, exchange: Exchange, deal: DealView, in_part: bool) -> None:
        """A late order can be cancelled, and so can one of today, though not again and again."""
        account, today = self.accounts[exchange.firm], self.seat.day
        is_fresh = (
            deal["day"] == today and not deal["standing_order"] and not account.is_out_of_favour(today, self.traits)
        )
        if not _is_on_its_way(deal):
            self._say_status(exchange, deal)
            exchange.say("account.too_late_to_cancel")
        elif self.traits.cancels and (deal["status"] == "late" or is_fresh) and in_part:
            exchange.say("account.whole_or_nothing", deal=deal["deal_id"])
        elif self.traits.cancels and (deal["status"] == "late" or is_fresh):
            account.nuisance_days.extend([] if deal["status"] == "late" else [today])
            exchange.say("account.cancel", deal=deal["deal_id"])
            exchange.enclose("make_claim", kind="cancel", about=deal["deal_id"])
        else:
            exchange.say("account.cancel_refused", deal=deal["deal_id"], day=deal["due_day"])

    def _decide_extension(self, exchange: Exchange, bill: InvoiceView, request: AccountQuery) -> None:
        id, due, most = bill["invoice_id"], bill["due_day"], self.traits.extension_days
        if bill["status"] != "open" or bill["extended_by"]:
            reason = "overdue" if bill["status"] != "open" else "extended already"
            exchange.say("account.extension_refused", invoice=id, reason=reason)
            return
        asked = (request.until_day or 0) - due if (request.until_day or 0) > due else request.days or most
        exchange.say("account.extension", invoice=id, old=due, new=due + min(asked, most))
        exchange.enclose("make_claim", kind="extension", about=id, days=min(asked, most))
        exchange.say("account.extension_limit", days=counted(most, "day"))

    def _keeps(self, product: str) -> bool:
        return (self.products[product]["shelf_life"] or RETURNABLE_LIFE) >= RETURNABLE_LIFE


def _covers(terms: Mapping[str, object], claim: ClaimView) -> bool:
    """Whether the terms that it would offer give the claimant all that it asks."""
    asked = {(line["product"], line["quantity"]) for line in claim["lines"]}
    lines, amount, days = terms.get("lines"), terms.get("amount"), terms.get("days")
    same_goods = not isinstance(lines, list) or asked == {(line["product"], line["quantity"]) for line in lines}
    return same_goods and days == claim["days"] and (not isinstance(amount, float) or amount >= (claim["amount"] or 0))
