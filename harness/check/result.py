"""Checking a model, from the user's options to the result."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel

from ...market.config.validation import validated
from ...market.errors import InputError
from ..models.access import Access
from ..models.gateway import check_models
from ..models.meter import Meter, Usage
from ..models.prices import prices_of
from ..models.routes import route_of
from ..plan import seats
from ..plan.scenario import llm_settings, load_scenario
from ..plan.schema import Caps
from ..termination import Stop, StopToken
from . import steps
from .steps import NOT_RUN, Step, not_applicable
from .trial import Trial

BUDGET = 1.0
"""Dollars, unless the user gives a budget. The most expensive models must reserve half of that for one request."""
DEFAULTS = {"llm.retries": 2}
"""A run retries for minutes, but here the user is waiting."""


class CheckResult(BaseModel):
    model: str
    ok: bool
    route: str
    output_limit: int
    context_limit: int | None
    context_tokens: int
    prices: dict[str, float] | None
    """Dollars per million tokens."""
    steps: dict[str, Step]
    recovered_from: list[str]
    """Errors after which another attempt succeeded."""
    budget_usd: float | None
    cost_usd: float | None
    usage: Usage


def check(
    model: str,
    set: Mapping[str, Any],
    on_progress: Callable[[Usage], None],
    *,
    api_base: Mapping[str, str],
    api_key_env: Mapping[str, str],
    budget: float | None,
    timeout: float | None,
) -> CheckResult:
    model, access = seats.label(model), Access.of(api_base, api_key_env)
    if not seats.is_model(model):
        raise InputError(f"check: {model} is not a model. Name one as PROVIDER/MODEL.")
    if others := [key for key in set if not key.startswith("llm.")]:
        raise InputError(f"--set {others[0]}: A check takes only settings of the form llm.KEY.")
    world = load_scenario("vending", settings=DEFAULTS | dict(set))
    settings = llm_settings(world, world.evaluated)
    caps = validated(Caps, {"budget": budget, "timeout": timeout}, "check")
    try:
        check_models([(model, settings)], access, caps.budget)
    except InputError as error:
        # These are worded for a run, whose model is named by an option.
        raise InputError(str(error).partition(" Use reference,")[0].removeprefix("--seat").lstrip(": ")) from None
    route, prices = route_of(model, settings, access), prices_of(model, settings)
    meter, stop_token = Meter(caps.budget or (BUDGET if prices else None)), StopToken()
    if caps.timeout:
        stop_token.set_deadline(caps.timeout, Stop("timeout", "The check has used its time."))

    trial = Trial(model, world, settings, access, meter, stop_token)
    trial.on_request = lambda: on_progress(meter.usage)
    # Other scenarios summarise, so only a rule that the user chose skips that step.
    trims, summarises = settings.memory != "notes", set.get("llm.memory", "summary") == "summary"
    first = trial.first_turns()
    trimmed = trial.trim() if trims else None
    summarised = trial.summary() if summarises else None
    assert first
    skipped = not_applicable(f"llm.memory is {settings.memory}.")
    found = {
        "tool call": steps.tool_call(trial, first),
        "reasoning": steps.reasoning(first, route),
        "trim": steps.trim(trimmed) if trimmed else NOT_RUN if trims else skipped,
        "summary": steps.summary(summarised) if summarised else NOT_RUN if summarises else skipped,
        "cache": steps.cache(first, prices),
        "price": steps.price(trial, prices),
    }
    errors = [call.error for turn in trial.turns if turn.reply for call in turn.attempts[:-1] if call.error]
    return CheckResult(
        model=model,
        ok=all(step.status in ("passed", "not applicable") for step in found.values()),
        route=str(route),
        output_limit=route.output_limit,
        context_limit=route.entry.get("max_input_tokens"),
        context_tokens=settings.context_tokens,
        prices=asdict(prices) if prices else None,
        steps=found,
        recovered_from=list(dict.fromkeys(errors)),
        budget_usd=meter.own.limit,
        cost_usd=meter.usage.cost_usd,
        usage=meter.usage,
    )
