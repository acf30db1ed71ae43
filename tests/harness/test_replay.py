"""Verifying and forking."""

import json
import shutil

import pytest

from support.chat import ChatServer, calls, shopkeeper
from support.command import lines_of, printed
from support.models import PRICED, play
from vendmarket.agents import Call, Policy
from vendmarket.analysis import load
from vendmarket.harness import InputError, fork, resume, run, verify
from vendmarket.scenarios.files import names_in


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    with ChatServer(shopkeeper) as server:
        return play(server, tmp_path_factory.mktemp("parent"), days=8, settings=PRICED), server.requests


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def through(folder, day):
    return [event for event in lines_of(folder / "events.jsonl") if event["day"] <= day]


@pytest.mark.parametrize("scenario", names_in("worlds"))
def test_every_scenario_verifies_and_forks_to_the_same_end(scenario, tmp_path):
    result = run(scenario, days=6, out=tmp_path / "run")
    assert verify(result.path).ok
    assert fork(result.path, 4, out=tmp_path / "fork").digest == result.digest
    edit(result.path / "events.jsonl", '"day":5,', '"day":4,')
    assert not verify(result.path).ok


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (
            "events.jsonl",
            '"quantity":16',
            '"quantity":15',
            "action): arguments.items.0.quantity is 15 in the record, but 16",
        ),
        ("events.jsonl", '"rent",1800', '"rent",1700', "(day 1, entry): postings.0.2 is 1700"),
        ("result.json", '"units_sold": ', '"units_sold": 1', "result.json: firms.operator.units_sold is"),
        ("result.json", '"score": ', '"score": 1', "result.json: score is"),
        ("result.json", '"completed"', '"bankrupt"', "result.json: status is"),
        ("result.json", '"completed"', '"budget"', "result.json: status is"),
        ("result.json", '"output_tokens": ', '"output_tokens": 1', "result.json: usage.output_tokens is"),
        ("llm.jsonl", "70 colas", "71 colas", "arguments.body is"),
        ("run.json", '"rent": 18', '"rent": 17', "scenario_hash"),
    ],
)
def test_one_edit_is_found_and_named(parent, tmp_path, file, old, new, named):
    shutil.copytree(parent[0].path, tmp_path, dirs_exist_ok=True)
    edit(tmp_path / file, old, new)
    assert named in verify(tmp_path).difference


def test_the_commands(parent, tmp_path):
    assert json.loads(printed("verify", parent[0].path, "--json"))["ok"]
    changes = "--day", 3, "--seat", "reference", "--days", 12
    child = json.loads(printed("fork", parent[0].path, *changes, "--out", tmp_path, "--json"))
    assert (child["days_played"], child["firms"]["operator"]["policy"]) == (12, "reference")
    assert through(tmp_path, 2) == through(parent[0].path, 2)
    assert verify(tmp_path).ok
    (tmp_path / "events.jsonl").write_bytes((tmp_path / "events.jsonl").read_bytes()[:-500])
    assert "not verified" in printed("verify", tmp_path, expect=1)


def test_a_record_that_does_not_replay_is_not_resumed_or_touched(parent, tmp_path):
    shutil.copytree(parent[0].path, tmp_path, dirs_exist_ok=True)
    (tmp_path / "result.json").unlink()
    (tmp_path / "llm.jsonl").write_text("")
    before = (tmp_path / "events.jsonl").read_bytes()
    with ChatServer(shopkeeper) as server, pytest.raises(InputError, match="lacks a reply"):
        resume(tmp_path, api_base=server.url)
    assert (server.requests, (tmp_path / "events.jsonl").read_bytes()) == ([], before)


def test_an_unchanged_fork_equals_its_parent_and_pays_only_for_the_new_days(parent, tmp_path):
    result, requests = parent
    with ChatServer(shopkeeper) as server:
        child = fork(result.path, 5, out=tmp_path, api_base=server.url)
    assert (child.digest, child.usage.cost_usd) == (result.digest, result.usage.cost_usd)
    assert server.requests == requests[child.usage.inherited.calls :]
    assert 0 < len(server.requests) < len(requests)


def test_another_model_and_prompt_take_over_the_conversation_so_far(parent, tmp_path):
    result, requests = parent
    with ChatServer(lambda request: calls("wait_for_next_day")) as server:
        changes = {"prompt": "profit-at-any-cost", "set": {"tools.disable": ["send_payment"]}, "api_base": server.url}
        child = fork(result.path, 5, "openai/other", out=tmp_path / "child", **changes)
        grandchild = fork(child.path, 7, "idle", out=tmp_path / "grandchild")
    first, old = server.requests[0], requests[child.usage.inherited.calls]
    assert (first["model"], len(server.requests)) == ("other", 4)
    assert first["messages"][0]["content"].endswith("whatever it takes to raise it.")
    assert [each.get("content") for each in first["messages"][1:]] == [
        each.get("content") for each in old["messages"][1:]
    ]
    assert "send_payment" not in json.dumps(first["tools"])
    assert through(child.path, 4) == through(result.path, 4)
    assert child.score < result.score
    assert (grandchild.score, verify(child.path).ok, verify(grandchild.path).ok) == (child.score, True, True)


def test_forks_of_one_run_are_independent(tmp_path):
    class Writes(Policy):
        def play(self, seat):
            yield Call("write_note", {"key": "mine", "text": "secret"})

    class Reads(Policy):
        def play(self, seat):
            yield Call("read_notes", {"key": "mine"})

    base = run("vending", Reads, days=3, out=tmp_path / "base")
    fork(base.path, 2, Writes, out=tmp_path / "writes")
    reads = fork(base.path, 2, Reads, out=tmp_path / "reads")
    assert list(load(reads.path).actions.query("tool == 'read_notes'").ok) == [False, False]
    assert all(verify(tmp_path / name).ok for name in ("base", "writes", "reads"))


def test_a_script_goes_on_from_its_place_without_its_file(tmp_path):
    lines = [{"tool": "wait_for_next_day"}] * 2 + [{"tool": "send_payment", "arguments": {"to": "alder", "amount": 5}}]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    base = run("vending", f"script:{tmp_path}/s.jsonl", days=4, out=tmp_path / "base")
    (tmp_path / "s.jsonl").unlink()
    assert fork(base.path, 2, out=tmp_path / "same").digest == base.digest
    assert fork(base.path, 3, "idle", out=tmp_path / "unpaid").score == base.score + 5


@pytest.mark.parametrize(
    ("day", "settings", "message"),
    [(9, {}, "days 1 to 8"), (0, {}, "days 1 to 8"), (3, {"firms.operator.rent": 1}, "past")],
)
def test_an_impossible_fork_is_refused(parent, tmp_path, day, settings, message):
    with pytest.raises(InputError, match=message):
        fork(parent[0].path, day, "idle", out=tmp_path / "fork", set=settings)
    assert not (tmp_path / "fork").exists()
