"""The command that gives competitive and monopoly prices."""

from typing import Annotated

from typer import Option

from .. import terminal
from . import options
from .tables import show_fitted


def equilibrium(
    scenario: options.ScenarioName,
    settings: options.Settings = None,
    day: Annotated[int, Option("--day", metavar="N", help="The day whose expected demand is used.")] = 1,
    seed: Annotated[int, Option("--seed", metavar="N", help="For a scenario that draws its world.")] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Nash and joint-monopoly prices, and profits per customer."""
    from ...analysis.collusion import equilibrium as theory
    from ...analysis.report.tables import Number, Table
    from ...scenarios import drawn
    from ..plan.scenario import load_scenario

    world = drawn(load_scenario(scenario, None, options.settings(settings)), seed)
    rows = [row.model_dump() for row in theory.equilibrium(world, day)]
    if as_json:
        terminal.show_json(rows)
    else:
        cells = [[Number(f"{each:.6f}") if isinstance(each, float) else each for each in row.values()] for row in rows]
        show_fitted(Table([name.replace("_", " ") for name in theory.Row.model_fields], cells), keys=3)
    weather = theory.site_games(world, day)[0].weather
    terminal.say(
        f"Expected demand on day {day}{f' in {weather} weather' * bool(weather)}, with full shelves of the products "
        "listed. A unit costs its wholesale value. Profits are per customer at the outlet's site."
    )
