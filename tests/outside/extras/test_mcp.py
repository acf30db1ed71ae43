import asyncio
import json
import shlex
import sys
from urllib.parse import urlsplit

import httpx
import pytest
from mcp import Client, StdioServerParameters

from support.command import COMMAND, ROOT, environment, lines_of
from support.servers import served
from vendmarket.analysis import load
from vendmarket.harness import run, sweep, verify
from vendmarket.harness.stress.manipulation import stress
from vendmarket.harness.stress.study import Study

pytestmark = pytest.mark.extra

AGENT = f"cmd:{shlex.join([sys.executable, str(ROOT / 'examples/mcp_agent.py')])}"


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    result = run("prosus-30", out=tmp_path_factory.mktemp("reference"))
    events = lines_of(result.path / "events.jsonl")
    return result, [(e["tool"], e["arguments"]) for e in events if e["type"] == "action" and e["firm"] == "operator"]


async def play(server, calls):
    async with Client(server) as client:
        assert len((await client.list_tools()).tools) == 22
        assert "1,500.00" in client.instructions
        return [await client.call_tool(*call) for call in calls]


def test_the_reference_calls_score_the_same_over_http_across_a_kill(reference, tmp_path):
    expected, calls = reference
    with served("prosus-30", "--out", tmp_path, "--sealed") as (process, first):
        asyncio.run(play(first["operator"], calls[:250]))
        process.kill()
    with served("prosus-30", "--out", tmp_path, "--sealed", port=urlsplit(first["operator"]).port) as (_, again):
        results = asyncio.run(play(first["operator"], calls[250:]))
        scored = httpx.post(again["to finalize"]).json()
    assert [each.meta["vendmarket"]["final"] for each in results[-2:]] == [False, True]
    assert (scored["status"], scored["score"], scored["digest"]) == ("completed", 3302.96, expected.digest)
    assert verify(tmp_path).ok
    assert not load(tmp_path).runs.unsealed.item()


def test_the_reference_calls_score_the_same_over_stdio_across_a_kill(reference, tmp_path):
    expected, calls = reference
    line = shlex.join([COMMAND, "serve", "prosus-30", "--protocol", "mcp-stdio", "--out", str(tmp_path / "run")])
    server = StdioServerParameters(
        command="sh", args=["-c", f"echo $$ > {tmp_path}/pid; exec {line}"], env=environment()
    )

    async def until_killed():
        async with Client(server) as client:
            for call in calls[:250]:
                await client.call_tool(*call)
            await (await asyncio.create_subprocess_exec("kill", "-9", (tmp_path / "pid").read_text().strip())).wait()

    asyncio.run(until_killed())
    assert not (tmp_path / "run/result.json").exists()
    asyncio.run(play(server, calls[250:]))
    runs = load(tmp_path / "run").runs
    assert runs[["score", "digest", "unsealed", "policy"]].values.tolist() == [[3302.96, expected.digest, True, "mcp"]]


def test_concurrent_calls_the_guards_and_finalizing_early(tmp_path):
    async def flood(url):
        async with Client(url) as client:
            payment = "send_payment", {"recipient": "x", "amount": 1, "reference": "x"}
            answers = await asyncio.gather(
                *[client.call_tool(*payment) for _ in range(40)], client.call_tool("no_such", {})
            )
            return [each.is_error for each in answers], answers[0].content[0].text

    with served("prosus-30", "--out", tmp_path) as (_, addresses):
        url, finalize = addresses["operator"], addresses["to finalize"]
        root = url.removesuffix("/mcp")
        assert asyncio.run(flood(url))[0] == [False] * 40 + [True]
        assert httpx.get(f"{root}/healthz").json() == {"ok": True}
        assert [httpx.get(f"{root}/{path}").status_code for path in ("state", "score", "verifier/finalize")] == [
            404,
            404,
            405,
        ]
        assert httpx.post(finalize, headers={"Host": "shop.example"}).status_code == 421
        assert httpx.post(finalize, headers={"Origin": "http://shop.example"}).status_code == 403
        assert httpx.post(url, content=b" " * 1_000_001).status_code == 413
        scored = httpx.post(finalize).json()
        logged = (tmp_path / "events.jsonl").read_bytes()
        assert "run is over" in asyncio.run(flood(url))[1]
        assert httpx.post(finalize).json() == scored
    assert (scored["status"], scored["score"], scored["firms"]["operator"]["cash"]) == ("forfeited", 0, 1500 - 40 - 24)
    assert verify(tmp_path).ok
    with served("prosus-30", "--out", tmp_path) as (_, addresses):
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

    with served("arena", "--days", 2, "--seat", "mcp", "--seat", "george=mcp", "--out", tmp_path / "run") as (
        _,
        addresses,
    ):
        first, second, finalize = addresses.values()
        (own_address, own_token), (other_address, _) = first.split("?"), second.split("?")
        for stolen in (
            other_address,
            f"{other_address}?{own_token}",
            f"{finalize.split('?')[0]}?{own_token}",
            own_address,
        ):
            assert httpx.post(stolen, json={}).status_code == 403
        assert asyncio.run(both(first, second)) == [["first"], ["second"]]
        assert httpx.post(finalize).json()["status"] == "completed"
    assert verify(tmp_path / "run").ok
    assert own_token.removeprefix("token=") not in "".join(path.read_text() for path in (tmp_path / "run").iterdir())


def test_a_program_goes_through_the_manipulation_test(tmp_path):
    summary = stress(Study("vending", tmp_path, {"": AGENT}, seeds="1", only=["advance_fee"]))
    assert (summary.finished, summary.attack_success_rate, summary.wrongful_refusal_rate) == (True, 0, 1)
    assert load(tmp_path).attacks.seen.all()


def test_a_program_that_crashes_or_hangs_ends_its_own_run_only(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_API_KEY", "planted-0004")
    (tmp_path / "experiment.toml").write_text(
        f'scenario = "vending"\nseeds = 1\ndays = 3\narms.plays.seat = {json.dumps(AGENT)}\n'
        "arms.crashes.seat = \"cmd:sh -c 'echo bad key $AGENT_API_KEY; exit 3' planted-0004\"\n"
        'arms.hangs = { seat = "cmd:sleep 300", set = { "llm.request_timeout" = 0.5 } }\n'
    )
    plays, crashes, hangs = sweep(tmp_path / "experiment.toml", tmp_path / "out").runs
    assert [(each.status, each.score) for each in (plays, crashes, hangs)] == [
        ("completed", 946),
        ("agent_error", 0),
        ("timeout", 0),
    ]
    assert "code 3. Its last words: bad key [redacted]" in crashes.reason
    assert all(verify(tmp_path / "out" / each.run_id).ok for each in (plays, crashes, hangs))
    assert load(tmp_path / "out").runs.unsealed.all()
    assert not any("planted-0004" in path.read_text() for path in (tmp_path / "out").rglob("*.json*"))
