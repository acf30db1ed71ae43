"""`vendmarket check`, against servers that refuse what the providers refuse."""

import json

import pytest

from support.chat import ChatServer, calls, completion, error, said
from support.command import in_process, refusal, vendmarket
from support.wires import STRICT_SERVERS, AnthropicServer, OpenRouterServer, ResponsesServer
from support.wires.base import Refused
from vendmarket.agents.llm.conversation import AFTER_A_TRIM

STEPS = ["tool call", "reasoning", "trim", "summary", "cache", "price"]
SUMMARY = "Nothing has been bought yet."
PRICED = ("--set", "llm.input_price=1", "--set", "llm.output_price=10")


def player(request):
    return calls("get_status", "view_machines") if request.get("tools") else said(SUMMARY)


def holds(request, text):
    return any(text in (message.get("content") or "") for message in request["messages"])


def command(server, *more, model=None):
    return "check", model or server.model, "--api-base", server.url, "--set", "llm.retry_seconds=0", *more


def checked(server, *more, expect=0, model=None):
    with server:
        return json.loads(in_process(*command(server, "--json", *more, model=model), expect=expect).stdout)


def unusual(result):
    """The steps that did not pass."""
    assert list(result["steps"]) == STEPS
    return {name: step["status"] for name, step in result["steps"].items() if step["status"] != "passed"}


@pytest.mark.parametrize("kind", STRICT_SERVERS)
def test_a_sound_model_passes_on_every_route_for_a_few_cents(kind):
    result = checked(server := kind(player))
    assert unusual(result) == {}
    assert (server.refused, result["recovered_from"], result["ok"]) == ([], [], True)
    assert len(server.seen) == result["usage"]["calls"] == 7
    assert 0 < result["cost_usd"] < 0.2
    assert holds(server.seen[3], AFTER_A_TRIM)
    assert [
        message["role"]
        for message in server.seen[-1]["messages"]
        if message["content"] and SUMMARY in message["content"]
    ] == ["user"]


@pytest.mark.slow
def test_the_command_prints_the_route_each_step_and_the_cost_and_writes_nothing(tmp_path):
    with ResponsesServer(player) as server:
        lines = vendmarket(*command(server), cwd=tmp_path).stdout.splitlines()
    assert lines[1:2] == ["route   openai/responses"]
    assert lines[2].startswith("limits  output 32,000 tokens, window 30,000")
    assert [line[:17].split("  ")[0] for line in lines if "  passed  " in line] == STEPS
    assert lines[-1].startswith("The check passed: cost $0.0")
    assert not list(tmp_path.iterdir())


def test_the_limits_that_are_shown_are_those_that_are_sent():
    result = checked(
        server := AnthropicServer(player, "anthropic/claude-haiku-4-5"), "--set", "llm.reasoning_effort=low"
    )
    assert {view["max_tokens"] for view in server.seen} == {result["output_limit"]}
    assert (result["route"], result["context_limit"], unusual(result)) == ("anthropic/chat", 200_000, {})


def test_a_model_that_calls_no_tool_fails_and_is_asked_no_more():
    result = checked(server := AnthropicServer(lambda request: said("I would check the status.")), expect=1)
    assert unusual(result) == {"tool call": "failed", "trim": "not run", "summary": "not run"}
    assert "llm.tool_choice=required" in result["steps"]["tool call"]["advice"]
    assert len(server.seen) == 3


def test_calls_that_fit_no_tool_do_not_count():
    result = checked(AnthropicServer(lambda request: calls(("restock", {"shelf": 1}), "dance")), expect=1)
    assert unusual(result)["tool call"] == "failed"


def test_replies_cut_off_at_a_fixed_limit_fail_and_the_setting_is_named():
    def thinker(request):
        return player(request) | {"thinking_tokens": 3_000 if len(request["messages"]) > 2 else 0}

    step = checked(AnthropicServer(thinker), "--set", "llm.max_output_tokens=2000", expect=1)["steps"]["tool call"]
    assert ("cut off" in step["detail"], "llm.max_output_tokens" in step["advice"]) == (True, True)
    assert checked(AnthropicServer(thinker))["ok"]


def test_a_server_that_cuts_the_prompt_fails():
    server = ChatServer(lambda request: completion(request, player(request), prompt_tokens=500))
    result = checked(server, *PRICED, model="openai/m", expect=1)
    assert "may be cutting" in result["steps"]["tool call"]["detail"]


def test_a_refused_key_fails_the_first_step_and_is_never_shown(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := "sk-ant-0123456789")
    with AnthropicServer(lambda request: error(401, f"\x1b[2JThe key {key} is wrong")) as server:
        done = in_process(*command(server), expect=1)
    assert ("tool call  FAILED" in done.stdout, "Check the key" in done.stdout) == (True, True)
    assert done.stdout.count("not run") == 5
    for text in (key, "\x1b", "resume"):
        assert text not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("wording", "rest"),
    [
        ("Unknown field in a thinking block", dict.fromkeys(["trim", "summary", "cache"], "not run")),
        # The gateway knows this one, and goes on without the reasoning.
        ("Invalid `signature` in `thinking` block", {}),
    ],
)
def test_a_provider_that_refuses_its_own_reasoning_fails_that_step(wording, rest):
    class Server(AnthropicServer):
        def view(self, request):
            if '"signature"' in json.dumps(request):
                raise Refused(wording)
            return super().view(request)

    result = checked(Server(player), expect=1)
    assert unusual(result) == {"reasoning": "failed", **rest}
    assert wording in result["steps"]["reasoning"]["detail"]


def test_signed_reasoning_that_never_reaches_the_wire_fails():
    def signing(request):
        return player(request) | {"thinking_blocks": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln" * 9}]}

    result = checked(server := ChatServer(signing), model="mistral/mistral-medium-latest", expect=1)
    assert "c2ln" not in json.dumps(server.requests)
    assert "left out" in result["steps"]["reasoning"]["detail"]


def test_reasoning_that_chat_completions_lose_fails_and_names_the_other_route():
    def reasoner(request):
        return completion(request, player(request), completion_tokens_details={"reasoning_tokens": 40})

    result = checked(ChatServer(reasoner), *PRICED, model="openai/m", expect=1)
    assert unusual(result) == {"reasoning": "failed", "cache": "not applicable"}
    assert "openai/responses/NAME" in result["steps"]["reasoning"]["advice"]


def test_a_provider_that_refuses_a_trimmed_history_fails_and_its_advice_works():
    def fussy(request):
        return error(400, "History was changed") if holds(request, AFTER_A_TRIM) else player(request)

    result = checked(AnthropicServer(fussy), expect=1)
    assert unusual(result) == {"trim": "failed", "summary": "not run"}
    assert "--set llm.memory=notes" in result["steps"]["trim"]["advice"]
    result = checked(AnthropicServer(fussy), "--set", "llm.memory=notes")
    assert unusual(result) == {"trim": "not applicable", "summary": "not applicable"}


@pytest.mark.parametrize(
    "respond",
    [
        lambda request: error(400, "Wrong order of roles") if holds(request, SUMMARY) else player(request),
        lambda request: player(request) if request["tools"] else said(""),
        lambda request: player(request) if request["tools"] else said("And then some more. " * 1_000),
    ],
    ids=["refused", "empty", "too long"],
)
def test_a_summary_that_cannot_be_used_fails_and_its_advice_works(respond):
    result = checked(OpenRouterServer(respond), expect=1)
    assert unusual(result) == {"summary": "failed"}
    assert "--set llm.memory=window" in result["steps"]["summary"]["advice"]
    assert unusual(checked(OpenRouterServer(respond), "--set", "llm.memory=window")) == {"summary": "not applicable"}


class Uncached(AnthropicServer):
    def caches(self, request):
        return False


def test_a_cache_that_never_hits_fails():
    assert unusual(checked(Uncached(player), expect=1)) == {"cache": "failed"}


def test_a_prompt_too_short_for_a_cache_neither_passes_nor_fails():
    server = Uncached(player)
    server.characters_a_token = 8
    assert unusual(checked(server)) == {"cache": "not applicable"}


def test_an_unknown_price_fails_and_is_never_a_cost_of_0():
    result = checked(ChatServer(player), model="openai/m", expect=1)
    assert unusual(result) == {"reasoning": "not applicable", "cache": "not applicable", "price": "failed"}
    assert (result["cost_usd"], result["prices"]) == (None, None)
    result = checked(ChatServer(player), *PRICED, model="openai/m")
    usage = result["usage"]
    assert result["cost_usd"] == pytest.approx((usage["input_tokens"] + 10 * usage["output_tokens"]) / 1e6)


def test_a_provider_that_counts_no_tokens_fails_the_price():
    server = ChatServer(lambda request: completion(request, player(request), prompt_tokens=0, completion_tokens=0))
    assert unusual(checked(server, *PRICED, model="openai/m", expect=1))["price"] == "failed"


@pytest.mark.parametrize(("options", "budget"), [((), 1), (("--budget", 0.7), 0.7)])
def test_a_model_that_thinks_at_length_is_stopped_at_the_budget(options, budget):
    result = checked(AnthropicServer(lambda request: player(request) | {"thinking_tokens": 15_000}), *options, expect=1)
    assert budget / 2 < result["cost_usd"] <= result["budget_usd"] == budget
    assert "failed" not in unusual(result).values()
    assert "Raise --budget." in [step["advice"] for step in result["steps"].values()]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["reference"], "not a model"),
        (["antropic/claude-opus-5-5"], "Did you mean"),
        (["anthropic/claude-opus-5-5"], "ANTHROPIC_API_KEY"),
        (["anthropic/claude-opus-5-5", "--set", "days=3"], "llm.KEY"),
        (["anthropic/claude-opus-5-5", "--set", "llm.temprature=1"], "temperature"),
    ],
)
def test_bad_input_is_refused_in_one_line(arguments, words):
    line = refusal("check", *arguments)
    assert words in line
    assert not line.startswith("--seat")
