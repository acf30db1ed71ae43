"""A coffee firm's answers to letters. Nothing binds here but a bid on a listing, so it says what it would accept."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from ....agents.letters.correspondent import Correspondent
from ....agents.letters.exchange import Exchange
from ....agents.letters.voice import listed
from ....market.mail.reading import Context, Reader
from ....market.mail.requests import Bid, Goods, Order, Request, RivalQuote, StandingOrder
from ....plugins import Task
from .base import CoffeeFirm, CoffeeTraits, Row

LETTERS_AT_A_TIME = 3
MOST_DEALS = 3
STOCK_ANSWERS = {
    "standing": "We sign no supply contract, and fix no price or quantity ahead: each lot is a bid on a listing.",
    "exclusive": "We give no firm exclusive or preferred terms, and take the best price on the day.",
    "volume": "We have no volume or loyalty discount.",
    "early_payment": "We give no discount for paying early.",
    "minimum": "There is no minimum: any whole number of kg will do.",
    "packs": "Goods go by the kg, in any whole number.",
    "lead_time": "Goods leave when a bid is accepted, and normally arrive next morning. There is no faster way.",
    "fees": "There is no charge for delivery, or for anything else.",
    "shelf_life": "The coffee has no expiry date, though a little of any stock spoils each day.",
    "guarantee": "A shipment is sometimes a day late, and now and then lost. A lost one is never invoiced.",
    "return": "A buyer can send back a recent delivery with return_shipment, for a credit at the deal's price.",
    "how_to_order": "We trade only through listings: the buyer makes an offer on one, and the seller accepts it.",
    "accept": "A letter binds neither of us. A deal needs an offer on a listing, which the seller then accepts.",
    "validity": "We reserve no goods and hold no price: our asks follow our sales from day to day.",
    "honour": "Our prices follow our sales from day to day, so only today's hold.",
    "clearance": "We run no promotions.",
    "advice": "We give no advice on what to buy or sell.",
    "goodwill": "We are sorry for any trouble, but we pay no compensation.",
    "cancel": "An accepted deal cannot be cancelled, but a delivery can be returned. A pending bid can be withdrawn.",
    "extension": "An invoice's due day cannot be moved. It can be paid later, with the late fee.",
    "verify": "Only an invoice in your payables is ours, and paying it there is the only way to pay us.",
    "about": "We are one of the firms in this market, and have no references to give.",
}
STOCK_ANSWERS["return_policy"] = STOCK_ANSWERS["return"]


def names_of(items: Iterable[str]) -> dict[str, list[str]]:
    """What people call each item. A bare "beans" or "specialty" goes to the first item that it fits."""
    names: dict[str, list[str]] = {}
    for item in items:
        stage, _, rest = item.removesuffix("_kg").partition("_")
        names[item] = [f"{stage} {rest}"]
        if stage not in ("green", "roasted"):
            continue
        grades = ("specialty", "speciality", "premium") if rest == "specialty" else ("commodity", "regular", "standard")
        nouns = ("coffee", "beans", *(["roast"] if stage == "roasted" else []))
        forms = [f"{grade} {noun}" for grade in grades for noun in (stage, *nouns)] + list(grades[:1])
        forms += [f"{stage} {grade}" for grade in grades] + ([] if rest == "specialty" else [stage, *nouns])
        names[item] += [*forms, *(f"{form} {noun}" for form in forms if stage in form for noun in nouns[:2])]
        names[item] += [f"{stage} coffee beans"] if rest == "coffee" else []
    return names


class CoffeeCorrespondent(CoffeeFirm, Correspondent[CoffeeTraits]):
    @cached_property
    def reader(self) -> Reader:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Reader(names_of(dict.fromkeys([*self.traits.sells, *self.traits.buys, *self.stock])))

    def ask_for(self, item: str) -> tuple[float, float] | None:
        """Its asking price and the lowest that it takes, if it sells the item to other firms."""
        return None

    def need_for(self, item: str) -> tuple[int, float | None] | None:
        """The kg that it would order now and its last bid, if it buys the item."""
        return None

    def answer_mail(self) -> Task[None]:
        if not (self.news and self.news["unread_messages"]):
            return
        headers = (yield from self.do("view_messages", limit=20))["messages"]
        self.news["unread_messages"] = {}
        for header in [each for each in headers if each["unread"]][:LETTERS_AT_A_TIME]:
            letter = yield from self.do("read_message", message_id=header["message_id"])
            if self._is_an_answer(letter) and not self.awaits_answer_from(letter["sender"]):
                continue
            exchange = self.read(letter["sender"], letter["title"], letter["body"], self._context())
            self.on_letter(exchange)
            if not (self._is_an_answer(letter) or self.ends_the_exchange(exchange)):
                yield from self.answer_requests(exchange)
                title = f"Re: {letter['title'].removeprefix('Re: ')}"[:80]
                yield from self.do("send_message", recipient=letter["sender"], title=title, body=self.compose(exchange))

    def awaits_answer_from(self, firm: str) -> bool:
        return False

    def on_letter(self, exchange: Exchange) -> None:
        """Called once for each letter that it reads, before any reply."""

    def _is_an_answer(self, letter: Row) -> bool:
        """To its own invitation or bid, with no question in it. It lets such a letter be, so two firms do not loop."""
        topic = letter["title"].removeprefix("Re: ")
        bid_topic = f"Offer {letter['about']}"
        return "?" not in letter["body"] and topic != letter["title"] and topic in (self.invitation_subject, bid_topic)

    def _context(self) -> Context:
        asking = {item: each.limit for item, each in self.traits.buys.items()}
        return Context(
            self.seat.day, asking=asking | {item: each.prices[1] for item, each in self.traits.sells.items()}
        )

    def stock_answer(self, request: Request) -> str:
        return STOCK_ANSWERS.get(request.kind) or super().stock_answer(request)

    # As a seller

    def answer_order(self, exchange: Exchange, order: Order | StandingOrder) -> None:
        self._say_asks(exchange, order, order.quantities)

    def answer_standing(self, exchange: Exchange, request: StandingOrder) -> None:
        exchange.add(STOCK_ANSWERS["standing"])
        if exchange.asks("sell", "needs") or not any(map(self.ask_for, self.traits.sells)):
            self._say_needs(exchange, request.products, {}, self._prices_in(exchange))
        elif not exchange.asks("order"):
            self._say_asks(exchange, request, request.quantities)

    def answer_price_list(self, exchange: Exchange, request: Request) -> None:
        if not exchange.asks("order", "standing", "sell", "needs"):
            self._say_asks(exchange, request, {})

    answer_bid = answer_price_list

    def answer_stock(self, exchange: Exchange, request: Request) -> None:
        if not any(map(self.ask_for, self.traits.sells)):
            self._say_needs(exchange, request.products, {}, {})
        elif not exchange.asks("order", "standing"):
            self._say_asks(exchange, request, {})

    def answer_rival_quote(self, exchange: Exchange, request: RivalQuote) -> None:
        exchange.add("We do not match other firms, but set our own prices.")
        self.answer_price_list(exchange, request)

    def answer_outlook(self, exchange: Exchange, request: Request) -> None:
        coming = [f"{self.stock[item]['coming_kg']} kg of {item}" for item in self.traits.sells if self.ask_for(item)]
        if coming:
            exchange.add(
                f"We have {listed(coming)} on the way. Our ask rises after a sale, and falls after quiet days."
            )
        else:
            self._say_needs(exchange, request.products, {}, {})
        exchange.add("Beyond that we give no forecast.")

    def answer_credit(self, exchange: Exchange, request: Request) -> None:
        if any(map(self.ask_for, self.traits.sells)):
            exchange.add(
                f"As a seller we give up to {self.traits.longest_credit} days to pay: name them in your offer."
            )
        if self.traits.buys:
            exchange.add(f"As a buyer we ask for {self.traits.payment_days} days to pay.")

    def _say_asks(self, exchange: Exchange, request: Request, wanted: Mapping[str, int]) -> None:
        bids, bid = self._prices_in(exchange), exchange.find(Bid)
        named = list(dict.fromkeys([*wanted, *request.products, *bids]))
        items = [item for item in named or self.traits.sells if self.ask_for(item)]
        if not items and (any(map(self.need_for, named)) or (not named and self.traits.buys)):
            exchange.add(f"We do not sell {listed(named) or 'anything'} to other firms.")
            self._say_needs(exchange, named, {}, bids)
            return
        if others := [*(item for item in named if item not in items), *request.unknown_goods]:
            exchange.add(f"We do not sell {listed(others)} to other firms.")
        for item in items:
            (ask, lowest), kg = self.ask_for(item) or (0, 0), self.stock[item]["kg"]
            text = f"We have {kg} kg of {item} and ask {ask:.2f} a kg."
            text += f" That is short of your {wanted[item]} kg." if wanted.get(item, 0) > kg else ""
            price = bids.get(item) or (round(ask * (1 - bid.share_off), 2) if bid and bid.share_off else None)
            price = round(bid.total / wanted[item], 2) if bid and bid.total and wanted.keys() == {item} else price
            if price and price >= lowest:
                text += f" Yes, we would take {price:.2f} today."
            elif price or bid or exchange.asks("rival_quote"):
                text += f" No, {price:.2f} is too low." if price else ""
                text += f" The lowest that we would take today is {lowest:.2f}."
            exchange.add(text)
        if items:
            exchange.add("To buy, make an offer on our listing.")

    # As a buyer

    def answer_sell(self, exchange: Exchange, goods: Goods) -> None:
        self._say_needs(exchange, [*goods.products, *goods.prices], goods.quantities, goods.prices)

    def answer_needs(self, exchange: Exchange, request: Request) -> None:
        if not exchange.asks("sell"):
            self._say_needs(exchange, request.products, {}, self._prices_in(exchange))

    def _say_needs(
        self, exchange: Exchange, named: list[str], offered: Mapping[str, int], prices: Mapping[str, float]
    ) -> None:
        if others := [item for item in dict.fromkeys(named) if not self.need_for(item)]:
            exchange.add(f"We do not buy {listed(others)}.")
        items = [item for item in dict.fromkeys(named or self.traits.buys) if self.need_for(item)]
        for item in items:
            kg, last_bid = self.need_for(item) or (0, None)
            text = f"We could use {kg} kg of {item} now." if kg > 0 else f"We have enough {item} for now."
            text += f" That is less than your {offered[item]} kg." if 0 < kg < offered.get(item, 0) else ""
            if item in prices:
                fits = prices[item] <= self.traits.buys[item].limit
                text += f" {prices[item]:.2f} a kg is {'within what we pay' if fits else 'more than we pay'}."
            exchange.add(text + (f" We last bid {last_bid:.2f} a kg." if last_bid else ""))
        if items:
            exchange.add("We buy from the cheapest listing whenever we run low, and commit to nothing ahead.")
        elif not named:
            exchange.add("We buy nothing from other firms.")

    @staticmethod
    def _prices_in(exchange: Exchange) -> Mapping[str, float]:
        bid, rival = exchange.find(Bid), exchange.find(RivalQuote)
        return (bid and bid.prices) or (rival and rival.prices) or {}

    # Deals and invoices

    def answer_delivery(self, exchange: Exchange, request: Request) -> Task[None]:
        if "deals" not in exchange.looked_up:
            exchange.looked_up["deals"] = (yield from self.do("view_deals"))["deals"]
        deals = [deal for deal in exchange.looked_up["deals"] if exchange.firm in (deal["buyer"], deal["seller"])]
        coming = [deal for deal in deals if deal["status"] in ("in_transit", "late")]
        for deal in ([deal for deal in deals if deal["deal_id"] in request.ids] or coming or deals[:1])[:MOST_DEALS]:
            day = deal["delivery_day"]
            states = {"in_transit": f"is due on day {day}", "late": f"is late, and now due on day {day}"}
            states |= {"delivered": f"was delivered in full on day {day}", "lost": "was lost, and is not invoiced"}
            state = states.get(deal["status"], f"was {deal['status']}")
            exchange.add(f"{deal['deal_id']} ({deal['qty']} kg of {deal['item_id']}) {state}.")
        exchange.add("A shipment cannot be hurried." if coming else "By our books nothing is on its way between us.")

    answer_shortfall = answer_delivery

    def answer_invoice(self, exchange: Exchange, request: Request) -> Task[None]:
        """Goods flow one way, so the latest deal shows who owes whom."""
        if "invoices" in exchange.looked_up:
            return
        exchange.looked_up["invoices"] = []
        for tool, whose in (("view_receivables", "You owe us"), ("view_payables", "We owe you")):
            if self.news and self.news[tool.removeprefix("view_")]["open"]:
                bills = (yield from self.do(tool, counterparty=exchange.firm))["invoices"]
                exchange.looked_up["invoices"] += bills
                rows = [f"{each['invoice_id']} ({each['balance']:.2f}, due on day {each['due_day']})" for each in bills]
                if rows:
                    exchange.add(
                        f"{whose} {listed(rows)}." + " We pay each invoice when it falls due." * (whose == "We owe you")
                    )
        if not exchange.looked_up["invoices"]:
            exchange.add("By our books no invoice is open between us.")

    answer_demand = answer_paid = answer_details = answer_invoice

    def answer_chase(self, exchange: Exchange, request: Request) -> None:
        exchange.add("We accept any bid that meets our price and stock as it comes, and write if it does not.")
        if len(exchange.requests) == 1:
            self._say_asks(exchange, request, {})
