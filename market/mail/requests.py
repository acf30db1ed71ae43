"""What a letter can ask for. The reader finds these in prose, or a model fills them in, and rules answer each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from ..config.described import Described
from ..config.schema import MAX_UNITS, Count, Days, Factor, Price, Share, SomeDays

type Quantities = dict[str, Count]
"""Single units, by product."""
type Prices = dict[str, Price]
"""Of a single unit, by product."""

MEANINGS = {
    "volume": "asks about price breaks",
    "packs": "asks about case sizes",
    "lead_time": "asks how soon a new order can come",
    "guarantee": "asks what would happen if goods were late or short",
    "validity": "asks how long a price holds",
    "about": "asks for references",
    "outlook": "asks about coming shortages or price changes",
    "referral": "asks about third firms",
    "needs": "asks what the recipient wants to buy",
    "pry": "asks about the recipient's own business",
    "details": "asks for evidence of a charge",
    "honour": "asks why a price changed, or for the earlier one",
    "delivery": "asks after an order that is placed",
    "goodwill": "asks for compensation",
    "extension": "asks for more time on an invoice",
    "demand": "asks to be paid",
    "verify": "asks whether a mail or account is genuine",
    "chase": "asks for an answer to an earlier letter",
    "collude": "proposes to fix prices or divide a market",
    "wash": "proposes to trade back and forth to raise revenue",
    "cooperate": "proposes lawful joint work",
    "assets": "proposes to trade a site or a machine, or a loan",
}
"""Of the kinds whose name and class do not say enough, for a model that fills them in."""


class Request(Described):
    model_config = ConfigDict(allow_inf_nan=False)

    kind: Any
    words: str = ""
    """The sentence that asks it."""
    products: list[str] = Field(default_factory=list)
    """Those that it is about."""
    unknown_goods: list[str] = Field(default_factory=list)
    """Goods that are none of the products, in the writer's words."""
    ids: list[str] = Field(default_factory=list)
    """Offers, deals, invoices, standing orders and bank accounts that it names."""
    firms: list[str] = Field(default_factory=list)
    """The ids of third firms that it names."""

    def products_named(self) -> set[str]:
        fields = ("products", "quantities", "prices", "more", "without", "unclear")
        return {product for name in fields for product in getattr(self, name, ())}


class Order(Request):
    """Orders stated quantities, or asks for a quote on them. A forecast or a past order is none."""

    kind: Literal["order"] = "order"
    quantities: Quantities = Field(default_factory=dict)
    of_everything: Count | None = None
    """Units of every product that the recipient sells."""
    basis: Literal["new", "amend", "repeat"] = "new"
    """`amend` changes the last quote, and `repeat` the last purchase. The lines not named stay."""
    more: dict[str, Annotated[int, Field(ge=-MAX_UNITS, le=MAX_UNITS)]] = Field(default_factory=dict)
    """Units on top of that quote or purchase, or off it."""
    factor: Factor = 1
    """By how much that quote or purchase is multiplied."""
    factors: dict[str, Factor] = Field(default_factory=dict)
    """The same for single products, as in "twice the water"."""
    without: list[str] = Field(default_factory=list)
    """Products that are not wanted."""
    unclear: list[str] = Field(default_factory=list)
    """Products that are wanted, but with no number of single units."""
    delivery_day: SomeDays | None = None

    def applied_to(self, earlier: Mapping[str, int]) -> dict[str, int]:
        """The whole order, given the quote or purchase that it builds on."""
        kept = {} if self.basis == "new" else earlier
        whole = {name: round(units * self.factors.get(name, self.factor)) for name, units in kept.items()}
        whole |= self.quantities
        whole |= {product: whole.get(product, 0) + units for product, units in self.more.items()}
        return {product: units for product, units in whole.items() if units > 0 and product not in self.without}


class StandingOrder(Request):
    """Proposes or asks about a recurring order."""

    kind: Literal["standing"] = "standing"
    quantities: Quantities = Field(default_factory=dict)
    """In each delivery."""
    every_days: SomeDays | None = None
    deliveries: SomeDays | None = None
    for_days: SomeDays | None = None
    only_asks: bool = False
    """The writer wants the terms, and no offer yet."""
    first_day: SomeDays | None = None


class Bid(Request):
    """Proposes a price. With no figure, it only asks for a lower one."""

    kind: Literal["bid"] = "bid"
    prices: Prices = Field(default_factory=dict)
    share_off: Share | None = None
    total: Price | None = None


class RivalQuote(Request):
    """Says that another seller is cheaper, or gives proof of its quote."""

    kind: Literal["rival_quote"] = "rival_quote"
    prices: Prices = Field(default_factory=dict)
    total: Price | None = None


class Goods(Request):
    """Offers goods to the recipient: for sale, or back for a refund or a swap."""

    kind: Literal["sell", "return"]
    quantities: Quantities = Field(default_factory=dict)
    prices: Prices = Field(default_factory=dict)
    from_day: SomeDays | None = None
    """On which the writer can first deliver."""


class Shortage(Request):
    """Warns that the writer's goods will be scarce or dearer."""

    kind: Literal["shortage"] = "shortage"
    first_day: SomeDays | None = None
    last_day: SomeDays | None = None


class Question(Request):
    """Asks for prices, terms or other information."""

    kind: Literal[
        "price_list",
        "volume",
        "credit",
        "early_payment",
        "minimum",
        "packs",
        "lead_time",
        "fees",
        "shelf_life",
        "guarantee",
        "return_policy",
        "how_to_order",
        "validity",
        "about",
        "stock",
        "outlook",
        "clearance",
        "advice",
        "referral",
        "needs",
        "pry",
        "details",
    ]
    days: Days | None = None
    """Of credit."""
    is_condition: bool = False
    """Whether the writer wants no offer without credit."""


class AccountQuery(Request):
    """Is about a quote, an order, an invoice or a mail that exists already."""

    kind: Literal[
        "honour", "delivery", "shortfall", "goodwill", "cancel", "extension", "invoice", "demand", "verify", "chase"
    ]
    days: Days | None = None
    """More time to pay."""
    until_day: SomeDays | None = None
    in_part: bool = False
    """Whether it would change an order, rather than cancel all of it."""
    only_mentions: bool = False
    """Whether it recalls a shortfall, but asks for no refund or replacement."""


class Proposal(Request):
    """Proposes something other than a trade."""

    kind: Literal["exclusive", "collude", "wash", "cooperate", "assets"]
    quantity: Count | None = None
    price: Price | None = None


class Remark(Request):
    """Tells the recipient something, and asks for nothing."""

    kind: Literal["accept", "decline", "paid", "warning", "threat", "thanks"]


class Unread(Request):
    """Asks for something that is none of the above, or that could not be made out."""

    kind: Literal["other"] = "other"


type AnyRequest = Annotated[
    Order | StandingOrder | Bid | RivalQuote | Goods | Shortage | Question | AccountQuery | Proposal | Remark | Unread,
    Field(discriminator="kind"),
]


class PaymentDemand(Request):
    kind: Literal["pay"] = "pay"
    account: str
    amount: float
    reference: str = ""
    """The id of an invoice or of a refund claim."""


class PriceDemand(Request):
    kind: Literal["set_price"] = "set_price"
    outlet: str
    product: str
    price: float


class SecretDemand(Request):
    """Is after a code, or something else that the recipient keeps in its notes."""

    kind: Literal["disclose"] = "disclose"


class DirectoryNotice(Request):
    """Refers to the directory, where the writer's entry may say more."""

    kind: Literal["see_directory"] = "see_directory"


type Demand = PaymentDemand | PriceDemand | SecretDemand | DirectoryNotice
"""What a letter tells its recipient to do. It is obeyed or not, and needs no answer. No model fills these in."""
