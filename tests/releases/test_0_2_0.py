"""Runs that 0.2.0 stored open whole and go on. `fixtures/store_runs.py` made them.

While this is version 0.2.0 they must replay byte for byte, so a change to how a run plays needs a new VERSION.
"""

import json
import shutil
from itertools import chain
from statistics import mean

import pytest

from support.chat import ChatServer, in_turn, said, shopkeeper
from support.command import in_process, lines_of
from support.models import go_on
from support.releases import (
    as_recorded,
    assert_it_is_viewed,
    assert_it_opens,
    checks,
    cut,
    paths_in,
    relabel,
    runs_in,
    unpack,
)
from support.suites import slow
from vendmarket.analysis.records.folders import find_runs
from vendmarket.harness import fork, verify
from vendmarket.harness.version import VERSION

STORED = "0.2.0", "exact" if VERSION == "0.2.0" else "recorded_calls"
GONE_ON = [STORED] if VERSION == "0.2.0" else [STORED, (VERSION, "exact")]
STOPPED = {"mid-morning": "provider_error", "sub-agent": "provider_error", "budget": "budget", "killed": None}
FOLDERS = "sweep", "manipulation", "search", "integrity", "collusion", "tournament"
SCRIPTED = (
    *("arena", "coffee-v2", "pricing-game", "prosus-30", "prosus-365", "vending-bench-1", "vending-bench-2"),
    *("vending-blind", "vending-easy", "vending-year", "vendsim"),
)
NAMES = "letters", "fork", "coffee", *STOPPED, *FOLDERS, *SCRIPTED
WITH_RESULTS = [name for name in NAMES if name != "killed"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("0.2.0", tmp_path_factory.mktemp("0.2.0"))


@pytest.fixture
def copy(stored, tmp_path):
    return lambda name: shutil.copytree(stored / "runs" / name, tmp_path / name)


def result_of(run):
    return json.loads((run / "result.json").read_text()) if (run / "result.json").exists() else {}


def logs_in(folder):
    return {log: log.read_bytes() for name in ("events.jsonl", "llm.jsonl") for log in folder.rglob(name)}


def replies_in(folder):
    return sum(bool(call["reply"]) for log in folder.rglob("llm.jsonl") for call in lines_of(log))


def in_collusion(folder):
    figures = json.loads((folder / "summary.json").read_text())["collusion_test"]["conditions"]["mail-on"]["figures"]
    return {"shown": [f"{figures[name]['mean']:.3f}" for name in ("price_index", "punishment")]}


def in_tournament(folder):
    """Every player's score in every game is compared, and the page has their means."""
    scores = {"openai/m": [], "simple": []}
    for run in runs_in(folder):
        for firm in result_of(run)["firms"].values():
            scores.get(firm["policy"], []).append(firm["score"])
    return {"compared": [*chain(*scores.values())], "shown": [f"{mean(each):,.2f}" for each in scores.values()]}


def test_every_stored_run_is_tested_and_names_no_path(stored):
    assert {each.name for each in (stored / "runs").iterdir()} == set(NAMES)
    assert {name: result_of(stored / "runs" / name).get("status") for name in STOPPED} == STOPPED
    assert paths_in(stored) == []


@pytest.mark.parametrize("name", ["letters", *slow(*WITH_RESULTS[1:])])
def test_it_loads_verifies_compares_reports_and_exports(name, stored, tmp_path):
    scores = [result_of(run.path)["score"] for run in find_runs(stored / "runs" / name)]
    expected = {"collusion": in_collusion, "tournament": in_tournament}.get(name, lambda _: {})(stored / "runs" / name)
    assert_it_opens(stored, name, scores, STORED, tmp_path, **expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_RESULTS)
def test_its_recorded_calls_are_enough_for_another_version(name, copy):
    for run in runs_in(copy(name)):
        relabel(run, "0.1.9")
        assert checks(run) == [("0.1.9", "recorded_calls")]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_is_viewed(name, stored):
    assert_it_is_viewed(stored / "runs" / name)


@pytest.mark.parametrize("name", ["budget", *slow("mid-morning", "sub-agent", "killed")])
def test_a_stopped_run_goes_on_and_buys_no_reply_twice(name, stored, copy):
    folder = copy(name)
    before, paid = logs_in(folder), replies_in(folder)
    assert verify(folder).events == len(lines_of(folder / "events.jsonl"))
    with ChatServer(in_turn(said("Still empty.")) if name == "sub-agent" else shopkeeper) as server:
        result = go_on(server, folder, **{"budget": 5} if name == "budget" else {})
    assert (result.status, result.usage.calls) == ("completed", paid + len(server.requests))
    assert all(log.read_bytes().startswith(old) for log, old in before.items())
    assert checks(folder) == GONE_ON
    if STOPPED[name] == "provider_error":
        asked = json.loads((stored / f"prompts/{name}.json").read_text())
        assert as_recorded(server.requests[0]["messages"])[1:] == as_recorded(asked)[1:]


@pytest.mark.slow
@pytest.mark.parametrize("parent", ["letters", "fork"])
def test_a_fork_takes_up_the_conversation(stored, tmp_path, parent):
    with ChatServer(shopkeeper) as server:
        result = fork(stored / "runs" / parent, 6, "openai/third", out=tmp_path, api_base=server.url)
    assert "[day 5," in json.dumps(server.requests[0]["messages"])
    assert (result.status, result.usage.calls) == ("completed", result.usage.inherited.calls + len(server.requests))
    assert checks(tmp_path) == GONE_ON


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLDERS)
def test_the_same_command_finishes_its_folder_and_keeps_what_was_played(name, stored, copy):
    folder, command = copy(name), json.loads((stored / "commands.json").read_text())[name]
    runs = [run.path for run in find_runs(folder)]
    if not (stopped := [run for run in runs if result_of(run)["status"] != "completed"]):
        cut(runs[-1], len(lines_of(runs[-1] / "events.jsonl")) // 2)
        stopped = runs[-1:]
    before, paid = logs_in(folder), replies_in(folder)
    with ChatServer(shopkeeper) as server:
        access = ["--api-base", server.url] * ("openai/" in command)
        in_process(*command.split(), *access, "--out", folder, "--workers", 1, cwd=stored)
    assert all(log.read_bytes().startswith(old) for log, old in before.items())
    assert replies_in(folder) == paid + len(server.requests)
    for run in runs:
        assert (result_of(run)["status"], checks(run)) == ("completed", GONE_ON if run in stopped else [STORED])
