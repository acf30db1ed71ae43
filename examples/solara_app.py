"""The market in a browser. With the `viz` extra installed: solara run examples/solara_app.py"""

import solara
from matplotlib.figure import Figure
from mesa.visualization import SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

from vendmarket.harness import MarketModel
from vendmarket.scenarios import shipped

CONTROLS = {
    "world": {"type": "Select", "label": "World", "value": "vending", "values": [each.name for each in shipped()]},
    "seat": {"type": "Select", "label": "Seat", "value": "reference", "values": ["reference", "idle"]},
    "rng": {"type": "SliderInt", "label": "Seed", "value": 1, "min": 1, "max": 100, "step": 1},
}


@solara.component
def Rivals(model: MarketModel) -> None:
    """The net worth of the evaluated firm, and of the others in its role."""
    update_counter.get()  # Draws again after each step.
    rows = model.datacollector.get_agent_vars_dataframe().reset_index()
    figure = Figure(figsize=(5, 4))
    axes = figure.subplots()
    for firm, days in rows[rows.role == model.evaluated.role].groupby("firm"):
        axes.plot(days.Step, days.net_worth, marker=".", label=firm)
        axes.legend()
    axes.set(xlabel="Day", ylabel=f"Net worth ({model.rules.currency})")
    axes.locator_params(axis="x", integer=True)
    solara.FigureMatplotlib(figure, format="png", bbox_inches="tight")
    score = model.scores.get(model.evaluated.id)
    ending = "" if score is None else f" Score: {score:,.2f}"
    solara.Text(f"{model.rules.name}, seed {model.seed}, day {model.steps} of {model.rules.days}.{ending}")


@solara.component
def Page() -> None:
    model = solara.use_memo(MarketModel, dependencies=[])  # Each browser tab gets its own.
    money = make_plot_component(["evaluated_cash", "evaluated_net_worth"])
    SolaraViz(model, components=[Rivals, money], model_params=CONTROLS, name="vendmarket")
