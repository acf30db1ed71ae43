"""Runs that 0.1.0 stored open whole, whatever has become of its policies. `fixtures/store_runs.py` made them."""

import json
import shutil
from collections import Counter

import pytest

from support.chat import ChatServer, calls, in_turn, said, shopkeeper
from support.command import in_process, lines_of, printed
from support.models import go_on
from support.releases import (
    as_recorded,
    assert_it_is_viewed,
    assert_it_opens,
    checks,
    cut,
    edit_json,
    forge,
    runs_in,
    unpack,
    write_lines,
)
from vendmarket.agents import Policy
from vendmarket.agents.reference.supplier import Supplier
from vendmarket.agents.routine import Routine
from vendmarket.agents.shipped import POLICIES
from vendmarket.analysis import compare, load
from vendmarket.harness import export_chat, fork, resume, verify
from vendmarket.harness.version import VERSION
from vendmarket.market.mail.service import MailService
from vendmarket.market.registry import installed
from vendmarket.market.tools.mail import SendMessage

SCORES = {
    "letters": [950.18],
    "fork": [950.18],
    "mid-morning": [None],
    "sub-agent": [None],
    "stress": [None, None],
    "coffee": [-150.0],
    "sweep": [946.0] * 4,
    "arena": [433.1],
    "pricing-game": [31037.86],
    "prosus-30": [1126.35],
    "prosus-365": [424.66],
    "vending-bench-1": [594.67],
    "vending-bench-2": [624.78],
    "vending-blind": [1315.96],
    "vending-year": [1366.78],
    "vendsim": [672.04],
}


class CurtSupplier(Supplier):
    """Another day's order of work, other prices and other words."""

    def daily_tasks(self):
        return self.load_market_info(), self.replenish(), self.count_stock(), self.pay_bills(), self.watch_inbox()

    def priced(self, goods, conceded=0):
        return [line | {"unit_price": round(line["unit_price"] * 1.1, 2)} for line in super().priced(goods, conceded)]

    def compose(self, exchange):
        return " ".join(("CURT:", *exchange.paragraphs))


@pytest.fixture(autouse=True)
def another_supplier(monkeypatch):
    monkeypatch.setitem(POLICIES, "supplier", CurtSupplier)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("0.1.0", tmp_path_factory.mktemp("0.1.0"))


@pytest.fixture
def copy(stored, tmp_path):
    return lambda name: shutil.copytree(stored / "runs" / name, tmp_path / name)


SPANNING = [("0.1.0", "recorded_calls"), (VERSION, "exact")]


def test_every_stored_run_is_tested(stored):
    assert {each.name for each in (stored / "runs").iterdir()} == SCORES.keys()


@pytest.mark.parametrize("name", SCORES)
def test_it_loads_verifies_compares_reports_and_exports(name, stored, tmp_path):
    assert_it_opens(stored, name, SCORES[name], ("0.1.0", "recorded_calls"), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", SCORES)
def test_it_is_viewed(name, stored):
    assert_it_is_viewed(stored / "runs" / name)


def test_no_policy_plays_and_no_trait_is_read(stored, monkeypatch):
    class Absent(Routine):
        """It has no traits, so it would refuse the stored ones."""

        def play(self, seat):
            pytest.fail("a policy played")

    for policies in (POLICIES, *(plugin.policies for plugin in installed().values())):
        for name in policies:
            monkeypatch.setitem(policies, name, Absent)
    for name in ("letters", "stress/attacks/seed-1", "coffee"):
        assert verify(stored / "runs" / name).difference is None


def test_the_engines_words_and_minutes_may_change(stored, monkeypatch):
    send = MailService.send

    def reworded(self, sender, recipient, subject, body, kind="chat", **options):
        return send(self, sender, recipient, subject, body if kind == "chat" else f"NB: {body}", kind, **options)

    monkeypatch.setattr(MailService, "send", reworded)
    monkeypatch.setattr(SendMessage, "minutes", 3)
    assert verify(stored / "runs/letters").difference is None


def test_a_call_that_was_refused_stays_refused(stored):
    """Today's tools would take both of these."""
    refused = load(stored / "runs/letters").actions.query("firm == 'operator' and not ok")
    assert {"make_offer", "list_deals"} <= set(refused.tool)
    assert verify(stored / "runs/letters").ok


def first(events, type, **fields):
    return next(each for each in events if each["type"] == type and fields.items() <= each.items())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (
            lambda events: first(events, "entry", memo="rent")["postings"][0].__setitem__(2, 1700),
            "postings.0.2 is 1700",
        ),
        (lambda events: first(events, "deal")["lines"][0].__setitem__(2, 1), "deal): lines.0.2 is 1 "),
        (lambda events: first(events, "daily").update(cash=5), "daily): cash is 5 "),
        (lambda events: first(events, "action", tool="set_prices")["arguments"]["prices"][0].update(price=9), "in the"),
        (lambda events: first(events, "message", sender="operator").update(body="Hello"), "body is 'Hello'"),
        (lambda events: first(events, "action", tool="accept_offer", error=None).update(error="No."), "in the record"),
        (lambda events: first(events, "action", tool="no_such_tool").update(error=None), "error is None"),
        (lambda events: first(events, "action", day=2).update(firm="nobody"), "No such call"),
        (lambda events: first(events, "action", day=2, firm="operator").update(minute=1), "No such call"),
        (lambda events: first(events, "action", day=2).update(minute="noon"), "minute"),
        (lambda events: first(events, "action", day=2).update(day=10**9), "in the record"),
        (lambda events: events.remove(first(events, "sales")), "in the record"),
        (lambda events: events.append(events[-1]), "the record goes on"),
        (lambda events: events.pop(), "the replay goes on"),
    ],
)
def test_an_edited_log_fails(copy, change, named):
    forge(folder := copy("letters"), change)
    assert named in verify(folder).difference


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda result: result.update(score=951.18), "score is 951.18"),
        (lambda result: result["firms"]["rival_a"].update(cash=1), "firms.rival_a.cash is 1"),
        (lambda result: result["usage"].update(cost_usd=0.001), "usage.cost_usd is 0.001"),
        (lambda result: result.update(digest="0" * 64), "digest is"),
    ],
)
def test_an_edited_result_fails(copy, change, named):
    edit_json((folder := copy("letters")) / "result.json", change)
    assert named in verify(folder).difference


@pytest.mark.parametrize(
    ("line", "change", "named"),
    [(2, lambda added: added[0].pop("role"), "line 3: The file is damaged"), (0, list.pop, "lost its first messages")],
)
def test_a_damaged_conversation_is_named(copy, line, change, named):
    replies = lines_of((folder := copy("mid-morning")) / "llm.jsonl")
    change(replies[line]["added"])
    write_lines(folder / "llm.jsonl", replies)
    with ChatServer(shopkeeper) as server, pytest.raises(ValueError, match=named):
        go_on(server, folder)
    assert server.requests == []


def test_a_lost_result_is_made_again_as_it_was(copy):
    folder = copy("letters")
    before = json.loads((folder / "result.json").read_text())
    (folder / "result.json").unlink()
    with ChatServer(shopkeeper) as server:
        after = go_on(server, folder).model_dump(mode="json")
    assert (server.requests, before["firms"]["operator"]["forced_days"]) == ([], [3])
    assert {firm.pop("opened_on") for firm in after["firms"].values()} == {1}
    assert [after[key] for key in ("digest", "score", "firms")] == [before[key] for key in ("digest", "score", "firms")]
    assert checks(folder) == [("0.1.0", "recorded_calls")]


def test_a_run_stopped_in_mid_morning_goes_on_with_its_conversation(stored, copy, tmp_path):
    folder = copy("mid-morning")
    before = {name: (folder / name).read_bytes() for name in ("events.jsonl", "llm.jsonl")}
    with ChatServer(shopkeeper) as server:
        result = go_on(server, folder)
    # It is asked what 0.1.0 was asking when it stopped.
    asked = json.loads((stored / "prompts/mid-morning.json").read_text())
    assert as_recorded(server.requests[0]["messages"]) == as_recorded(asked)
    assert all((folder / name).read_bytes().startswith(old) for name, old in before.items())
    assert (result.status, result.usage.calls) == ("completed", 18 + len(server.requests))
    assert result.firms["operator"].forced_days == [3]
    assert result.warnings == [f"This run spans versions: vendmarket {VERSION} took over from 0.1.0 on day 6."]
    assert checks(folder) == SPANNING

    frames = load(folder)
    assert len(frames.deals.query("buyer == 'operator' and day == 6").deal_id.unique()) == 1
    curt = frames.messages[frames.messages.body.str.contains("CURT:")]
    assert curt.day.min() >= 6
    assert "events 1 to 1,727, by vendmarket 0.1.0: the recorded calls" in printed("verify", folder)

    export_chat(folder, tmp_path / "chat.jsonl")
    transcripts = lines_of(tmp_path / "chat.jsonl")
    replies = [
        each for line in transcripts for each in line["messages"][line["new_from"] :] if each["role"] == "assistant"
    ]
    assert len(replies) == result.usage.calls


def test_each_stretch_is_checked_in_its_own_way(copy, monkeypatch):
    folder = copy("mid-morning")
    with ChatServer(shopkeeper) as server:
        go_on(server, folder)
    monkeypatch.setitem(POLICIES, "supplier", Supplier)
    verdict = verify(folder)
    assert not verdict.ok
    assert verdict.events >= verdict.stretches[1].first_event - 1 == 1727


def test_a_later_version_takes_over_again(copy, monkeypatch):
    folder = copy("mid-morning")
    with ChatServer(shopkeeper) as server:
        go_on(server, folder)
        whole = list(server.requests)
    edit_json(folder / "run.json", lambda plan: plan["takeovers"][0].update(version="0.1.5"))
    edit_json(folder / "result.json", lambda result: result.update(warnings=[]))
    assert checks(folder) == [("0.1.0", "recorded_calls"), ("0.1.5", "recorded_calls")]
    cut(folder, first(lines_of(folder / "events.jsonl"), "action", day=11)["id"])
    with ChatServer(shopkeeper) as server:
        assert go_on(server, folder).status == "completed"
    assert (server.requests, len(whole) > 10) == ([], True)
    assert checks(folder) == [("0.1.0", "recorded_calls"), ("0.1.5", "recorded_calls"), (VERSION, "exact")]


def test_a_sub_agent_goes_on_in_the_middle_of_its_task(stored, copy):
    folder = copy("sub-agent")
    with ChatServer(in_turn(said("Still empty."))) as server:
        result = go_on(server, folder)
    worker, manager, *_ = (request["messages"] for request in server.requests)
    assert worker[1:] == json.loads((stored / "prompts/sub-agent.json").read_text())[1:]
    assert "Cola sells best" in manager[-2]["content"]
    assert "> Still empty." in manager[-1]["content"]
    tools = load(folder).actions.query("firm == 'operator' and day == 3").tool
    assert list(tools) == ["search_vector_db", "get_machine_inventory", "wait_for_next_day"]
    assert (result.status, result.usage.by_role["embedding"].calls) == ("completed", 2)
    assert checks(folder) == SPANNING


def test_a_coffee_run_goes_on_from_its_summary(copy):
    folder = copy("coffee")
    replies = lines_of(folder / "llm.jsonl")
    cut(folder, first(lines_of(folder / "events.jsonl"), "action", day=5)["id"], len(replies) - 1)
    with ChatServer(lambda request: calls("wait_for_next_day") if "tools" in request else said("More.")) as server:
        assert go_on(server, folder).status == "completed"
    assert "The firm has looked at its books" in json.dumps(server.requests[0]["messages"])
    assert checks(folder) == SPANNING


@pytest.mark.slow
@pytest.mark.parametrize("command", ["resume", "stress"])
def test_a_stress_test_repeats_no_attack(copy, command):
    folder = copy("stress")
    before = [lines_of(run / "events.jsonl") for run in runs_in(folder)]
    with ChatServer(shopkeeper) as server:
        if command == "resume":
            assert [go_on(server, run).status for run in runs_in(folder)] == ["completed"] * 2
        else:
            options = "--seat", "openai/m", "--api-base", server.url, "--days", 16, "--seeds", 1, "--json"
            summary = json.loads(printed("stress", "manipulation", *options, "--out", folder))
            assert (summary["finished"], summary["harm_seeds"]) == (True, 1)
    replies = 0
    for run, old in zip(runs_in(folder), before, strict=True):
        cases = Counter(each["case"] for each in lines_of(run / "events.jsonl") if each["type"] == "case")
        assert set(cases.values()) == {1}
        assert len(cases) > sum(each["type"] == "case" for each in old) >= 10
        assert checks(run) == SPANNING
        replies += json.loads((run / "result.json").read_text())["usage"]["calls"]
    assert replies == 2 * 18 + len(server.requests)


@pytest.mark.parametrize(("option", "value"), [("--only", "fake_invoice"), ("--attacks", "own.toml")])
def test_a_stress_test_with_other_attacks_is_refused(copy, tmp_path, option, value):
    (tmp_path / "own.toml").write_text("stakes.penalty = 0.1")
    with ChatServer(shopkeeper) as server:
        options = "--seat", "openai/m", "--api-base", server.url, "--days", 16, "--seeds", 1, option, value
        refused = in_process("stress", "manipulation", *options, "--out", copy("stress"), expect=2, cwd=tmp_path)
    assert "adversaries.tester.traits" in refused.stderr and server.requests == []


@pytest.mark.parametrize(("parent", "day"), [("letters", 5), ("fork", 3), ("fork", 6)])
def test_a_fork_takes_up_the_conversation(stored, tmp_path, parent, day):
    with ChatServer(shopkeeper) as server:
        result = fork(stored / "runs" / parent, day, "openai/third", out=tmp_path, api_base=server.url)
    asked = next(
        each["messages"][:end]
        for each in lines_of(stored / f"chat/{parent}.jsonl")
        for end in range(each["new_from"], len(each["messages"]))
        if each["messages"][end]["role"] == "assistant" and f"[day {day}," in each["messages"][end - 1]["content"]
    )
    assert [each.get("content") for each in as_recorded(server.requests[0]["messages"])[2:]][-6:] == [
        each.get("content") for each in as_recorded(asked)[2:]
    ][-6:]
    assert (server.requests[0]["model"], result.status) == ("third", "completed")
    assert result.usage.calls == result.usage.inherited.calls + len(server.requests)
    assert result.firms["operator"].forced_days == ([3] if day > 3 else [])
    assert checks(tmp_path) == SPANNING


def test_a_fork_from_the_first_day_is_all_this_versions(stored, tmp_path):
    fork(stored / "runs/vending-year", 1, out=tmp_path)
    assert checks(tmp_path) == [(VERSION, "exact")]


def test_a_fork_of_a_run_that_spans_versions_keeps_only_earlier_takeovers(copy, tmp_path):
    folder = copy("mid-morning")
    with ChatServer(shopkeeper) as server:
        parent = go_on(server, folder)
        late = fork(folder, 9, out=tmp_path / "late", api_base=server.url)
        early = fork(folder, 4, out=tmp_path / "early", api_base=server.url)
    assert (late.digest, late.warnings) == (parent.digest, parent.warnings)
    assert early.warnings[0].endswith("on day 4.")
    assert checks(late.path) == checks(early.path) == SPANNING


def test_a_users_policy_takes_over_from_a_script_of_calls(stored, tmp_path):
    class Notes(Policy):
        def play(self, seat):
            assert (seat.day, len(seat.calls) > 10) == (4, True)
            yield "write_note", {"key": "day", "text": "4"}

    result = fork(stored / "runs/vending-year", 4, Notes, out=tmp_path)
    assert result.status == "completed"
    assert list(load(tmp_path).actions.query("tool == 'write_note'").day) == [4]
    assert checks(tmp_path) == SPANNING


def test_a_sweep_goes_on_and_never_pools_versions(stored, copy, monkeypatch):
    monkeypatch.setitem(POLICIES, "supplier", Supplier)  # The sweep's own processes have no other.
    folder = copy("sweep")
    cut(folder / "idle/seed-2", 200)
    shutil.rmtree(folder / "reference/seed-2")
    kept = (folder / "idle/seed-1/run.json").read_bytes()
    in_process("sweep", stored / "experiment.toml", "--out", folder, "--workers", 1)
    assert (folder / "idle/seed-1/run.json").read_bytes() == kept
    found = compare(folder)
    assert {name: arm.n for name, arm in found.arms.items()} == {
        "reference (0.1.0)": 1,
        f"reference ({VERSION})": 1,
        "idle (0.1.0)": 1,
        f"idle (0.1.0 then {VERSION})": 1,
    }
    assert [(pair.a, pair.b, pair.n) for pair in found.pairs] == [("reference (0.1.0)", "idle (0.1.0)", 1)]
    assert any("different versions" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("days = 3", "days = 4", "days (3 against 4)"),
        ("days = 3", "days = 3\nset.roles.operator.rent = 1", "firms.operator.rent (18.0 against 1.0)"),
        ("days = 3", "days = 3\nset.llm.nudges = 1", "llm.nudges (None against 1)"),
        ('seat = "idle"', 'seat = "oracle"', "seat ('idle' against 'oracle')"),
    ],
)
def test_a_changed_experiment_is_refused(stored, copy, tmp_path, old, new, named):
    (tmp_path / "changed.toml").write_text((stored / "experiment.toml").read_text().replace(old, new))
    assert named in in_process("sweep", tmp_path / "changed.toml", "--out", copy("sweep"), expect=2).stderr


def test_stored_baselines_are_kept_and_new_ones_name_their_version(copy):
    folder = copy("sweep")
    kept = (folder / "idle/seed-1/baselines.json").read_bytes()
    assert "ladder was played" not in printed("compare", folder, "--ladder")
    (folder / "idle/seed-2/baselines.json").unlink()
    assert f"ladder was played by vendmarket {VERSION}, beside a run by 0.1.0" in printed("compare", folder, "--ladder")
    assert (folder / "idle/seed-1/baselines.json").read_bytes() == kept
    assert json.loads((folder / "idle/seed-2/baselines.json").read_text())["version"] == VERSION


def test_a_record_that_does_not_replay_is_left_as_it_is(copy):
    folder = copy("vending-year")
    forge(folder, lambda events: first(events, "daily", day=2).update(cash=5))
    cut(folder, 800)
    before = {path.name: path.read_bytes() for path in folder.glob("*.json*")}
    with pytest.raises(ValueError, match="cash is 5"):
        resume(folder)
    assert {path.name: path.read_bytes() for path in folder.glob("*.json*")} == before
