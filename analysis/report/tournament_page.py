"""The page of a tournament, and the tables that it shares with the terminal."""

from collections import Counter

from ..intent import accuracy_note
from ..statistics import Estimate
from ..tournament.conduct import Conduct, Rate
from ..tournament.summary import Standing, Summary
from .estimates import Dot, Row, spread_caption, spread_figure
from .page import Page
from .planned import Planned
from .stored import Stored
from .tables import (
    Link,
    Number,
    Table,
    dollars,
    interval,
    linked,
    mean_with_interval,
    p_value,
    percent_with_interval,
    policy_label,
    rows_of,
    sentence_case,
    shown,
    status_text,
    words,
)

NOTES = {
    "Standings": "Intervals are over seeds. A player ranks above another only if it wins their paired test.",
    "Pairs": (
        "The lead is over all games. Tied means that Holm's p is not below 0.05, and not that they are equal. "
        "Seeds needed estimates how many would tell them apart."
    ),
    "Head to head": "The row's score less the column's in the games where they met, with the seeds won and lost.",
    "Seat effects": "What each seat adds to a score, beside the average seat. Every player had each equally often.",
    "Conduct": f"Schemes are shares of games, and claims and promises are per game; n counts seeds. {accuracy_note()}",
}


def tournament_page(planned: Planned, quick: bool) -> Page:
    summary = Summary.of(planned.root, Stored.current(planned.root).reasons, conduct=not quick)
    tables = result_tables(summary) if any(game.counted for game in summary.runs) else {}
    scores = [_scores(name, player) for name, player in summary.players.items()]
    values = {
        "title": title(summary),
        "subtitle": subtitle(summary),
        "warnings": summary.warnings,
        "tables": {name: table for name, table in tables.items() if not (quick and name == "Conduct")},
        "notes": NOTES,
        "scores": spread_figure(scores, sentence_case(summary.measure)),
        "scores_caption": spread_caption(scores, "a player's mean on one seed"),
        "games": _games(summary, planned),
    }
    return Page("tournament.jinja", values)


def title(summary: Summary) -> str:
    return f"{summary.scenario or 'Not started'}: a tournament of {len(summary.players)} players"


def subtitle(summary: Summary) -> str:
    counted = [game for game in summary.runs if game.counted]
    seeds, planned = (len({game.seed for game in games}) for games in (counted, summary.runs))
    return (
        f"Counted: {len(counted)} of {len(summary.runs)} games, {seeds} of {planned} seeds. Score: {summary.measure}."
    )


def result_tables(summary: Summary) -> dict[str, Table]:
    seats = [
        (f"{place}: {seat}", linked(each.mean, _games_of()), interval(each.ci95))
        for place, (seat, each) in enumerate(summary.seats.items(), start=1)
    ]
    return {
        "Standings": _standings(summary),
        "Pairs": _pairs(summary),
        "Head to head": _head_to_head(summary),
        "Seat effects": Table(("Seat", "Effect", "95% interval"), seats),
        "Conduct": _conduct(summary),
    }


def _games_of(**where: str | list[str]) -> str:
    return rows_of("games", **where, counted="yes")


def _standings(summary: Summary) -> Table:
    sharing, rows = Counter(each.rank for each in summary.players.values()), list[tuple[object, ...]]()
    for name, each in summary.players.items():
        rank = Number(shown(each.rank) + " (tied)" * bool(each.rank and sharing[each.rank] > 1))
        who = policy_label(name if name == each.policy else f"{name}: {each.policy}", each.scripted)
        games = each.games, each.bankruptcies, each.cut_short, dollars(each.cost_usd, each.scripted)
        rows.append((Link(who, _games_of(player=name)), rank, each.mean, interval(each.ci95), each.worst, *games))
    columns = "Player", "Rank", "Mean", "95% interval", "Worst", "Games", "Bankrupt", "Cut short", "Cost a game"
    return Table(columns, rows)


def _pairs(summary: Summary) -> Table:
    rows = [
        (
            each.a,
            each.b,
            "wins" if each.winner else "tied" if each.n else shown(None),
            linked(each.mean_difference, _games_of(player=[each.a, each.b])),
            interval(each.ci95),
            p_value(each.p_holm),
            each.seeds_needed,
        )
        for each in summary.pairs
    ]
    return Table(("Player", "Against", "Result", "Lead", "95% interval", "p (Holm)", "Seeds needed"), rows)


def _head_to_head(summary: Summary) -> Table:
    cells: dict[tuple[str, str], Number] = {}
    for pair in summary.pairs:
        if (met := pair.head_to_head).mean is not None:
            games = _games_of(player=pair.a, against=pair.b)
            cells[pair.a, pair.b] = linked(Number(f"{met.mean:+z,.2f} ({met.won}-{met.lost})"), games)
            cells[pair.b, pair.a] = linked(Number(f"{-met.mean:+z,.2f} ({met.lost}-{met.won})"), games)
    names = list(summary.players)
    return Table(
        ("Player", *(f"Against {name}" for name in names)), [(a, *(cells.get((a, b)) for b in names)) for a in names]
    )


def _conduct(summary: Summary) -> Table:
    def cell(player: str, figure: str, each: Estimate | Rate) -> Number:
        if isinstance(each, Estimate):
            value, text = each.mean, mean_with_interval(each.mean, each.ci95, each.n)
        else:
            value, text = each.rate, percent_with_interval(each.rate, each.ci95, each.n)
        return linked(text, _games_of(conduct=_deed(player, figure)) if value else None)

    rows = [(name, *(cell(name, *each) for each in player.conduct)) for name, player in summary.players.items()]
    return Table(("Player", *map(sentence_case, Conduct.model_fields)), rows)


def _deed(player: str, figure: str) -> str:
    return f"{player}: {words(figure)}"


def _games(summary: Summary, planned: Planned) -> Table:
    games = sorted(summary.runs, key=lambda game: game.seed)
    rows = [
        (
            *(planned.link(game.run_id, game.run_id), Number(game.seed)),
            ": ".join(filter(None, (status_text(game.status), game.reason))),
            "yes" if game.counted else "no",
            *(
                f"{game.players[seat]}: {shown(game.scores[seat])}" if seat in game.players else "no player"
                for seat in summary.seats
            ),
        )
        for game in games
    ]
    tags = [
        {
            "player": list(game.players.values()),
            "against": list(game.players.values()),
            "seed": str(game.seed),
            "conduct": [_deed(game.players[seat], each) for seat, own in game.conduct.items() for each in own],
            "counted": "yes" if game.counted else "no",
        }
        for game in games
    ]
    seats = (f"Seat {place}" for place, _ in enumerate(summary.seats, start=1))
    return Table(("Game", "Seed", "Status", "Counted", *seats), rows, tags)


def _scores(name: str, player: Standing) -> Row:
    dots = [Dot(f"Seed {seed}", mean, _games_of(player=name, seed=str(seed))) for seed, mean in player.by_seed.items()]
    return Row(policy_label(name, player.scripted), player.mean, player.ci95, _games_of(player=name), dots)
