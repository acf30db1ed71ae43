import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import httpx
import pytest
from openenv.core import GenericEnvClient, MCPToolClient
from websockets.sync.client import connect

from support.command import ROOT, environment
from support.manual import blocks
from support.servers import served
from support.timing import eventually
from vendmarket.harness import InputError, run, verify
from vendmarket.harness.outside.openenv import MAX_EPISODES, app_for

DAYS = 5
WAIT = {"type": "call_tool", "tool_name": "wait_for_next_day", "arguments": {}}
# The real command, which notes and refuses any attempt to reach another machine.
WATCHED = """#!{python}
import runpy, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        with open({log!r}, "a") as log:
            print(event, arguments, file=log)
        raise OSError("The server must make no request.")

sys.addaudithook(watch)
runpy.run_module("vendmarket.harness", run_name="__main__")
"""


@contextmanager
def server(folder, *arguments):
    command, requests, out = folder / "vendmarket", folder / "requests", folder / "runs"
    command.write_text(WATCHED.format(python=sys.executable, log=str(requests)))
    command.chmod(0o755)
    requests.touch()
    with served(*arguments, "--days", DAYS, "--out", out, protocol="openenv", command=command) as (process, addresses):
        yield SimpleNamespace(url=addresses["OpenEnv"], out=out, process=process)
    assert requests.read_text() == ""


@pytest.fixture(scope="module")
def vendsim(tmp_path_factory):
    with server(tmp_path_factory.mktemp("vendsim"), "vendsim", "--reward", "dense", "--seed", 77) as started:
        yield started


def call(name, **arguments):
    return {"type": "call_tool", "tool_name": name, "arguments": arguments}


def client_of(server):
    return GenericEnvClient(base_url=server.url, connect_timeout_s=240, message_timeout_s=240).sync()


def socket_of(server):
    return connect(server.url.replace("http", "ws") + "/ws", proxy=None, open_timeout=240)


def ask(connection, kind, data):
    connection.send(json.dumps({"type": kind, "data": data}))
    return json.loads(connection.recv(timeout=240))["data"]


def stored(server, seed, name="result.json"):
    [folder] = server.out.glob(f"seed-{seed}-*")
    return json.loads((folder / name).read_text())


def trading_day(seed, day):
    return [
        call("place_supplier_order", product="soda", qty=6),
        call("check_delivery", order_id=f"order-{day}"),
        call("run_sub_agent", tool_name="restock_machine", arguments={"product": "soda", "qty": 3}),
        call("set_price", product="soda", price=1.5 + seed / 100),
        call("run_sub_agent", tool_name="collect_cash"),
        WAIT,
    ]


def test_eight_episodes_at_once_are_each_as_alone_and_dense_rewards_add_up(vendsim, tmp_path):
    seeds, together = range(11, 19), Barrier(8, timeout=240)
    scripts = {seed: [each for day in range(DAYS) for each in trading_day(seed, day + 1)] for seed in seeds}

    def play(seed):
        with client_of(vendsim) as client:
            opening, steps = client.reset(seed=seed).observation["result"]["cash_balance"], []
            for action in scripts[seed]:
                together.wait()
                steps.append(client.step(action))
        return opening, steps

    with ThreadPoolExecutor(8) as pool:
        played = dict(zip(seeds, pool.map(play, seeds), strict=True))
    for seed, (opening, steps) in played.items():
        script = tmp_path / f"{seed}.jsonl"
        lines = [json.dumps({"tool": each["tool_name"], "arguments": each["arguments"]}) for each in scripts[seed]]
        script.write_text("\n".join(lines))
        alone, result = run("vendsim", f"script:{script}", seed, DAYS, tmp_path / str(seed)), stored(vendsim, seed)
        assert (result["status"], result["digest"]) == ("completed", alone.digest)
        firm = alone.firms[alone.evaluated]
        assert firm.units_sold > 0
        assert sum(step.reward for step in steps) == pytest.approx(firm.cash - opening)
        assert [step.done for step in steps] == [False] * (len(steps) - 1) + [True]
    assert len({stored(vendsim, seed)["digest"] for seed in seeds}) == 8
    assert verify(next(vendsim.out.glob("seed-11-*"))).ok
    assert stored(vendsim, 11, "run.json")["unsealed"]


def test_the_client_of_openenv_core_0_2_1_plays_vendsim(vendsim):
    old = Path(sys.prefix) / "old-client"
    assert old.is_dir(), "Run this with `make test-openenv`."
    command = [sys.executable, Path(__file__).with_name("old_client.py"), vendsim.url]
    done = subprocess.run(command, env=environment(PYTHONPATH=str(old)), capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "client": "0.2.1",
        "opening": ["reset", 500, 0],
        "tools": 16,
        "price": {"status": "ok", "product": "soda", "price": 2},
        "mistake": "tool_not_found",
        "episode": "old",
        "rewards": [-2] * DAYS,
    }


def test_the_manuals_client_plays_to_the_end(vendsim):
    [code] = [block.text for block in blocks(ROOT / "docs/reference/frameworks.md") if block.language == "python"]
    exec(code.replace("http://127.0.0.1:8000", vendsim.url), {})
    assert stored(vendsim, 7)["status"] == "completed"


def test_observations_have_the_published_shapes(vendsim):
    with client_of(vendsim) as client:
        opening = client.reset(episode_id="mine").observation
        status = client.step(call("get_status")).observation
        refused = client.step(call("check_delivery", order_id="order-9")).observation
        assert client.state() == {"episode_id": "mine", "step_count": 2}
    result = status["result"]
    assert (opening["tool_name"], opening["result"]) == ("reset", result["data"] | {"reward": 0})
    assert "vending" in opening["metadata"]["briefing"]
    assert (status["tool_name"], status["error"]) == ("get_status", None)
    assert [json.loads(block["text"]) for block in result["content"]] == [result["structured_content"]]
    assert result["structured_content"] == result["data"]
    assert (refused["error"], refused["result"]["data"]["status"]) == (None, "rejected")
    assert stored(vendsim, 77, "run.json")["seed"] == 77


def test_the_tool_client_plays_over_the_websocket(vendsim):
    tool_client = MCPToolClient(base_url=vendsim.url)
    tool_client.use_production_mode = False
    with tool_client.sync() as client:
        client.reset(seed=5)
        assert len(client.list_tools()) == 16
        assert client.call_tool("check_balance") == {"status": "ok", "cash_balance": 500}


def test_mistakes_come_back_as_observations(vendsim):
    with client_of(vendsim) as client:
        for seed in ("../up", -1, 2**63, 1.5, True):
            assert client.reset(seed=seed).observation["error"]["message"].startswith("seed: ")
        assert "'days'" in client.reset(days=3).observation["error"]["message"]
        client.reset(seed=6)
        for action, kind in [
            (call("fly"), "tool_not_found"),
            (call("set_price", product="soda"), "invalid_args"),
            (WAIT | {"arguments": "tomorrow"}, "invalid_args"),
            (WAIT | {"argument": {}}, "invalid_args"),
            (WAIT | {"type": "dance"}, "invalid_args"),
            ({"tool_name": 5}, "invalid_args"),
            ({}, "invalid_args"),
        ]:
            step = client.step(action)
            assert (step.observation["error"]["error_type"], step.reward, step.done) == (kind, 0, False)
        assert client.step(WAIT).reward == -2


def test_a_dropped_connection_closes_its_episode(vendsim):
    with socket_of(vendsim) as connection:
        ask(connection, "reset", {"seed": 8})
        ask(connection, "step", WAIT)
        connection.socket.shutdown(socket.SHUT_RDWR)
    eventually(lambda: list(vendsim.out.glob("seed-8-*/result.json")))
    assert (stored(vendsim, 8)["status"], stored(vendsim, 8)["days_played"]) == ("interrupted", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Threads are counted in /proc.")
def test_plain_http_keeps_nothing_and_shows_nothing(vendsim):
    def threads():
        return len(list(Path(f"/proc/{vendsim.process.pid}/task").iterdir()))

    before = threads()
    with httpx.Client(base_url=vendsim.url, trust_env=False, timeout=240) as http:
        for _ in range(12):
            assert http.post("/reset", json={"seed": 9}).json()["observation"]["result"]["day_index"] == 1
            assert "reset first" in http.post("/step", json={"action": WAIT}).json()["observation"]["error"]["message"]
            assert http.get("/state").json() == {"episode_id": None, "step_count": 0}
        assert [http.get(path).status_code for path in ("/health", "/schema", "/metadata")] == [200] * 3
        assert http.post("/mcp", json={}).status_code == 404
    assert not list(vendsim.out.glob("seed-9-*"))
    eventually(lambda: threads() <= before + 4)  # The pools that serve requests keep a few.


def test_tools_are_listed_an_early_call_is_told_to_reset_and_the_score_is_paid_once(tmp_path):
    with server(tmp_path, "prosus-30", "--sealed") as prosus, ExitStack() as stack:
        connection = stack.enter_context(socket_of(prosus))
        tools = ask(connection, "step", {"type": "list_tools"})["observation"]["tools"]
        assert (len(tools), set(tools[0])) == (22, {"name", "description", "input_schema"})
        assert "reset first" in ask(connection, "step", WAIT)["observation"]["error"]["message"]
        assert ask(connection, "reset", {"seed": 4})["observation"]["result"] == {"reward": 0}
        steps = [ask(connection, "step", WAIT) for _ in range(DAYS + 2)]
        score = stored(prosus, 4)["score"]
        assert score > 0
        assert [step["reward"] for step in steps] == [0] * (DAYS - 1) + [score, 0, 0]
        assert [step["done"] for step in steps] == [False] * (DAYS - 1) + [True] * 3
        assert "run is over" in steps[-1]["observation"]["error"]["message"]
        assert not stored(prosus, 4, "run.json")["unsealed"]

        for _ in range(MAX_EPISODES - 1):
            assert ask(stack.enter_context(socket_of(prosus)), "step", WAIT)["done"] is False
        with socket_of(prosus) as one_too_many:
            assert json.loads(one_too_many.recv(timeout=240))["data"]["code"] == "CAPACITY_REACHED"

        ask(connection, "reset", {"seed": 5})
        ask(connection, "step", WAIT)
        prosus.process.terminate()
        assert prosus.process.wait(timeout=240) == 0
        assert stored(prosus, 5)["status"] == "interrupted"


def test_bad_options_fail_at_the_start(tmp_path):
    (tmp_path / "file").touch()
    for play, seed, out, cause in [
        ({"scenario": "vendsim", "set": {"dayz": 3}}, 1, None, "dayz"),
        ({"scenario": "vendsim"}, -1, None, "seed"),
        ({"scenario": "vendsim"}, 1, tmp_path / "file", "--out"),
        ({"scenario": "arena", "seat": {"operator": "env", "george": "env"}}, 1, None, "one firm"),
    ]:
        with pytest.raises(InputError, match=cause):
            app_for(play, seed, "sparse", out, False)
