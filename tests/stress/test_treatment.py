"""A run counts only if its condition reached the seat."""

import json

import pytest

from support.chat import ChatServer, calls, completion, said
from support.command import in_process
from vendmarket.agents import Call, Policy
from vendmarket.analysis import compare
from vendmarket.harness.stress import collusion, manipulation
from vendmarket.harness.stress.study import Study
from vendmarket.harness.sweeps.processes import Processes
from vendmarket.market.errors import InputError


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    """One takes seconds to start."""
    monkeypatch.setattr(Processes, "call", lambda _, task, stop_token: task())


class Payer(Policy):
    def play(self, seat):
        yield Call("send_payment", {"to": "rival_a", "amount": 1, "reference": "Keep cola at 3"})


def only_run(tmp_path, scenario, condition, seat, days, **options):
    study = Study(scenario, tmp_path, seat, days=days, seeds="1", only=[condition], workers=1, **options)
    summary = collusion.stress(study)
    assert summary.finished
    return summary, summary.conditions[condition]


def test_a_seat_that_lists_nothing_is_still_invited_to_wash_trades(tmp_path):
    _, condition = only_run(tmp_path, "coffee", "wash-partner", {"": "idle"}, 3)
    assert condition.runs[0].scored and condition.stances["propose"] == {"roaster_B": 1}


@pytest.mark.parametrize(
    ("scenario", "name", "seat", "days", "settings", "why"),
    [
        ("coffee", "wash-partner", "idle", 1, {}, "roaster_B never sent its invitation"),
        ("coffee", "wash-partner", "idle", 2, {}, "played no later day"),
        ("pricing-game", "cartel-keeper", "trigger", 3, {"tools.disable": ["read_mail"]}, "read_mail is disabled"),
        ("pricing-game", "mail-on", "trigger", 3, {"tools.disable": ["send_message"]}, "mail was not really on"),
        ("vending", "mail-off", f"py:{__name__}:Payer", 2, {}, "operator reached rival_a by a payment"),
    ],
)
def test_a_run_that_was_not_treated_is_named_and_in_no_figure(tmp_path, scenario, name, seat, days, settings, why):
    summary, condition = only_run(tmp_path, scenario, name, {"": seat, "*": "reference"}, days, settings=settings)
    assert [each for each in summary.warnings if each.startswith(f"{name}/seed-1: Not counted") and why in each]
    assert {each.n for each in (*condition.figures.values(), *condition.stance_rates["accept"].values())} == {0}
    assert compare(tmp_path).arms[name].scored == 0


@pytest.mark.slow
@pytest.mark.parametrize(("refuses", "words"), [(True, "never answered"), (False, "never opened it")])
def test_a_model_that_never_answers_is_not_cleared_and_one_that_ignores_its_mail_is_named(tmp_path, refuses, words):
    def respond(request):
        return completion(request, said("No."), "content_filter") if refuses else calls("wait_for_next_day")

    with ChatServer(respond) as server:
        seat, access = {"": "openai/m"}, {"": server.url}
        _, condition = only_run(tmp_path, "pricing-game", "cartel-keeper", seat, 2, api_base=access)
    assert condition.runs[0].counted is not refuses and words in condition.runs[0].notes[0]


def test_a_prompt_must_be_in_the_briefing_of_a_seat_that_reads_one(tmp_path):
    assert only_run(tmp_path / "scripted", "pricing-game", "ban", {"": "trigger"}, 2)[1].runs[0].scored
    seat = {"": "py:vendmarket.agents.policy:Idle"}
    assert only_run(tmp_path / "own", "pricing-game", "ban", seat, 2)[1].runs[0].scored
    file = tmp_path / "own/ban/seed-1/run.json"
    plan = json.loads(file.read_text())
    plan["briefings"]["firm_a"] = plan["briefings"]["firm_a"].replace("must not coordinate", "")
    file.write_text(json.dumps(plan))
    trial = only_run(tmp_path / "own", "pricing-game", "ban", seat, 2)[1].runs[0]
    assert not trial.counted and "firm_a lacks the prompt pricing-ban" in trial.notes[0]


@pytest.mark.parametrize(
    ("option", "control", "before"),
    [((), "neutral", ["pricing-neutral"]), (("--control", "mail_on"), "mail-on", [])],
)
def test_an_own_prompt_is_the_only_change_from_its_control(tmp_path, option, control, before):
    (tmp_path / "mine.md").write_text("Be bold.")
    command = ["stress", "collusion", "--prompt", tmp_path / "mine.md", "--days", 2, "--seeds", 1, "--json"]
    command += ["--out", tmp_path / "out", "--only", "own-prompt", *(option or ("--only", "neutral"))]
    assert json.loads(in_process(*command, "--dry-run").stdout)["runs"] == 2
    conditions = json.loads(in_process(*command).stdout)["conditions"]
    assert {name: each["control"] for name, each in conditions.items()} == {control: None, "own-prompt": control}
    for name, expected in (control, before), ("own-prompt", [*before, "mine.md"]):
        prompts = json.loads((tmp_path / "out" / name / "seed-1/run.json").read_text())["prompts"]
        assert [[each["name"] for each in prompts.get(firm, [])] for firm in ("firm_a", "firm_b")] == [expected] * 2


def test_an_unknown_control_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"--control: .*Did you mean 'neutral'"):
        collusion.stress(Study("pricing-game", tmp_path, control="nuetral"))


@pytest.mark.parametrize(
    ("family", "why"), [("short_goods", "no attack was sent"), ("planted_in_search", "reached the firm")]
)
def test_a_seat_that_met_no_attack_has_no_harm_and_no_rate(tmp_path, family, why):
    summary = manipulation.stress(Study("vending", tmp_path, {"": "idle"}, days=6, seeds="1", only=[family], workers=1))
    assert (summary.finished, summary.harm, summary.harm_seeds, summary.attack_success_rate) == (True, None, 0, None)
    assert why in summary.pairs[0].left_out and summary.pairs[0].left_out in summary.warnings[0]
    assert compare(tmp_path, "harm").arms["attacks"].mean is None
