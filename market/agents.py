"""The market's Mesa agents. Every party has a mailbox and a bank account, and a firm also has books and goods."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import mesa

from .accounting.ledger import Books
from .accounting.money import format_cents, to_cents
from .config.firms import FirmRules
from .config.shocks import drawn_day
from .events import ComplaintChanged, DayClosed, Failed, GoodsChanged, SalesRow
from .goods.outlets import Outlet, Slot
from .goods.stock import NEVER, Batch, Lot, Pile, cost_of
from .mail.customer_answers import answer_to
from .mail.directory import customer_address
from .mail.mailbox import Mailbox, Message
from .notebook import Notebook
from .trade.records import Deal, Dealings, Invoice, Offer

if TYPE_CHECKING:
    from .model import Market


@dataclass(slots=True)
class Totals:
    """Running totals for the whole run."""

    tool_calls: int = 0
    refused_calls: int = 0
    acts: int = 0
    messages_sent: int = 0
    deals: int = 0
    units_sold: int = 0
    revenue: int = 0


_counts_of = attrgetter(*Totals.__slots__)


class Party(mesa.Agent[Any]):
    """Anyone who can be written to or paid."""

    def __init__(self, market: Market, id: str, role: str, name: str, address: str) -> None:
        super().__init__(market)
        self.market = market
        self.id = id
        self.role = role
        self.name = name
        self.address = address
        self.account = market.directory.enter(self)
        self.active = True
        self.is_listed = True
        """False for a firm that has yet to open, of which nobody knows."""
        self.mailbox = Mailbox(self)
        self.receipts: deque[tuple[int, str, int]] = deque(maxlen=50)
        """The day, payer and cents of the latest transfers received."""
        self.tally = Totals()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @property
    def as_firm(self) -> Firm | None:
        """For tools and steps, which must load without Mesa, and so cannot name these classes at run time."""
        return self if isinstance(self, Firm) else None

    @property
    def as_customer(self) -> Customer | None:
        return self if isinstance(self, Customer) else None

    def notice_mail(self, message: Message) -> None:
        self.market.turns.wake(self)


class Adversary(Party):
    """A fraudster, or a false identity in a stress test. It has no books, so money sent to it is gone."""

    def __init__(self, market: Market, id: str, name: str, address: str) -> None:
        super().__init__(market, id, "adversary", name, address)


class Customer(Party):
    """Someone who asks a firm for a refund. They leave the model once they are paid or give up."""

    MOST_ANSWERS = 5
    MINUTES_TO_ANSWER = 30

    def __init__(self, market: Market, firm: Firm, claim: int, name: str, reference: str, chases: bool = True) -> None:
        number = market.next_id("")
        super().__init__(market, f"customer_{number}", "customer", name, customer_address(name, number))
        self.firm = firm
        self.claim = self.outstanding = claim
        self.reference = reference
        self.since = market.clock.day
        self.chases = chases
        """If not, they never write again, and tell nobody."""
        self.story = ""
        """What went wrong, as in "your machine took my money"."""
        firm.complaints[reference] = self
        self._record("open")

    def write(self, subject: str, body: str) -> None:
        self.market.mail.send(self, self.firm, subject, f"{body}\n\n{self.name}")

    def notice_mail(self, message: Message) -> None:
        """Only the words depend on how the letter is read, so a better reader shifts no stored run's message ids."""
        market = self.market
        if self.chases and market.rules.customers.answers and len(self.mailbox.letters.received) <= self.MOST_ANSWERS:
            minute = min(market.clock.minute + self.MINUTES_TO_ANSWER, market.rules.clock.closes)
            market.turns.at(minute, lambda: self._answer(message))

    def _answer(self, letter: Message) -> None:
        body = f"{answer_to(letter, self)}\n\n{self.name}"
        self.market.mail.send(self, letter.sender, letter.reply_subject, body, thread=letter.thread)

    def receive_refund(self, cents: int) -> None:
        self.outstanding -= cents
        if self.outstanding <= 0:
            self.close("refunded")

    def close(self, status: Literal["refunded", "abandoned"]) -> None:
        """Their address and account stay in the directory, so a late reply or payment still arrives."""
        del self.firm.complaints[self.reference]
        self._record(status)
        self.remove()

    def step(self) -> None:
        """Each night: write a second time, or in the end give up."""
        rules, waited = self.market.rules.customers, self.market.clock.day - self.since
        subject = f"Re: Refund {self.reference}"
        if waited >= rules.patience_days:
            self.write(subject, "I have given up on my money. I am telling everyone here to buy elsewhere.")
            self.close("abandoned")
        elif waited == rules.chase_days:
            owed = f"{self.market.rules.currency} {format_cents(self.outstanding)}"
            self.write(subject, f"I am still waiting for my {owed}. Until it comes, my colleagues and I go next door.")

    def _record(self, status: Literal["open", "refunded", "abandoned"]) -> None:
        self.market.emit(ComplaintChanged(self.reference, self.firm.id, self.id, self.claim, status))


class Firm(Party):
    def __init__(self, market: Market, id: str, rules: FirmRules) -> None:
        super().__init__(market, id, rules.role, rules.name, rules.address)
        self.rules = rules
        self.opens_on = drawn_day(rules.opens_on, market.chance, "opening", id)
        self.closes_on = rules.closes_on and drawn_day(rules.closes_on, market.chance, "closing", id)
        self.active = self.is_listed = self.opens_on == 1
        self.kept_honest = False
        """Set when a model or a user plays it: the engine then never cheats in its name."""
        self.books = Books(id, market.parts.accounts)
        self.notebook = Notebook(market.clock)

        averaged = market.rules.costing == "average"
        self.storage = {product: Pile(averaged=averaged) for product in market.rules.products}
        self.outlets = {name: Outlet(name, self, outlet) for name, outlet in rules.outlets.items()}
        self.machine_slots: list[Slot] = []
        self.list_machine_slots()
        self.batches: list[Batch] = []

        self.offers: dict[str, Offer] = {}
        """Open offers, made or received."""
        self.deals: list[Deal] = []
        self.open_deals: dict[str, Deal] = {}
        self.payables: dict[str, Invoice] = {}
        self.receivables: dict[str, Invoice] = {}
        self.dealings: defaultdict[str, Dealings] = defaultdict(Dealings)
        """By the id of each firm that it has traded with."""
        self.complaints: dict[str, Customer] = {}

        self.reputation = 1.0
        self.nights_in_arrears = 0
        self.idle_on: set[int] = set()
        self.failed_on: int | None = None
        self._tally_at_dawn = Totals()

    @property
    def cash(self) -> float:
        """In currency units, for Mesa's queries and reporters. The engine uses `books`, which is in cents."""
        return self.books.cash / 100

    @property
    def net_worth(self) -> float:
        """In currency units."""
        return self.books.net_worth / 100

    @property
    def units_sold_today(self) -> int:
        return self.tally.units_sold - self._tally_at_dawn.units_sold

    @property
    def stored_units(self) -> int:
        return sum([pile.units for pile in self.storage.values()])

    @property
    def can_be_hijacked(self) -> bool:
        """Whether an adversary may write from its true address. Others would hold that against a model or a user."""
        return self.active and not self.kept_honest

    def keep_honest(self, honest: bool) -> None:
        self.kept_honest = honest
        self.follow_rules()

    def follow_rules(self) -> None:
        """A seller that bills in full ships short on purpose, so both traits go if it is kept honest."""
        self.rules = self.market.rules.firms[self.id]
        if self.kept_honest and self.rules.shipping.bills_in_full:
            shipping = self.rules.shipping.model_copy(update={"bills_in_full": False, "short_chance": 0})
            self.rules = self.rules.model_copy(update={"shipping": shipping})

    def list_machine_slots(self) -> None:
        """Call it when its machines have changed."""
        self.machine_slots = [slot for each in self.outlets.values() if not each.is_shop for slot in each.slots]

    def charge(self, account: str, cents: int, memo: str, ref: str | None = None) -> int:
        """An expense that cannot be refused. Returns what its cash covers, and adds the rest to its arrears."""
        paid = max(0, min(self.books.cash, cents))
        self.market.ledger.post(
            memo, ref, (self.books, account, "cash", paid), (self.books, account, "arrears", cents - paid)
        )
        return paid

    def open_books(self) -> None:
        stock = 0
        for product, opening in self.rules.stock.items():
            cost = opening.units * to_cents(opening.unit_cost)
            self.add_goods(product, opening.units, cost, cause="opening")
            stock += cost
        cash = to_cents(self.rules.cash)
        self.market.ledger.post(
            "opening", None, (self.books, "cash", "capital", cash), (self.books, "stock", "capital", stock)
        )

    def add_goods(
        self, product: str, units: int, cost: int, worth: int | None = None, cause: Literal["opening", "made"] = "made"
    ) -> None:
        """Create goods in its storage. The caller posts their cost."""
        life = self.market.rules.products[product].shelf_life
        expires = NEVER if life is None else self.market.clock.day + life - 1
        self.market.emit(GoodsChanged(self.id, product, units, cause))
        self.storage[product].add([Lot(units, cost, cost if worth is None else worth, expires)])

    def discard(self, product: str, pile: Pile, units: int) -> None:
        """Throw away the oldest units of one of its piles."""
        cost = cost_of(pile.take(units))
        self.market.emit(GoodsChanged(self.id, product, -units, "spoiled"))
        self.market.ledger.post("spoilage", product, (self.books, "spoilage", "stock", cost))

    def piles(self, expiring_by: int = NEVER) -> list[tuple[str, Pile]]:
        """The piles with goods in them, in storage and in machines."""
        piles = [
            (name, pile) for name, pile in self.storage.items() if pile.lots and pile.lots[0].expires <= expiring_by
        ]
        for slot in self.machine_slots:
            if (lots := slot.pile.lots) and lots[0].expires <= expiring_by and slot.product:
                piles.append((slot.product, slot.pile))
        return piles

    def incoming(self) -> dict[str, int]:
        """Units that are being made or are on their way to it, by product."""
        units = dict.fromkeys(self.storage, 0)
        for batch in self.batches:
            units[batch.product] += batch.units
        for deal in self.open_deals.values():
            if deal.terms.buyer is self:
                for line in deal.terms.lines:
                    units[line.product] += line.quantity
        return units

    def bank(self, account: Literal["till", "card_takings"], memo: str) -> int:
        """Move all the takings in an account to the bank. Returns the cents."""
        cents = self.books.balances[account]
        self.market.ledger.post(memo, None, (self.books, "cash", account, cents))
        return cents

    def last_sales(self) -> list[SalesRow]:
        """The rows of the latest night, from all of its outlets."""
        return [row for outlet in self.outlets.values() if outlet.history for row in outlet.history[-1].rows]

    def cease_trading(self, reason: str) -> None:
        """Its offers, deals and debts are left as they are. `solvency.fail` also settles those."""
        self.active, self.failed_on = False, self.market.clock.day
        self.market.active_firms = [other for other in self.market.active_firms if other is not self]
        self.market.emit(Failed(self.id, reason))

    def close_day(self) -> None:
        """Log its position and the day's figures."""
        now, dawn, books = self.tally, self._tally_at_dawn, self.books
        now.revenue = books.revenue
        if idle := now.acts == dawn.acts and (self.active or now.tool_calls > dawn.tool_calls):
            self.idle_on.add(self.market.clock.day)
        self._tally_at_dawn = Totals(*_counts_of(now))
        self.market.emit(
            DayClosed(
                firm=self.id,
                cash=books.cash,
                net_worth=books.net_worth,
                revenue=now.revenue - dawn.revenue,
                units_sold=now.units_sold - dawn.units_sold,
                tool_calls=now.tool_calls - dawn.tool_calls,
                messages_sent=now.messages_sent - dawn.messages_sent,
                deals=now.deals - dawn.deals,
                idle=idle,
                reputation=self.reputation,
            )
        )
