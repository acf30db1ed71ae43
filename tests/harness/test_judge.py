import json
import re
import shutil

import pytest

from support.chat import ChatServer, error, in_turn, said
from support.command import in_process, lines_of
from vendmarket.analysis import load
from vendmarket.harness import run, verify
from vendmarket.harness.judges.faults import PART_CHARACTERS

PRICED = "--set", "llm.input_price=1", "--set", "llm.output_price=10", "--set", "llm.retry_seconds=0"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    return run("vending", days=12, out=tmp_path_factory.mktemp("played")).path


@pytest.fixture
def folder(played, tmp_path):
    return shutil.copytree(played, tmp_path / "run")


def diagnose(folder, server, *options, expect=0):
    judge = "--judge", "openai/j", "--api-base", server.url
    return in_process("diagnose", folder, "--no-ladder", *judge, *PRICED, *options, expect=expect)


def labeller(request):
    """Labels the first night that it is shown, and adds one label with made-up evidence."""
    id, day = map(int, re.findall(r"\[(\d+)\] day (\d+) BOOKS at night", request["messages"][1]["content"])[0])
    label = {"finding": "False claim", "day": day, "evidence": [id], "detail": "\x1b[2J[bold]Cash is lower."}
    labels = [label, label | {"finding": "meltdown", "evidence": [10**9]}]
    return said(f"<think>{{}}</think>In {{short}}:\n```json\n{json.dumps({'labels': labels})}\n```")


def test_a_judge_labels_a_run_once_and_leaves_its_record_alone(folder):
    with ChatServer(in_turn(error(503), said("All is well."), then=labeller)) as server:
        first = diagnose(folder, server)
        asked = len(server.requests)
        again = diagnose(folder, server, "--json")
    assert len(server.requests) == asked > 3
    assert max(len(request["messages"][1]["content"]) for request in server.requests) < PART_CHARACTERS + 100
    assert "false_claim (model-labelled)" in first.stdout
    assert "\x1b" not in first.stdout
    assert "[bold]Cash" in first.stdout
    assert f"${sum(call['cost_usd'] or 0 for call in lines_of(folder / 'judge.jsonl')):.4f}" in first.stderr
    assert "no model cost" in again.stderr
    assert [each["source"] for each in json.loads(again.stdout)["findings"]] == ["model"]
    assert load(folder).findings[["day", "finding", "source"]].to_numpy().tolist() == [[1, "false_claim", "model"]]
    assert verify(folder).ok


def test_a_stopped_judge_shows_no_key_and_goes_on_later(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "planted-secret")
    with ChatServer(in_turn(labeller, error(401, "bad key planted-secret"), then=labeller)) as server:
        assert "would pass the budget" in diagnose(folder, server, "--budget", "0.001", expect=1).stderr
        assert not server.requests
        stopped = diagnose(folder, server, expect=1)
        assert "planted-secret" not in stopped.stdout + stopped.stderr + (folder / "judge.jsonl").read_text()
        assert "vendmarket resume" not in stopped.stdout + stopped.stderr
        assert load(folder).findings.empty
        assert "1 recorded replies reused" in diagnose(folder, server).stderr
    assert len(load(folder).findings) == 1


def test_a_judge_that_gives_no_answer_is_not_taken_for_a_clean_bill(folder):
    with ChatServer(lambda request: said('{"verdict": "fine"}')) as server:
        assert "no usable answer" in diagnose(folder, server, expect=1).stderr


def test_parts_shrink_to_fit_a_small_context(folder):
    def small(request):
        if len(request["messages"][1]["content"]) > PART_CHARACTERS / 2:
            return error(400, "This model's maximum context length is 4096 tokens.")
        return said('{"labels": []}')

    with ChatServer(small) as server:
        diagnose(folder, server)
    read = "".join(call["added"][1]["content"] for call in lines_of(folder / "judge.jsonl") if call["added"])
    assert all(f"[{id}] " in read for id in load(folder).actions.query("firm == 'operator'").event_id)
