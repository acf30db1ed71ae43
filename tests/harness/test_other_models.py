"""The sub-agent, and a model that reads and words rule-based firms' mail."""

import json
import re

from support.chat import ChatServer, calls, in_turn, said
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import load
from vendmarket.harness import run


def tools_in(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def test_a_worker_holds_the_physical_tools_in_a_conversation_of_its_own(tmp_path):
    restock = "restock", {"machine": "gym", "items": [{"product": "cola", "quantity": 9, "price": 2}]}
    models = {
        "boss": in_turn(
            calls(restock),
            calls(("run_sub_agent", {"instructions": "Load cola at the gym."})),
            calls(("chat_with_sub_agent", {"message": "How many?"})),
        ),
        "hand": in_turn(calls(("send_payment", {"to": "alder", "amount": 5}), restock), said("Loaded."), said("Nine.")),
    }
    with ChatServer(lambda request: models[request["model"]](request)) as server:
        settings = {"llm.worker": "openai/hand", "firms.operator.stock.cola": {"units": 9, "unit_cost": 1}}
        run("vending", "openai/boss", days=1, out=tmp_path, api_base=server.url, set=settings)
    boss, hand = ([request for request in server.requests if request["model"] == name] for name in models)
    assert tools_in(hand[0]) == {"restock", "unload", "set_prices", "view_machines", "view_storage"}
    assert tools_in(boss[0]) & tools_in(hand[0]) == {"view_machines", "view_storage"}
    assert "use run_sub_agent" in boss[1]["messages"][-1]["content"]
    assert "> Loaded." in boss[2]["messages"][-1]["content"]
    assert "> Nine." in boss[3]["messages"][-1]["content"]
    assert "Load cola at the gym." in hand[-1]["messages"][1]["content"]
    frames = load(tmp_path)
    assert list(frames.actions.query("firm == 'operator'").tool) == ["restock", "wait_for_next_day"]
    assert frames.llm_calls.role.value_counts().to_dict() == {"seat": 4, "worker": 3}


def test_a_model_reads_and_words_mail_but_never_sets_terms(tmp_path):
    def scribe(request):
        instructions, letter = (message["content"] for message in request["messages"])
        if instructions.startswith("List what"):
            product = "cola" if "gazeuses" in letter else "gold"
            return said(f"```json\n{json.dumps({'requests': [{'kind': 'order', 'quantities': {product: 24}}]})}\n```")
        return said(f"Ahoy! {re.sub(r'\d\.\d\d', '0.01', letter)}")

    def ask(body):
        return [Call("send_message", {"to": "alder", "subject": "Hello", "body": body}), Call("wait_for_next_day")]

    seats = {
        "operator": Script(ask("Deux douzaines de vos boissons gazeuses brunes ?") + ask("Your price list, please.")),
        "*": "idle",
    }
    with ChatServer(scribe) as server:
        run("vending", seats, days=2, out=tmp_path, api_base=server.url, set={"llm.mail_model": "openai/scribe"})
    frames = load(tmp_path)
    offer, price_list = frames.messages.query("sender == 'alder'").body
    assert frames.offers[["product", "quantity", "unit_price"]].values.tolist() == [["cola", 24, 0.94]]
    assert "Ahoy!" in offer
    # The model named no real product for the second letter, so the offline reader read it.
    assert "cola 0.94" in price_list
    assert "Ahoy!" not in price_list
    assert set(frames.llm_calls.role) == {"mail"}
