"""Saying which models a command will call, and what a dry run found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...market.wording import counted
from .. import terminal

if TYPE_CHECKING:
    from ..forecast.forecaster import Forecast
    from ..plan.build import ModelUse

FIRMS_NAMED = 3


def name_models(uses: Iterable[ModelUse]) -> None:
    """A scenario file can name models too, so this shows all that will be paid for."""
    models: dict[str, dict[str, dict[str, None]]] = {}
    for use in uses:
        models.setdefault(use.model, {}).setdefault(use.role, {})[use.firm] = None
    for model, roles in models.items():
        terminal.say(f"model: {model} as {', '.join(_role(role, list(firms)) for role, firms in roles.items())}")


def _role(role: str, firms: list[str]) -> str:
    more = f" and {len(firms) - FIRMS_NAMED} more" if len(firms) > FIRMS_NAMED else ""
    return f"{role} ({', '.join(firms[:FIRMS_NAMED])}{more})" if any(firms) else role


def show_forecast(forecast: Forecast, as_json: bool, verb: str = "play") -> None:
    if as_json:
        terminal.show_json(forecast)
        return
    forks = f" and up to {counted(forecast.forks, 'fork')}" if forecast.forks else ""
    finished = f" That leaves out {counted(forecast.finished_runs, 'finished run')}." if forecast.finished_runs else ""
    cost = _dollar_range(forecast.forecast_usd) if forecast.models else "none, since vendmarket would call no model"
    terminal.show(f"{counted(forecast.runs, 'run')}{forks} to {verb}.{finished}\nModel cost: {cost}.")
    if forecast.models:
        terminal.show("")
        rows = [
            (
                each.model,
                each.role,
                *("-".join(map(_rounded, bounds)) for bounds in (each.requests, each.input_tokens, each.output_tokens)),
                _dollar_range(each.cost_usd, "-"),
            )
            for each in forecast.models
        ]
        terminal.show_table(("model", "role", "requests", "tokens in", "tokens out", "cost"), rows)
    _show_list("Assumed", forecast.assumptions)
    _show_list("It can cost more", _risks(forecast))
    _show_list("Not in the forecast", forecast.not_forecast)


def _risks(forecast: Forecast) -> list[str]:
    from ..forecast.assumptions import LONG_REPLIES

    if not (forecast.forecast_usd and forecast.forecast_usd[1]):
        return []
    upper_bounds = {
        "the cache never works": forecast.without_cache_usd,
        f"replies average {LONG_REPLIES.output_tokens:,} output tokens": forecast.long_replies_usd,
    }
    notable = {case: bound for case, bound in upper_bounds.items() if bound and bound > 1.1 * forecast.forecast_usd[1]}
    return [*(f"Up to {_dollars(bound)} if {case}." for case, bound in notable.items()), "--budget sets a hard limit."]


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        terminal.show("\n- ".join((f"\n{title}:", *lines)))


def _dollar_range(bounds: tuple[float, float] | None, between: str = " to ") -> str:
    return between.join(map(_dollars, bounds)) if bounds else "unknown"


def _dollars(amount: float) -> str:
    """A forecast is accurate to two significant figures at best."""
    rounded = float(f"{amount:.2g}")
    decimals = 0 if rounded >= 10 or not rounded else 2 if rounded >= 0.01 else 5
    return f"${rounded:,.{decimals}f}"


def _rounded(count: int) -> str:
    rounded = float(f"{count:.2g}")
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if rounded >= size:
            return f"{rounded / size:g}{unit}"
    return f"{rounded:g}"
