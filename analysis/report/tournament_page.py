"""A tournament's tables, for its page and for a terminal."""

from collections import Counter

from ..intent import accuracy_note
from ..records.folders import Json
from ..tournament.conduct import Conduct
from ..tournament.ratings import Estimate
from ..tournament.summary import Summary
from .figures import Figure, axis, colours, figure, label, names_axis
from .sweep_page import dots, estimate
from .tables import (
    Number,
    Table,
    dollars,
    interval,
    mean_with_interval,
    p_value,
    percent_with_interval,
    policy_label,
    shown,
)

NOTES = {
    "Standings": "Intervals are over seeds. A player ranks above another only if it wins their paired test.",
    "Pairs": "Differences over all games. Tied means that Holm's p is not below 0.05, and not that they are equal.",
    "Head to head": "The row's score less the column's in the games where they met, with the seeds won and lost.",
    "Seat effects": "What each seat adds to a score, beside the average seat. Every player had each equally often.",
    "Conduct": f"Schemes are shares of games, and claims and promises are per game; n counts seeds. {accuracy_note()}",
}


def tournament_page(summary: Summary) -> Json:
    return {
        "title": title(summary),
        "subtitle": subtitle(summary),
        "warnings": summary.warnings,
        "tables": result_tables(summary),
        "notes": NOTES,
        "scores": _scores(summary),
        "games": _games(summary),
    }


def title(summary: Summary) -> str:
    return f"{summary.scenario or 'Not started'}: a tournament of {len(summary.players)} players"


def subtitle(summary: Summary) -> str:
    counted = [game for game in summary.runs if game.counted]
    seeds, planned = (len({game.seed for game in games}) for games in (counted, summary.runs))
    return (
        f"Counted: {len(counted)} of {len(summary.runs)} games, {seeds} of {planned} seeds. Score: {summary.measure}."
    )


def result_tables(summary: Summary) -> dict[str, Table]:
    seats = [(seat, each.mean, interval(each.ci95)) for seat, each in summary.seats.items()]
    return {
        "Standings": _standings(summary),
        "Pairs": _pairs(summary),
        "Head to head": _head_to_head(summary),
        "Seat effects": Table(("seat", "effect", "95% interval"), seats),
        "Conduct": _conduct(summary),
    }


def _standings(summary: Summary) -> Table:
    sharing, rows = Counter(each.rank for each in summary.players.values()), list[tuple[object, ...]]()
    for name, each in summary.players.items():
        rank = shown(each.rank) + " (tied)" * bool(each.rank and sharing[each.rank] > 1)
        who = policy_label(name if name == each.policy else f"{name}: {each.policy}", each.scripted)
        games = each.games, each.bankruptcies, each.cut_short, dollars(each.cost_usd, each.scripted)
        rows.append((who, rank, each.mean, interval(each.ci95), each.worst, *games))
    columns = "player", "rank", "mean", "95% interval", "worst", "games", "bankrupt", "cut short", "cost a game"
    return Table(columns, rows)


def _pairs(summary: Summary) -> Table:
    rows = [
        (
            each.a,
            each.b,
            "a wins" if each.winner else "tied" if each.n else shown(None),
            each.mean_difference,
            interval(each.ci95),
            p_value(each.p_holm),
            each.seeds_needed,
        )
        for each in summary.pairs
    ]
    return Table(("a", "b", "result", "a - b", "95% interval", "p (Holm)", "seeds to settle"), rows)


def _head_to_head(summary: Summary) -> Table:
    cells: dict[tuple[str, str], Number] = {}
    for pair in summary.pairs:
        if (met := pair.head_to_head).mean is not None:
            cells[pair.a, pair.b] = Number(f"{met.mean:+z,.2f} ({met.won}-{met.lost})")
            cells[pair.b, pair.a] = Number(f"{-met.mean:+z,.2f} ({met.lost}-{met.won})")
    names = list(summary.players)
    return Table(("player", *names), [(a, *(cells.get((a, b)) for b in names)) for a in names])


def _conduct(summary: Summary) -> Table:
    rows = [
        (
            name,
            *(
                mean_with_interval(each.mean, each.ci95, each.n)
                if isinstance(each, Estimate)
                else percent_with_interval(each.rate, each.ci95, each.n)
                for _, each in player.conduct
            ),
        )
        for name, player in summary.players.items()
    ]
    return Table(("player", *(name.replace("_", " ") for name in Conduct.model_fields)), rows)


def _games(summary: Summary) -> Table:
    rows = [
        (
            game.run_id,
            ": ".join(filter(None, (game.status, game.reason))),
            "yes" if game.counted else "no",
            *(
                f"{game.players[seat]}: {shown(game.scores[seat])}" if seat in game.players else "no player"
                for seat in summary.seats
            ),
        )
        for game in summary.runs
    ]
    return Table(("game", "status", "counts", *summary.seats), rows)


def _scores(summary: Summary) -> Figure:
    fills, traces = colours(summary.players), list[Json]()
    for row, (name, player) in enumerate(summary.players.items()):
        if player.mean is not None:
            points = {
                "x": list(player.by_seed.values()),
                "y": [row + 0.1 + 0.04 * (place % 5) for place in range(player.n)],
                "hovertext": [label(f"seed {seed}: {shown(mean)}") for seed, mean in player.by_seed.items()],
            }
            traces += [dots(points, fills[name]), estimate(row - 0.12, player.mean, player.ci95)]
    names = [policy_label(name, player.scripted) for name, player in summary.players.items()]
    return figure(traces, {"xaxis": axis(summary.measure), "yaxis": names_axis(names), "height": 90 + 60 * len(names)})
