"""What the standard tools return. It is plain JSON, with money in currency units."""

from typing import Literal, TypedDict


class LineView(TypedDict):
    product: str
    quantity: int
    unit_price: float


class RepeatView(TypedDict):
    every_days: int
    deliveries: int
    penalty: float


class OfferView(TypedDict):
    offer_id: str
    firm: str
    made_by: Literal["you", "them"]
    you: Literal["buy", "sell"]
    lines: list[LineView]
    total: float
    delivery_day: int
    payment_days: int
    expires_day: int
    round: int
    thread: str
    repeat: RepeatView | None
    delivery_fee: float | None


class LeaseView(TypedDict):
    offer_id: str
    firm: str
    made_by: Literal["you", "them"]
    site: str
    rent: float
    last_day: int
    expires_day: int


class ClaimView(TypedDict):
    claim_id: str
    firm: str
    made_by: Literal["you", "them"]
    kind: str
    about: str
    lines: list[LineView]
    amount: float | None
    days: int | None
    expires_day: int


class StandingOrderView(TypedDict):
    order_id: str
    firm: str
    you: Literal["buy", "sell"]
    lines: list[LineView]
    next_day: int
    every_days: int
    deliveries_left: int
    penalty_to_break: float


class DealLineView(LineView):
    delivered: int | None


class DealView(TypedDict):
    deal_id: str
    firm: str
    you: Literal["buy", "sell"]
    day: int
    status: str
    due_day: int
    total: float
    payment_days: int
    lines: list[DealLineView]
    days_late: int | None
    charged_for_missing: float | None
    standing_order: str | None


class InvoiceView(TypedDict):
    invoice_id: str
    firm: str
    deal_id: str
    balance: float
    due_day: int
    status: str
    extended_by: int | None


class HeaderView(TypedDict):
    message_id: str
    day: int
    sender: str
    to: str | None
    kind: str
    subject: str


class MessageView(HeaderView):
    thread: str
    ref: str | None
    body: str


class FirmView(TypedDict):
    id: str
    name: str
    role: str
    address: str
    account: str
    closed: bool
    binds_you: Literal[True] | None
    lead_days: int
    delivery_fee: float | None
    free_from_units: int | None
    minimum_units: int | None
    sells: list[str]
    sells_to: list[str]
    about: str


class ContactView(TypedDict):
    id: str
    name: str
    address: str
    account: str
    deals: int
    you_bought: float
    you_sold: float
    you_owe: float
    owes_you: float
    credit_promised: float
    late_deliveries: int
    short_deliveries: int
    late_payments: int
    last_overdue_day: int | None


class ProductView(TypedDict):
    product: str
    name: str
    aliases: list[str]
    category: str
    size: str
    usual_price: float
    shelf_life: int | None
    min_life: int | None


class StockView(TypedDict):
    product: str
    units: int
    shippable: int
    unit_cost: float | None
    first_expiry_day: int | None
    incoming: int


class SlotView(TypedDict):
    product: str
    units: int
    capacity: int | None
    price: float | None
    first_expiry_day: int | None


class MachineView(TypedDict):
    machine: str
    site: str
    free_slots: int
    slots: list[SlotView]


class SiteView(TypedDict):
    site: str
    name: str
    usual_visitors: int | None
    visitors_yesterday: int | None
    landlord: str | None
    asking_rent: float | None
    tenant: str | None
    let_through_day: int | None
    your_rent: float | None
    your_machine: str | None
    its_model: str | None
    would_sell_for: float | None
    about: str


class ModelView(TypedDict):
    model: str
    slots: int
    units_a_slot: int
    price: float
    would_sell_for: float
    nightly_wear: float


class LoanView(TypedDict):
    owed: float
    can_borrow: float
    nightly_interest_per_1000: float


class ShelfView(TypedDict):
    site: str
    firm: str
    prices: dict[str, float]
    sold_out: list[str]


class SalesView(TypedDict):
    machine: str
    product: str
    units: int
    revenue: float
    cost: float
    days_on_sale: int
    days_sold_out: int


class RecipeView(TypedDict):
    product: str
    inputs: dict[str, int]
    unit_cost: float
    output: float
    days: int
    left_today: int


class RefundView(TypedDict):
    reference: str
    account: str
    amount: float
    since_day: int


class StatusView(TypedDict):
    """Lists show their first few entries. The tools that list them show the rest."""

    day: str
    weather: str
    cash: float
    net_worth: float
    rent_arrears: str | None
    loan: float | None
    storage: str | None
    yesterday: str | None
    reputation: float | None
    unread_mail: int
    offers_to_answer: list[str]
    deliveries_due: list[str]
    invoices_to_pay: list[str]
    refunds_due: list[RefundView]
    machines: list[str]
    expiring: list[str]
    reminders: list[str]
    notes: list[str]
