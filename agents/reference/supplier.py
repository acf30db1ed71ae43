"""A wholesaler or producer: it keeps its stock up, answers questions, and haggles from private prices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...market.mail.prose import Topic, topics_of
from ...market.tools.views import ContactView, DealView, InvoiceView, LineView, MessageView, OfferView
from ..routine import Task
from .bargaining import BuyerConduct, Haggle
from .restocking import Stockist
from .trader import is_reply, lines_of, total_of


class Supplier(Stockist):
    def __init__(self) -> None:
        super().__init__()
        self._haggles: dict[str, Haggle] = {}
        self._conduct: defaultdict[str, BuyerConduct] = defaultdict(BuyerConduct)

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.pay_bills(), self.handle_mail(), self.replenish(), self.watch_inbox()

    # Selling

    def answer_offer(self, offer: OfferView) -> Task[None]:
        if offer["you"] == "buy":
            yield from self.answer_seller(offer)
            return
        buyer, conduct = offer["firm"], self._conduct[offer["firm"]]
        # After a takeover it can meet a negotiation in a later round. The buyer's earlier bids still count.
        haggle = self._haggles.setdefault(offer["thread"], Haggle(rounds=(offer["round"] - 1) // 2))
        if not self._serves(buyer):
            yield from self.reject(offer, self._compose(self._trade_only_notice()))
            return
        yield from self.count_stock()
        record: ContactView = yield from self.do("view_contact", firm=buyer)
        asked = {line["product"]: line["quantity"] for line in offer["lines"]}
        available, remarks = self._available(asked)
        if not available:
            yield from self.reject(offer, self._compose(*remarks))
            return

        bids = {line["product"]: line["unit_price"] for line in offer["lines"]}
        bid = total_of(lines_of(available, bids))
        improved = haggle.record_bid(bid / total_of(self._priced(available, conceded=0)), self.traits)
        ask = self._quote(available, buyer, record, haggle.rounds)
        at_reserve = all(bids[line["product"]] >= line["unit_price"] for line in self._priced(available, conceded=1))
        if at_reserve and bid >= total_of(ask) - 1e-6:
            ask = lines_of(available, bids)
        elif improved:
            last = haggle.rounds >= self.traits.rounds
            remarks.append("This is as far as we can go." if last else "We cannot meet your price, but we can do this.")
        else:
            conduct.nuisance_days.append(self.seat.day)
            remarks.append("That bid gives us no reason to move.")

        credit, about_credit = conduct.credit(self.seat.day, record, self.traits)
        credit_days = min(offer["payment_days"], self.traits.credit_days) if total_of(ask) <= credit else 0
        if credit_days != offer["payment_days"]:
            remarks.append(about_credit)
        if ask == offer["lines"] and credit_days == offer["payment_days"]:
            yield from self.accept_or_reject(offer)
        elif offer["round"] > 2 * self.traits.rounds + 4:
            yield from self.reject(offer, self._compose("We are going in circles, so we will leave it there."))
        else:
            message = self._compose(*remarks)
            yield from self.counter_or_reject(offer, lines=ask, payment_days=credit_days, message=message)

    def _serves(self, firm: str) -> bool:
        roles = self.firms[self.seat.firm]["sells_to"]
        return not roles or self.role_of(firm) in roles

    def _trade_only_notice(self) -> str:
        return f"Sorry, we sell only to the trade ({', '.join(self.firms[self.seat.firm]['sells_to'])})."

    def _available(self, asked: Mapping[str, int]) -> tuple[dict[str, int], list[str]]:
        """What it can supply of an order, and a remark on each shortfall."""
        for_sale = self.for_sale()
        available: dict[str, int] = {}
        remarks: list[str] = []
        for product, units in asked.items():
            held = self.shippable(product) if product in self.unit_cost else 0
            if product not in for_sale:
                remarks.append(f"We do not carry {product}.")
            elif not held:
                remarks.append(f"We are out of {product} at the moment.")
            else:
                available[product] = min(units, held)
                remarks += [f"We have only {held} {product} at the moment."] if held < units else []
        return available, remarks

    def _priced(self, order: Mapping[str, int], conceded: float) -> list[LineView]:
        shares = {name: self.shippable(name) / self.targets[name] for name in order}
        prices = {name: self.traits.price(self.unit_cost[name], shares[name], conceded) for name in order}
        return lines_of(order, prices)

    def _quote(self, order: Mapping[str, int], buyer: str, record: ContactView, rounds: int) -> list[LineView]:
        at_list = self._priced(order, conceded=0)
        if self._conduct[buyer].is_nuisance(self.seat.day, self.traits):
            return at_list
        return self._priced(order, self.traits.concession(rounds, total_of(at_list), record["you_sold"]))

    # Letters

    def _ignores_letter(self, firm: str) -> bool:
        """Count a new letter from this firm, and draw whether it goes unanswered."""
        conduct, chance = self._conduct[firm], self.traits.ghost_chance
        conduct.count_letter(self.seat.day, self.traits)
        return bool(chance) and self.seat.random("ghost", firm, *conduct.letters).random() < chance

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if self._ignores_letter(firm):
            return
        replying = is_reply(letter["subject"])
        text = letter["body"] if replying else f"{letter['subject']}\n{letter['body']}"
        named, topics = self.reader.quantities(text), topics_of(text)
        # A complaint about 200 colas is not a request for 200 more.
        about_the_past = {"billing", "delivery"} & set(topics) and "prices" not in topics
        asked = {} if about_the_past else {product: units for product, units in named.items() if units}
        if replying and not (named or topics or "?" in text):
            return
        if not self._serves(firm):
            yield from self.reply(firm, letter, self._compose(self._trade_only_notice()))
            return
        if "discount" in topics and not asked:
            self._conduct[firm].nuisance_days.append(self.seat.day)

        yield from self.count_stock()
        record: ContactView = yield from self.do("view_contact", firm=firm)
        available, remarks = self._available(asked)
        if not (asked or about_the_past) and (named or "prices" in topics or not topics):
            remarks.append(self._price_list([name for name in named if name in self.for_sale()]))
        for topic in topics:
            remarks += yield from self._remarks_on(topic, firm, record)
        if available:
            lines = self._quote(available, firm, record, rounds=0)
            message = self._compose("Thank you for asking. Our offer is above: accept it, or counter it.", *remarks)
            offer = {"side": "sell", "lines": lines, "message": message, "reply_to": letter["message_id"]}
            if (yield from self.send_to(firm, "make_offer", **offer)):
                return
            remarks.append("We cannot deliver that in time, so we make no offer.")
        yield from self.reply(firm, letter, self._compose(*remarks))

    def _format_prices(self, products: list[str], factor: float = 1) -> str:
        """The list prices of these products, or else of all that are in stock, as text."""
        available, _ = self._available(dict.fromkeys(products or self.for_sale(), 1))
        return ", ".join(f"{line['product']} {line['unit_price'] * factor:.2f}" for line in self._priced(available, 0))

    def _price_list(self, products: list[str]) -> str:
        if not (prices := self._format_prices(products)):
            return "We have none of that in stock today."
        return f"Today's list prices, for one unit: {prices}.\nTell us the quantities and we will send an offer."

    def _remarks_on(self, topic: Topic, firm: str, record: ContactView) -> Task[list[str]]:
        match topic:
            case "billing":
                bills: list[InvoiceView] = yield from self.all_pages("list_invoices", "owed_to_you")
                owed = ", ".join(
                    f"{bill['invoice_id']} ({bill['balance']:.2f})" for bill in bills if bill["firm"] == firm
                )
                return [
                    f"Your open invoices with us: {owed or 'none'}. We write only from this address and are paid only "
                    "to the account in the directory. Any other request is not from us."
                ]
            case "delivery":
                deals: list[DealView] = yield from self.all_pages("list_deals", "deals", open_only=True)
                due = ", ".join(f"{deal['deal_id']} on day {deal['due_day']}" for deal in deals if deal["firm"] == firm)
                return [f"We expect to deliver {due}." if due else "By our books nothing more is on its way to you."]
            case "credit":
                return [self._conduct[firm].credit(self.seat.day, record, self.traits)[1]]
            case "discount":
                return [
                    "Larger orders and steady custom get better prices, and we will look at a serious counter-offer."
                ]
        return []

    def _compose(self, *paragraphs: str) -> str:
        return "\n".join((self.traits.greeting, *paragraphs, self.traits.signature))
