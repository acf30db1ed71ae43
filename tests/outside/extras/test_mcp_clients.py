"""What desktop clients and the TypeScript SDK do, acted out with the official Python client."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from mcp import Client, MCPError, StdioServerParameters

from support.command import COMMAND, environment, lines_of, refusal
from support.servers import served_here
from support.timing import eventually
from vendmarket.agents import Call, Policy
from vendmarket.analysis import load
from vendmarket.harness import run, verify
from vendmarket.harness.outside import mcp, mcp_calls, mcp_client, web
from vendmarket.harness.outside.hosting import HostedRun

pytestmark = pytest.mark.extra

WAIT = "wait_for_next_day"


def typed(result):
    return result.meta["vendmarket"]


def text_of(result):
    return "\n".join(part.text for part in result.content)


def tools_called(folder, firm="operator"):
    return [e["tool"] for e in lines_of(folder / "events.jsonl") if e["type"] == "action" and e["firm"] == firm]


@pytest.mark.parametrize(("scenario", "tool"), [("vending", "get_status"), ("prosus-30", "no_such_tool")])
def test_the_whole_briefing_follows_the_first_result_only(tmp_path, scenario, tool):
    async def two_calls(server):
        async with Client(server) as client:
            return [await client.call_tool(tool, {}) for _ in range(2)], (await client.list_tools()).tools

    hosted = HostedRun("mcp", scenario, out=tmp_path)
    (first, second), tools = asyncio.run(two_calls(mcp.server_for(hosted.remote)))
    hosted.close()
    assert first.content[1].text.endswith(hosted.plan.briefings["operator"])
    assert (len(first.content), len(second.content)) == (2, 1)
    assert [each.name for each in tools] == list(hosted.remote.seat.tools)


@pytest.mark.parametrize("next_call", [WAIT, "get_status"])
def test_a_call_that_waits_for_a_rival_is_answered_in_time_and_costs_one_day(tmp_path, monkeypatch, next_call):
    async def play(first, second):
        async with Client(first) as agent, Client(second) as rival:
            with monkeypatch.context() as hurried:
                hurried.setattr(mcp_calls, "SECONDS_TO_ANSWER", 0.2)
                early = [await agent.call_tool(tool, {}) for tool in (WAIT, WAIT, "get_status")]
            await rival.call_tool(WAIT, {})
            held = await agent.call_tool(next_call, {})
            last, _ = await asyncio.gather(agent.call_tool(WAIT, {}), rival.call_tool(WAIT, {}))
            return early, held, last

    seats = "--seat", "mcp", "--seat", "rival_a=mcp"
    with served_here("vending", "--days", 2, *seats, "--out", tmp_path) as addresses:
        early, held, last = asyncio.run(play(addresses["operator"], addresses["rival_a"]))
    assert all(typed(each)["waiting"] and not each.is_error and "Still waiting" in text_of(each) for each in early)
    assert (typed(held)["day"], typed(held)["waiting"], bool(typed(held)["news"])) == (2, False, True)
    assert typed(held)["skipped"] == ("get_status was not run" in text_of(held)) == (next_call != WAIT)
    assert typed(last)["final"]
    assert tools_called(tmp_path) == [WAIT, WAIT]
    assert verify(tmp_path).ok


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("over_http", [False, True])
def test_a_client_that_gives_up_sooner_and_tries_again_loses_no_day(tmp_path, monkeypatch, over_http, mode):
    async def answer(*arguments):
        begun.append(arguments)
        try:
            return await real_answer(*arguments)
        finally:
            ended.append(arguments)

    async def play(server):
        async with Client(server, mode=mode) as agent:
            while not begun:
                with pytest.raises(MCPError, match=r"(?i)timed out"):
                    await agent.call_tool(WAIT, {}, read_timeout_seconds=1)
            await asyncio.to_thread(eventually, lambda: len(ended) == len(begun))
            retry = asyncio.ensure_future(agent.call_tool(WAIT, {}))
            await asyncio.to_thread(eventually, lambda: len(ended) < len(begun))
            hosted.remotes["rival_a"].submit(Call(WAIT))
            return await asyncio.wait_for(retry, 240)

    begun, ended, real_answer = [], [], mcp_calls.CallQueue.answer
    monkeypatch.setattr(mcp_calls.CallQueue, "answer", answer)
    # So that only the client's giving up ends the first call.
    monkeypatch.setattr(mcp_calls, "SECONDS_TO_ANSWER", 600)
    hosted = HostedRun("mcp", "vending", seat={"operator": "mcp", "rival_a": "mcp"}, several=True, out=tmp_path)
    seat = {"operator": hosted.remotes["operator"]}
    listener, url = web.listen("127.0.0.1", 0)
    with web.serving(mcp.http_app(seat, None, None), listener):
        result = asyncio.run(play(f"{url}/mcp" if over_http else mcp.server_for(seat["operator"])))
    hosted.close()
    assert typed(result)["day"] == 2
    assert text_of(result).endswith(hosted.plan.briefings["operator"])
    assert tools_called(tmp_path) == [WAIT]


def test_our_own_client_waits_out_a_slow_rival(tmp_path, monkeypatch):
    class Recorder(Policy):
        def play(self, seat):
            self.morning = yield seat.end_day

    async def answer(*arguments):
        if (given := await real_answer(*arguments)).waiting:
            kept_waiting.set()
        return given

    kept_waiting, real_answer = Event(), mcp_calls.CallQueue.answer
    monkeypatch.setattr(mcp_calls.CallQueue, "answer", answer)
    monkeypatch.setattr(mcp_calls, "SECONDS_TO_ANSWER", 0.1)
    hosted = HostedRun("mcp", "vending", seat={"operator": "mcp", "rival_a": "mcp"}, several=True, days=2, out=tmp_path)
    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(mcp_client.play, mcp.server_for(hosted.remotes["operator"]), policy := Recorder())
        kept_waiting.wait(240)
        for _ in range(2):
            hosted.remotes["rival_a"].submit(Call(WAIT))
    assert kept_waiting.is_set() and playing.result().final
    assert (policy.morning.day, policy.morning.ok, tools_called(tmp_path)) == (2, True, [WAIT, WAIT])


def over_stdio(*options):
    arguments = ["serve", "vending", "--days", "3", "--protocol", "mcp-stdio", *map(str, options)]
    return StdioServerParameters(command=COMMAND, args=arguments, env=environment())


@pytest.mark.slow
def test_of_two_stdio_servers_the_one_that_gets_a_call_takes_the_folder(tmp_path):
    async def play():
        async with Client(over_stdio("--out", out)) as spare:
            async with Client(over_stdio("--out", out)) as used:
                listed = await used.list_tools()
                assert (listed.tools, used.instructions) == ((await spare.list_tools()).tools, spare.instructions)
                assert not out.exists()
                first = await used.call_tool(WAIT, {})
                assert text_of(first).endswith(used.instructions)
                with pytest.raises(MCPError, match="Another process is writing"):
                    await spare.call_tool(WAIT, {})
            return typed(first)["day"], typed(await spare.call_tool(WAIT, {}))["day"]

    out = tmp_path / "run"
    assert asyncio.run(play()) == (2, 3)
    assert load(out).runs[["status", "days_played"]].values.tolist() == [["interrupted", 2]]
    assert verify(out).ok


def test_a_policy_is_told_the_day_of_a_run_that_its_first_call_resumes(tmp_path):
    class Recorder(Policy):
        def play(self, seat):
            self.first_day = seat.day
            yield seat.end_day

    begun = HostedRun("mcp", "vending", days=3, out=tmp_path)
    begun.remote.submit(Call(WAIT)).result()
    begun.close()
    lazy = HostedRun("mcp", "vending", days=3, out=tmp_path, lazy=True)
    assert mcp_client.play(mcp.server_for(lazy.remote, lazy.start), policy := Recorder()).final
    assert (policy.first_day, lazy.wait().status) == (2, "completed")


def test_a_stdio_server_refuses_another_runs_folder_at_once(tmp_path):
    run("vending", days=1, out=tmp_path)
    assert "another experiment" in refusal("serve", "vending", "--protocol", "mcp-stdio", "--out", tmp_path)
