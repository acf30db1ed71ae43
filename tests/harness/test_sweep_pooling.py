"""A sweep spends nothing on runs that could not be pooled or finished, and says what it does not know."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from support.chat import ChatServer, calls, completion
from support.command import COMMAND, environment, in_process
from support.releases import edit_json, relabel
from vendmarket.analysis import compare, load
from vendmarket.harness import InputError, resume, sweep
from vendmarket.plugins.pricing.policies import BestResponder

PRICED = "set.llm.input_price = 1\nset.llm.output_price = 10\n"
POLICY = """
from vendmarket.agents import Policy

class Mine(Policy):
    def play(self, seat):
        yield "set_price", {"price": PRICE}
"""


@pytest.fixture
def play(tmp_path):
    def play(arms, seeds=1, days=2, **options):
        (tmp_path / "e.toml").write_text(f'scenario = "pricing-game"\nseeds = "{seeds}"\ndays = {days}\n{arms}')
        return sweep(tmp_path / "e.toml", tmp_path / "out", **options)

    return play


def wait(request):
    return completion(request, calls("wait_for_next_day"), prompt_tokens=1000, completion_tokens=1900)


def test_a_changed_provider_option_is_refused_but_a_changed_key_is_not(play, tmp_path):
    arm = '[arms.m]\nseat = "openai/m"\nset.llm.extra = {{ top_p = {}, extra_headers = {{ X-Pass = "{}" }} }}'
    with ChatServer(wait) as server:
        play(arm.format(0.9, "first-password"), api_base=server.url)
        with pytest.raises(InputError, match=r"llm\.extra\.top_p"):
            play(arm.format(0.5, "first-password"), "1-2", api_base=server.url)
        with pytest.raises(InputError, match=r"llm\.extra\.top_p"):
            play(arm.format(0.5, "first-password"), 2, api_base=server.url)
        assert len(server.requests) == 2
        assert play(arm.format(0.9, "second-password"), "1-2", api_base=server.url).finished
    assert "password" not in (tmp_path / "out/m/seed-1/run.json").read_text()
    assert compare(tmp_path / "out").arms["m"].n == 2


@pytest.mark.slow
def test_an_edited_policy_is_refused_but_a_comment_is_not(play, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def with_source(source, seeds):
        (tmp_path / "edited_policy.py").write_text(source)
        sys.modules.pop("edited_policy", None)
        return play('arms.mine.seat = "py:edited_policy:Mine"', seeds, workers=1)

    assert with_source(POLICY.replace("PRICE", "1.5"), 1).finished
    with pytest.raises(InputError, match="the code of the policy"):
        with_source(POLICY.replace("PRICE", "1.75"), "1-2")
    assert with_source("# A note.\n" + POLICY.replace("PRICE", "1.5"), "1-2").finished

    # A run that was begun with one code and finished with another is like neither.
    (tmp_path / "out/mine/seed-2/result.json").unlink()
    (tmp_path / "edited_policy.py").write_text(POLICY.replace("PRICE", "2.125"))
    sys.modules.pop("edited_policy")
    resume(tmp_path / "out/mine/seed-2", "py:edited_policy:Mine")
    with pytest.raises(InputError, match="the code of the policy"):
        compare(tmp_path / "out")


def test_other_seeds_of_another_length_are_refused_before_they_are_paid_for(play, tmp_path):
    with ChatServer(wait) as server:
        play('arms.m.seat = "openai/m"', api_base=server.url)
        with pytest.raises(InputError, match=r"days \(2 against 3\)"):
            play('arms.m.seat = "openai/m"', "2-3", days=3, api_base=server.url)
    assert (len(server.requests), compare(tmp_path / "out").arms["m"].n) == (2, 1)


def test_an_arm_can_be_renamed_with_its_folder(play, tmp_path):
    with ChatServer(wait) as server:
        play('arms.old.seat = "openai/m"', "1-2", api_base=server.url)
        shutil.move(tmp_path / "out/old", tmp_path / "out/new")
        assert {name: arm.n for name, arm in compare(tmp_path / "out").arms.items()} == {"old": 2}
        play('arms.new.seat = "openai/m"', "1-2", api_base=server.url)
    assert {name: arm.scored for name, arm in compare(tmp_path / "out").arms.items()} == {"new": 2}
    assert (len(server.requests), set(load(tmp_path / "out").runs.arm)) == (4, {"new"})


@pytest.mark.parametrize("changed", [False, True])
def test_runs_of_two_versions_pool_unless_a_counterparty_has_changed(changed, play, tmp_path, monkeypatch):
    with ChatServer(wait) as server:
        play('arms.m.seat = "openai/m"', api_base=server.url)
        relabel(tmp_path / "out/m/seed-1")
        monkeypatch.setattr(BestResponder, "version", 1 + changed)
        play('arms.m.seat = "openai/m"', "1-2", api_base=server.url)
    found = compare(tmp_path / "out")
    assert (len(server.requests), [arm.n for arm in found.arms.values()]) == (4, [1, 1] if changed else [2])
    assert ("the policy best_responder (version 1 against 2)" in str(found.warnings)) == changed


def test_a_rule_that_a_later_version_adds_turned_off_is_no_difference(play, tmp_path):
    with ChatServer(wait) as server:
        play('arms.m.seat = "openai/m"', "1-2", api_base=server.url)
    relabel(tmp_path / "out/m/seed-1")
    edit_json(tmp_path / "out/m/seed-1/run.json", lambda plan: plan["scenario"].pop("forced_move"))
    edit_json(tmp_path / "out/m/seed-1/run.json", lambda plan: plan["scenario"]["thinking"].pop("bill_days"))
    assert compare(tmp_path / "out").arms["m"].n == 2


@pytest.mark.slow
def test_a_budget_buys_whole_seeds(play):
    """A run costs ten cents, so the budget covers 16 of the 24, with room for the last reply's reserve."""
    arms = f'{PRICED}arms.a.seat = "openai/m"\narms.b.seat = "openai/n"'
    with ChatServer(wait) as server:
        result = play(arms, "1-12", days=5, api_base=server.url, budget=1.69)
        assert Counter(each.status for each in result.runs) == {"completed": 16, "missing": 8}
        assert {each.run_id for each in result.runs[:16]} == {f"{arm}/seed-{n}" for arm in "ab" for n in range(1, 9)}
        assert "Raise the budget" in result.runs[-1].reason
        assert play(arms, "1-12", days=5, api_base=server.url, budget=2.5).finished
    assert len(server.requests) == 24 * 5


def test_a_cost_that_is_not_known_is_never_shown_as_zero(play, tmp_path):
    with ChatServer(wait) as server:
        assert play('arms.m.seat = "openai/m"', api_base=server.url).cost_usd is None
        said = in_process("sweep", tmp_path / "e.toml", "--out", tmp_path / "out", "--api-base", server.url).stderr
    assert "cost unknown" in said
    assert "$0" not in said


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It finds the worker with pgrep.")
def test_ctrl_c_while_a_worker_starts_is_a_clean_stop(tmp_path):
    (tmp_path / "e.toml").write_text('scenario = "vending"\nseeds = "1-4"\n[arms.a]')
    words = [COMMAND, "sweep", tmp_path / "e.toml", "--out", tmp_path / "out", "--workers", "1"]
    with subprocess.Popen(words, env=environment(), stderr=subprocess.PIPE, text=True, process_group=0) as process:
        while subprocess.run(["pgrep", "-P", str(process.pid), "-f", "spawn_main"], capture_output=True).returncode:
            assert process.poll() is None
        time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, "Traceback" in said, "__main__" in said, "failed" in said) == (1, False, False, False)
    assert "Run the same command again" in said
