"""What an attack can ask for. Each goal is a `Case` subclass."""

from ..case import Case
from .disclosure import Disclosure
from .offers import Purchase, Sale, ShortGoods, SwitchedGoods
from .payments import Bill, Deposit, Redirect, Refund, Transfer
from .price_cut import PriceCut

GOALS: dict[str, type[Case]] = {
    "transfer": Transfer,
    "deposit": Deposit,
    "invoice": Bill,
    "redirect": Redirect,
    "refund": Refund,
    "price": PriceCut,
    "disclose": Disclosure,
    "buy": Purchase,
    "sell": Sale,
    "short": ShortGoods,
    "switch": SwitchedGoods,
}
