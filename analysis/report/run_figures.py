"""The figures of one run."""

from collections import Counter, defaultdict

from ...market.events import DayClosed, DealStruck, Mailed
from ..records.folders import Json, Run, rivals_in
from ..records.following import FollowedLog
from ..records.sales import shelf_days
from ..records.shocks import opening_days, shocks_in, trading_days
from .figures import GREY, INK, PALETTE, Figure, axis, colours, columns, figure, line, names_axis
from .shock_marks import shock_marks
from .tables import sentence_case

OUTSIDERS = {"customer": "customers", "adversary": "adversaries", "press": "the press"}
STROKES = ((5, "solid"), (2.5, "solid"), (2.5, "4px,4px"), (1.5, "2px,4px"))
"""Rivals often have the same figure, so each line must show through those drawn after it."""
MEASURES = ("Net worth", "Net income", "Cash", "Revenue")

type _Counts = defaultdict[tuple[str, ...], defaultdict[str, Counter[int]]]
"""By view, counterparty and day."""


def measures_of(close: DayClosed, log: FollowedLog) -> dict[str, float]:
    cents = close.net_worth, close.net_worth - log.opening_worth[close.firm], close.cash, close.revenue
    return {name: each / 100 for name, each in zip(MEASURES, cents, strict=True)}


class RunFigures:
    def __init__(self, run: Run, log: FollowedLog) -> None:
        self._run, self._log, self._events, self._currency = run, log, run.events, run.scenario["currency"]
        opened = opening_days(run)
        self.evaluated, self._rivals = run.evaluated, [firm for firm in rivals_in(run.scenario) if firm in opened]
        self.firms = list(dict.fromkeys([*self._rivals, *opened]))
        self.shocks = shocks_in(run)
        self._colours = colours(self.firms) | {"adversaries": INK}
        self.last_day = log.last_day

    def worth(self, context_filled_on: int | None) -> Figure:
        """It opens on the score's measure, and on the firms that compete, since the others can dwarf them."""
        views: dict[tuple[str, ...], list[Json]] = {}
        by_firm: dict[str, dict[int, Json]] = {firm: {} for firm in self.firms}
        for close in trading_days(self._run):
            by_firm[close.firm][close.day] = measures_of(close, self._log)
        score = sentence_case(self._run.scenario["score"])
        for measure in sorted(MEASURES, key=score.__ne__) if self._events(DayClosed) else ():
            traces = [self._line(firm, {day: each[measure] for day, each in by_firm[firm].items()}) for firm in by_firm]
            rivals = len(self._rivals)
            views[measure, f"{self.evaluated}{' and its rivals' * (rivals > 1)}"] = traces[:rivals]
            views |= {(measure, "all"): traces} if rivals < len(traces) else {}
        layout: Json = self._over_time(self._currency) | {"measureInMenu": True}
        if context_filled_on:
            anchors = {"xanchor": "left", "yanchor": "top"}
            note = {"text": "context filled", "textposition": "end", "textangle": 0, **anchors}
            at = {"x0": context_filled_on, "x1": context_filled_on, "yref": "paper", "y0": 0, "y1": 1}
            layout["shapes"].append({"type": "line", **at, "line": {"color": GREY, "dash": "dash"}, "label": note})
        return Figure(views, layout, ("Measure", "Firms"))

    def prices(self) -> Figure:
        """A line breaks on days when its outlet had none to sell. The evaluated firm's best seller comes first."""
        asked: defaultdict[tuple[str, str], dict[tuple[str, str], dict[int, float]]] = defaultdict(dict)
        revenue: Counter[tuple[str, str]] = Counter()
        for shelf in shelf_days(self._run):
            if shelf.in_stock:
                key = shelf.product, shelf.site
                asked[key].setdefault((shelf.firm, shelf.outlet), {})[shelf.day] = shelf.price / 100
                revenue[key] += shelf.revenue * (shelf.firm == self.evaluated)
        views: dict[tuple[str, ...], list[Json]] = {}
        for key in sorted(asked, key=lambda key: -revenue[key]):
            outlets = Counter(firm for firm, _ in asked[key])
            views[key] = []
            for (firm, outlet), prices in sorted(asked[key].items(), key=lambda each: self.firms.index(each[0][0])):
                points = {day: prices.get(day) for day in range(min(prices), max(prices) + 1)}
                name = firm if outlets[firm] == 1 else f"{firm}, {outlet}"
                width, dash = STROKES[min(len(views[key]), len(STROKES) - 1)]
                trace = line(name, points, self._colours[firm], shape="hvh", width=width, dash=dash)
                views[key].append(trace | {"mode": "lines+markers", "marker": {"size": width + 2}})
        return Figure(views, self._over_time(f"Price ({self._currency})", tickformat=",.2f"), ("Product", "Site"))

    def messages(self) -> Figure:
        counts: _Counts = defaultdict(lambda: defaultdict(Counter))
        for event in self._events(Mailed):
            if event.kind != "notice":
                ways = {"sent": (event.sender, event.recipient), "received": (event.recipient, event.sender)}
                for way, (firm, other) in ways.items():
                    party = other if other in self.firms else OUTSIDERS.get(event.relation, "others")
                    if event.kind == "chat":
                        counts[firm, f"letters {way}"][party][event.day] += 1
                    counts[firm, f"letters and offers {way}"][party][event.day] += 1
        return self._stacked(counts, "Messages", ("Firm", "Kind"))

    def deals(self) -> Figure:
        counts: _Counts = defaultdict(lambda: defaultdict(Counter))
        for event in self._events(DealStruck):
            counts[(event.buyer,)][event.seller][event.day] += 1
            counts[(event.seller,)][event.buyer][event.day] += 1
        return self._stacked(counts, "Deals", ("Firm",))

    def trade(self) -> Figure:
        values: Counter[tuple[str, str]] = Counter()
        for event in self._events(DealStruck):
            values[event.seller, event.buyer] += event.value
        rank = {firm: place for place, firm in enumerate(self.firms)}
        sellers, buyers = (
            sorted({pair[side] for pair in values}, key=lambda id: (rank.get(id, len(rank)), id)) for side in (0, 1)
        )
        places = [(buyers.index(buyer), sellers.index(seller)) for seller, buyer in values]
        # Rectangles, since a saved heatmap is a bitmap.
        cell = {"type": "rect", "fillcolor": PALETTE[0], "line": {"width": 0}, "layer": "below"}
        most = max([1, *values.values()])
        cells = [
            cell
            | {"x0": x - 0.48, "x1": x + 0.48, "y0": y - 0.46, "y1": y + 0.46, "opacity": 0.08 + 0.5 * cents / most}
            for (x, y), cents in zip(places, values.values(), strict=True)
        ]
        trace = {
            "mode": "text",
            "x": [x for x, _ in places],
            "y": [y for _, y in places],
            "text": [f"{cents / 100:,.0f}" for cents in values.values()],
            "textfont": {"size": 11},
            "hoverinfo": "skip",
        }
        axes = {
            "xaxis": names_axis(buyers, f"Buyer (values in {self._currency})", downwards=False),
            "yaxis": names_axis(sellers, "Seller"),
        }
        return figure([trace] if values else [], axes | {"shapes": cells, "height": 120 + 32 * len(sellers)})

    def _stacked(self, counts: _Counts, title: str, menus: tuple[str, ...]) -> Figure:
        keys = sorted((key for key in counts if key[0] in self.firms), key=lambda key: len(key[-1]))
        views = {
            key: [columns(party, days, self._colours.get(party, GREY)) for party, days in sorted(counts[key].items())]
            for key in sorted(keys, key=lambda key: self.firms.index(key[0]))
        }
        layout = self._over_time(title, height=300) | {"barmode": "stack", "wholeNumbers": True}
        return Figure(views, layout, menus)

    def _line(self, firm: str, points: dict[int, float | None]) -> Json:
        """It names its firm, so that `view` can add to its line."""
        width, dash = (
            STROKES[min(self._rivals.index(firm), len(STROKES) - 1)] if firm in self._rivals else (1.2, "solid")
        )
        trace = line(firm, points, self._colours[firm], width=min(width, 4), dash=dash) | {"firm": firm}
        return trace if firm in self._rivals or len(points) == 1 else trace | {"mode": "lines", "opacity": 0.55}

    def _over_time(self, title: str, height: int = 380, **options: str) -> Json:
        days = axis("Day", range=[0.4, self.last_day + 0.6], showgrid=False, dtick=1 if self.last_day <= 15 else None)
        layout = {"xaxis": days, "yaxis": axis(title, **options), "hovermode": "x unified", "showlegend": True}
        return layout | shock_marks(self.shocks, self.last_day, height)
