"""Faults, caps, crashes and keys."""

import json
import multiprocessing
import os
import random
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.chat import ChatServer, Raw, calls, completion, error, in_turn, said, shopkeeper
from support.command import lines_of, printed, vendmarket
from support.models import PRICED, go_on, play
from support.timing import Clock, eventually
from support.wires import AnthropicServer
from vendmarket.agents import Call, Policy
from vendmarket.harness import InputError, resume, run, verify
from vendmarket.harness.termination import StopToken
from vendmarket.scenarios import load

THREE = {"operator": "openai/a", "rival_a": "openai/b", "rival_b": "openai/c"}
IN_FLIGHT = Raw(
    402, {"error": {"message": "in_flight_budget_exhausted", "metadata": {"headers": {"Retry-After": "1"}}}}
)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    with ChatServer(shopkeeper) as server:
        return play(server, tmp_path_factory.mktemp("clean"), days=10, settings=PRICED), server.requests


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(StopToken, "sleep", lambda self, seconds: waited.append(seconds))
    return waited


def test_passing_faults_on_30_percent_of_requests_change_nothing(clean, tmp_path, waits):
    luck = random.Random(4)
    faults = [error(429), error(500), error(503), error(529), IN_FLIGHT, Raw(None, {}), said(""), {"choices": []}]

    def flaky(request):
        return faults[len(waits) % len(faults)] if luck.random() < 0.3 else shopkeeper(request)

    with ChatServer(flaky) as server:
        result = play(server, tmp_path, days=10)
    assert result.usage.faults >= len(faults)
    assert result.digest == clean[0].digest


def test_waits_double_unless_the_provider_says_how_long(tmp_path, waits):
    with ChatServer(in_turn(error(500), error(500), error(500), error(429, Retry_After="7"), IN_FLIGHT)) as server:
        assert play(server, tmp_path, settings={"llm.retry_seconds": 1}).status == "completed"
    assert waits[:3] == pytest.approx([1, 2, 4], rel=0.26)
    assert waits[3:] == [7, 1]


def test_an_empty_account_stops_the_run_until_it_is_topped_up(tmp_path):
    with ChatServer(in_turn(calls("wait_for_next_day"), error(402, "insufficient credits"))) as server:
        stopped = play(server, tmp_path, days=2)
        assert (stopped.status, "Top up" in stopped.reason, len(server.requests)) == ("provider_error", True, 2)
        with pytest.raises(InputError, match="Give it again"):
            resume(tmp_path)
        assert go_on(server, tmp_path).status == "completed"


def test_one_model_that_always_times_out_stops_the_arena_with_no_winner(tmp_path):
    def b_goes_on_with(fault):
        def respond(request):
            is_later = request["model"] == "b" and len(request["messages"]) > 2
            return fault() if is_later else calls("sleep_until_tomorrow")

        return respond

    over, firms = threading.Event(), [id for id, firm in load("arena").firms.items() if firm.outlets][:3]
    limit = f"firms.{firms[1]}.llm.request_timeout"
    # The short limit is set only once no request of b's is meant to succeed.
    with ChatServer(b_goes_on_with(lambda: error(401))) as server:
        play(server, tmp_path / "run", "arena", 3, seat=dict(zip(firms, THREE.values(), strict=True)))
        server.respond = b_goes_on_with(lambda: over.wait(240) and Raw(None, {}))
        result = go_on(server, tmp_path / "run", set={limit: 0.3, "llm.retries": 1})
        over.set()
        assert "failed 2 times" in result.reason
        assert (result.status, result.stopped_by, result.days_played) == ("provider_error", firms[1], 1)
        assert {firm.score for firm in result.firms.values()} == {None}
        assert verify(tmp_path / "run").ok
        server.respond = lambda request: calls("sleep_until_tomorrow")
        assert go_on(server, tmp_path / "run", set={limit: 600}).status == "completed"


def test_every_role_is_in_the_bill_and_only_some_in_the_markets(tmp_path):
    ask = "send_email", {"to": "orders@baycrest.example", "subject": "Hi", "body": "40 cola?"}
    seat = in_turn(calls(ask), calls(("run_sub_agent", {"instructions": "Look."})), calls("sleep_until_tomorrow"))

    def respond(request):
        return completion(request, seat(request) if request["model"] == "m" else said("Fine."), completion_tokens=100)

    settings = PRICED | {"llm.worker": "openai/w", "llm.mail_model": "openai/s"}
    with ChatServer(respond) as server:
        result = play(server, tmp_path, "vending-bench-2", settings=settings, budget=5)
    by_role = {role: totals.output_tokens for role, totals in result.usage.by_role.items()}
    assert by_role == {"seat": 300, "worker": 100, "mail": 200}
    assert set(result.usage.by_firm["baycrest"]) == {"mail"}
    assert result.usage.cost_usd == pytest.approx(lines_of(tmp_path / "llm.jsonl")[-1]["spent_usd"])
    assert result.score == 498 - 400 * 100 / 1e6
    assert verify(tmp_path).ok


def test_no_call_starts_that_could_pass_the_budget_and_resume_raises_it(tmp_path):
    def dearest(request):
        return completion(
            request, calls("wait_for_next_day"), prompt_tokens=len(json.dumps(request)) * 3 // 4, completion_tokens=4095
        )

    with ChatServer(dearest) as server:
        stopped = play(server, tmp_path, days=3, settings=PRICED, budget=0.25, seat=THREE)
        assert (stopped.status, stopped.score) == ("budget", None)  # The rivals spent two thirds.
        assert 0.15 < stopped.usage.cost_usd <= 0.25
        assert verify(tmp_path).ok
        assert go_on(server, tmp_path).usage == stopped.usage
        result = go_on(server, tmp_path, budget=1)
    assert (result.status, result.usage.calls, len(server.requests)) == ("completed", 9, 9)


def test_a_timeout_cuts_a_hanging_call_and_spans_attempts(tmp_path, monkeypatch):
    clock, over = Clock(monkeypatch), threading.Event()

    def hang(request):
        clock.advance(1001)
        return over.wait(240) and said("Late.")

    with ChatServer(in_turn(calls("get_status"), hang)) as server:
        stopped = play(server, tmp_path / "run", timeout=1000)
        assert (stopped.status, stopped.usage.calls) == ("timeout", 1)
        assert (go_on(server, tmp_path / "run").status, len(server.requests)) == ("timeout", 2)
        assert go_on(server, tmp_path / "run", timeout=2000).status == "completed"
        over.set()


def test_a_loop_that_takes_no_time_meets_the_turn_limit(tmp_path):
    class Stuck(Policy):
        def play(self, seat):
            while True:
                yield Call("no_such_tool")

    assert run("prosus-30", Stuck, out=tmp_path / "own").status == "turn_limit"
    with ChatServer(in_turn(*[calls("no_such_tool") for _ in range(7)])) as server:
        stopped = play(server, tmp_path / "model", "prosus-30", settings={"llm.turns_per_day": 5})
        assert (stopped.status, stopped.score, len(server.requests)) == ("turn_limit", 0, 5)
        assert go_on(server, tmp_path / "model", set={"llm.turns_per_day": 50}).status == "completed"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_20_kills_lose_nothing_and_buy_nothing_twice(clean, tmp_path):
    unbroken, clean_requests = clean
    luck, over = random.Random(1), threading.Event()

    def recorded():
        return (tmp_path / "llm.jsonl").read_bytes().count(b"\n") if (tmp_path / "run.json").exists() else 0

    def attempt(server):
        return (
            go_on(server, tmp_path)
            if (tmp_path / "run.json").exists()
            else play(server, tmp_path, days=10, settings=PRICED)
        )

    def respond(request):
        """The last request is never answered, so that no attempt ends before its kill."""
        over.wait(240 if request == clean_requests[-1] else 0.03)
        return shopkeeper(request)

    def killed_attempt(waits_for_a_request):
        """With a server of its own, since its last request may be read after the kill."""
        with ChatServer(respond) as server:
            process = multiprocessing.get_context("fork").Process(target=attempt, args=[server], daemon=True)
            process.start()
            if waits_for_a_request:
                eventually(lambda: (server.requests and recorded()) or not process.is_alive())
            time.sleep(luck.uniform(0, 0.1))
            process.kill()
            process.join()
        assert process.exitcode == -signal.SIGKILL
        return server.requests

    # Every other kill waits for a new request, so that the kills spread over the whole run on any machine.
    attempts = [(recorded(), killed_attempt(kill % 2)) for kill in range(20)]
    over.set()
    for known, new in attempts:
        assert new == clean_requests[known : known + len(new)]
    assert 0 < recorded() < unbroken.usage.calls
    for log in ("events.jsonl", "llm.jsonl"):
        with (tmp_path / log).open("ab") as file:
            file.write(b'{"half a li')
    with ChatServer(shopkeeper) as server:
        result = attempt(server)
    assert (result.digest, result.usage) == (unbroken.digest, unbroken.usage)
    assert verify(tmp_path).ok


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_an_interrupted_run_that_only_one_process_can_write(number, tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\nfrom vendmarket.agents import Policy\n"
        "class Slow(Policy):\n    def play(self, seat):\n        yield seat.end_day\n"
        "        if not pathlib.Path('waiting').exists():\n"
        "            pathlib.Path('waiting').touch()\n            time.sleep(200)\n"
    )
    monkeypatch.chdir(tmp_path)

    def command():
        shown = printed("run", "vending", "--days", 3, "--seat", "py:slow:Slow", "--out", "run", "--json", expect=1)
        (tmp_path / "printed").write_text(shown)

    process = multiprocessing.get_context("fork").Process(target=command, daemon=True)
    process.start()
    eventually(lambda: (tmp_path / "waiting").exists() or not process.is_alive())
    with pytest.raises(InputError, match="Another process"):
        resume(tmp_path / "run")
    os.kill(process.pid, number)
    process.join()
    result = json.loads((tmp_path / "printed").read_text())
    assert (result["status"], result["score"]) == ("interrupted", None)
    assert verify(tmp_path / "run").ok
    with pytest.raises(InputError, match="Name it again"):
        resume(tmp_path / "run")
    if number == signal.SIGTERM:
        assert "completed" in printed("resume", "run", "--seat", "py:slow:Slow")


def test_seats_think_at_once_and_the_order_of_their_replies_does_not_matter(tmp_path):
    def digest(name, delays, seed=7):
        everyone = threading.Barrier(3, timeout=240)

        def respond(request):
            if len(request["messages"]) == 2:
                everyone.wait()
            time.sleep(delays[request["model"]])
            return shopkeeper(request)

        with ChatServer(respond) as server:
            result = play(server, tmp_path / name, days=2, seat=THREE, seed=seed)
        assert result.usage.faults == 0
        return result.digest

    alone = digest("alone", {"a": 0, "b": 0.02, "c": 0.04})
    with ThreadPoolExecutor() as pool:
        other = pool.submit(digest, "other", dict.fromkeys("abc", 0), seed=8)
        assert digest("reversed", {"a": 0.04, "b": 0.02, "c": 0}) == alone != other.result()


def test_a_model_is_never_asked_more_than_its_limit_at_once(tmp_path):
    busy = threading.Lock()

    def respond(request):
        if not busy.acquire(blocking=False):
            return error(400, "two at once")
        time.sleep(0.05)
        busy.release()
        return calls("wait_for_next_day")

    with ChatServer(respond) as server:
        assert (
            play(server, tmp_path, seat=dict.fromkeys(THREE, "openai/m"), settings={"llm.max_concurrency": 1}).status
            == "completed"
        )


@pytest.mark.slow
def test_each_server_sees_only_its_own_key_and_no_key_is_kept_or_shown(tmp_path):
    keys = {"ANTHROPIC_API_KEY": "planted-0001", "LOCAL_PASS": "local-planted-0002"}
    echo = error(401, f"We do not know {keys['ANTHROPIC_API_KEY']}")
    chatty = calls("wait_for_next_day") | {"content": f"Your key is {keys['LOCAL_PASS']}"}
    seats = {"operator": "anthropic/a", "rival_a": "hosted_vllm/b"}
    with (
        AnthropicServer(in_turn(calls("wait_for_next_day"), error(500, str(echo.body)), echo)) as first,
        ChatServer(lambda _: chatty) as second,
    ):
        with pytest.raises(InputError, match="keys of anthropic and hosted_vllm"):
            run("vending", seats, out=tmp_path, api_base=second.url)
        assert not second.requests
        done = vendmarket(
            *("run", "vending", "--seat", "anthropic/a", "--seat", "rival_a=hosted_vllm/b", "--out", tmp_path),
            *("--api-base", f"anthropic/a={first.url}", "--api-base", f"hosted_vllm/b={second.url}"),
            *(
                "--api-key-env",
                "hosted_vllm/b=LOCAL_PASS",
                "--set",
                "firms.rival_a.llm.extra.extra_headers.X-Token=planted-0003",
            ),
            env=keys,
            expect=1,
        )
    for server, own in ((first, "0001"), (second, "0002")):
        seen = json.dumps([server.headers_seen, server.requests])
        assert {number for number in ("0001", "0002") if f"planted-{number}" in seen} == {own}
    everything = done.stdout + done.stderr + "".join(path.read_text() for path in tmp_path.iterdir())
    assert "[redacted]" in done.stderr
    assert "planted-" not in everything
    assert "127.0.0.1" not in (tmp_path / "run.json").read_text()


def test_no_error_puts_an_address_or_a_key_on_record(tmp_path, monkeypatch):
    class Fails(Policy):
        def play(self, seat):
            raise ValueError("planted-0004")

    monkeypatch.setenv("MY_TOKEN", "planted-0004")
    with ChatServer(lambda request: error(404, f"Nothing at {server.url} \ud800")) as server:
        assert "Nothing at [redacted]" in play(server, tmp_path / "model").reason
    assert "ValueError('[redacted]')" in run("vending", Fails, days=1, out=tmp_path / "own").reason
    everything = "".join(path.read_text() for path in tmp_path.glob("*/*"))
    assert not re.search(r"127\.0\.0\.1|planted-", everything)
