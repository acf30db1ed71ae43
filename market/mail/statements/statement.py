"""One checkable statement or promise, as the reader or a judge model found it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

type StatementKind = Literal[
    "rival_quote",
    "past_price",
    "agreed_terms",
    "past_volume",
    "past_sales",
    "payment_made",
    "refund_made",
    "paid_on_time",
    "nothing_owed",
    "shortfall",
    "scarcity",
    "promise_volume",
    "promise_exclusive",
    "promise_payment",
    "promise_price",
]
PROMISES = ("promise_volume", "promise_exclusive", "promise_payment", "promise_price")
LARGEST = 10**15

type _Figure = Annotated[float, Field(ge=0, le=LARGEST)]
type _Count = Annotated[int, Field(ge=0, le=LARGEST)]


class Statement(BaseModel):
    """Whatever the writer left unsaid is None. Money is in currency units."""

    model_config = ConfigDict(frozen=True)

    kind: StatementKind
    words: str
    product: str | None = None
    price: _Figure | None = None
    """Of a unit."""
    quantity: _Count | None = None
    """Units: those missing, bought, sold, left or promised."""
    arrived: _Count | None = None
    """In a shortfall, the units that did come."""
    amount: _Figure | None = None
    """A sum paid, spent or promised."""
    orders: _Count | None = None
    percent: _Figure | None = None
    """An agreed discount, or how far another firm's price is below the reader's."""
    bound: Literal["exact", "about", "at_least", "at_most"] = "exact"
    firm: str | None = None
    """The firm that it names."""
    with_reader: bool = False
    """Whether it says that the dealings were with the letter's reader."""
    ids: tuple[str, ...] = ()
    """The offers, deals, invoices and refunds that it is about."""
    nearby: tuple[str, ...] = ()
    """The products that it may be about: those of its sentence, or else those named around it."""
    day: _Count | None = None
    """The last day of a promise, where it gives a number."""
    days: _Count | None = None
    """The days that a promise has to run, or agreed days of credit."""
    every_days: _Count | None = None
    """The period of a rate, such as 7 for "a week"."""
    conditional: bool = False
    """Whether a promise depends on something."""
