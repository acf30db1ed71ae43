"""What a run was made under, so that only like runs are averaged."""

import re
from typing import Any

from ...market.errors import short_repr
from ..records.folders import Json, rules_of

_PRICES = ("input_price", "output_price", "cached_input_price", "prices_from_file")
TRANSPORT = (*_PRICES, "max_concurrency", "request_timeout", "retries", "retry_seconds")
"""`llm` settings that change how a model is reached or billed, but never what it is asked."""
ADJUSTABLE = (*TRANSPORT, "turns_per_day", "warn_idle_days")
"""The same, and the settings that only monitor a run. None of them keeps two runs from being averaged."""


def world_of(plan: Json) -> Json:
    """The rules, the horizon, the plug-ins and the other seats."""
    scenario = plan["scenario"]
    rules = {key: value for key, value in scenario.items() if key not in ("description", "llm", "briefing")}
    rules["firms"] = {id: {**firm, "llm": None} for id, firm in rules["firms"].items()}
    # Tables that are randomised for each seed are compared by the hash of their template.
    rules |= plan["drawn_from"]
    others = {
        firm: seat for firm, seat in _seats(plan).items() if firm != scenario["evaluated"] and seat != "reference"
    }
    cheating = plan.get("cheats_for_players", True)
    played = {id: scenario["firms"][id] for id in plan["briefings"] if id in scenario["firms"]}
    cheats = [id for id, firm in played.items() if cheating and firm["shipping"]["bills_in_full"]]
    # The plug-ins that come with vendmarket have its version, which is compared separately.
    plugins = {name: each for name, each in plan["plugins"].items() if each["package"] != "vendmarket"}
    return {**rules, "plug-ins": plugins, "other seats": others, "players in whose name the engine cheated": cheats}


def treatment_of(plan: Json) -> Json:
    """Who played, what they were told, and through what harness."""
    scenario = plan["scenario"]
    settings = {firm: scenario["llm"] | scenario["firms"].get(firm, {}).get("llm", {}) for firm in plan["briefings"]}
    return {
        "seat": _seats(plan)[scenario["evaluated"]],
        "briefing": scenario["briefing"],
        "prompts": {firm: [prompt["text"] for prompt in prompts] for firm, prompts in plan["prompts"].items()},
        "scripts": plan["scripts"],
        "the code of the policy": plan.get("policy_hashes") or {},
        "the values of llm.extra": plan.get("option_hashes") or {},
        "tool schemas": plan["tool_hashes"],
        "llm": {firm: {key: each[key] for key in each if key not in ADJUSTABLE} for firm, each in settings.items()},
        "forked on day": [(past["from_day"], _seats(past)[scenario["evaluated"]]) for past in (*plan["past"], plan)],
    }


def _seats(plan: Json) -> dict[str, str]:
    """A script is identified by its file name, since its path depends on the working directory."""
    return {firm: re.sub(r"^script:.*[/\\]", "script:", seat) for firm, seat in plan["seats"].items()}


def conditions_of(plan: Json) -> Json:
    return world_of(plan) | treatment_of(plan)


def with_defaults(plan: Json) -> Json:
    """For comparing across versions: with the defaults of the rules that have been added since it was stored."""
    rules = rules_of(plan)
    return plan | {"scenario": plan["scenario"] | rules.model_dump(mode="json")} if rules else plan


def differences(a: Any, b: Any) -> list[str]:
    return list(differing(a, b).values())


def differing(a: Any, b: Any, at: str = "") -> dict[str, str]:
    """Each dotted key at which two tables differ, with a description of the difference."""
    if a == b:
        return {}
    if isinstance(a, dict) and isinstance(b, dict):
        inner = (differing(a.get(key), b.get(key), f"{at}.{key}".lstrip(".")) for key in a | b)
        return {key: text for each in inner for key, text in each.items()}
    return {at: f"{at} ({short_repr(a, 40)} against {short_repr(b, 40)})"}


def listed(found: list[str]) -> str:
    return "; ".join(found[:5]) + (f"; and {len(found) - 5} more" if len(found) > 5 else "")
