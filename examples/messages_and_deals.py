"""Count and plot the evaluated firm's messages and deals, by counterparty and day, as a mean over each arm's runs.

python examples/messages_and_deals.py runs/first
"""

import sys

import plotly.express as px

from vendmarket.analysis import load

frames = load(sys.argv[1])
own = frames.counts.merge(frames.firms.query("evaluated")[["run_id", "firm"]])
own["counterparty"] = own.counterparty.mask(own.relation == "customer", "customers")

# A run in which nothing happened has no rows in `counts`, so the number of runs comes from `runs`.
totals = own.groupby(["arm", "counterparty", "day"])[["messages_sent", "messages_received", "deals"]].sum()
per_run = totals.div(frames.runs.groupby("arm").size(), axis="index", level="arm")
print(per_run.groupby(["arm", "counterparty"]).sum().round(2).to_string())

bars = per_run.melt(var_name="what", value_name="per run", ignore_index=False).reset_index()
figure = px.bar(bars, x="day", y="per run", color="counterparty", facet_row="what", facet_col="arm")
figure.write_html("messages_and_deals.html")
print("wrote messages_and_deals.html")
