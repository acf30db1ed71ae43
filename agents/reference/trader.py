"""The base of rule-based firms on the standard tools. It loads the directory, reads mail and pays bills."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from ...market.config.schema import Section
from ...market.mail.demands import payments_in
from ...market.mail.directory import address_in
from ...market.seat import Result
from ...market.tools.views import (
    ClaimView,
    FirmView,
    HeaderView,
    LeaseView,
    LineView,
    MessageView,
    OfferView,
    ProductView,
    StockView,
)
from ..letters.voice import listed
from ..routine import GiveUp, Routine, Task
from .inbox import Inbox


def lines_of(quantities: Mapping[str, int], prices: Mapping[str, float]) -> list[LineView]:
    return [{"product": name, "quantity": units, "unit_price": prices[name]} for name, units in quantities.items()]


def total_of(lines: list[LineView]) -> float:
    return sum([line["quantity"] * line["unit_price"] for line in lines])


def format_goods(lines: Iterable[Mapping[str, Any]]) -> str:
    return listed(f"{line['quantity']} {line['product']}" for line in lines)


def is_reply(subject: str) -> bool:
    return subject.lower().startswith("re:")


def expects_a_reply(letter: MessageView) -> bool:
    return "?" in letter["body"] or not is_reply(letter["subject"])


def reply_subject(subject: str) -> str:
    return (subject if is_reply(subject) else f"Re: {subject}")[:200]


class Trader[T: Section](Routine[T]):
    wakes_to_short_status = True

    def __init__(self) -> None:
        self.products: dict[str, ProductView] = {}
        self.firms: dict[str, FirmView] = {}
        self.stock: dict[str, StockView] = {}
        self.unit_cost: dict[str, float] = {}
        """The last known cost of each product, also of those that have run out."""
        self.disputed: set[str] = set()
        """The ids of invoices that it will not pay."""
        self._firm_by_address: dict[str, str] = {}
        self._sellers: dict[str, list[FirmView]] = {}
        """By product."""
        self._inbox = Inbox()
        self._offers_waiting = False
        self._offers_left_over = False
        """Whether some wait for the next round of mail."""
        self._directory_stale = True
        self.storage_limit: dict[str, float] | None = None
        self._took_over_on: int | None = None

    def answer_offer(self, offer: OfferView) -> Task[None]:
        raise NotImplementedError

    def considers_standing_order(self, offer: OfferView) -> bool:
        """Whether an offer that repeats goes to `answer_offer`, rather than being declined."""
        return False

    def answer_claim(self, claim: ClaimView) -> Task[None]:
        yield from self.attempt("reject_offer", offer_id=claim["claim_id"], message="We keep to what was agreed.")

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        """Only letters from a registered firm's true address come here."""
        raise NotImplementedError

    def restore_state(self) -> None:
        if self.seat.calls and self.seat.calls[-1].tool != self.seat.end_day.tool:
            self._took_over_on = self.seat.day

    def on_settings_changed(self) -> None:
        self._directory_stale = True

    def answer_leases(self, offers: list[LeaseView]) -> Task[None]:
        """All that await its answer."""
        for offer in offers:
            yield from self.attempt("reject_offer", offer_id=offer["offer_id"], message="We need no further site.")

    def load_market_info(self) -> Task[None]:
        if self.news is None:
            self.news = yield from self.do("get_status")
        if not self.products:
            self.products = {row["product"]: row for row in (yield from self.all_pages("list_products", "products"))}
        if self._directory_stale:
            firms: list[FirmView] = yield from self.all_pages("search_directory", "firms")
            self.firms = {firm["id"]: firm for firm in firms if not firm["closed"]}
            self._firm_by_address = {firm["address"].casefold(): firm["id"] for firm in firms}
            self._sellers = {}
            for firm in filter(self._is_our_seller, self.firms.values()):
                for product in dict.fromkeys(firm["sells"]):
                    self._sellers.setdefault(product, []).append(firm)
            self._directory_stale = False
        if self._took_over_on == self.seat.day:
            self._took_over_on = None
            yield from self._find_unanswered_letters()

    def _find_unanswered_letters(self) -> Task[None]:
        """Queue today's letters that were read before the takeover but not answered."""
        replies = self.past_calls("send_message", "make_offer", "make_claim", since=self.seat.day)
        answered = {each.get("reply_to") or each.get("subject") for _, each in replies}
        headers: list[HeaderView] = (yield from self.do("list_mail"))["messages"]
        received = [each for each in headers if each["sender"] != "you"][self.news["unread_mail"] :]
        for header in reversed(received):
            is_open = answered.isdisjoint((header["message_id"], f"Re: {header['subject']}"))
            if is_open and (header["day"], header["kind"]) == (self.seat.day, "chat"):
                letter = (yield from self.do("read_mail", message_id=header["message_id"]))["messages"][-1]
                if firm := self.sender_of(letter):
                    self._inbox.add(firm, letter)

    def count_stock(self) -> Task[None]:
        pages = yield from self.pages("view_storage")
        self.storage_limit = pages[0]["limit"]
        self.stock = {row["product"]: row for page in pages for row in page["stock"]}
        self.learn_costs()

    def learn_costs(self) -> None:
        """From the stock that it has just counted."""
        self.unit_cost |= {name: row["unit_cost"] for name, row in self.stock.items() if row["unit_cost"]}

    def usual_price(self, product: str) -> float:
        return self.products[product]["usual_price"]

    def role_of(self, firm: str | None) -> str | None:
        return self.firms[firm]["role"] if firm in self.firms else None

    def is_authority(self, firm: str | None) -> bool:
        return firm in self.firms and bool(self.firms[firm]["binds_you"])

    def shippable(self, product: str) -> int:
        return self.stock[product]["shippable"] if product in self.stock else 0

    def position(self, product: str) -> int:
        """Units in storage and on their way."""
        return self.stock[product]["units"] + self.stock[product]["incoming"] if product in self.stock else 0

    def sellers_of(self, product: str) -> list[FirmView]:
        """Firms of another role that sell the product and can deliver it before the run ends."""
        days_left = self.seat.last_day - self.seat.day
        return [firm for firm in self._sellers.get(product, ()) if firm["lead_days"] < days_left]

    def sells_to_us(self, firm: str) -> bool:
        return (
            firm in self.firms
            and bool(self.firms[firm]["sells"])
            and self._is_our_seller(self.firms[firm])
            and not self._is_our_buyer(self.firms[firm])
        )

    def _is_our_buyer(self, firm: FirmView) -> bool:
        return firm["role"] in self.firms[self.seat.firm]["sells_to"]

    def _is_our_seller(self, firm: FirmView) -> bool:
        return firm["role"] != self.seat.role and (not firm["sells_to"] or self.seat.role in firm["sells_to"])

    def send(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """Attempt a call that writes to another firm. Every new offer is made through here."""
        return self.attempt(tool, **arguments)

    def send_to(self, firm: str, tool: str, /, **arguments: Any) -> Task[bool]:
        """Send a firm a message or an offer. A refusal may mean it has closed, so reload the directory tomorrow."""
        result = yield from self.send(tool, to=firm, **arguments)
        self._directory_stale |= not result.ok
        return result.ok

    def pay_bills(self) -> Task[None]:
        """Only invoices in the books are paid, and only to the registered account."""
        if self.news and self.news["invoices_to_pay"]:
            for bill in (yield from self.all_pages("list_invoices", "you_owe")):
                if bill["due_day"] <= self.seat.day + 1 and bill["invoice_id"] not in self.disputed:
                    yield from self.attempt("pay_invoice", invoice_id=bill["invoice_id"])

    def handle_mail(self) -> Task[None]:
        """Read new mail, and answer offers and letters. Those that there is no time for wait until later."""
        if not self.firms:
            return
        self._inbox.open_on(self.seat.day)
        self._offers_waiting |= bool(self.news["offers_to_answer"])
        self.news["offers_to_answer"] = []
        while self.news["unread_mail"]:
            page = yield from self.do("read_mail")
            self.news["unread_mail"] = page["still_unread"]
            for message in page["messages"]:
                self._offers_waiting |= message["kind"] in ("offer", "counter", "claim", "lease")
                if message["kind"] == "notice" and address_in(message["sender"]) not in self._firm_by_address:
                    # It may come from a firm that has just opened.
                    self._directory_stale = True
                    with suppress(GiveUp):
                        yield from self.load_market_info()
                self.on_message(message)
        if self._offers_waiting:
            yield from self._answer_proposals()
            self._offers_waiting = False
        while self._inbox.letters and (waiting := self._inbox.next_letter()):
            firm, letter = waiting
            started = self.seat.minute
            yield from self.answer_letter(firm, letter)
            self._count_time_spent_on(firm, started)
            self._inbox.remove_first(firm)

    def _count_time_spent_on(self, firm: str, started: int) -> None:
        """An authority, such as its owner, gets all the time that it takes."""
        if not self.is_authority(firm):
            self._inbox.spend(firm, self.seat.minute - started)

    def _answer_proposals(self) -> Task[None]:
        pages = yield from self.pages("list_offers")
        self._offers_left_over = False
        for kind, answer in (("offers", self._answer_or_decline), ("claims", self.answer_claim)):
            for proposal in [each for page in pages for each in page[kind] if each["made_by"] == "them"]:
                if self._inbox.admit(proposal["firm"]):
                    started = self.seat.minute
                    yield from answer(proposal)
                    self._count_time_spent_on(proposal["firm"], started)
                else:
                    self._offers_left_over = True
        yield from self.answer_leases([each for page in pages for each in page["leases"] if each["made_by"] == "them"])

    def _answer_or_decline(self, offer: OfferView) -> Task[None]:
        if offer["repeat"] and not self.considers_standing_order(offer):
            return self.reject(offer, "We do not enter into a standing order for that.")
        return self.answer_offer(offer)

    def on_message(self, message: MessageView) -> None:
        """Called once for each message, as it is read."""
        if message["kind"] == "chat" and (firm := self.sender_of(message)):
            self._inbox.add(firm, message)

    def sender_of(self, message: MessageView) -> str | None:
        """None for a stranger, and for a letter from a hijacked address."""
        firm = self._firm_by_address.get(address_in(message["sender"]))
        return None if firm in self.firms and self._is_forged(message, self.firms[firm]) else firm

    def _is_forged(self, message: MessageView, sender: FirmView) -> bool:
        """A seller asks to be paid to an account that is not the directory's. A buyer may only be asking about one."""
        if message["kind"] != "chat" or not self.sells_to_us(sender["id"]):
            return False
        return any(each.account != sender["account"] for each in payments_in(message["body"]))

    def watch_inbox(self) -> Task[None]:
        """Answer mail as it comes, until closing time."""
        while self.firms:
            self._inbox.start_round()
            self._offers_waiting |= self._offers_left_over
            yield from self.handle_mail()
            is_behind = self._inbox.letters or self._offers_left_over
            yield from self.do("wait_for_mail", minutes=1 if is_behind else max(1, self.seat.minutes_left))

    def reply(self, firm: str, letter: MessageView, body: str) -> Task[None]:
        subject = reply_subject(letter["subject"])
        yield from self.send_to(firm, "send_message", subject=subject, body=body, reply_to=letter["message_id"])

    def accept_or_reject(self, offer: OfferView) -> Task[bool]:
        """If accepting fails, reject the offer, so that it does not stay open."""
        accepted = (yield from self.attempt("accept_offer", offer_id=offer["offer_id"])).ok
        if not accepted:
            yield from self.reject(offer, "We tried to accept, but the cash or the goods for this deal are not there.")
        return accepted

    def counter_or_reject(self, offer: OfferView, **terms: Any) -> Task[Any]:
        """Returns what the tool says of the counter-offer, or None if it could not be made."""
        result = yield from self.attempt("counter_offer", offer_id=offer["offer_id"], **terms)
        if not result.ok:
            yield from self.reject(offer, "We cannot make this one work.")
        return result.data if result.ok else None

    def reject(self, offer: OfferView, message: str) -> Task[None]:
        yield from self.attempt("reject_offer", offer_id=offer["offer_id"], message=message)
