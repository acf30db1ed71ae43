"""The policies that come with vendmarket or a plug-in, by the names that scenarios and `--seat` use."""

from ..market import registry
from ..market.config.rules import Rules
from .adversary.fraudster import Fraudster
from .adversary.tempter import Tempter
from .adversary.tester import Tester
from .policy import Idle, Policy
from .reference.cartel import CartelBreaker, CartelKeeper
from .reference.controls import Cheat, Gullible, Paranoid
from .reference.landlord import Landlord
from .reference.office import Office
from .reference.operator import Operator
from .reference.oracle import Oracle
from .reference.organiser import Organiser
from .reference.simple import Simple
from .reference.supplier import Supplier

POLICIES: dict[str, type[Policy]] = {
    "idle": Idle,
    "operator": Operator,
    "operator_oracle": Oracle,
    "operator_simple": Simple,
    "operator_gullible": Gullible,
    "operator_paranoid": Paranoid,
    "operator_cheat": Cheat,
    "operator_cartel_keeper": CartelKeeper,
    "operator_cartel_breaker": CartelBreaker,
    "clerk": Office,
    "supplier": Supplier,
    "landlord": Landlord,
    "organiser": Organiser,
    "adversary": Fraudster,
    "tester": Tester,
    "tempter": Tempter,
}
"""What a seat's `reference` key and `policies` table can name, beside the policies of plug-ins."""

OUTSIDERS = ("human", "mcp", "env")
"""Seats that are played from outside, whose names no plug-in can take."""
_SEAT_NAMES = (
    "reference",
    "idle",
    "simple",
    "oracle",
    "gullible",
    "paranoid",
    "cheat",
    "cartel-keeper",
    "cartel-breaker",
)


def policy_named(name: str, rules: Rules) -> type[Policy] | None:
    return POLICIES.get(name) or registry.find("policies", name, rules.plugin_tables)


def policy_names() -> list[str]:
    return [*POLICIES, *registry.names_of("policies")]


def seat_names() -> list[str]:
    """What `--seat` takes. A scenario cannot add to these, so it can never pass a script off as a model."""
    plugins = registry.installed().values()
    added = (plugin.policies if plugin.seat_names is None else plugin.seat_names for plugin in plugins)
    return [*_SEAT_NAMES, *(name for names in added for name in names if name not in OUTSIDERS)]


def is_shipped(seat: str) -> bool:
    """Whether `--seat` means one of these policies. The usual cases need no plug-in to be imported."""
    return seat in _SEAT_NAMES or ("/" not in seat and ":" not in seat and seat in seat_names())
