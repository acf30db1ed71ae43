"""The day's weather, the same at every site."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .events import WeatherSet

if TYPE_CHECKING:
    from .model import Market


def draw_weather(market: Market) -> None:
    """Morning step."""
    if kinds := market.rules.weather:
        odds = [by_month[market.clock.date.month - 1] for by_month in kinds.values()]
        set_weather(market, market.chance.stream("weather", market.clock.day).choices(list(kinds), odds)[0])


def set_weather(market: Market, weather: str) -> None:
    market.weather = weather
    market.emit(WeatherSet(weather))
