"""The parts that a scenario picks by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import closing, customers, production, solvency, stock, thinking, weather
from .benchmarks.andon import parts as andon
from .benchmarks.coffee import parts as coffee
from .benchmarks.pricing import parts as pricing
from .benchmarks.prosus import parts as prosus
from .benchmarks.vendsim import parts as vendsim
from .cases.docket import close_cases
from .errors import InputError, unknown
from .schema import Reference
from .scoring import SCORES
from .tools import adversary, staging, standard
from .tools.base import Step, Toolset
from .trade import invoices, offers, shipments

if TYPE_CHECKING:
    from .rules import Rules

STEPS: dict[str, Step] = {
    "weather": weather.draw_weather,
    "finish_batches": production.finish_batches,
    "deliveries": shipments.deliveries,
    "collect_debts": solvency.collect_debts,
    "sales": lambda market: market.rules.demand.sell(market),
    "complaints": customers.complaints,
    "spoilage": stock.spoilage,
    "expire_offers": offers.expire_offers,
    "late_fees": invoices.late_fees,
    "rent": solvency.rent,
    "folds": solvency.folds,
    "cases": close_cases,
    "token_bill": thinking.token_bill,
    "last_token_bill": thinking.last_token_bill,
    "unwind_deals": closing.unwind_deals,
    "write_down_stock": closing.write_down_stock,
    "write_down_claims": closing.write_down_claims,
}

TOOLSETS: dict[str, Toolset] = {"market": standard.TOOLSET, "adversary": adversary.TOOLSET, "staging": staging.TOOLSET}

BENCHMARKS = {"andon": andon, "coffee": coffee, "prosus": prosus, "vendsim": vendsim}
"""By the table that their parts take settings from."""

for _benchmark in (*BENCHMARKS.values(), pricing):
    STEPS |= _benchmark.STEPS
    TOOLSETS |= _benchmark.TOOLSETS


def check_parts(rules: Rules, source: str) -> None:
    """Refuse a world that names a part which does not exist."""
    seats = {f"firms.{id}": firm for id, firm in rules.firms.items()}
    in_use = [TOOLSETS[firm.tools] for firm in rules.firms.values() if firm.tools in TOOLSETS]
    tools = [tool.tool_name for toolset in in_use for tool in toolset.tools]
    references: list[Reference] = [
        ("score", "score", [rules.score], SCORES),
        *((f"steps.{when}", "step", names, STEPS) for when, names in rules.steps),
        *((f"{key}.tools", "tool set", [seat.tools], TOOLSETS) for key, seat in seats.items()),
        *((f"adversaries.{id}.tools", "tool set", [seat.tools], TOOLSETS) for id, seat in rules.adversaries.items()),
        ("tools.minutes", "tool", rules.tools.minutes, dict.fromkeys(tools)),
        ("tools.disable", "tool", rules.tools.disable, dict.fromkeys(tools)),
    ]
    for key, what, used, known in references:
        for name in used:
            if name not in known:
                raise InputError(f"{source}: {key}: {unknown(what, name, known)}")
    named = {name for _, names in rules.steps for name in names} | {seat.tools for seat in seats.values()}
    for table, benchmark in BENCHMARKS.items():
        if getattr(rules, table) is None and (parts := sorted(named & {*benchmark.STEPS, *benchmark.TOOLSETS})):
            raise InputError(f"{source}: {table}: This table is required by {parts[0]!r}.")
    for toolset in in_use:
        if toolset.end_day in rules.tools.disable:
            raise InputError(f"{source}: tools.disable: Without {toolset.end_day} no firm could end its day.")
