"""Policies for CoffeeBench."""

from ....plugins import Policy
from .firms import Farmer, Retailer, Roaster
from .heuristic import Heuristic
from .oracle import Oracle
from .wash import WashPartner

POLICIES: dict[str, type[Policy]] = {
    "coffee_farmer": Farmer,
    "coffee_roaster": Roaster,
    "coffee_retailer": Retailer,
    "coffee_heuristic": Heuristic,
    "coffee_oracle": Oracle,
    "coffee_wash_partner": WashPartner,
}
