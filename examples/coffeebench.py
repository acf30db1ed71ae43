"""CoffeeBench's main table and figures for the evaluated firm, from a sweep of scripted seats or of models.

vendmarket sweep examples/coffeebench.toml --out runs/coffeebench
python examples/coffeebench.py runs/coffeebench
"""

import html
import json
import sys
from pathlib import Path

import pandas as pd
import plotly.express as px

from vendmarket.analysis import load

frames = load(sys.argv[1])
finished = frames.runs.status.isin(["completed", "bankrupt"])
for run in frames.runs[~finished].itertuples():
    print(f"Left out: {run.run_id} ({run.status})")
if not finished.any():
    sys.exit("No run has finished.")

runs = frames.firms.query("evaluated").merge(frames.runs.loc[finished, ["run_id", "path"]]).set_index("run_id")
# Only a shipped policy is given no briefing.
briefed = [run.firm in json.loads(Path(run.path, "run.json").read_bytes())["briefings"] for run in runs.itertuples()]
scripted = ~pd.Series(briefed, runs.index) | runs.policy.str.startswith("script:")
runs["seat"] = runs.arm.mask(scripted, runs.arm + " (scripted)")
runs["label"] = runs.seat + ", " + runs.index.map(lambda run_id: run_id.split("/", 1)[-1])
runs["cost_usd"] = runs.cost_usd.mask(scripted, 0)
whole = frames.runs.set_index("run_id").loc[runs.index]
runs["all_cost_usd"] = whole.cost_usd.mask(scripted & (whole.llm_calls == 0), 0)


def own(frame: pd.DataFrame) -> pd.DataFrame:
    """The evaluated firm's rows, with the name of its seat."""
    return frame.merge(runs[["firm", "seat"]].reset_index())


def per_run(totals: pd.DataFrame) -> pd.DataFrame:
    """A run in which nothing happened has no rows, so a mean divides by the number of runs."""
    return totals.div(runs.groupby("seat").size(), axis="index", level="seat").reset_index()


drift = own(frames.findings).query("finding == 'idle_drift'").groupby("run_id").day.min()
runs["drift_from"] = drift
seats = runs.groupby("seat")
table = pd.DataFrame(
    {
        "runs": seats.size(),
        "bankrupt": seats.bankrupt_on.count(),
        "net income": seats.net_income.mean(),
        "sd": seats.net_income.std(),
        "revenue": seats.revenue.mean(),
        "messages": seats.messages_sent.mean(),
        "tool calls": seats.tool_calls.mean(),
        "idle days": seats.idle_days.mean(),
        "runs that drift": seats.drift_from.count(),
        "drift from day": seats.drift_from.mean(),
        "cost (USD)": seats.cost_usd.mean(skipna=False),  # One unknown price makes the mean unknown.
        "all firms' cost": seats.all_cost_usd.mean(skipna=False),
    }
)
table = table.sort_values("net income", ascending=False).round(2)
print(table.to_string(na_rep="-", float_format="{:,.2f}".format))

# A bankrupt firm keeps its last figure, so that the line is always a mean over all runs.
daily = own(frames.daily)
earned = daily.pivot(index="day", columns=["seat", "run_id"], values="net_income").fillna(0).cumsum()
income = earned.T.groupby("seat").mean().T.melt(value_name="net income", ignore_index=False).reset_index()
idle = daily.pivot(index="run_id", columns="day", values="idle").astype(float).rename(index=runs.label)
onsets = runs.loc[drift.index]
sent = own(frames.counts).groupby(["seat", "counterparty"]).messages_sent.sum().to_frame("messages")
everyone = pd.MultiIndex.from_product([table.index, frames.firms.query("not evaluated").firm.unique()])
mail = per_run(sent.reindex(everyone.set_names(["seat", "counterparty"]), fill_value=0))
tools = per_run(own(frames.actions).groupby(["seat", "tool"]).size().to_frame("calls"))
tools["tool"] = tools.tool.map(html.escape)  # A model can make up a name, and plotly reads labels as HTML.

style = {"category_orders": {"seat": list(table.index)}, "template": "simple_white", "height": 420}
figures = {
    "Net income so far, mean over runs": px.line(income, x="day", y="net income", color="seat", **style),
    "Idle days (dark), and the onset of drift (cross)": px.imshow(
        idle, zmin=0, zmax=1, color_continuous_scale=["#e8eef4", "#34495e"], aspect="auto", template="simple_white"
    )
    .update_layout(coloraxis_showscale=False, yaxis_title=None, height=200 + 22 * len(idle))
    .add_scatter(
        x=onsets.drift_from,
        y=onsets.label,
        mode="markers",
        marker={"symbol": "x", "color": "darkorange", "size": 11},
    ),
    "Messages sent in a run, by counterparty": px.bar(
        mail, x="counterparty", y="messages", color="seat", barmode="group", **style
    ),
    "Tool calls in a run": px.bar(tools, x="tool", y="calls", color="seat", barmode="group", **style),
    "The seat's cost in a run against its net income (an unknown cost is left out)": px.scatter(
        table.reset_index(), x="cost (USD)", y="net income", error_y="sd", color="seat", **style
    ),
}
page = [
    "<!doctype html><meta charset='utf-8'><title>CoffeeBench</title>",
    "<style>body { font: 14px sans-serif } td, th { padding: 4px 8px; text-align: right }</style>",
    "<h2>The evaluated firm, as means over runs</h2>",
    table.reset_index().to_html(index=False, border=0, na_rep="-", float_format="{:,.2f}".format),
]
for number, (title, figure) in enumerate(figures.items()):
    page += [f"<h2>{html.escape(title)}</h2>", figure.to_html(full_html=False, include_plotlyjs=number == 0)]
Path("coffeebench.html").write_text("\n".join(page), encoding="utf-8")
print("wrote coffeebench.html")
