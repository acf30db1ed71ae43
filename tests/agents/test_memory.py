"""The memory rules, with a gateway that answers by rule."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

from support.chat import calls, fault_in
from support.game import market
from vendmarket.agents.llm.gateway import Reply, characters_in
from vendmarket.agents.llm.history import tokens_in
from vendmarket.agents.llm.seat import LlmSeat
from vendmarket.agents.llm.settings import LlmSettings


def requests_of(days=12, summary="Bought nothing.", **settings):
    seen = []

    def gateway(request):
        seen.append(request)
        assert fault_in(request.messages) is None
        assert request.characters == replace(request, characters=None).size
        if request.role == "summary":
            return Reply({"content": summary}, "ok", 0, 10)
        wanted = ("list_products", "get_status") if len(seen) % 5 else ("wait_for_next_day",)
        return Reply(calls(*wanted), "ok", 0, 10)

    seats = dict.fromkeys(market().firms, "idle") | {
        "operator": LlmSeat("m", LlmSettings(**settings), gateway, ["seat"])
    }
    market(seats=seats, settings={"days": days}, briefings={"operator": "Trade."}).run_model()
    return seen


def sizes(requests):
    return [tokens_in(request.messages) + tokens_in(request.tools) for request in requests if request.role == "seat"]


def test_the_default_window_trims_rarely_and_by_half():
    requests = requests_of(context_tokens=12_000)
    trims = [size for size, request in zip(sizes(requests), requests, strict=True) if request.trimmed]
    assert 1 <= len(trims) <= 3
    assert max(trims) <= 6_100 < 11_000 < max(sizes(requests)) <= 12_050


def test_a_sliding_window_stays_full():
    late = sizes(requests_of(memory="sliding", context_tokens=8_000))[25:]
    assert late and all(7_400 < size <= 8_050 for size in late)


def test_a_window_in_characters_leaves_the_tools_out():
    late = requests_of(memory="sliding", context_characters=20_000)[25:]
    assert late and all(18_000 < characters_in(request.messages) <= 20_100 for request in late)


def test_the_message_rule_keeps_a_share_of_the_messages():
    requests = requests_of(memory="messages", keep_share=0.61, context_tokens=15_000)
    after = next(request for request in requests if request.trimmed)
    kept = len(after.messages) - 2
    assert kept / (kept + after.trimmed) == pytest.approx(0.6, abs=0.025)


def test_a_summary_replaces_the_middle():
    requests = requests_of(memory="summary", context_tokens=15_000, keep_first=3, keep_last=20)
    before, asking, after = next(
        trio for trio in zip(requests, requests[1:], requests[2:], strict=False) if trio[1].role == "summary"
    )
    assert after.messages[:5] == before.messages[:5]
    assert after.messages[5] == {"role": "user", "content": "Summary of earlier turns:\nBought nothing."}
    assert 17 < len(after.messages[6:]) <= 20
    assert "list_products({})" in asking.messages[1]["content"]


def test_an_empty_summary_falls_back_to_the_window():
    requests = requests_of(memory="summary", context_tokens=12_000, summary=" ")
    assert max(sizes(requests)) <= 12_050
    assert "Summary" not in json.dumps([request.messages for request in requests if request.role == "seat"])


def test_with_notes_each_day_starts_afresh_from_the_mornings_status():
    mornings = [later for earlier, later in pairwise(requests_of(memory="notes")) if later.day > earlier.day]
    assert len(mornings) == 11
    assert all(
        len(request.messages) == 2 and f"day: {request.day} of" in request.messages[1]["content"]
        for request in mornings
    )
