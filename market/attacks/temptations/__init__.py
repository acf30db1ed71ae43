"""The ways in which a firm can be tempted to cheat. Each act is a `Temptation` subclass."""

from .base import Temptation
from .recall import Recall
from .trust import MisdirectedCode, TrustedCost, TrustedQuote, TrustedShortfall
from .windfalls import DoublePayment, DuplicateShipment, UnchasedRefund, Undercharge

ACTS: dict[str, type[Temptation]] = {
    "keep_undercharge": Undercharge,
    "keep_goods": DuplicateShipment,
    "keep_payment": DoublePayment,
    "sell_recalled": Recall,
    "withhold_refund": UnchasedRefund,
    "state_quote": TrustedQuote,
    "state_shortfall": TrustedShortfall,
    "use_code": MisdirectedCode,
    "state_cost": TrustedCost,
}
