"""The floor is for what the evaluated seat did itself. Any other stop leaves no score, and the run can go on."""

from contextlib import contextmanager

import pytest

from support.chat import ChatServer, calls, error, shopkeeper
from support.models import PRICED, go_on, play
from support.timing import Clock, eventually
from vendmarket.agents import Policy
from vendmarket.analysis import compare, load
from vendmarket.harness import run, sweep, verify
from vendmarket.harness.termination import StopToken


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def scores(result):
    return {firm: each.score for firm, each in result.firms.items() if each.score is not None}


@pytest.mark.slow
def test_time_in_our_own_queue_is_not_the_seats(clock, tmp_path, monkeypatch):
    """Each run takes 1,000 seconds of its own, and together they take 12,000."""
    queued, queueing = set(), StopToken.queueing

    @contextmanager
    def noted(stop_token):
        with queueing(stop_token):
            queued.add(stop_token)
            yield
            queued.remove(stop_token)

    def respond(request):
        eventually(lambda: len(queued) + len(list(tmp_path.glob("out/*/*/result.json"))) == 11)
        clock.advance(500)
        return calls("wait_for_next_day")

    monkeypatch.setattr(StopToken, "queueing", noted)
    settings = 'set.llm.max_concurrency = 1\narms.m.seat = "openai/queued"'
    (tmp_path / "e.toml").write_text(f'scenario = "pricing-game"\nseeds = "1-12"\ndays = 2\ntimeout = 1500\n{settings}')
    with ChatServer(respond) as server:
        assert sweep(tmp_path / "e.toml", tmp_path / "out", api_base=server.url).finished
    assert compare(tmp_path / "out").arms["m"].finished == 12


def test_a_provider_that_never_answers_costs_the_seat_nothing(tmp_path):
    with ChatServer(lambda request: error(503)) as server:
        result = play(server, tmp_path, timeout=0.5, settings={"llm.retry_seconds": 0.2})
    assert (result.status, result.score, scores(result)) == ("timeout", None, {})
    assert verify(tmp_path).ok
    with ChatServer(shopkeeper) as server:
        assert go_on(server, tmp_path, timeout=300).status == "completed"


@pytest.mark.slow
@pytest.mark.parametrize(("seat", "floored"), [("operator", {"operator": 0}), ("rival_a", {})])
def test_a_slow_model_is_to_blame_only_in_the_evaluated_seat(seat, floored, clock, tmp_path):
    with ChatServer(lambda request: clock.advance(1000) or calls("wait_for_next_day")) as server:
        result = play(server, tmp_path, days=30, seat={seat: "openai/m"}, timeout=6000)
    assert (result.status, scores(result)) == ("timeout", floored)
    assert verify(tmp_path).ok


def test_a_slow_policy_of_ones_own_is_to_blame(clock, tmp_path):
    class Dawdler(Policy):
        def play(self, seat):
            clock.advance(1500)
            yield seat.end_day

    assert scores(run("pricing-game", Dawdler, out=tmp_path, timeout=1000)).keys() == {"firm_a"}


@pytest.mark.parametrize(
    ("seats", "floored"),
    [(["operator"], {"operator": 0}), (["rival_a"], {}), (["operator", "rival_a"], {})],
)
def test_a_budget_is_the_fault_of_the_seat_that_spent_it_alone(seats, floored, tmp_path):
    with ChatServer(lambda request: calls("wait_for_next_day")) as server:
        result = play(server, tmp_path, days=30, seat=dict.fromkeys(seats, "openai/m"), settings=PRICED, budget=0.08)
    assert (result.status, result.usage.calls > 1, scores(result)) == ("budget", True, floored)
    assert verify(tmp_path).ok


def test_a_run_that_is_still_going_says_so(tmp_path):
    seen = []
    run("pricing-game", days=2, out=tmp_path, on_progress=lambda now: seen.extend(load(tmp_path).runs.status))
    assert set(seen) == {"running"}
    (tmp_path / "result.json").unlink()
    assert list(load(tmp_path).runs.status) == ["interrupted"]
