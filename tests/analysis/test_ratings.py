from collections import Counter
from itertools import combinations, permutations
from statistics import fmean

import numpy as np
import pytest

from vendmarket.analysis.tournament.ratings import Ratings, Score, ranks
from vendmarket.harness.tournament.rotations import arm_name, seatings

SEATS = {"x": 900, "y": -200, "z": -700}


def simulated(random, skills, seeds, neighbour=0):
    """Luck comes by seed, by player and seed, by game, and by score. `neighbour` is the gain of sitting after c."""
    scores = []
    for seed in seeds:
        luck, form = random.normal(0, 500), {name: random.normal(0, 150) for name in skills}
        for seating in seatings(skills, len(SEATS), seed):
            market = random.normal(0, 100)
            for place, (seat, name) in enumerate(zip(SEATS, seating, strict=True)):
                if name:
                    value = skills[name] + SEATS[seat] + luck + form[name] + market + random.normal(0, 200)
                    value += neighbour * (seating[place - 1] == "c")
                    scores.append(Score(seed, f"{seating}/{seed}", seat, name, value))
    return scores


@pytest.mark.parametrize(("players", "seats"), [(2, 2), (2, 3), (2, 4), (3, 3), (4, 4), (3, 2), (4, 3), (7, 3)])
def test_on_every_seed_each_player_has_each_seat_and_each_rival_equally_often(players, seats):
    names = "abcdefg"[:players]
    for seed in (0, 1, 2, 77):
        games = list(seatings(names, seats, seed))
        assert games == list(seatings(names[::-1], seats, seed))
        held = Counter((name, seat) for game in games for seat, name in enumerate(game) if name)
        met = Counter(pair for game in games for pair in combinations(sorted(filter(None, game)), 2))
        assert (len(held), len(set(held.values()))) == (players * seats, 1)
        assert (len(met), len(set(met.values()))) == (players * (players - 1) // 2, 1)


def test_six_seeds_play_every_order_of_four_seats():
    assert sorted(game for seed in range(1, 7) for game in seatings("abcd", 4, seed)) == sorted(permutations("abcd"))


def test_unlike_seatings_never_share_a_folder():
    names = ["a/m", "b/m", "m", "_", None, "m+m", "../m", "é" * 90, "é" * 91]
    folders = [arm_name(seating) for seating in permutations(names, 3)]
    assert len(set(folders)) == len(folders)
    assert all(len(name) <= 80 and "/" not in name and name[0] != "." for name in folders)


def test_the_figures_are_the_least_squares_fit():
    skills = {"a": 400, "b": 100, "c": 0, "d": -300}
    scores = simulated(np.random.default_rng(1), skills, range(1, 5))
    terms = [*skills, *SEATS, *range(1, 5)]
    design = [[term in (each.player, each.seat, each.seed) for term in terms] for each in scores]
    fit = dict(zip(terms, np.linalg.lstsq(np.array(design, float), [each.value for each in scores])[0], strict=True))
    ratings = Ratings(scores, skills, SEATS)
    for pair in ratings.pairs():
        assert pair.mean_difference == pytest.approx(fit[pair.a] - fit[pair.b])
    for seat, effect in ratings.seats.items():
        assert effect.mean == pytest.approx(fit[seat] - fmean(fit[each] for each in SEATS))


def test_a_player_that_is_not_separated_from_another_shares_its_rank():
    values = {"a": [30, 31, 32, 33], "noisy": [90, -50, 80, -20], "b": [20, 21.5, 22, 23], "last": [-900] * 4}
    scores = [Score(seed, str(seed), "x", name, each[seed]) for name, each in values.items() for seed in range(4)]
    ratings = Ratings(scores, values, ["x"])
    pairs = ratings.pairs()
    assert [pair.winner for pair in pairs if pair.b != "last"] == [None, "a", None]
    assert ranks(list(ratings.players), pairs) == {"a": 1, "noisy": 1, "b": 1, "last": 4}


@pytest.mark.slow
def test_over_2000_simulations_the_intervals_cover_the_truth():
    random, covered = np.random.default_rng(2026), {"players": [], "seats": [], "pairs": [], "head to head": []}
    for number in range(2000):
        skills = {name: random.normal(3000, 400) for name in "abcd"[: 2 + number % 3]}
        ratings = Ratings(simulated(random, skills, range(1, 1 + (3, 5, 10)[number // 3 % 3])), skills, SEATS)
        truths = [("players", each.ci95, skills[name]) for name, each in ratings.players.items()]
        truths += [("seats", each.ci95, SEATS[seat]) for seat, each in ratings.seats.items()]
        for pair in ratings.pairs():
            gap = skills[pair.a] - skills[pair.b]
            truths += [("pairs", pair.ci95, gap), ("head to head", pair.head_to_head.ci95, gap)]
        for kind, (low, high), truth in truths:
            covered[kind].append(low <= truth <= high)
    coverage = {kind: fmean(each) for kind, each in covered.items()}
    print(coverage)
    assert all(0.93 <= share <= 0.97 for share in coverage.values()), coverage


@pytest.mark.slow
def test_a_good_neighbour_does_not_separate_equal_players():
    random, skills, separated = np.random.default_rng(7), {"a": 0, "b": 0, "c": 0}, 0
    for first in range(1, 4000, 20):
        # Odd seeds only, which would defeat a plain alternation of the two orders.
        scores = simulated(random, skills, range(first, first + 20, 2), neighbour=1000)
        separated += any(pair.winner for pair in Ratings(scores, skills, SEATS).pairs() if "c" not in (pair.a, pair.b))
    assert separated <= 0.05 * 200
