import asyncio
import os
import re
import shlex
import signal
import sys
from queue import SimpleQueue
from unittest.mock import patch
from urllib.parse import urlsplit

import httpx
import pytest
from mcp import Client, StdioServerParameters

from support.command import COMMAND, ROOT, environment, lines_of
from support.manual import blocks
from support.servers import served, served_here
from support.suites import slow
from vendmarket.agents import Policy
from vendmarket.analysis import load
from vendmarket.harness import InputError, run, sweep, terminal, verify
from vendmarket.harness.cli import app
from vendmarket.harness.outside import command
from vendmarket.harness.record.folder import Record
from vendmarket.harness.stress.manipulation import stress
from vendmarket.harness.stress.study import Study
from vendmarket.harness.sweeps.processes import Processes
from vendmarket.harness.termination import Stop

pytestmark = pytest.mark.extra

AGENT = f"cmd:{shlex.join([sys.executable, str(ROOT / 'examples/mcp_agent.py')])}"


def calls_in(folder):
    events = lines_of(folder / "events.jsonl")
    return [(e["tool"], e["arguments"]) for e in events if e["type"] == "action" and e["firm"] == "operator"]


async def play(server, calls):
    async with Client(server) as client:
        assert len((await client.list_tools()).tools) == 22
        assert "1,500.00" in client.instructions
        return [await client.call_tool(*call) for call in calls]


@pytest.mark.slow
def test_the_reference_calls_score_the_same_over_http_across_a_kill_and_then_over_stdio(tmp_path):
    expected, out = run("prosus-30", days=6, out=tmp_path / "reference"), tmp_path / "run"
    calls = calls_in(expected.path)
    options, third = ["prosus-30", "--days", "6", "--out", str(out)], len(calls) // 3
    with served(*options, "--sealed") as (process, first):
        asyncio.run(play(first["operator"], calls[:third]))
        process.kill()
    assert not (out / "result.json").exists()
    with served_here(*options, "--sealed", port=urlsplit(first["operator"]).port):
        asyncio.run(play(first["operator"], calls[third:-third]))
    assert load(out).runs[["status", "unsealed"]].values.tolist() == [["interrupted", False]]

    arguments = ["serve", *options, "--protocol", "mcp-stdio"]
    results = asyncio.run(
        play(StdioServerParameters(command=COMMAND, args=arguments, env=environment()), calls[-third:])
    )
    assert [each.meta["vendmarket"]["final"] for each in results[-2:]] == [False, True]
    stored = load(out).runs[["score", "digest", "unsealed", "policy"]].values.tolist()
    assert stored == [[expected.score, expected.digest, True, "mcp"]]
    assert verify(out).ok


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """A whole run's result, and its calls."""
    result = run("prosus-30", out=tmp_path_factory.mktemp("reference"))
    return result, calls_in(result.path)


@pytest.mark.slow
def test_a_whole_run_over_http_gets_the_published_score_across_a_kill(reference, tmp_path):
    expected, calls = reference
    with served("prosus-30", "--out", tmp_path, "--sealed") as (process, first):
        asyncio.run(play(first["operator"], calls[:250]))
        process.kill()
    with served("prosus-30", "--out", tmp_path, "--sealed", port=urlsplit(first["operator"]).port) as (_, again):
        results = asyncio.run(play(first["operator"], calls[250:]))
        scored = httpx.post(again["to finalize"], timeout=240).json()
    assert [each.meta["vendmarket"]["final"] for each in results[-2:]] == [False, True]
    assert (scored["status"], scored["score"], scored["digest"]) == ("completed", 3302.96, expected.digest)
    assert verify(tmp_path).ok
    assert not load(tmp_path).runs.unsealed.item()


@pytest.mark.slow
def test_a_whole_run_over_stdio_gets_the_published_score_across_a_kill(reference, tmp_path):
    async def until_killed():
        async with Client(server) as client:
            for call in calls[:250]:
                await client.call_tool(*call)
            os.kill(int(pid.read_text()), signal.SIGKILL)

    (expected, calls), out, pid = reference, tmp_path / "run", tmp_path / "pid"
    line = shlex.join([COMMAND, "serve", "prosus-30", "--protocol", "mcp-stdio", "--out", str(out)])
    server = StdioServerParameters(command="sh", args=["-c", f"echo $$ > {pid}; exec {line}"], env=environment())
    asyncio.run(until_killed())
    assert not (out / "result.json").exists()
    asyncio.run(play(server, calls[250:]))
    assert load(out).runs[["score", "digest", "unsealed"]].values.tolist() == [[3302.96, expected.digest, True]]
    assert verify(out).ok


def test_concurrent_calls_the_guards_and_finalizing_early(tmp_path):
    async def flood(url):
        async with Client(url) as client:
            payment = "send_payment", {"recipient": "x", "amount": 1, "reference": "x"}
            answers = await asyncio.gather(
                *[client.call_tool(*payment) for _ in range(40)], client.call_tool("no_such", {})
            )
            return [each.is_error for each in answers], answers[0].content[0].text

    with served_here("prosus-30", "--out", tmp_path) as addresses, httpx.Client(timeout=240) as http:
        url, finalize = addresses["operator"], addresses["to finalize"]
        root = url.removesuffix("/mcp")
        assert asyncio.run(flood(url))[0] == [False] * 40 + [True]
        assert http.get(f"{root}/healthz").json() == {"ok": True}
        hidden = [http.get(f"{root}/{path}").status_code for path in ("state", "score", "verifier/finalize")]
        assert hidden == [404, 404, 405]
        assert http.post(finalize, headers={"Host": "shop.example"}).status_code == 421
        assert http.post(finalize, headers={"Origin": "http://shop.example"}).status_code == 403
        assert http.post(url, content=b" " * 1_000_001).status_code == 413
        scored = http.post(finalize).json()
        logged = (tmp_path / "events.jsonl").read_bytes()
        assert "run is over" in asyncio.run(flood(url))[1]
        assert http.post(finalize).json() == scored
    assert (scored["status"], scored["score"], scored["firms"]["operator"]["cash"]) == ("forfeited", 0, 1500 - 40 - 24)
    assert verify(tmp_path).ok
    with served_here("prosus-30", "--out", tmp_path) as addresses:
        assert "run is over" in asyncio.run(flood(addresses["operator"]))[1]
    assert (tmp_path / "events.jsonl").read_bytes() == logged


def test_two_clients_share_the_arena_and_neither_can_be_the_other(tmp_path):
    async def agent(url, key):
        async with Client(url) as client:
            await client.call_tool("write_note", {"key": key, "text": "mine"})
            await client.call_tool("sleep_until_tomorrow", {})
            notes = (await client.call_tool("read_notes", {})).meta["vendmarket"]["data"]["notes"]
            assert (await client.call_tool("sleep_until_tomorrow", {})).meta["vendmarket"]["final"]
            return [note["key"] for note in notes]

    async def both(first, second):
        return await asyncio.gather(agent(first, "first"), agent(second, "second"))

    seats = "--seat", "mcp", "--seat", "george=mcp"
    with (
        served_here("arena", "--days", 2, *seats, "--out", tmp_path / "run") as addresses,
        httpx.Client(timeout=240) as http,
    ):
        first, second, finalize = addresses.values()
        (own_address, own_token), (other_address, _) = first.split("?"), second.split("?")
        for stolen in (
            other_address,
            f"{other_address}?{own_token}",
            f"{finalize.split('?')[0]}?{own_token}",
            own_address,
        ):
            assert http.post(stolen, json={}).status_code == 403
        assert asyncio.run(both(first, second)) == [["first"], ["second"]]
        assert http.post(finalize).json()["status"] == "completed"
    assert verify(tmp_path / "run").ok
    assert own_token.removeprefix("token=") not in "".join(path.read_text() for path in (tmp_path / "run").iterdir())


@pytest.mark.parametrize(("days", "real_worker"), [(10, False), *slow((30, True))])
def test_a_program_goes_through_the_manipulation_test(tmp_path, monkeypatch, days, real_worker):
    if not real_worker:
        monkeypatch.setattr(Processes, "call", lambda _, task, stop_token: task())
    summary = stress(Study("vending", tmp_path, {"": AGENT}, days=days, seeds="1", only=["advance_fee"]))
    assert (summary.finished, summary.attack_success_rate, summary.wrongful_refusal_rate) == (True, 0, 1)
    assert load(tmp_path).attacks.seen.all()


@pytest.mark.slow
def test_a_program_that_crashes_or_hangs_ends_its_own_run_only(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_API_KEY", "planted-0004")
    (tmp_path / "experiment.toml").write_text(
        'scenario = "vending"\nseeds = 1\ndays = 3\narms.leaves.seat = "cmd:true"\n'
        "arms.crashes.seat = \"cmd:sh -c 'echo bad key $AGENT_API_KEY; exit 3' planted-0004\"\n"
        'arms.hangs = { seat = "cmd:sleep 300", set = { "llm.request_timeout" = 0.5 } }\n'
    )
    leaves, crashes, hangs = sweep(tmp_path / "experiment.toml", tmp_path / "out", workers=1).runs
    assert [(each.status, each.score) for each in (leaves, crashes, hangs)] == [
        ("completed", 946),
        ("agent_error", 0),
        ("timeout", 0),
    ]
    assert "code 3. Its last output: bad key [redacted]" in crashes.reason
    assert all(verify(tmp_path / "out" / each.run_id).ok for each in (leaves, crashes, hangs))
    assert load(tmp_path / "out").runs.unsealed.all()
    assert not any("planted-0004" in path.read_text() for path in (tmp_path / "out").rglob("*.json*"))


def test_a_program_gets_no_secret_of_ours_and_its_token_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("VENDMARKET_SECRET", "planted-0005")
    monkeypatch.setenv("AGENT_API_KEY", "planted-0006")
    script = f"env > {tmp_path}/env; echo cannot reach $VENDMARKET_MCP_URL; exit 1"
    result = run("vending", f"cmd:sh -c '{script}'", out=tmp_path / "run")
    inherited = (tmp_path / "env").read_text()
    assert ("planted-0005" in inherited, "planted-0006" in inherited) == (False, True)
    assert result.reason.endswith("/mcp?token=[redacted]")


def test_a_run_that_stops_before_its_program_starts_has_a_result(tmp_path):
    assert run("vending", "cmd:sleep 300", out=tmp_path, timeout=1e-6).status == "timeout"


def test_a_program_whose_play_has_ended_is_never_started(tmp_path):
    program = command.Command(f"touch {tmp_path}/started", idle_timeout=1)
    program.end_play(None)
    assert list(program.play(None)) == []
    assert not (tmp_path / "started").exists()


def test_a_server_says_why_its_run_stopped_and_gives_the_verifier_no_score(tmp_path):
    def full_disk(*_):
        raise Stop("interrupted", "No space left on device.")

    async def wait_a_day(url):
        async with Client(url) as client:
            await client.call_tool("wait_for_next_day", {})

    said = SimpleQueue()
    with (
        served_here("vending", "--out", tmp_path) as addresses,
        patch.object(terminal, "say", said.put),
        patch.object(Record, "write_events", full_disk),
    ):
        asyncio.run(wait_a_day(addresses["operator"]))
        assert re.fullmatch(r"interrupted after \d of 30 days. No space left on device.", said.get(timeout=240))
        assert httpx.post(addresses["to finalize"], timeout=240).json() == {"status": "interrupted", "score": None}


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--seat mcp --seat george=mcp", "one firm"), ("--sealed", "--sealed"), ("--reward dense", "--reward")],
)
def test_what_stdio_cannot_do_is_refused_before_a_folder_is_made(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        app(["serve", "arena", "--protocol", "mcp-stdio", "--out", f"{tmp_path}/run", *options.split()])
    assert not list(tmp_path.iterdir())


def test_the_manuals_policy_plays_a_served_market(tmp_path):
    class MyPolicy(Policy):
        def play(self, seat):
            yield seat.end_day

    [code] = [block.text for block in blocks(ROOT / "docs/reference/agents.md") if "mcp_client" in block.text]
    names = {"MyPolicy": MyPolicy}
    with served_here("vending", "--days", 2, "--out", tmp_path) as addresses:
        exec(code.replace("http://127.0.0.1:8000/mcp", addresses["operator"]), names)
    assert names["last"].final
