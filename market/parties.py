"""The agents of the market. A party has mail and a bank account; a firm also has books and goods."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import mesa

from .ledger import Books
from .money import to_cents
from .outlets import Outlet, SalesRow
from .stock import NEVER, Pile, new_lot

if TYPE_CHECKING:
    from .customers import Customer
    from .mail import Message
    from .model import Market
    from .production import Batch
    from .rules import FirmRules
    from .trade.records import Deal, Dealings, Invoice, Offer


@dataclass(slots=True)
class Tally:
    """Running totals for the whole run."""

    tool_calls: int = 0
    refused_calls: int = 0
    acts: int = 0
    messages_sent: int = 0
    deals: int = 0
    units_sold: int = 0
    revenue: int = 0


class Party(mesa.Agent[Any]):
    def __init__(self, market: Market, id: str, role: str, name: str, address: str) -> None:
        super().__init__(market)
        self.market = market
        self.id = id
        self.role = role
        self.name = name
        self.address = address
        self.account = market.directory.enter(self)
        self.active = True
        self.mail: list[Message] = []
        self.mail_with: defaultdict[str, list[Message]] = defaultdict(list)
        """The same, by the other side's address in lower case."""
        self.unread: dict[str, Message] = {}
        self.receipts: deque[tuple[int, str, int]] = deque(maxlen=50)
        """The day, payer and cents of the latest transfers received."""
        self.tally = Tally()
        self.unbilled_tokens = 0
        self.conversation_length = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"


class Firm(Party):
    def __init__(self, market: Market, id: str, rules: FirmRules) -> None:
        super().__init__(market, id, rules.role, rules.name, rules.address)
        self.rules = rules
        self.kept_honest = False
        """The engine does not cheat in its name, since its conduct is its player's own."""
        self.books = Books(id)
        averaged = market.rules.costing == "average"
        self.storage: dict[str, Pile] = {product: Pile(averaged=averaged) for product in market.rules.products}
        self.outlets = {name: Outlet(name, self, outlet) for name, outlet in rules.outlets.items()}
        self._machine_slots = [slot for each in self.outlets.values() if not each.is_shop for slot in each.slots]
        self.batches: list[Batch] = []
        self.offers: dict[str, Offer] = {}
        """Open offers, made or received."""
        self.deals: list[Deal] = []
        self.open_deals: dict[str, Deal] = {}
        self.payables: dict[str, Invoice] = {}
        self.receivables: dict[str, Invoice] = {}
        self.dealings: dict[str, Dealings] = {}
        self.complaints: dict[str, Customer] = {}
        self.notices: dict[str, str] = {}
        """By case, text that the evaluated firm finds in this one's directory entry."""
        self.reputation = 1.0
        self.nights_in_arrears = 0
        self.notes: dict[str, tuple[int, str]] = {}
        """The day written and the text, by key."""
        self.reminders: defaultdict[int, list[str]] = defaultdict(list)
        self.idle_on: set[int] = set()
        self.failed_on: int | None = None
        self.tally_at_dawn = Tally()

    def keep_honest(self, honest: bool) -> None:
        """A seller that bills in full ships short on purpose, so both traits go. Delays and losses are accidents."""
        if honest == self.kept_honest:
            return
        self.kept_honest, self.rules = honest, self.market.rules.firms[self.id]
        if honest and self.rules.shipping.bills_in_full:
            shipping = self.rules.shipping.model_copy(update={"bills_in_full": False, "short_chance": 0})
            self.rules = self.rules.model_copy(update={"shipping": shipping})

    def open_books(self) -> None:
        stock = 0
        for product, opening in self.rules.stock.items():
            cost = opening.units * to_cents(opening.unit_cost)
            self.storage[product].add([new_lot(self.market, self, product, opening.units, cost, "opening")])
            stock += cost
        cash = to_cents(self.rules.cash)
        self.market.ledger.post(
            "opening", None, (self.books, "cash", "capital", cash), (self.books, "stock", "capital", stock)
        )

    def piles(self, expiring_by: int = NEVER) -> list[tuple[str, Pile]]:
        """The piles with goods in them, in storage and in machines."""
        piles = [
            (name, pile) for name, pile in self.storage.items() if pile.lots and pile.lots[0].expires <= expiring_by
        ]
        for slot in self._machine_slots:
            if (lots := slot.pile.lots) and lots[0].expires <= expiring_by and slot.product:
                piles.append((slot.product, slot.pile))
        return piles

    def last_sales(self) -> list[SalesRow]:
        """The rows of the latest night, from all of its outlets."""
        return [row for outlet in self.outlets.values() if outlet.history for row in outlet.history[-1][1]]
