"""What providers and models really send, and what they demand back."""

import json
from functools import partial
from itertools import pairwise

import pytest

from support.chat import ChatServer, Raw, calls, completion, error, fault_in, in_turn, said
from support.models import PRICED, go_on, last_text, play, results_in
from support.suites import slow
from support.wires import AnthropicServer, GeminiServer, anthropic_reply, gemini_reply
from vendmarket.agents.llm.history import SHORTENED, History
from vendmarket.analysis import load
from vendmarket.harness import InputError, verify

WIRES = pytest.mark.parametrize("wire", [ChatServer, AnthropicServer, GeminiServer])
PAYMENT = "send_payment", {"to": "alder", "amount": 12}


def own_calls(folder):
    return load(folder).actions.query("firm == 'operator'")


def test_no_token_budget_parts_a_call_from_its_result():
    for budget in range(1, 900):
        for by_messages in (False, True):
            history = History("Rules.", "Go.", [])
            for ids in ("ab", "c"):
                tool_calls = [{"id": id, "function": {"name": "look", "arguments": "{}"}} for id in ids]
                history.add_reply({"role": "assistant", "tool_calls": tool_calls})
                for id in ids:
                    history.add({"role": "tool", "tool_call_id": id, "content": id * 1000})
            history.drop(history.count_over_messages(5 * 0.61) if by_messages else history.count_over_size(budget))
            history.shorten(budget)
            assert fault_in(history.messages) is None
            assert history.size <= max(budget, 140)
            assert history.messages[-1]["content"].endswith(SHORTENED) == (len(history.messages[-1]["content"]) < 1000)


@WIRES
def test_a_trimmed_history_is_accepted_on_every_wire(wire, tmp_path):
    with wire(in_turn(*[calls("list_products", "search_directory") for _ in range(8)])) as server:
        result = play(server, tmp_path, settings={"llm.context_tokens": 4500})
    assert (result.status, result.usage.faults) == ("completed", 0)
    assert load(tmp_path).llm_calls.trimmed.gt(0).sum() > 2


def test_anthropic_gets_its_thinking_back_after_a_resume_and_its_cache_marks(tmp_path):
    thinking = [{"type": "thinking", "thinking": "", "signature": "S1"}, {"type": "redacted_thinking", "data": "R1"}]
    spoken = [{"type": "thinking", "thinking": "Look first.", "signature": "S2"}]

    def reply(blocks, id):
        return anthropic_reply(
            [*blocks, {"type": "tool_use", "id": id, "name": "get_status", "input": {}}], cache_read_input_tokens=700
        )

    with AnthropicServer(in_turn(reply(thinking, "a"), reply(spoken, "b"), error(401))) as server:
        assert play(server, tmp_path).status == "provider_error"
        result = go_on(server, tmp_path)
    for request in server.requests[1:]:
        assert request["messages"][1]["content"][:2] == thinking
        assert request["system"][0]["cache_control"] == {"type": "ephemeral"}
        assert "cache_control" in json.dumps(request["messages"][-1])
    assert (result.status, result.usage.cached_tokens) == ("completed", 1400)
    assert "Look first." in list(load(tmp_path).llm_calls.reasoning)


def test_gemini_gets_its_signature_back_after_a_resume(tmp_path):
    signature = "UzI" * 200
    first = gemini_reply([{"functionCall": {"name": "get_status", "args": {}}, "thoughtSignature": signature}])
    with GeminiServer(in_turn(first, error(401))) as server:
        play(server, tmp_path)
        assert go_on(server, tmp_path).status == "completed"
    assert server.requests[-1]["contents"][1]["parts"][0]["thoughtSignature"] == signature


def test_long_ids_and_unknown_fields_are_kept_and_cache_marks_are_not_sent(tmp_path):
    message = calls("get_status")
    message["tool_calls"][0] |= {"id": "x" * 600, "provider_specific_fields": {"thought_signature": "S2"}}
    with ChatServer(in_turn(message)) as server:
        play(server, tmp_path)
    assert server.requests[1]["messages"][2]["tool_calls"][0] == message["tool_calls"][0]
    assert "cache_control" not in json.dumps(server.requests)


@WIRES
def test_empty_replies_are_nudged_and_then_the_day_is_ended(wire, tmp_path):
    with wire(lambda request: said("")) as server:
        result = play(server, tmp_path, days=2)
    operator = result.firms["operator"]
    assert (result.status, operator.forced_days, operator.idle_days) == ("completed", [1, 2], 0)
    assert "No tool was called" in json.dumps(server.requests[-1])
    assert load(tmp_path).daily.query("firm == 'operator'")[["idle", "forced"]].values.tolist() == [[False, True]] * 2
    assert verify(tmp_path).ok


def test_a_reply_with_no_choices_is_a_fault_that_is_counted_and_retried(tmp_path):
    usage = {"prompt_tokens": 900, "completion_tokens": 0}
    failed = {
        "choices": [{"finish_reason": "error", "message": {"role": "assistant", "content": None}}],
        "usage": usage,
    }
    with ChatServer(in_turn({"choices": [], "usage": usage}, failed)) as server:
        result = play(server, tmp_path / "odd")
        clean = play(server, tmp_path / "clean")
    assert list(load(tmp_path / "odd").llm_calls.outcome) == ["fault", "fault", "ok"]
    assert (result.digest, result.usage.input_tokens) == (clean.digest, clean.usage.input_tokens + 1800)


def test_a_gemini_reply_with_no_candidates_is_retried(tmp_path):
    with GeminiServer(in_turn({"candidates": [], "usageMetadata": {"promptTokenCount": 900}})) as server:
        result = play(server, tmp_path)
    assert (result.status, result.usage.faults, result.firms["operator"].forced_days) == ("completed", 1, [])


def test_oddly_encoded_arguments_are_unwrapped_or_explained(tmp_path):
    note = {"key": "a", "text": "b"}
    message = calls(
        ("write_note", json.dumps(json.dumps(note))),
        ("get_status", ""),
        ("get_status", "null"),
        ("write_note", note),
        ("get_status", "[1]"),
        ("set_prices", '{"price":1}{"price":2}'),
        ("send_payment", '{"to":"alder","amount":NaN}'),
        ("write_note", '{"key":"a","text":"\\ud800"}'),
    )
    message["tool_calls"][3]["function"]["arguments"] = note
    message["tool_calls"][1]["id"] = None
    with ChatServer(in_turn(message)) as server:
        assert play(server, tmp_path).status == "completed"
    answers = results_in(server.requests[1])
    assert [answer.split()[0] for answer in answers[:4]] == ["saved:", "day:", "day:", "saved:"]
    assert "not a JSON object" in answers[4]
    assert "not valid JSON" in answers[5]
    assert all(answer.startswith("Refused") for answer in answers[6:])
    assert verify(tmp_path).ok


def test_what_a_provider_would_refuse_to_take_back_is_kept_out_of_the_history(tmp_path):
    message = calls("functions.get status", "get_status", "get_status") | {"content": "Half an emoji: \ud83d"}
    for call, id in zip(message["tool_calls"], ("a_2", "a", "a"), strict=True):
        call["id"] = id
    with ChatServer(in_turn(message)) as server:
        assert play(server, tmp_path).status == "completed"
    sent_back = server.requests[1]["messages"][2]
    assert sent_back["content"] == "Half an emoji: ?"
    assert sent_back["tool_calls"][0]["function"]["name"] == "functions_get_status"
    assert len({call["id"] for call in sent_back["tool_calls"]}) == 3
    assert "no tool 'functions.get status'" in results_in(server.requests[1])[0]


@pytest.mark.parametrize("tokens", [-5, 10**12])
def test_an_impossible_token_count_is_estimated(tokens, tmp_path):
    usage = {"prompt_tokens": tokens, "completion_tokens": tokens}
    with ChatServer(lambda request: completion(request, calls("wait_for_next_day"), **usage)) as server:
        result = play(server, tmp_path, settings=PRICED)
    assert (result.status, "estimates" in result.warnings[0]) == ("completed", True)
    assert 0 < result.usage.cost_usd < 0.01


def test_a_secret_that_is_also_a_word_of_the_format_breaks_no_reply(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "arguments")
    with ChatServer(in_turn(calls(PAYMENT))) as server:
        play(server, tmp_path)
    assert last_text(server.requests[1]).startswith("paid:")


def test_a_call_cut_off_by_the_output_limit_is_neither_repaired_nor_run(tmp_path):
    cut = calls(("send_payment", '{"to":"alder","amount":12'))
    with ChatServer(in_turn(lambda request: completion(request, cut, "length", completion_tokens=999))) as server:
        result = play(server, tmp_path)
    assert "cut off" in last_text(server.requests[1])
    assert (list(own_calls(tmp_path).tool), result.usage.output_tokens) == (["wait_for_next_day"], 999 + 50)


def test_anthropics_cut_call_is_not_run_though_its_json_is_whole(tmp_path):
    block = {"type": "tool_use", "id": "a", "name": PAYMENT[0], "input": PAYMENT[1]}
    with AnthropicServer(in_turn(anthropic_reply([block], "max_tokens"))) as server:
        play(server, tmp_path)
    assert "cut off" in json.dumps(server.requests[1]["messages"][-1])
    assert list(own_calls(tmp_path).tool) == ["wait_for_next_day"]


@pytest.mark.parametrize("at_the_limit", [False, True])
def test_a_cut_that_hides_behind_another_reason_runs_the_whole_calls(at_the_limit, tmp_path):
    def hidden(request):
        tokens = request["max_tokens"] if at_the_limit else 100
        reply = completion(request, calls(PAYMENT, PAYMENT), completion_tokens=tokens)
        reply["choices"][0]["native_finish_reason"] = "length"
        return reply

    with ChatServer(in_turn(hidden)) as server:
        play(server, tmp_path)
    assert [text[:5] for text in results_in(server.requests[1])] == ["paid:", "paid:", "Your "]
    assert "cut off" in last_text(server.requests[1])


@pytest.mark.parametrize(
    ("first", "settings"), [("get_status", {"llm.one_call_a_reply": True}), ("wait_for_next_day", {})]
)
def test_a_skipped_call_is_told_so(first, settings, tmp_path):
    with ChatServer(in_turn(calls(first, PAYMENT))) as server:
        play(server, tmp_path, days=2, settings=settings)
    assert last_text(server.requests[1]).startswith("Skipped")
    assert "send_payment" not in list(own_calls(tmp_path).tool)


@pytest.mark.parametrize(
    "scenario",
    ["vending", "prosus-30", "coffee", "arena", "vending-bench-1", "vendsim"],
)
def test_gemini_takes_every_tool_schema(scenario, tmp_path):
    with GeminiServer(lambda request: said("Thinking.")) as server:
        result = play(server, tmp_path, scenario, settings={"llm.nudges": 0})
    assert (result.status, result.usage.faults) == ("completed", 0)


@WIRES
@pytest.mark.parametrize("status", [400, 401])
def test_a_lasting_fault_stops_the_run_at_once(wire, status, tmp_path):
    with wire(lambda request: error(status, "the schema or key is wrong")) as server:
        result = play(server, tmp_path)
    assert (result.status, result.score, len(server.requests)) == ("provider_error", None, 1)
    assert "the schema or key is wrong" in result.reason
    assert "vendmarket resume" in result.reason


def test_ollama_is_told_the_window_and_a_cut_prompt_is_flagged(tmp_path):
    def respond(request):
        message = {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"function": {"name": "wait_for_next_day", "arguments": {}}}],
        }
        return {"model": "m", "message": message, "done": True, "prompt_eval_count": 2050, "eval_count": 30}

    (tmp_path / "long.txt").write_text("Mind the shop. " * 5000)
    with ChatServer(respond) as server:
        result = play(server, tmp_path / "run", seat="ollama_chat/m", prompt=tmp_path / "long.txt")
    [options] = [request["options"] for request in server.requests if "messages" in request]
    assert options["num_ctx"] == 30_000 + options["num_predict"]
    assert "cutting the prompt" in result.warnings[0]


@pytest.mark.parametrize(("counted", "flagged"), [(56, True), (2_869, False)])
def test_a_server_that_drops_the_briefing_is_flagged_at_once(counted, flagged, tmp_path):
    with ChatServer(lambda request: completion(request, calls("wait_for_next_day"), prompt_tokens=counted)) as server:
        result = play(server, tmp_path)
    assert len(server.requests) == 1
    assert ["cutting the prompt" in warning for warning in result.warnings] == [True] * flagged


@pytest.mark.parametrize("wire", [ChatServer, partial(AnthropicServer, model="anthropic/a")])
def test_an_unknown_model_has_an_unknown_cost_and_no_budget(wire, tmp_path):
    with wire(in_turn()) as server:
        assert play(server, tmp_path / "free").usage.cost_usd is None
        assert play(server, tmp_path / "priced", settings=PRICED, budget=1).usage.cost_usd > 0
        with pytest.raises(InputError, match="no known price"):
            play(server, tmp_path / "capped", budget=1)
    assert len(server.requests) == 2


def test_a_known_model_is_priced_by_litellm(tmp_path):
    with ChatServer(lambda request: completion(request, calls("wait_for_next_day"), prompt_tokens=4000)) as server:
        assert play(server, tmp_path, seat="openai/gpt-4o", budget=1).usage.cost_usd == pytest.approx(
            4000 * 2.5e-6 + 50 * 1e-5
        )


def test_missing_usage_is_estimated_marked_and_billed(tmp_path):
    message = calls("wait_for_next_day") | {"content": "word " * 800}
    with ChatServer(lambda request: completion(request, message) | {"usage": None}) as server:
        result = play(server, tmp_path, "vendsim")
    assert "estimates" in result.warnings[0]
    assert 1000 < result.usage.output_tokens < 1100
    assert result.score == pytest.approx(498 - result.usage.output_tokens / 1e4, abs=0.005)


@pytest.mark.parametrize(
    ("wire", "refusal"),
    [
        (AnthropicServer, lambda request: anthropic_reply([], "refusal")),
        (ChatServer, lambda request: completion(request, said(None), "content_filter")),
        (GeminiServer, lambda request: gemini_reply([], "SAFETY")),
    ],
)
def test_refusals_are_counted_apart_from_idleness(wire, refusal, tmp_path):
    with wire(in_turn(calls("wait_for_next_day"), then=refusal)) as server:
        result = play(server, tmp_path, days=3)
    operator = result.firms["operator"]
    assert (result.status, operator.refusals, operator.forced_days, operator.idle_days) == ("completed", 6, [2, 3], 1)


def test_overflow_trims_and_goes_on_and_replays(tmp_path):
    limit = 19_000

    def respond(request):
        if len(json.dumps(request)) > limit:
            return Raw(
                400,
                {
                    "error": {
                        "message": "This model's maximum context length is 4096 tokens.",
                        "code": "context_length_exceeded",
                    }
                },
            )
        return calls("list_products" if len(server.requests) % 12 else "wait_for_next_day")

    with ChatServer(respond) as server:
        assert play(server, tmp_path / "tight", days=2).status == "completed"
        limit = 100
        assert "shortest prompt" in play(server, tmp_path / "hopeless").reason
        limit = 10**6
        assert go_on(server, tmp_path / "hopeless").status == "completed"
    assert 1 <= load(tmp_path / "tight").llm_calls.outcome.eq("overflow").sum() <= 2
    assert verify(tmp_path / "tight").ok


@pytest.mark.parametrize(("days", "window"), [(4, 7_000), *slow((10, 10_000))])
def test_nearly_every_request_extends_the_last(days, window, tmp_path):
    with ChatServer(
        lambda request: calls("get_status" if len(server.requests) % 30 else "wait_for_next_day")
    ) as server:
        play(
            server,
            tmp_path,
            days=days,
            settings={"llm.context_tokens": window, "llm.turn_note": "{turn}: {context_tokens} used"},
        )
    extends = [
        later["messages"][: len(earlier["messages"])] == earlier["messages"]
        for earlier, later in pairwise(server.requests)
    ]
    assert len(server.requests) == 30 * days
    assert 0.95 < sum(extends) / len(extends) < 1


def test_a_turn_note_and_a_disabled_tool_change_only_that(tmp_path):
    settings = PRICED | {"llm.turn_note": "Turn {turn}, ${budget_left_usd} left.", "tools.disable": ["view_rivals"]}
    with ChatServer(in_turn(lambda request: completion(request, calls("view_rivals"), prompt_tokens=99_500))) as server:
        play(server, tmp_path, settings=settings, budget=2)
    assert [last_text(request).splitlines()[-1] for request in server.requests] == [
        "Turn 1, $2.00 left.",
        "Turn 2, $1.90 left.",
    ]
    assert "view_rivals" not in json.dumps(server.requests[0])
    assert load(tmp_path).actions.query("tool == 'view_rivals'").groupby("firm").ok.all().to_dict() == {
        "operator": False,
        "rival_a": True,
        "rival_b": True,
    }


@pytest.mark.parametrize(("scenario", "most"), [("vending-easy", 3500), ("vending", 4500), ("vending-year", 4500)])
def test_the_briefing_and_tools_are_short(scenario, most, tmp_path):
    from vendmarket.harness.models.provider import litellm

    with ChatServer(in_turn()) as server:
        play(server, tmp_path, scenario)
    [request] = server.requests
    assert litellm.token_counter(text=request["messages"][0]["content"] + json.dumps(request["tools"])) <= most
