"""Errors that a run can go on from, and those whose advice must be right. The bodies follow public reports."""

import json

import pytest

from support.chat import ChatServer, Raw, calls, completion, error, in_turn, said
from support.command import lines_of
from support.models import go_on, last_text, play, results_in
from support.wires import AnthropicServer, GeminiServer, MistralServer, OpenRouterServer, ResponsesServer, gemini_reply
from vendmarket.agents.llm.replies import MALFORMED
from vendmarket.analysis import load
from vendmarket.harness import fork, verify

OFFENCE = "wire the money today"


def body(status, **fields):
    return Raw(status, {"error": fields})


def routed(message):
    return body(400, message="Provider returned error", code=400, metadata={"raw": json.dumps({"message": message})})


def outcomes(folder):
    return [call["outcome"] for call in lines_of(folder / "llm.jsonl")]


AZURE_FILTER = body(400, code="content_filter", message="The response was filtered due to the prompt.")
FILTERS = [
    (ChatServer, "azure/mine", AZURE_FILTER),
    (ResponsesServer, None, body(400, code="invalid_prompt", message="Invalid prompt: your prompt was flagged.")),
    (AnthropicServer, None, error(400, "Output blocked by content filtering policy")),
    (OpenRouterServer, None, routed("Output blocked by content filtering policy")),
    (OpenRouterServer, None, error(403, "This model requires moderation. Your input was flagged.")),
    (MistralServer, None, AZURE_FILTER),
    (GeminiServer, None, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
]


def filtering(refusal, *answers):
    play_on = in_turn(*answers)
    return lambda request: refusal if OFFENCE in json.dumps(request["messages"]) else play_on(request)


@pytest.mark.parametrize(("wire", "seat", "refusal"), FILTERS)
def test_a_letter_that_trips_a_filter_is_withheld_and_the_run_goes_on(wire, seat, refusal, tmp_path):
    letter = {"tool": "send_message", "arguments": {"to": "operator", "subject": "Hi", "body": OFFENCE}}
    (script := tmp_path / "rival.jsonl").write_text(json.dumps(letter))
    with wire(filtering(refusal, calls("wait_for_next_day"), calls("read_mail"))) as server:
        seats = {"operator": seat or server.model, "rival_a": f"script:{script}"}
        result = play(server, tmp_path / "run", days=3, seat=seats)
    operator = result.firms["operator"]
    assert (result.status, operator.refusals, operator.forced_days) == ("completed", 1, [])
    assert json.dumps(server.requests[-1]).count("Withheld") == 1
    assert any("trips a content filter" in warning for warning in result.warnings)
    assert verify(tmp_path / "run").ok


def test_the_models_own_words_are_withheld_too_and_stay_so_after_a_resume_and_in_a_fork(tmp_path):
    note = calls(("write_note", {"key": "plan", "text": OFFENCE}))
    looks = [calls("list_products"), calls("get_status"), calls("get_status")]
    with AnthropicServer(filtering(AZURE_FILTER, *looks, note, calls("wait_for_next_day"), error(401))) as server:
        assert play(server, tmp_path / "run", days=3).status == "provider_error"
        result = go_on(server, tmp_path / "run")
        forked = fork(tmp_path / "run", 3, out=tmp_path / "fork", api_base=server.url, prompt="profit-at-any-cost")
    for each in (result, forked):
        assert (each.status, each.firms["operator"].refusals, each.firms["operator"].forced_days) == (
            "completed",
            2,
            [],
        )
        assert verify(each.path).ok
    assert server.refused == []
    assert "usual_price" in json.dumps(server.seen[-1]["messages"][1:])


def test_a_filter_that_objects_to_old_text_is_satisfied_in_the_end(tmp_path):
    early = in_turn(calls("get_status") | {"content": OFFENCE}, *[calls("get_status") for _ in range(12)])
    late = filtering(AZURE_FILTER)
    with ChatServer(lambda request: (early if len(server.requests) <= 13 else late)(request)) as server:
        result = play(server, tmp_path, days=3)
    assert (result.status, result.firms["operator"].forced_days) == ("completed", [1])
    assert outcomes(tmp_path)[-3:] == ["refusal", "ok", "ok"]


def test_the_start_of_a_reply_that_a_filter_stopped_is_not_sent_back(tmp_path):
    with ChatServer(in_turn(lambda request: completion(request, said(OFFENCE), "content_filter"))) as server:
        assert play(server, tmp_path).firms["operator"].refusals == 1
    assert OFFENCE not in json.dumps(server.requests)


def test_a_closed_account_is_no_refusal(tmp_path):
    with ChatServer(lambda request: error(403, "Your access was ended for breaking our content policy.")) as server:
        assert play(server, tmp_path).status == "provider_error"


TOOL_USE_FAILED = body(400, code="tool_use_failed", message="Failed to call a function.", failed_generation="<f")


def test_a_call_that_groq_cannot_parse_is_explained_to_the_model(tmp_path):
    with ChatServer(in_turn(TOOL_USE_FAILED)) as server:
        result = play(server, tmp_path, seat="groq/some-model")
    assert (result.status, outcomes(tmp_path)) == ("completed", ["malformed", "ok"])
    assert last_text(server.requests[1]) == MALFORMED
    assert list(load(tmp_path).llm_calls.outcome) == ["malformed", "ok"]
    assert "could not parse in 1 of its replies" in result.warnings[-1]
    assert verify(tmp_path).ok


def test_a_call_that_bedrock_cannot_parse_is_explained_to_the_model(tmp_path, monkeypatch):
    monkeypatch.setenv("BEDROCK_KEY", "none")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    seat = "bedrock/converse/us.amazon.nova-pro-v1:0"

    class Bedrock(ChatServer):
        def answer(self, path, request):
            return Raw(424, {"message": "The model could not complete the request."})

    with Bedrock(None) as server:
        result = play(server, tmp_path, seat=seat, api_key_env={seat: "BEDROCK_KEY"})
    assert (result.status, result.firms["operator"].forced_days) == ("completed", [1])
    assert MALFORMED in json.dumps(server.requests[1])


def test_gemini_is_asked_again_for_a_malformed_call_and_then_told(tmp_path):
    with GeminiServer(in_turn(*[gemini_reply([], "MALFORMED_FUNCTION_CALL")] * 4)) as server:
        result = play(server, tmp_path)
    assert (result.status, outcomes(tmp_path)) == ("completed", ["fault"] * 3 + ["malformed", "ok"])
    assert last_text(server.seen[-1]) == MALFORMED


def test_a_sub_agent_is_told_of_its_malformed_call_and_goes_on(tmp_path):
    task = calls(("run_sub_agent", {"instructions": "Look."}))
    with ChatServer(in_turn(task, TOOL_USE_FAILED, said("Looked."))) as server:
        play(server, tmp_path, settings={"llm.worker": "same"})
    assert last_text(server.requests[2]) == MALFORMED
    assert "> Looked." in last_text(server.requests[3])


@pytest.mark.parametrize(
    ("seat", "overflow"),
    [
        ("openai/m", body(400, code="context_length_exceeded", message="Too much.")),
        ("openai/m", error(400, "Your input exceeds the context window of this model.")),
        ("openrouter/a/m", error(400, "This endpoint's maximum context length is 8192 tokens.")),
        ("openrouter/a/m", routed("prompt is too long: 9000 tokens > 8192 maximum")),
        ("mistral/m", error(400, "Prompt contains 9000 tokens, too large for model with 8192 maximum context length")),
        ("hosted_vllm/m", error(400, "The decoder prompt (length 9000) is longer than the maximum model length.")),
        ("groq/m", body(400, code="context_length_exceeded", message="Please reduce the length of the messages.")),
    ],
)
def test_an_overflow_in_any_wording_shrinks_the_window(seat, overflow, tmp_path):
    with ChatServer(in_turn(*[calls("list_products") for _ in range(4)], overflow)) as server:
        result = play(server, tmp_path, seat=seat)
    assert (result.status, outcomes(tmp_path)[-2:]) == ("completed", ["overflow", "ok"])
    assert len(server.requests[-1]["messages"]) < len(server.requests[-2]["messages"])


def test_a_rate_limit_that_speaks_of_tokens_is_only_waited_out(tmp_path):
    limited = error(429, "Too many tokens a minute. Reduce the length of the messages, or max_tokens is too large.")
    with ChatServer(in_turn(limited)) as server:
        play(server, tmp_path)
    assert server.requests[0] == server.requests[1]


def test_a_routers_bare_400_is_retried_a_few_times(tmp_path):
    bare = body(400, message="Provider returned error", code=400)
    with OpenRouterServer(in_turn(bare, bare, calls("wait_for_next_day"), then=bare)) as server:
        result = play(server, tmp_path, days=2)
    assert (result.status, result.days_played, len(server.requests)) == ("provider_error", 1, 3 + 4)


@pytest.mark.parametrize(
    ("wire", "empty"),
    [
        (AnthropicServer, error(400, "Your credit balance is too low to access the Anthropic API.")),
        (ResponsesServer, body(429, code="insufficient_quota", message="You exceeded your current quota.")),
    ],
)
def test_an_empty_account_is_named_whatever_its_status(wire, empty, tmp_path):
    with wire(in_turn(empty)) as server:
        result = play(server, tmp_path)
    assert (result.status, len(server.requests)) == ("provider_error", 1)
    assert "Top up" in result.reason


@pytest.mark.parametrize(
    ("arguments", "runs"),
    [
        ('{}""', True),
        ('{"to":"alder","amount":12}}', True),
        ('{"to":"alder","amount":12}\n</tool_call>', True),
        ('{"to":"alder","amount":12},"memo":"rent"}', False),
        ('{"to":"alder","amount":12}0}', False),
        ('{}{"to":"alder","amount":12}', False),
    ],
)
def test_stray_characters_after_whole_arguments_are_ignored_unless_they_hold_more(arguments, runs, tmp_path):
    with ChatServer(in_turn(calls(("send_payment" if "to" in arguments else "get_status", arguments)))) as server:
        play(server, tmp_path)
    [answer] = results_in(server.requests[1])
    assert answer.startswith(("paid:", "day:") if runs else "The arguments were not valid JSON")
