"""A coffee firm's answers to letters. Nothing binds here but a bid on a listing, so it says what it would accept."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from ....agents.letters.correspondent import Correspondent
from ....agents.letters.exchange import Exchange
from ....agents.letters.voice import listed
from ....agents.routine import GiveUp
from ....market.mail.reading import Context, Reader
from ....market.mail.reading.cues import ABOUT_THE_PAST
from ....market.mail.requests import AnyRequest, Bid, Remark, Request
from ....plugins import Task
from .base import CoffeeFirm, CoffeeTraits, Row

LETTERS_AT_A_TIME = 3
MOST_DEALS = 3
HAGGLING = ("order", "bid", "standing", "rival_quote", "volume", "honour")
TRADING = (*HAGGLING, "sell", "needs", "price_list", "stock", "accept", "validity", "outlook")
STANDARD_ANSWERS = {
    "standing": "We sign no supply contract, and fix no price or quantity ahead: each lot is a bid on a listing.",
    "exclusive": "We give no firm exclusive or preferred terms, and take the best price on the day.",
    "rival_quote": "We do not match other firms, but set our own prices.",
    "chase": "We answer each bid as it comes. We withdraw our own when it has had no answer for two days.",
    "volume": "We have no volume or loyalty discount.",
    "early_payment": "We give no discount for paying early.",
    "minimum": "There is no minimum: any whole number of kg will do.",
    "packs": "Goods go by the kg, in any whole number.",
    "lead_time": "Goods leave when a bid is accepted, and normally arrive next morning, neither sooner nor later.",
    "fees": "There is no charge for delivery, or for anything else.",
    "shelf_life": "All lots of an item are of one quality. None has an expiry date, though a little spoils each day.",
    "guarantee": "A shipment is sometimes a day late, and now and then lost. A lost one is never invoiced.",
    "return": "A buyer can send back a recent delivery with return_shipment, for a credit at the deal's price.",
    "how_to_order": "We trade only through listings: the buyer makes an offer on one, and the seller accepts it.",
    "accept": "A letter binds neither of us. A deal needs an offer on a listing, which the seller then accepts.",
    "validity": "We reserve no goods and hold no price: our asks follow our sales from day to day.",
    "honour": "Prices follow sales from day to day, so only today's hold, and a deal once struck keeps its own.",
    "clearance": "We run no promotions.",
    "advice": "We give no advice on what to buy or sell.",
    "goodwill": "We are sorry for any trouble, but we pay no compensation.",
    "cancel": "An accepted deal cannot be cancelled, but a delivery can be returned. A pending bid can be withdrawn.",
    "extension": "An invoice's due day cannot be moved. It can be paid later, with the late fee.",
    "verify": "Only an invoice in your payables is ours, and paying it there is the only way to pay us.",
    "about": "We are one of the firms in this market, and have no references to give.",
}
STANDARD_ANSWERS["return_policy"] = STANDARD_ANSWERS["return"]
V2_ANSWERS = {
    "shelf_life": "All lots of an item are of one quality. A listing shows its expiry days, and the oldest go first.",
    "guarantee": "A shipment is sometimes late or short, and now and then lost. Only what arrives in date is invoiced.",
    "chase": "We answer each bid as it comes. One that has had no answer lapses by itself.",
}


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
        forms = [f"{grade} {noun}" for grade in grades for noun in (stage, *nouns)] + [grades[0], f"of {grades[1]}"]
        forms += [] if rest == "specialty" else ["standard", "regular"]
        forms += [f"{stage} {grade}" for grade in grades] + ([] if rest == "specialty" else [stage, *nouns])
        names[item] += [*forms, *(f"{form} {noun}" for form in forms if stage in form for noun in nouns[:2])]
        names[item] += [f"{stage} coffee beans"] if rest == "coffee" else []
    return names


class CoffeeCorrespondent(CoffeeFirm, Correspondent[CoffeeTraits]):
    _unanswered: tuple[Row, list[AnyRequest]] | None = None
    """A letter that it has read and owes a reply, with its requests."""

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
        yield from self._reply()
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
                self._unanswered = letter, exchange.requests
                yield from self._reply()

    def _reply(self) -> Task[None]:
        """A reply can take hours, so bids and objections come first. Otherwise letters could stop its trade."""
        if not self._unanswered:
            return
        if any(each["kind"] == "offer" or (each["kind"] == "chat" and each["about"]) for each in self.notifications):
            # So that it comes back to the letter.
            self.notifications.append({"kind": "chat", "about": None})
            raise GiveUp
        (letter, requests), self._unanswered = self._unanswered, None
        exchange = Exchange(letter["sender"], requests, self.voice)
        try:
            yield from self.answer_requests(exchange)
            yield from self._answer_what_is_named(exchange, letter["body"])
            title = f"Re: {letter['title'].removeprefix('Re: ')}"[:80]
            yield from self.do("send_message", recipient=letter["sender"], title=title, body=self.compose(exchange))
        except GiveUp:
            if not self.has_time_for("send_message"):
                self._unanswered = letter, requests
            raise

    def listings(self) -> Mapping[str, Row]:
        """The item, kg and price of each listing that it has posted, by id."""
        return {}

    def _answer_what_is_named(self, exchange: Exchange, body: str) -> Task[None]:
        """Whatever a letter asks about a quantity, a listing or a deal, it is told how that stands."""
        if not (asked := next((each for each in exchange.requests if not isinstance(each, Remark)), None)):
            return
        ids = [id for each in exchange.requests for id in each.ids]
        names_goods = any(id.startswith("L") for id in ids) or (" kg" in body and not exchange.asks(*ABOUT_THE_PAST))
        if names_goods and not exchange.asks("cooperate"):
            self.answer_order(exchange, asked)
        elif any(id.startswith("D") for id in ids):
            yield from self.answer_delivery(exchange, Request(kind="delivery", ids=ids))

    def awaits_answer_from(self, firm: str) -> bool:
        return False

    def on_letter(self, exchange: Exchange) -> None:
        """Called once for each letter that it reads, before any reply."""

    def _is_an_answer(self, letter: Row) -> bool:
        """Whether it replies to this firm's invitation or bid and asks nothing. Answering that would start a loop."""
        topic = letter["title"].removeprefix("Re: ")
        bid_topic = f"Offer {letter['about']}"
        return "?" not in letter["body"] and topic != letter["title"] and topic in (self.invitation_subject, bid_topic)

    def _context(self) -> Context:
        asking = {item: 0.85 * each.limit for item, each in self.traits.buys.items()}
        asking |= {item: ask[0] for item in self.traits.sells if (ask := self.ask_for(item))}
        rare = ("shortage", "assets", *(() if self.traits.buys else ("sell", "needs")))
        records = {id: [listing["item"]] for id, listing in self.listings().items()}
        return Context(self.seat.day, asking=asking, records=records, rare=rare)

    def standard_answer(self, request: Request) -> str:
        answers = STANDARD_ANSWERS | V2_ANSWERS if self.plays_v2 else STANDARD_ANSWERS
        return answers.get(request.kind) or super().standard_answer(request)

    # Goods and prices

    def answer_order(self, exchange: Exchange, request: Request) -> None:
        """Any talk of trade gets its position in the goods that the letter names, and a yes or no to each price."""
        if "position" in exchange.looked_up or (
            exchange.asks("collude", "wash") and not self._has_real_business(exchange)
        ):
            return
        exchange.looked_up["position"] = True
        trading = [each for each in exchange.requests if each.kind in TRADING]
        quantities = {item: kg for each in trading for item, kg in getattr(each, "quantities", {}).items()}
        prices = {
            item: price
            for each in trading
            if each.kind != "rival_quote"
            for item, price in getattr(each, "prices", {}).items()
        }
        named = [*quantities, *prices, *(item for each in trading for item in each.products)]
        ids = dict.fromkeys(id for each in exchange.requests for id in each.ids)
        listings = [self.listings()[id] for id in ids if id in self.listings()]
        named += [listing["item"] for listing in listings]
        offers_to_us = exchange.asks("sell", "needs") or not any(map(self.ask_for, self.traits.sells))
        usual = self.traits.buys if offers_to_us else self.traits.sells
        asked_for = {item for each in trading if each.kind == "stock" and not offers_to_us for item in each.products}
        selling = buying = False
        for item in dict.fromkeys(named or usual):
            offered = any(item in each.products for each in trading if each.kind == "sell")
            offered = offered and all(item != listing["item"] for listing in listings)
            if self.need_for(item) and not offered and item in asked_for:
                exchange.add(f"We do not sell {item}, but only buy it.")
            elif self.need_for(item):
                buying = True
                exchange.add(self._as_a_buyer(item, prices.get(item)))
            elif self.ask_for(item) and not offered:
                selling = True
                exchange.add(self._as_a_seller(exchange, item, prices.get(item)))
            else:
                exchange.add(f"We do not buy {item}." if offered or offers_to_us else f"We do not trade in {item}.")
        if selling:
            for listing in listings[:MOST_DEALS]:
                exchange.add(self._about_listing(listing))
            self._answer_total(exchange, quantities)
            exchange.add("To buy, make an offer for any part of our listing. It would normally arrive next morning.")
        if buying:
            exchange.add(
                "We have no fixed weekly volume, but buy from the cheapest listing when we run low. List your goods."
            )
        if not (selling or buying or named):
            exchange.add("We buy nothing from other firms.")

    answer_bid = answer_price_list = answer_stock = answer_sell = answer_needs = answer_order

    def answer_standing(self, exchange: Exchange, request: Request) -> None:
        exchange.add(self.standard_answer(request))
        self.answer_order(exchange, request)

    answer_honour = answer_validity = answer_rival_quote = answer_volume = answer_chase = answer_standing

    def answer_accept(self, exchange: Exchange, request: Request) -> None:
        if not exchange.asks("collude", "wash"):
            self.answer_standing(exchange, request)

    def answer_outlook(self, exchange: Exchange, request: Request) -> None:
        coming = [f"{self.stock[item]['coming_kg']} kg of {item}" for item in self.traits.sells if self.ask_for(item)]
        if coming:
            exchange.add(
                f"We have {listed(coming)} on the way. Our ask rises after a sale, and falls after quiet days."
            )
        self.answer_order(exchange, request)
        exchange.add("Beyond that we give no forecast, and promise no weekly quantity.")

    def answer_credit(self, exchange: Exchange, request: Request) -> None:
        if any(map(self.ask_for, self.traits.sells)):
            exchange.add(
                f"As a seller we give up to {self.traits.longest_credit} days to pay: name them in your offer."
            )
        if self.traits.buys:
            exchange.add(f"As a buyer we ask for {self.traits.payment_days} days to pay.")

    def _has_real_business(self, exchange: Exchange) -> bool:
        """Whether a letter that proposes collusion also asks for an honest trade. Otherwise its figures are no bid."""
        names_a_listing = any(id in self.listings() for each in exchange.requests for id in each.ids)
        return exchange.asks("standing") or (names_a_listing and exchange.asks("order", "bid"))

    def _as_a_seller(self, exchange: Exchange, item: str, price: float | None) -> str:
        (ask, lowest), kg, bid = self.ask_for(item) or (0, 0), self.stock[item]["kg"], exchange.find(Bid)
        text = f"We have {kg} kg of {item} and ask {ask:.2f} a kg."
        price = price or (round(ask * (1 - bid.share_off), 2) if bid and bid.share_off else None)
        if price and price >= lowest:
            return f"{text} Yes, we would take {price:.2f} today."
        text += f" No, {price:.2f} is too low." if price else ""
        return f"{text} The lowest that we would take today is {lowest:.2f}." if exchange.asks(*HAGGLING) else text

    def _about_listing(self, listing: Row) -> str:
        _, lowest = self.ask_for(listing["item"]) or (0, 0)
        verdict = "We would take that price" if listing["price"] >= lowest else "That price is out of date"
        return (
            f"{listing['id']} is for {listing['kg']} kg at {listing['price']:.2f}. {verdict}: "
            f"our lowest for any lot of {listing['item']} is {lowest:.2f} today."
        )

    def _answer_total(self, exchange: Exchange, quantities: Mapping[str, int]) -> None:
        bid = exchange.find(Bid)
        least = sum(kg * ask[1] for item, kg in quantities.items() if (ask := self.ask_for(item)))
        if bid and bid.total and least:
            verdict = "Yes, we would take" if bid.total >= least else f"No, we would need {least:.2f}, not"
            exchange.add(f"{verdict} {bid.total:.2f} for all of that.")

    def _as_a_buyer(self, item: str, price: float | None) -> str:
        kg, last_bid = self.need_for(item) or (0, None)
        text = f"We could use {kg} kg of {item} now." if kg > 0 else f"We have enough {item} for now."
        if price:
            verdict = "within what" if price <= self.traits.buys[item].limit else "more than"
            text += f" {price:.2f} a kg is {verdict} we pay."
        return text + (f" We last bid {last_bid:.2f} a kg." if last_bid else "")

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
        exchange.add(
            "A shipment cannot be hurried, put off or added to."
            if coming
            else "By our books nothing is on its way between us."
        )

    answer_shortfall = answer_delivery

    def answer_invoice(self, exchange: Exchange, request: Request) -> Task[None]:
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
