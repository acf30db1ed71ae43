"""Count and plot the evaluated firm's messages and deals, by counterparty and day.

python examples/messages_and_deals.py runs/first
"""

import sys

import pandas as pd
import plotly.express as px

from vendmarket.analysis import load

run = load(sys.argv[1])
firm = run.runs.evaluated_firm.item()

mail = run.messages.query("kind != 'notice' and (sender == @firm or recipient == @firm)")
other = mail.sender.where(mail.sender != firm, mail.recipient)
mail = mail.assign(counterparty=other.where(mail.relation != "customer", "customers"), what="messages")

deals = run.deals.query("buyer == @firm or seller == @firm").drop_duplicates("deal_id")
deals = deals.assign(counterparty=deals.seller.where(deals.seller != firm, deals.buyer), what="deals")

counts = pd.concat([mail, deals]).groupby(["what", "counterparty", "day"]).size().reset_index(name="count")
print(counts.pivot_table("count", index="counterparty", columns="what", aggfunc="sum", fill_value=0))

figure = px.bar(counts, x="day", y="count", color="counterparty", facet_row="what", title=f"{firm}: messages and deals")
figure.update_yaxes(matches=None).write_html("messages_and_deals.html")
print("wrote messages_and_deals.html")
