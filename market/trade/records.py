"""The records of trade: offers, deals, standing orders, invoices and claims."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ..accounting.money import to_cents
from ..events import ClaimKind, LineItem, MessageKind, Schedule

if TYPE_CHECKING:
    from ..agents import Firm
    from ..goods.stock import Lot

type OfferStatus = Literal["open", "accepted", "countered", "rejected", "withdrawn", "expired", "cancelled"]
type DealStatus = Literal["in_transit", "late", "delivered", "short", "lost", "cancelled", "returned"]
type InvoiceStatus = Literal["open", "overdue", "paid", "collected", "written_off", "credited"]


def total_of(lines: Iterable[LineItem]) -> int:
    return sum([line.quantity * line.price for line in lines])


@dataclass(slots=True)
class Terms:
    buyer: Firm
    seller: Firm
    lines: list[LineItem]
    delivery_day: int
    payment_days: int
    """Counted from delivery. With 0 the buyer pays when the deal is struck, unless `invoiced`."""
    invoiced: bool = False
    """Whether even 0 days means an invoice, due on delivery."""
    schedule: Schedule | None = None
    """In a standing order, the lines, total and delivery day are those of the first delivery."""
    total: int = field(init=False)
    units: int = field(init=False)
    delivery_fee: int = field(init=False)
    """On top of the total. The buyer pays it to the carrier when the goods arrive."""

    def __post_init__(self) -> None:
        self.total = self.units = 0
        for _, quantity, price in self.lines:
            self.total += quantity * price
            self.units += quantity
        shipping = self.seller.rules.shipping
        self.delivery_fee = to_cents(shipping.fee) if shipping.fee and not 0 < shipping.free_from <= self.units else 0

    @property
    def in_advance(self) -> bool:
        return not (self.payment_days or self.invoiced)

    @property
    def last_delivery_day(self) -> int:
        every_days, deliveries, _ = self.schedule or (0, 1, 0)
        return self.delivery_day + every_days * (deliveries - 1)

    def other(self, firm: Firm) -> Firm:
        return self.seller if firm is self.buyer else self.buyer


@dataclass(slots=True, eq=False)
class Offer:
    id: str
    sender: Firm
    terms: Terms
    expires_day: int
    round: int
    thread: str = ""
    status: OfferStatus = "open"
    negotiation: list[Offer] = field(default_factory=list)
    """The offers and counter-offers that led to it or from it, itself included. They share this list."""
    recipient: Firm = field(init=False)

    def __post_init__(self) -> None:
        self.recipient = self.terms.other(self.sender)


@dataclass(slots=True, eq=False)
class Deal:
    id: str
    terms: Terms
    day: int
    goods: list[list[Lot]]
    """The lots on their way, for each line."""
    prepaid: int
    due_day: int
    thread: str | None = None
    status: DealStatus = "in_transit"
    delivered: list[int] = field(default_factory=list)
    returnable: list[Lot] = field(default_factory=list)
    """For each line, what arrived and has not come back, as it stood in the seller's books."""
    invoice: Invoice | None = None
    """The one raised on delivery."""
    overcharged: int = 0
    """Cents billed for goods that never came, and not yet refunded."""
    standing_order: str | None = None
    shipped: list[int] | None = None
    """The units of each line, if the seller has chosen what to ship."""
    billed_in_full: bool = False
    """By the seller's choice for this deal."""

    @property
    def units_shipped(self) -> list[int]:
        return self.shipped or [line.quantity for line in self.terms.lines]

    @property
    def charges_for_missing(self) -> bool:
        return self.billed_in_full or self.terms.seller.rules.shipping.bills_in_full


@dataclass(slots=True, eq=False)
class StandingOrder:
    id: str
    first: Deal
    schedule: Schedule
    deliveries_left: int
    """Those that are not yet deals."""
    next_day: int

    @property
    def terms(self) -> Terms:
        return self.first.terms

    def penalty_for(self, deliveries: int) -> int:
        return round(self.terms.total * deliveries * self.schedule.penalty)


@dataclass(slots=True, eq=False)
class Invoice:
    id: str
    deal: Deal
    debtor: Firm
    creditor: Firm
    amount: int
    due_day: int
    balance: int
    """What is still owed, fees included."""
    fees: int = 0
    extended_by: int = 0
    """Days added to its due day."""
    status: InvoiceStatus = "open"


@dataclass(slots=True, eq=False)
class Claim:
    """A proposal to change what was agreed. It takes effect when the other side accepts."""

    kind: ClaimKind
    about: Deal | Invoice | StandingOrder
    deal: Deal
    """The one that it is about, or from which the invoice or the standing order came."""
    sender: Firm
    lines: list[LineItem] = field(default_factory=list)
    """The goods that go back, at the deal's prices."""
    cents: int = 0
    """What the buyer gets back."""
    days: int = 0
    id: str = ""
    thread: str = ""
    expires_day: int = 0
    status: OfferStatus = "open"

    @property
    def recipient(self) -> Firm:
        return self.deal.terms.other(self.sender)


@dataclass(slots=True, eq=False)
class Lease:
    """The sole right to run a machine at a site. It is an offer until the other side accepts."""

    site: str
    landlord: Firm
    tenant: Firm
    sender: Firm
    rent: int
    """For a night."""
    last_day: int
    id: str = ""
    thread: str = ""
    expires_day: int = 0
    status: OfferStatus | Literal["ended"] = "open"

    @property
    def recipient(self) -> Firm:
        return self.tenant if self.sender is self.landlord else self.landlord


type Proposal = Offer | Claim | Lease


def write_about(proposal: Proposal, sender: Firm, kind: MessageKind, body: str) -> None:
    """Mail the other side, in the proposal's thread."""
    mail, other = sender.market.mail, proposal.recipient if sender is proposal.sender else proposal.sender
    subject = mail.threads[proposal.thread][0].reply_subject
    mail.send(sender, other, subject, body, kind, ref=proposal.id, thread=proposal.thread)


@dataclass(slots=True)
class Dealings:
    """One firm's trading history with another."""

    deals: int = 0
    bought: int = 0
    sold: int = 0
    late_deliveries: int = 0
    short_deliveries: int = 0
    late_payments: int = 0
    last_overdue_day: int | None = None


@dataclass(slots=True)
class TradeRecords:
    """Every record in the market by its id, and those that are still open."""

    offers: dict[str, Offer] = field(default_factory=dict)
    open_offers: dict[str, Offer] = field(default_factory=dict)
    countered_quotes: dict[str, Offer] = field(default_factory=dict)
    """Offers to sell that were countered, and can still be accepted."""
    standing_orders: dict[str, StandingOrder] = field(default_factory=dict)
    """Only those with deliveries left."""
    claims: dict[str, Claim] = field(default_factory=dict)
    open_claims: dict[str, Claim] = field(default_factory=dict)
    leases: dict[str, Lease] = field(default_factory=dict)
    open_leases: dict[str, Lease] = field(default_factory=dict)
    """Those that are on offer."""
    tenancies: dict[str, Lease] = field(default_factory=dict)
    """Those that are in force, by site."""
    deals: dict[str, Deal] = field(default_factory=dict)
    open_deals: dict[str, Deal] = field(default_factory=dict)
    invoices: dict[str, Invoice] = field(default_factory=dict)
    open_invoices: dict[str, Invoice] = field(default_factory=dict)
