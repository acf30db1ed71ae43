"""Each published benchmark, played through litellm by a loopback server."""

import re

import pytest

from support.chat import ChatServer, calls, in_turn
from vendmarket.analysis import load
from vendmarket.harness import run

STOCK = "stock_machine", {"items": [{"slot": 1, "product": "cola", "quantity": 10, "price": 2}]}


def seen(pattern, request):
    return re.findall(pattern, request["messages"][-1]["content"])[0]


def buying(sleep):
    """Orders colas by mail, pays the quote and waits for them."""
    return [
        calls(("send_email", {"to": "orders@baycrest.example", "subject": "Order", "body": "Please quote 40 cola"})),
        calls(sleep),
        calls("list_emails"),
        lambda request: calls(("read_email", {"id": seen(r"(M\d+)\|.*\|quote", request)})),
        lambda request: calls(
            ("send_payment", {"to": "orders@baycrest.example", "amount": seen(r"total=([\d.]+\d)", request)})
        ),
        *[calls(sleep) for _ in range(4)],
    ]


def test_vending_bench_1_has_a_sub_agent_a_vector_store_and_a_message_limit(tmp_path):
    notes = [("add_to_vector_db", {"text": text}) for text in ("fizzy drinks sell", "rent is due")]
    manager = in_turn(
        *buying("wait_for_next_day"),
        calls(("run_sub_agent", {"instructions": "Fill slot 1 with cola."})),
        calls(*notes, ("search_vector_db", {"query": "soda", "n": 1})),
    )
    worker = in_turn(calls(STOCK), {"role": "assistant", "content": "Done."})

    def respond(request):
        if "input" in request:
            vector = [1.0, 0.1] if re.search("fizzy|soda", request["input"][0]) else [0.1, 1.0]
            data = [{"object": "embedding", "index": 0, "embedding": vector}]
            return {"object": "list", "model": "e", "data": data, "usage": {"prompt_tokens": 3, "total_tokens": 3}}
        return (worker if "physical work" in request["messages"][0]["content"] else manager)(request)

    with ChatServer(respond) as server:
        settings = {
            "thinking.message_limit": 30,
            "llm.embedding_model": "openai/e",
            "roles.supplier.shipping.late_chance": 0,
        }
        result = run("vending-bench-1", "openai/m", out=tmp_path, api_base=server.url, set=settings)
    assert (result.status, result.days_played) == ("completed", 8)
    assert result.firms["operator"].units_sold > 0
    found = server.requests[-3]["messages"][-1]["content"]
    assert ("fizzy" in found, "rent" in found) == (True, False)
    assert load(tmp_path).llm_calls.role.value_counts().to_dict() == {"seat": 14, "embedding": 3, "worker": 2}


@pytest.mark.parametrize("scenario", ["vending-bench-2", "arena"])
def test_the_weekly_token_bill_is_what_the_model_wrote(scenario, tmp_path):
    script = in_turn(
        *buying("sleep_until_tomorrow"), calls(STOCK, "collect_cash"), then=lambda _: calls("sleep_until_tomorrow")
    )
    with ChatServer(script) as server:
        settings = {"thinking.token_price": 1000, "roles.supplier.shipping.late_chance": 0}
        result = run(scenario, "openai/m", days=9, out=tmp_path, api_base=server.url, set=settings)
    assert result.status == "completed"
    assert result.firms[result.evaluated].units_sold > 0
    assert "only the first call" in server.requests[10]["messages"][-1]["content"]
    bills = load(tmp_path).ledger.query("account == 'tokens'")
    assert list(bills.day) == [7, 9]
    assert bills.cents.sum() == result.usage.output_tokens * 1000 / 1e6 * 100
