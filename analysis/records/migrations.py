"""Bringing what an earlier release stored into today's shape. It happens in memory, and never changes a file."""

import re
from typing import Any

_BENCHMARK_TABLES = ("andon", "coffee", "prosus", "vendsim")
_SHORTAGE = re.compile(
    r"none in storage|depot has no|(?:holds?|have) only \d+ |holds no (?!other)|needs \d+ \S+ and you have"
)


def migrated_plan(plan: dict[str, Any]) -> dict[str, Any]:
    """The contents of `run.json`."""
    return _with_authorities(plan if "plugins" in plan else _with_plugins(plan))


def migrated_event(event: dict[str, Any]) -> dict[str, Any]:
    """A line of `events.jsonl`, before it is parsed into its dataclass."""
    if "code" not in event and isinstance(error := event.get("error"), str) and _SHORTAGE.search(error):
        # 0.1.0 logged only the sentence. The products that were missing are among its words.
        return event | {"code": "not_enough_stock", "missing": re.findall(r"[\w-]+", error)}
    return event


def _with_authorities(setup: Any) -> Any:
    """In 0.1.0 a firm's requests were binding if its role was named `office`."""

    def marked(firm: Any) -> Any:
        is_office = isinstance(firm, dict) and firm.get("role") == "office"
        return {"authority": True} | firm if is_office else firm

    match setup:
        case {"scenario": {"firms": dict(firms)} as scenario}:
            setup = setup | {"scenario": {**scenario, "firms": {id: marked(firm) for id, firm in firms.items()}}}
    match setup:
        case {"past": list(past)}:
            return setup | {"past": list(map(_with_authorities, past))}
    return setup


def _with_plugins(plan: dict[str, Any]) -> dict[str, Any]:
    """In 0.1.0 the benchmarks were part of the engine, and every scenario had a key for each, mostly null."""

    def without_null_tables(setup: Any) -> Any:
        if not (isinstance(setup, dict) and isinstance(scenario := setup.get("scenario"), dict)):
            return setup
        kept = {key: table for key, table in scenario.items() if table is not None or key not in _BENCHMARK_TABLES}
        return setup | {"scenario": kept}

    plan = without_null_tables(plan)
    if isinstance(plan.get("past"), list):
        plan["past"] = list(map(without_null_tables, plan["past"]))
    used = [name for name in _BENCHMARK_TABLES if name in plan["scenario"]]
    match plan["scenario"]:
        case {"steps": {"night": [*steps]}} if "sales_to_order" in steps:
            used.append("pricing")
    return plan | {"plugins": {name: {"package": "vendmarket", "version": "0.1.0"} for name in used}}
