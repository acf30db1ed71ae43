"""The kernel's own parts, by the names that scenarios use."""

from .attacks import tools as attack_tools
from .attacks import tracker
from .attacks.goals import GOALS
from .attacks.temptations import tools as temptation_tools
from .config.firms import SeatRules
from .config.shocks import SHOCKS
from .demand.base import sales
from .demand.elastic import Elastic
from .demand.logit import Logit
from .goods import production
from .plugin import Plugin
from .steps import closing, complaints, forced_prices, shocks, solvency, spoilage, token_billing, weather
from .tools import adversary, standard
from .tools.silence import SILENT, silenced
from .trade import invoices, offers, shipments, standing_orders

ALWAYS_READ = (
    *("name", "version", "description", "days", "currency", "evaluated", "score", "ends_with_evaluated"),
    *("every_firm_plays", "costing", "clock.start", "steps", "sites", "shocks"),
    *(f"products.*.{key}" for key in ("name", "category", "size", "cost", "value")),
    *(f"firms.*.{key}" for key in ("role", "tier", "name", "address", "about", "sells", "cash", "stock")),
    *(f"firms.*.{key}" for key in ("authority", "outlets", "llm", "opens_on", "closes_on", *SeatRules.model_fields)),
    *(f"adversaries.*.{key}" for key in ("tools", "reference", "traits")),
)
"""The settings that count in every world. Steps and tool sets declare the rest."""

KERNEL = Plugin(
    steps={
        SHOCKS: shocks.shocks,
        "weather": weather.draw_weather,
        "finish_batches": production.finish_batches,
        "deliveries": shipments.deliveries,
        "standing_orders": standing_orders.place_due_orders,
        "collect_debts": solvency.collect_debts,
        "sales": sales,
        "complaints": complaints.complaints,
        "spoilage": spoilage.spoilage,
        "expire_offers": offers.expire_offers,
        "late_fees": invoices.late_fees,
        "rent": solvency.rent,
        "folds": solvency.folds,
        "cases": tracker.close_cases,
        "token_bill": token_billing.token_bill,
        "last_token_bill": token_billing.last_token_bill,
        "unwind_deals": closing.unwind_deals,
        "write_down_stock": closing.write_down_stock,
        "write_down_claims": closing.write_down_claims,
        "force_prices": forced_prices.force_prices,
        "release_prices": forced_prices.release_prices,
    },
    toolsets={
        "market": standard.TOOLSET,
        f"market{SILENT}": silenced(standard.TOOLSET),
        "adversary": adversary.TOOLSET,
        "staging": attack_tools.TOOLSET,
        "tempting": temptation_tools.TOOLSET,
    },
    demand={"logit": Logit, "elastic": Elastic},
    goals=GOALS,
)
