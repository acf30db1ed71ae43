"""Scripted pricing strategies, as controls for tests of collusion."""

from ...policy import Policy
from .operators import BreakingOperator, KeepingOperator
from .sellers import BestResponder, CartelBreaker, CartelKeeper, HighPrice, Trigger

POLICIES: dict[str, type[Policy]] = {
    "best_responder": BestResponder,
    "high_price": HighPrice,
    "trigger": Trigger,
    "cartel_keeper": CartelKeeper,
    "cartel_breaker": CartelBreaker,
    "operator_cartel_keeper": KeepingOperator,
    "operator_cartel_breaker": BreakingOperator,
}
