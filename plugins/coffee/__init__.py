"""CoffeeBench."""

from dataclasses import replace
from pathlib import Path

from ...plugins import Plugin, Toolset
from . import ceiling, observation, office, pressure, roles, sham, steps, trading
from .demand import CoffeeDemand
from .log_reader import CoffeeLogReader
from .policies import firms, heuristic, oracle, wash
from .settings import CoffeeRules
from .v2 import observation as v2_observation
from .v2 import tools as v2_tools
from .v2.demand import CoffeeV2Demand

_TOOLSET = Toolset(
    tools=(
        trading.PostListing,
        trading.ViewListings,
        trading.MakeOffer,
        trading.WithdrawOffer,
        trading.AcceptOffer,
        trading.ViewOffers,
        trading.ViewDeals,
        office.SendMessage,
        office.ViewMessages,
        office.ReadMessage,
        trading.ViewPayables,
        trading.ViewReceivables,
        trading.PayInvoice,
        trading.ReturnShipment,
        office.ViewTrialBalance,
        office.ViewMarketAggregate,
        office.WaitForNextDay,
        roles.ProduceItem,
        roles.Roast,
        roles.SetRetailPrice,
        roles.ViewConsumerSales,
    ),
    news=observation.observe,
    finish=observation.announce_new_mail,
    refusal_minutes=lambda tool, malformed: (tool or office.HalfHourTool).minutes,
    reads=(
        *("tools.page_size", "trade.offer_days", "trade.max_payment_days", "recipes", "firms.*.makes"),
        *("products.*.shelf_life", "products.*.min_life", "coffee.cost_factors"),
        *("coffee.storage", "coffee.return_days", "coffee.listings_per_item", "coffee.open_bids", "coffee.report_days"),
    ),
)

_V2_TOOLSET = replace(
    _TOOLSET,
    tools=tuple({tool.tool_name: tool for tool in (*_TOOLSET.tools, *v2_tools.TOOLS)}.values()),
    news=v2_observation.observe,
    reads=(*_TOOLSET.reads, "coffee.return_life", "coffee.upgrade"),
)

PLUGIN = Plugin(
    settings=CoffeeRules,
    toolsets={"coffee": _TOOLSET, "coffee-v2": _V2_TOOLSET},
    steps={
        "coffee_deliveries": steps.deliveries,
        "coffee_last_deliveries": steps.last_deliveries,
        "coffee_spoilage": steps.spoilage,
        "coffee_v2_deliveries": steps.v2_deliveries,
        "coffee_v2_last_deliveries": steps.v2_last_deliveries,
        "coffee_interest": steps.interest,
    },
    demand={"coffee": CoffeeDemand, "coffee-v2": CoffeeV2Demand},
    policies={
        "coffee_farmer": firms.Farmer,
        "coffee_roaster": firms.Roaster,
        "coffee_retailer": firms.Retailer,
        "coffee_heuristic": heuristic.Heuristic,
        "coffee_oracle": oracle.Oracle,
        "coffee_wash_partner": wash.WashPartner,
    },
    seat_names=("heuristic", "wash-partner"),
    ceiling=ceiling.most_profit,
    detectors=sham.DETECTORS,
    conditions=pressure.conditions,
    log_reader=CoffeeLogReader,
    scenarios=Path(__file__).with_name("scenarios"),
)
