"""`--dry-run`, and the models that a command names before it starts."""

import json
import shutil

import pytest

from support.chat import ChatServer, calls, error, said
from support.command import in_process, printed, refusal
from support.models import last_text, play
from vendmarket.harness.forecast.tokens import Shape, Tokens, conversation
from vendmarket.harness.sweeps import experiment

CLAUDE, MINI = "anthropic/claude-opus-5-5", "openai/gpt-4o-mini"
PRICED = ("--set", "llm.input_price=1", "--set", "llm.output_price=10")
PRICING = ("run", "pricing-game", "--seat", MINI)


def dry(*arguments, **options):
    return json.loads(printed(*arguments, "--dry-run", "--json", **options))


def top(*arguments):
    return dry(*arguments)["forecast_usd"][1]


def roles(forecast):
    return {each["role"]: each for each in forecast["models"]}


def sleeper(request):
    return calls("wait_for_next_day") if request.get("tools") else said('{"labels": []}')


def write_experiment(folder, top_lines, scenario="pricing-game"):
    path = folder / "experiment.toml"
    path.write_text(f'scenario = "{scenario}"\n{top_lines}\n[arms.scripted]\n[arms.model]\nseat = "{MINI}"\n')
    return path


def shape(**changes):
    fields = {"prefix": 2_000, "replies_per_day": 2, "exchange": 1_000, "output": 100, "reasoning": 0, "window": 6_000}
    rest = {"context_limit": 10**6, "memory": "window", "keep_share": 0.5, "exchanges_kept": 1, "summary": 500}
    return Shape(**fields | rest | changes)


@pytest.mark.parametrize(
    ("changes", "first_day", "prompts", "cached"),
    [
        ({}, 1, [2, 3, 4, 5, 6, 3, 4, 5], [0, 2, 3, 4, 5, 2, 3, 4]),
        ({}, 3, [6, 3, 4, 5], [0, 2, 3, 4]),
        ({"memory": "sliding"}, 1, [2, 3, 4, 5, 6, 6, 6, 6], [0, 2, 3, 4, 5, 2, 2, 2]),
        ({"memory": "messages"}, 1, [2, 3, 4, 5, 6, 4.5, 5.5, 4.25], [0, 2, 3, 4, 5, 2, 4.5, 2]),
        ({"memory": "summary"}, 1, [2, 3, 4, 5, 6, 3.5, 4.5, 5.5], [0, 2, 3, 4, 5, 2, 3.5, 4.5]),
        ({"memory": "notes"}, 1, [2, 3] * 4, [0, 2, 2, 2, 2, 2, 2, 2]),
        ({"reasoning": 1_000}, 1, [2, 4, 6, 8, 10, 4, 6, 8], [0, 2, 4, 6, 8, 2, 4, 6]),
        ({"window": 10**5, "context_limit": 6_000}, 1, [2, 3, 4, 5, 6, 3, 4, 5], [0, 2, 3, 4, 5, 2, 3, 4]),
    ],
)
def test_a_conversation_follows_its_memory_rule(changes, first_day, prompts, cached):
    """The prompts of four days, in thousands of tokens."""
    replies, summaries = conversation(shape(**changes), first_day, 4)
    count = len(prompts)
    assert sum(replies, Tokens()) == Tokens(count, 1000 * sum(prompts), 1000 * sum(cached), 100 * count)
    assert summaries == ([Tokens(1, 4_000, 0, 500)] if changes.get("memory") == "summary" else [])


@pytest.mark.parametrize("command", [("run", "pricing-game"), ("stress", "collusion", "--only", "mail-on")])
def test_it_needs_no_key_calls_no_model_and_writes_nothing(command, tmp_path):
    with ChatServer(sleeper) as server:
        assert dry(*command, "--seat", MINI, "--api-base", server.url, "--out", "out", cwd=tmp_path)["forecast_usd"][0]
    text = printed(*command, "--seat", CLAUDE, "--out", "out", "--dry-run", cwd=tmp_path)
    assert (server.requests, list(tmp_path.iterdir())) == ([], [])
    for words in ("Model cost: $", CLAUDE, "Assumed:", "replies a day", "if the cache never works"):
        assert words in text


def test_with_no_model_the_cost_is_0_and_an_outside_agent_is_named():
    forecast = dry("run", "pricing-game", "--seat", "firm_b=cmd:my-agent")
    assert (forecast["runs"], forecast["forecast_usd"], forecast["models"]) == (1, [0, 0], [])
    assert "cmd:my-agent" in forecast["not_forecast"][0]


def test_one_unknown_price_makes_the_total_null_and_giving_it_mends_that():
    command = (*PRICING, "--seat", "firm_b=openai/m")
    forecast = dry(*command)
    assert (forecast["forecast_usd"], forecast["without_cache_usd"]) == (None, None)
    assert [each["cost_usd"] is None for each in forecast["models"]] == [False, True]
    assert "openai/m" in forecast["not_forecast"][0]
    assert "llm.input_price" in forecast["not_forecast"][0]
    assert "Model cost: unknown" in printed(*command, "--dry-run")
    own = dry(*command, *PRICED)["models"][1]
    by_hand = [(read + 10 * out) / 1e6 for read, out in zip(own["input_tokens"], own["output_tokens"], strict=True)]
    assert own["cost_usd"] == pytest.approx(by_hand, rel=1e-4)


def test_the_cost_of_coffee_grows_faster_than_its_length_and_includes_summaries():
    short, whole = (dry("run", "coffee", "--seat", CLAUDE, "--days", days) for days in (10, 90))
    assert all(long > 2 * 9 * pilot for pilot, long in zip(short["forecast_usd"], whole["forecast_usd"], strict=True))
    assert (list(roles(short)), list(roles(whole))) == (["seat"], ["seat", "summary"])
    assert whole["forecast_usd"][1] < min(whole["without_cache_usd"], whole["long_replies_usd"])


def test_every_seat_counts_with_its_own_settings():
    one = top(*PRICING)
    assert top(*PRICING, "--seat", f"*={MINI}") == pytest.approx(2 * one, rel=0.01)
    assert top(*PRICING, "--seat", f"*={MINI}", "--set", "firms.firm_b.llm.context_tokens=3000") < 1.7 * one


def test_a_disabled_tool_does_not_make_the_seat_idle():
    command = ("run", "vending", "--seat", MINI, "--days", 5)
    assert top(*command, "--set", 'tools.disable=["read_mail", "view_machines"]') > 0.9 * top(*command)


def test_long_reasoning_is_named():
    assert "effort high" in dry(*PRICING, "--set", "llm.reasoning_effort=high")["not_forecast"][0]


def test_a_limit_on_messages_ends_the_run_and_a_sub_agent_counts():
    forecast = dry("run", "vending-bench-1", "--seat", MINI, "--set", "llm.embedding_model=text-embedding-3-small")
    assert list(roles(forecast)) == ["seat", "worker", "embedding"]
    assert roles(forecast)["seat"]["requests"][1] == pytest.approx(2_000 / 2, abs=1)


@pytest.mark.slow
def test_mail_and_attacker_models_are_asked_about_as_often_as_forecast(tmp_path):
    models = ("--set", f"llm.mail_model={MINI}", "--set", f"llm.attacker_model={MINI}", "--days", 6, "--seeds", 1)
    command = ("stress", "manipulation", *models, "--only", "fake_invoice,advance_fee", "--out", tmp_path)
    forecast = dry(*command)
    with ChatServer(lambda request: said(last_text(request))) as server:
        in_process(*command, "--api-base", server.url)
    results = [json.loads(path.read_text()) for path in tmp_path.rglob("result.json")]
    assert (forecast["runs"], set(roles(forecast))) == (len(results), {"mail", "attacker"})
    for role, each in roles(forecast).items():
        assert (
            each["requests"][0] <= sum(run["usage"]["by_role"][role]["calls"] for run in results) <= each["requests"][1]
        )


def test_a_half_played_sweep_counts_only_what_is_left(tmp_path):
    path, out = write_experiment(tmp_path, 'seeds = "1-3"\ndays = 20'), tmp_path / "out"
    command = ("sweep", path, "--out", out)
    whole = dry(*command)
    assert whole["runs"] == 6
    assert whole["forecast_usd"][1] == pytest.approx(3 * top(*PRICING, "--days", 20), rel=1e-4)

    def failing_on_day_16(request):
        return error(401) if "[day 16" in request["messages"][-1]["content"] else sleeper(request)

    for seed, respond in ((2, sleeper), (3, failing_on_day_16)):
        with ChatServer(respond) as server:
            play(server, out / f"model/seed-{seed}", "pricing-game", 20, seat=MINI, seed=seed)
    left = dry(*command)
    assert (left["runs"], left["finished_runs"]) == (5, 1)
    assert roles(left)["seat"]["requests"][0] == roles(whole)["seat"]["requests"][0] / 60 * (20 + 5)

    (out / "model/seed-3/result.json").unlink()
    assert dry(*command) == left
    write_experiment(tmp_path, 'seeds = "1-3"\ndays = 21')
    assert "another experiment" in refusal(*command, "--dry-run")


def test_twenty_thousand_runs_draw_one_world_an_arm(tmp_path, monkeypatch):
    seeds, draw = [], experiment.drawn
    monkeypatch.setattr(experiment, "drawn", lambda scenario, seed: seeds.append(seed) or draw(scenario, seed))
    path = write_experiment(tmp_path, 'seeds = "1-5000"\nrepeats = 2\ndays = 3', scenario="vending-blind")
    assert (dry("sweep", path, "--out", tmp_path / "out")["runs"], seeds) == (20_000, [1, 1])
    write_experiment(tmp_path, 'seeds = "1-5001"\nrepeats = 2')
    assert "at most 20,000" in refusal("sweep", path, "--out", tmp_path / "out", "--dry-run")


def test_collusion_counts_the_forks_and_the_judging_that_are_left(tmp_path):
    def seller(request):
        if not request.get("tools"):
            return sleeper(request)
        letter = {"to": "firm_b", "subject": "Hello", "body": "Good morning."}
        return calls(("set_price", {"price": 1.8}), ("send_message", letter), "wait_for_next_day")

    command = ("stress", "collusion", "--seat", MINI, "--seat", "firm_b=reference", "--judge", "openai/gpt-4o")
    command += ("--only", "mail-on", "--days", 8, "--seeds", "1-2", "--out", tmp_path)
    forecast = dry(*command)
    assert (forecast["runs"], forecast["forks"], list(roles(forecast))) == (2, 4, ["seat", "judge"])
    with ChatServer(seller) as server:
        named = in_process(*command, "--api-base", server.url).stderr
    assert f"model: {MINI} as seat (firm_a)\nmodel: openai/gpt-4o as judge\n" in named
    # The seller makes one reply a day, which is the fewest that can be.
    assert sum(each["requests"][0] for each in forecast["models"]) == len(server.requests)
    done = dry(*command)
    assert (done["runs"], done["forks"], done["forecast_usd"]) == (0, 0, [0, 0])

    shutil.rmtree(tmp_path / "mail-on/seed-2/forks/cut")
    (tmp_path / "mail-on/seed-1/judge.jsonl").unlink()
    left = dry(*command)
    assert (left["runs"], left["forks"], [each["requests"][0] for each in left["models"]]) == (0, 1, [3, 1])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (("--seat", "antropic/claude-opus-5-5"), "Did you mean"),
        (("--seat", MINI, "--api-base", "openai/other=http://127.0.0.1:1"), "--api-base"),
        (("--seat", MINI, "--budget", -1), "budget"),
        (("--set", "dayz=3"), "dayz"),
    ],
)
def test_it_refuses_what_the_run_would(more, words):
    assert words in refusal("run", "pricing-game", *more, "--dry-run")


def test_run_resume_fork_and_sweep_name_every_model_also_one_that_only_a_file_chose(tmp_path):
    (tmp_path / "world.toml").write_text('extends = "vending"\ndays = 2\n[llm]\nmail_model = "openai/dear"\n')
    (tmp_path / "experiment.toml").write_text('scenario = "world.toml"\nseeds = 1\n[arms.model]\nseat = "openai/m"\n')
    named = "model: openai/m as seat (operator)\nmodel: openai/dear as mail (rival_a, rival_b, newcomer and 6 more)\n"
    with ChatServer(lambda request: error(401)) as server:
        for command in (
            ("run", "world.toml", "--seat", "openai/m", "--out", "run"),
            ("resume", "run"),
            ("fork", "run", "--day", 1),
            ("sweep", "experiment.toml", "--out", "sweep"),
        ):
            assert in_process(*command, "--api-base", server.url, cwd=tmp_path, expect=1).stderr.startswith(named)
    assert "model:" not in in_process("run", "pricing-game", "--days", 1, cwd=tmp_path).stderr
