"""Commands that describe scenarios and their equilibrium prices."""

from typing import Annotated

from typer import Option

from ...market.errors import InputError
from .. import terminal
from . import options


def scenarios(as_json: options.AsJson = False) -> None:
    """List the scenarios of vendmarket and its plug-ins."""
    from ...market.registry import load_errors
    from ...scenarios.files import names_in
    from ...scenarios.loader import outline

    if broken := load_errors():
        terminal.say(f"warning:{broken}")
    rows = []
    for name in names_in("worlds"):
        try:
            rows.append(outline(name))
        except InputError as error:
            terminal.say(f"warning: {error}")
    if as_json:
        terminal.show_json(rows)
    else:
        columns = "name", "days", "description"
        terminal.show_table(columns, [[row[column] for column in columns] for row in rows])


def show(
    scenario: options.ScenarioName,
    briefing: Annotated[bool, Option("--briefing", help="Print exactly what a model is told.")] = False,
    tools: Annotated[bool, Option("--tools", help="List the seat's tools.")] = False,
    firm: options.Firm = None,
    prompt: options.Prompts = None,
    days: options.Days = None,
    settings: options.Settings = None,
    seed: options.Seed = 1,
    as_json: options.AsJson = False,
) -> None:
    """Describe a scenario. With --json, print every setting as resolved."""
    from ...agents.llm.conversation import schemas
    from ...market.registry import tools_of
    from ...scenarios import briefing_for, drawn
    from ..plan.prompts import read_prompts
    from ..plan.scenario import firm_named, load_scenario, without_provider_options

    if briefing and tools:
        raise InputError("Give either --briefing or --tools.")
    world = without_provider_options(drawn(load_scenario(scenario, days, options.settings(settings)), seed))
    firm = firm_named(world, firm or "", "--firm")
    prompts = read_prompts(world, options.prompts(prompt)).get(firm, [])
    specs = tools_of(world, firm).values()
    if briefing:
        text = briefing_for(world, firm, [each.text for each in prompts])
        if as_json:
            terminal.show_json({"briefing": text})
        else:
            print(terminal.plain(text) if terminal.out.is_terminal else text)
    elif tools and as_json:
        pairs = zip(schemas(specs), specs, strict=True)
        terminal.show_json([each["function"] | {"minutes": spec.minutes, "acts": spec.acts} for each, spec in pairs])
    elif tools:
        rows = [(spec.name, ", ".join(spec.parameters["properties"]), spec.minutes, spec.description) for spec in specs]
        terminal.show_table(("tool", "arguments", "minutes", "what it does"), rows)
    elif as_json:
        terminal.show_json(world)
    else:
        terminal.show(f"{world.name}, version {world.version}: {world.description}")
        terminal.show(f"{world.evaluated} is scored on {world.score} after {world.days} days, in {world.currency}.")
        terminal.show(f"products: {', '.join(world.products)}\nsites: {', '.join(world.sites)}\n")
        rows = [
            (id, each.name, each.role, float(each.cash), float(each.rent), len(each.outlets))
            for id, each in world.firms.items()
        ]
        terminal.show_table(("firm", "name", "role", "cash", "rent", "outlets"), rows)


def equilibrium(
    scenario: options.ScenarioName,
    settings: options.Settings = None,
    day: Annotated[int, Option("--day", metavar="N", help="The day whose expected demand is used.")] = 1,
    seed: Annotated[int, Option("--seed", metavar="N", help="For a scenario that draws its world or shocks.")] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Nash and joint-monopoly prices, and profits per customer."""
    from ...analysis.collusion import equilibrium as theory
    from ...analysis.report.tables import Number, Table
    from ...market.config.changes import rules_on
    from ...scenarios import drawn
    from ..plan.scenario import load_scenario
    from .results import show_fitted

    world = drawn(load_scenario(scenario, None, options.settings(settings)), seed)
    world = rules_on(world, seed, day)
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
