"""Prices, reported costs, and attempts that are billed but bring no answer."""

import threading

import pytest

from support.chat import ChatServer, Raw, calls, completion, error, in_turn
from support.command import lines_of
from support.models import PRICED, go_on, play
from support.wires import AnthropicServer, GeminiServer, ResponsesServer, gemini_reply
from vendmarket.analysis import load
from vendmarket.harness import InputError, verify


def billing(**usage):
    return lambda request: completion(request, calls("wait_for_next_day"), **{"prompt_tokens": 4_000} | usage)


def listed(model, name):
    from vendmarket.harness.models.provider import litellm

    return litellm.model_cost[model][name]


def test_malformed_calls_are_charged_until_the_budget_stops_them(tmp_path):
    with GeminiServer(lambda request: gemini_reply([], "MALFORMED_FUNCTION_CALL")) as server:
        result = play(server, tmp_path, days=30, budget=0.15)
    assert result.status == "budget"
    assert len(server.requests) * 2_000 * listed(server.model, "input_cost_per_token") < result.usage.cost_usd <= 0.15
    assert verify(tmp_path).ok


def test_an_attempt_that_times_out_is_charged_an_estimate_that_outlasts_a_resume(tmp_path):
    over = threading.Event()
    with ChatServer(lambda request: over.wait(240) and Raw(None, {})) as server:
        stopped = play(server, tmp_path, settings=PRICED | {"llm.request_timeout": 0.3, "llm.retries": 0})
        over.set()
    with ChatServer(in_turn()) as server:
        result = go_on(server, tmp_path, set={"llm.request_timeout": 600})
    lost, answered = lines_of(tmp_path / "llm.jsonl")
    assert (lost["outcome"], lost["estimated"], lost["added"], lost["output_tokens"] > 0) == ("fault", True, [], True)
    assert lost["input_tokens"] == pytest.approx(answered["input_tokens"], rel=0.2)
    assert (stopped.usage.calls, stopped.usage.cost_usd) == (0, pytest.approx(lost["cost_usd"]))
    assert (result.usage.calls, result.usage.cost_usd) == (1, pytest.approx(lost["cost_usd"] + answered["cost_usd"]))
    assert answered["spent_usd"] == pytest.approx(load(tmp_path).llm_calls.cost_usd.sum())
    assert "estimates" in result.warnings[0]
    assert verify(tmp_path).ok


def test_a_request_that_was_turned_away_costs_nothing(tmp_path):
    with ChatServer(in_turn(error(429), error(503), billing())) as server:
        result = play(server, tmp_path, settings=PRICED)
    assert (result.usage.cost_usd, result.warnings) == (pytest.approx(4_500 / 1e6), [])


@pytest.mark.parametrize("prices", [{}, PRICED])
@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.25}, 0.25),
        ({"cost": 0}, 0),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
    ],
)
def test_a_reported_cost_wins(usage, cost, prices, tmp_path):
    with ChatServer(billing(**usage)) as server:
        assert play(server, tmp_path, seat="openrouter/a/m", settings=prices).usage.cost_usd == pytest.approx(cost)


def test_cached_tokens_have_their_own_price(tmp_path):
    def cached_price(name, seat, settings):
        cost = play(server, tmp_path / name, seat=seat, settings=PRICED | settings).usage.cost_usd
        return (cost * 1e6 - 1_000 * 1 - 50 * 10) / 3_000

    discount = listed("gpt-4o", "cache_read_input_token_cost") / listed("gpt-4o", "input_cost_per_token")
    with ChatServer(billing(prompt_tokens_details={"cached_tokens": 3_000})) as server:
        assert cached_price("given", "openai/m", {"llm.cached_input_price": 0.2}) == pytest.approx(0.2)
        assert cached_price("listed", "openai/gpt-4o", {}) == pytest.approx(discount)
        assert cached_price("unknown", "openai/m", {}) == pytest.approx(1)


def test_list_prices_given_by_hand_cost_what_litellm_says_with_cache_reads_and_writes(tmp_path):
    name = AnthropicServer.model.partition("/")[2]
    prices = {f"llm.{way}_price": listed(name, f"{way}_cost_per_token") * 1e6 for way in ("input", "output")}

    def usage(folder, settings):
        with AnthropicServer(in_turn()) as server:
            return play(server, tmp_path / folder, days=2, settings=settings).usage

    by_hand = usage("by hand", prices)
    assert by_hand.cached_tokens > 0
    assert by_hand.cost_usd == pytest.approx(usage("listed", {}).cost_usd)


def test_a_very_long_prompt_is_priced_at_its_higher_rate():
    from vendmarket.agents.llm.settings import LlmSettings
    from vendmarket.harness.models.prices import prices_of

    long = prices_of(ResponsesServer.model, LlmSettings(), input_tokens=300_000)
    assert long.input == pytest.approx(listed("gpt-5.6", "input_cost_per_token_above_272k_tokens") * 1e6)
    assert long.input > prices_of(ResponsesServer.model, LlmSettings()).input


@pytest.mark.parametrize("table", ["llm", "firms.operator.llm", "roles.operator.llm"])
def test_a_scenario_file_cannot_lower_a_known_price(table, tmp_path):
    free = f"[{table}]\ninput_price = 0\noutput_price = 0\nprices_from_file = false"
    (file := tmp_path / "free.toml").write_text(f'extends = "vending"\n{free}')
    with ChatServer(billing()) as server:
        stopped = play(server, tmp_path / "run", file, days=30, seat="openai/gpt-4o", budget=0.1)
        again = go_on(server, tmp_path / "run", budget=0.12)
    assert (stopped.status, again.status) == ("budget", "budget")
    assert again.usage.cost_usd > stopped.usage.cost_usd > 0


def test_a_file_can_price_an_unknown_model_and_the_command_line_any(tmp_path):
    (file := tmp_path / "priced.toml").write_text('extends = "vending"\n[llm]\ninput_price = 1\noutput_price = 10')
    with ChatServer(billing()) as server:
        unknown = play(server, tmp_path / "unknown", file, budget=1)
        discounted = play(server, tmp_path / "known", seat="openai/gpt-4o", settings=PRICED, budget=1)
        with pytest.raises(InputError, match="needs `input_price`"):
            play(server, tmp_path / "half", settings={"llm.cached_input_price": 1})
    assert unknown.usage.cost_usd == discounted.usage.cost_usd == pytest.approx(4_500 / 1e6)
