import json
import shutil
from itertools import pairwise

import pytest
from typer.testing import CliRunner

from support.chat import ChatServer, calls, error, fault_in, in_turn, said
from support.command import lines_of
from support.models import play
from vendmarket.agents import Call, Policy
from vendmarket.agents.llm.history import tokens_in
from vendmarket.agents.llm.replies import portable
from vendmarket.harness import Environment, InputError, fork, run
from vendmarket.harness.api.chat_export import export_chat
from vendmarket.harness.cli import app


def exported(folder, **options):
    out = folder.parent / "chat.jsonl"
    count = export_chat(folder, out, **options)
    lines = lines_of(out)
    assert len(lines) == count
    return lines


def new_calls(lines):
    return [
        (call["function"]["name"], json.loads(call["function"]["arguments"]))
        for line in lines
        for message in line["messages"][line["new_from"] :]
        for call in message.get("tool_calls", ())
    ]


def recorded_calls(folder, firm):
    events = lines_of(folder / "events.jsonl")
    return [(each["tool"], each["arguments"]) for each in events if each["type"] == "action" and each["firm"] == firm]


def as_sent(messages):
    """The client leaves out a content of null."""
    return [{key: value for key, value in portable(each).items() if value is not None} for each in messages]


@pytest.mark.parametrize("memory", ["window", "sliding", "summary", "notes"])
def test_a_models_transcripts_are_the_conversations_that_it_saw(tmp_path, memory):
    answered = []

    def respond(request):
        if "tools" not in request:
            return said("Prices were set.")
        note = "write_note", {"key": "plan", "text": f"{len(answered)} " + "word " * 120}
        answered.append((request, calls(note, "wait_for_next_day") if len(answered) % 2 else calls(note)))
        return answered[-1][1]

    settings = {"llm.memory": memory, "llm.context_tokens": 2000, "llm.keep_last": 2, "llm.turn_note": "Turn {turn}"}
    with ChatServer(respond) as server:
        play(server, tmp_path / "run", "pricing-game", 5, settings)
    whole = [as_sent([*request["messages"], reply]) for request, reply in answered]
    expected = [each for each, later in pairwise([*whole, []]) if later[: len(each)] != each]

    lines = exported(tmp_path / "run")
    assert 1 < len(lines) < len(answered)
    assert [as_sent(line["messages"]) for line in lines] == expected
    assert all((line["tools"], line["policy"]) == (answered[0][0]["tools"], "openai/m") for line in lines)
    assert new_calls(lines) == recorded_calls(tmp_path / "run", "firm_a")


def test_a_script_reads_what_a_model_that_made_its_calls_reads(tmp_path):
    moves = [("set_price", {"price": 1.8}), ("set_price", {"price": "dear"}), ("wait_for_next_day", {})] * 2
    (tmp_path / "moves.jsonl").write_text("\n".join(json.dumps({"tool": t, "arguments": a}) for t, a in moves))
    run("pricing-game", f"script:{tmp_path / 'moves.jsonl'}", days=2, out=tmp_path / "run")
    with ChatServer(in_turn(*map(calls, moves))) as server:
        play(server, tmp_path / "model", "pricing-game", 2)
    [line], request = exported(tmp_path / "run"), server.requests[-1]
    assert [each["content"] for each in line["messages"][:-2]] == [each.get("content") for each in request["messages"]]
    assert line["tools"] == request["tools"]
    assert line["messages"][-1]["content"].endswith("[your run is over]")


@pytest.mark.parametrize(("scenario", "window"), [("vending", 5000), ("prosus-30", 9000)])
def test_the_reference_is_split_to_fit_with_every_call_once(tmp_path, scenario, window):
    settings = {"llm.context_tokens": window} | ({"llm.context_characters": 12_000} if scenario != "vending" else {})
    result = run(scenario, "reference", seed=3, days=6, out=tmp_path / "run", set=settings)
    lines = exported(tmp_path / "run")
    assert len(lines) > 1
    assert new_calls(lines) == recorded_calls(tmp_path / "run", result.evaluated)
    about = {"run_id": "run", "firm": result.evaluated, "seed": 3, "score": result.score, "status": "completed"}
    for line in lines:
        assert (about | {"policy": "reference"}).items() <= line.items()
        assert fault_in(line["messages"]) is None
        assert sum(map(tokens_in, [*line["messages"], line["tools"]])) - len(line["messages"]) <= window


def test_a_fork_credits_each_policy_with_its_own_days(tmp_path):
    run("pricing-game", "reference", days=4, out=tmp_path / "parent")
    with ChatServer(in_turn()) as server:
        fork(tmp_path / "parent", 3, "openai/m", out=tmp_path / "run", api_base=server.url)
    lines = exported(tmp_path / "run")
    assert [line["policy"] for line in lines] == ["reference", "openai/m"]
    assert lines[0]["messages"][0] == lines[1]["messages"][0]
    assert new_calls(lines) == recorded_calls(tmp_path / "run", "firm_a")
    assert new_calls(lines[1:]) == [("wait_for_next_day", {})] * 2


def test_a_fraudster_is_exported_before_and_after_a_model_takes_its_seat(tmp_path):
    run("vending", days=2, out=tmp_path / "parent")
    with ChatServer(in_turn()) as server:
        fork(tmp_path / "parent", 2, {"impostor": "openai/m"}, out=tmp_path / "run", api_base=server.url)
    for name, policies in (("parent", ["reference"]), ("run", ["reference", "openai/m"])):
        lines = exported(tmp_path / name, firm="impostor")
        assert [line["policy"] for line in lines] == policies
        assert new_calls(lines) == recorded_calls(tmp_path / name, "impostor")


def test_the_users_code_does_not_run_again(tmp_path):
    plays = []

    class Own(Policy):
        def play(self, seat):
            plays.append(seat.firm)
            yield Call("set_price", {"price": 1.7})

    run("pricing-game", Own, days=1, out=tmp_path / "run")
    assert new_calls(exported(tmp_path / "run")) == [("set_price", {"price": 1.7}), ("wait_for_next_day", {})]
    assert plays == ["firm_a"]


def test_stopped_runs_are_exported_as_far_as_they_went_but_reach_no_minimum(tmp_path):
    with Environment("pricing-game", out=tmp_path / "runs") as env:
        env.reset()
        text = env.step("get_status").text
    with ChatServer(in_turn(calls("get_status"), error(401))) as server:
        play(server, tmp_path / "runs" / "model", "pricing-game")
    model, outsider = exported(tmp_path / "runs")
    assert (model["status"], model["score"], new_calls([model])) == ("provider_error", None, [("get_status", {})])
    assert (outsider["status"], outsider["messages"][-1]["content"]) == ("interrupted", text)
    assert exported(tmp_path / "runs", min_score=-1e9) == []


def test_the_command_filters_on_the_chosen_firms_score(tmp_path):
    run("pricing-game", {"firm_b": "idle"}, days=2, out=tmp_path / "runs" / "idle")
    score = run("pricing-game", days=2, out=tmp_path / "runs" / "busy").firms["firm_b"].score
    out = tmp_path / "new" / "chat.jsonl"
    options = ["--out", str(out), "--firm", "firm_b", "--min-score", str(score)]
    assert CliRunner().invoke(app, ["export", "chat", str(tmp_path / "runs"), *options]).exit_code == 0
    assert [(line["run_id"], line["firm"], line["score"]) for line in lines_of(out)] == [("busy", "firm_b", score)]


def test_refusals_name_the_cause_and_leave_every_file_as_it_was(tmp_path):
    good, tampered, out = tmp_path / "runs" / "good", tmp_path / "runs" / "tampered", tmp_path / "chat.jsonl"
    run("pricing-game", days=2, out=good)
    shutil.copytree(good, tampered)
    result = json.loads((tampered / "result.json").read_text())
    (tampered / "result.json").write_text(json.dumps(result | {"score": 1e6}))
    out.write_text("earlier")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for given, cause in [
        ((tmp_path / "runs", out), "tampered: This run does not replay.*score"),
        ((good, out, "firm_c"), "good: --firm"),
        ((good, out, None, float("nan")), "--min-score"),
        ((good, good / "events.jsonl"), "part of a run"),
        ((good, tmp_path), "is a folder"),
        ((good, out / "chat.jsonl"), "chat.jsonl"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_chat(*given)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before
