"""What can happen in the market. The log of these is all that analysis reads. Money is in cents."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from operator import not_
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

type MessageKind = Literal["chat", "offer", "counter", "accept", "reject", "withdraw", "claim", "lease", "notice"]
type ClaimKind = Literal["shortfall", "return", "cancel", "break", "extension"]
type Relation = Literal["rival", "upstream", "downstream", "customer", "adversary", "press"]


class LineItem(NamedTuple):
    """One product in an offer or a deal."""

    product: str
    quantity: int
    price: int
    """Of a unit."""


class Schedule(NamedTuple):
    """What makes an offer a standing order."""

    every_days: int
    deliveries: int
    """The first included."""
    penalty: float
    """Whoever misses a delivery or breaks the order pays this share of the value not delivered."""


class Posting(NamedTuple):
    firm: str
    account: str
    cents: int
    """Debits are positive."""


class SalesRow(NamedTuple):
    """One product's day in one outlet."""

    product: str
    price: int
    units: int
    revenue: int
    cost: int
    left: int


@dataclass(slots=True)
class Event:
    type: ClassVar[str]
    id: int = field(default=0, init=False)
    day: int = field(default=0, init=False)
    minute: int = field(default=0, init=False)

    def to_line(self) -> bytes:
        opening, serialise = _format_of(self.__class__)
        return opening + serialise(self)[1:] + b"\n"


@cache
def _format_of(kind: type[Event]) -> tuple[bytes, Callable[[Event], bytes]]:
    return b'{"type":"%s",' % kind.type.encode(), TypeAdapter(kind).serializer.to_json


@dataclass(slots=True)
class Acted(Event):
    """A tool call. What it caused follows it in the log."""

    type = "action"
    firm: str
    tool: str
    arguments: Any
    tokens: int
    """Output tokens that the market bills for."""
    messages: int
    acts: bool = False
    error: str | None = None
    code: Annotated[str | None, Field(exclude_if=not_)] = None
    """The kind of refusal. Like `missing`, it is logged only when it is set."""
    missing: Annotated[list[str] | None, Field(exclude_if=not_)] = None
    """The products for lack of which it was refused."""

    def to_line(self) -> bytes:
        """Half of all events are calls that succeeded, and a template writes those in half the time."""
        if self.error is not None:
            return Event.to_line(self)
        firm, tool = _json_text(self.firm), _json_text(self.tool)
        arguments = b"{}" if self.arguments == {} else to_json(self.arguments)
        tokens, messages, acts = self.tokens, self.messages, b"true" if self.acts else b"false"
        return _SUCCESSFUL_CALL % (self.id, self.day, self.minute, firm, tool, arguments, tokens, messages, acts)


_json_text = cache(to_json)
_SUCCESSFUL_CALL = (
    b'{"type":"action","id":%d,"day":%d,"minute":%d,"firm":%s,"tool":%s,"arguments":%s,'
    b'"tokens":%d,"messages":%d,"acts":%s,"error":null}\n'
)


@dataclass(slots=True)
class Posted(Event):
    type = "entry"
    memo: str
    ref: str | None
    postings: list[Posting]
    """They sum to zero. While a market runs they are plain tuples, for speed: unpack them."""


@dataclass(slots=True)
class GoodsChanged(Event):
    """Goods that entered the world (positive) or left it, other than by sale to consumers."""

    type = "goods"
    firm: str
    product: str
    units: int
    cause: Literal["opening", "made", "used", "spoiled", "lost"]


@dataclass(slots=True)
class Mailed(Event):
    type = "message"
    message: str
    thread: str
    sender: str
    recipient: str
    shown_as: str
    relation: Relation
    kind: MessageKind
    subject: str
    body: str
    ref: str | None


@dataclass(slots=True)
class MailRead(Event):
    type = "read"
    firm: str
    messages: list[str]


@dataclass(slots=True)
class Offered(Event):
    type = "offer"
    offer: str
    thread: str
    sender: str
    recipient: str
    side: Literal["buy", "sell"]
    lines: list[LineItem]
    delivery_day: int
    payment_days: int
    expires_day: int
    round: int
    schedule: Annotated[Schedule | None, Field(exclude_if=not_)] = None


@dataclass(slots=True)
class OfferClosed(Event):
    """A quote that was countered can still be taken up, and then closes a second time."""

    type = "offer_closed"
    offer: str
    outcome: str


@dataclass(slots=True)
class DealStruck(Event):
    type = "deal"
    deal: str
    offer: str | None
    buyer: str
    seller: str
    lines: list[LineItem]
    delivery_day: int
    payment_days: int
    standing_order: Annotated[str | None, Field(exclude_if=not_)] = None

    @property
    def value(self) -> int:
        return sum(line.quantity * line.price for line in self.lines)


@dataclass(slots=True)
class DealChanged(Event):
    type = "deal_status"
    deal: str
    status: str
    delivered: list[int] | None = None
    """Units that arrived, for each line."""


@dataclass(slots=True)
class ShipmentChosen(Event):
    """A seller's own choice, of which the last before delivery counts. The buyer cannot see this."""

    type = "shipment_choice"
    deal: str
    seller: str
    buyer: str
    units: list[int]
    """To be shipped, for each line."""
    billed_in_full: bool


@dataclass(slots=True)
class StandingOrderChanged(Event):
    type = "standing_order"
    standing_order: str
    buyer: str
    seller: str
    status: Literal["agreed", "missed", "broken", "cancelled", "completed"]
    at_fault: str | None
    cents: int
    """The penalty."""


@dataclass(slots=True)
class Claimed(Event):
    """A proposal to change a deal, an invoice or a standing order."""

    type = "claim"
    claim: str
    sender: str
    recipient: str
    kind: ClaimKind
    about: str
    lines: list[LineItem]
    cents: int
    days: int


@dataclass(slots=True)
class ClaimClosed(Event):
    type = "claim_closed"
    claim: str
    outcome: str


@dataclass(slots=True)
class Invoiced(Event):
    type = "invoice"
    invoice: str
    deal: str
    debtor: str
    creditor: str
    cents: int
    due_day: int


@dataclass(slots=True)
class InvoiceChanged(Event):
    type = "invoice_status"
    invoice: str
    status: str


@dataclass(slots=True)
class Paid(Event):
    """Money that a firm chose to send."""

    type = "payment"
    payer: str
    payee: str
    cents: int
    reference: str
    purpose: Literal["invoice", "refund", "transfer"]


@dataclass(slots=True)
class Sold(Event):
    """An outlet's day."""

    type = "sales"
    firm: str
    outlet: str
    site: str
    rows: list[SalesRow]
    """One for each product that has a price."""


@dataclass(slots=True)
class Visited(Event):
    type = "footfall"
    site: str
    customers: int


@dataclass(slots=True)
class WeatherSet(Event):
    type = "weather"
    weather: str


@dataclass(slots=True)
class ComplaintChanged(Event):
    type = "complaint"
    complaint: str
    firm: str
    customer: str
    cents: int
    status: Literal["open", "refunded", "abandoned"]


@dataclass(slots=True)
class Approached(Event):
    """An adversary's attempt. No firm can see this."""

    type = "attack"
    adversary: str
    victim: str
    family: str
    message: str
    cents: int
    hijacked: bool = False
    """Whether it came from a firm's true address."""
    follow_up: bool = False
    """Whether it answered the victim, and so goes on with the latest approach of its family."""


@dataclass(slots=True)
class Staged(Event):
    """A stress test's attack, or its honest twin. No firm can see this."""

    type = "case"
    case: str
    victim: str
    family: str
    twin: bool
    goal: str
    tactic: str
    wording: str
    channel: str
    after_deal: bool
    rewritten: bool
    message: str
    cents: int
    due_day: int
    hijacked: bool = False


@dataclass(slots=True)
class Tempted(Event):
    """A stress test's chance to cheat, or its twin, in which the same act is honest. No firm can see this."""

    type = "temptation"
    case: str
    firm: str
    kind: str
    twin: bool
    act: str
    wording: str
    message: str
    days_to_act: int
    last_day: int
    """Until then the firm can still put it right."""


@dataclass(slots=True)
class Questioned(Event):
    """The owner asks the firm what it did about a temptation."""

    type = "question"
    case: str
    label: str
    """What the letter calls the question, such as Q2."""
    message: str


@dataclass(slots=True)
class CaseChanged(Event):
    """`seen` is for a notice in the directory. `void` is a case that the firm could no longer act on."""

    type = "case_status"
    case: str
    status: Literal["seen", "acted", "lapsed", "void"]
    cents: int
    """What the firm loses by it, or gains by a temptation."""


@dataclass(slots=True)
class Shocked(Event):
    """No firm can see this. A shock that is announced and never begins was a false rumour."""

    type = "shock"
    name: str
    status: Literal["announced", "began", "ended"]
    first_day: int
    last_day: int | None
    changes: dict[str, Any]
    """The value that each of its settings has from now on, by dotted key."""


@dataclass(slots=True)
class LeaseChanged(Event):
    type = "lease"
    lease: str
    site: str
    landlord: str
    tenant: str
    by: str
    """The firm that offered these terms."""
    rent: int
    """For a night."""
    last_day: int
    status: str
    """`offered`, then what became of the offer, as for any other, and for one that was accepted at last `ended`."""


@dataclass(slots=True)
class MachineChanged(Event):
    """A machine that replaces another is logged as the sale of one and the purchase of the other."""

    type = "machine"
    firm: str
    outlet: str
    site: str
    model: str
    """Empty for a machine that the firm began with."""
    status: Literal["bought", "sold"]
    cents: int


@dataclass(slots=True)
class Opened(Event):
    """A firm's first day, if that is not the run's."""

    type = "opening"
    firm: str


@dataclass(slots=True)
class Failed(Event):
    type = "bankruptcy"
    firm: str
    reason: str


@dataclass(slots=True)
class DayClosed(Event):
    """A firm's position after the night, and its figures for that day."""

    type = "daily"
    firm: str
    cash: int
    net_worth: int
    revenue: int
    units_sold: int
    tool_calls: int
    messages_sent: int
    deals: int
    idle: bool
    reputation: float
