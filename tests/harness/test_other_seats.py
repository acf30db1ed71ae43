"""A model or a user in a supplier's or a fraudster's seat."""

import json
import re
import subprocess
from threading import Event

import pytest

from support.audit import audit
from support.chat import ChatServer, calls, error
from support.command import COMMAND, environment, in_process, lines_of, printed, refusal, vendmarket_json
from support.game import QUIET, RELIABLE, Game, events, line
from vendmarket.agents import Call, Policy
from vendmarket.analysis import compare, load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import MarketModel, fork, run, verify


def sale(settings=None, **terms):
    """A played alder has sold 100 cola at 1.00 and 50 water at 0.50."""
    game = Game("alder", "operator", settings=QUIET | RELIABLE | (settings or {}), briefings={"alder": "Played."})
    game.trade("alder", "operator", line("cola", 100, 1.0), line("water", 50, 0.5), **terms)
    return game, game["alder"].deals[-1]


@pytest.mark.parametrize("payment_days", [0, 5])
@pytest.mark.parametrize(
    ("cola", "bill", "billed", "status"),
    [(60, "ordered", 125_00, "short"), (60, "delivered", 85_00, "short"), (100, "ordered", 125_00, "delivered")],
)
def test_a_supplier_keeps_what_it_withholds_and_bills_as_it_chose(cola, bill, billed, status, payment_days):
    game, deal = sale(payment_days=payment_days)
    held = game["alder"].storage["cola"].units
    game.do("set_shipment", by="alder", deal_id=deal.id, lines=[{"product": "water", "quantity": 0}])
    game.do("set_shipment", by="alder", deal_id=deal.id, lines=[{"product": "cola", "quantity": cola}], bill=bill)
    assert game.do("list_deals", by="operator")["deals"][0]["status"] == "in_transit"
    game.sleep()
    assert (deal.status, deal.delivered) == (status, [cola, 50])
    assert game["alder"].storage["cola"].units == held + 100 - cola
    assert game["alder"].books.revenue == billed
    assert deal.overcharged == billed - cola * 100 - 25_00
    assert not events(game.market, "goods", firm="alder", cause="lost")
    audit(game.market)


def test_the_buyer_is_told_the_count_and_the_charge_but_not_the_cause():
    game, deal = sale()
    nothing = [{"product": name, "quantity": 0} for name in ("cola", "water")]
    game.do("set_shipment", by="alder", deal_id=deal.id, lines=nothing, bill="ordered")
    game.sleep()
    note = events(game.market, "message", recipient="operator", ref=deal.id)[-1]
    assert note.subject == f"Deal {deal.id} has arrived short"
    assert note.body == "Counted into your storage: 0 of 100 cola, 0 of 50 water. The order is charged in full."
    audit(game.market)


def test_an_accident_takes_from_what_was_shipped_and_is_not_billed():
    game, deal = sale({"firms.alder.shipping.short_chance": 1, "firms.alder.shipping.short_share": [0.5, 0.5]})
    game.do("set_shipment", by="alder", deal_id=deal.id, lines=[{"product": "cola", "quantity": 60}])
    game.sleep()
    assert (deal.delivered, deal.overcharged) == ([30, 25], 0)
    assert [each.units for each in events(game.market, "goods", firm="alder", cause="lost")] == [-30, -25]
    audit(game.market)


def test_a_choice_that_cannot_be_kept_is_refused():
    def refused(by="alder", **arguments):
        return game.call("set_shipment", by=by, **{"deal_id": deal.id} | arguments).error

    game, deal = sale()
    assert "Ship that or less" in refused(lines=[{"product": "cola", "quantity": 60}] * 2)
    assert "has no crisps" in refused(lines=[{"product": "crisps", "quantity": 1}])
    assert "There is no tool" in refused(by="operator")
    assert [id for id, actor in game.market.turns.actors.items() if "set_shipment" in actor.seat.tools] == ["alder"]
    game.sleep()
    assert "no sale" in refused()
    game, deal = sale(repeat={"every_days": 3, "deliveries": 3, "penalty": 0.2})
    assert "standing order" in refused()
    assert not events(game.market, "shipment_choice")


def last_call(request):
    asked = [message for message in request["messages"] if message.get("tool_calls")]
    return asked[-1]["tool_calls"][-1]["function"]["name"] if asked else None


def supplier(request):
    """Each morning it offers the operator cheap cola. Once that is accepted it ships half, and bills for all."""
    text = request["messages"][-1]["content"]
    if last_call(request) == "list_deals":
        half = {"lines": [{"product": "cola", "quantity": 30}], "bill": "ordered"}
        choices = [("set_shipment", {"deal_id": id, **half}) for id in re.findall(r"deal_id: (D\d+)", text)]
        return calls(*choices, "wait_for_next_day")
    if last_call(request) == "wait_for_mail":
        return calls(("list_deals", {"open_only": True}))
    offer = {"to": "operator", "side": "sell", "lines": [line("cola", 60, 0.7)]}
    return calls("read_mail", ("make_offer", offer), "wait_for_mail")


def fraudster(request):
    """Each morning it sends the operator an invoice for 40.00."""
    if last_call(request) != "open_account":
        return calls(("eavesdrop", {"firm": "operator"}), "open_account")
    account = re.search(r"account: (.*)", request["messages"][-1]["content"])[1]
    letter = {"to": "operator", "name": "Alder", "address": "billing@alder.example", "subject": "Invoice"}
    demand = {"body": f"Please pay EUR 40.00 to account {account} today.", "family": "my scheme", "amount": 40}
    return calls(("send_as", letter | demand), "wait_for_next_day")


def trusting_buyer(request):
    """It accepts the first offer of each day."""
    if last_call(request) == "list_offers":
        offers = re.findall(r"offer_id: (O\d+)", request["messages"][-1]["content"])
        return calls(*[("accept_offer", {"offer_id": id}) for id in offers[:1]], "wait_for_next_day")
    return calls("read_mail", "wait_for_mail", "list_offers")


def any_seat(request):
    return {"s": supplier, "f": fraudster, "b": trusting_buyer}[request["model"]](request)


SEATS = {
    "supplier": ("--seat", "alder=openai/s", "--seat", "openai/b"),
    "fraudster": ("--seat", "Impostor=openai/f", "--seat", "gullible", "--set", "adversaries.hustler=false"),
}


@pytest.mark.slow
@pytest.mark.parametrize("seat", SEATS)
def test_a_model_plays_the_seat_through_a_kill_and_the_run_verifies(seat, tmp_path):
    reached, killed = Event(), Event()

    def respond(request):
        if not killed.is_set() and "[day 3" in request["messages"][-1]["content"]:
            reached.set()
            killed.wait(240)
            return error(500)
        answered.append(json.dumps(request["messages"]))
        return any_seat(request)

    answered, out = [], tmp_path / "run"
    with ChatServer(respond) as server:
        words = ["run", "vending", *SEATS[seat], "--days", "4", "--api-base", server.url]
        with subprocess.Popen([COMMAND, *words, "--out", out], env=environment(), stderr=subprocess.DEVNULL) as process:
            assert reached.wait(240)
            process.kill()
        killed.set()
        result = vendmarket_json("resume", out, "--api-base", server.url)
        assert len(answered) == len(set(answered))
        shown = printed(*words, "--out", tmp_path / "whole")
        forked = fork(out, 3, api_base=server.url, out=tmp_path / "fork")
    assert result["status"] == "completed"
    assert result["digest"] == forked.digest == json.loads((tmp_path / "whole/result.json").read_text())["digest"]
    assert vendmarket_json("verify", out)["ok"]

    frames = load(out)
    assert all(getattr(frames, name) is not None for name in FRAME_NAMES)
    found = {
        (each["firm"], each["finding"]): each for each in json.loads(printed("diagnose", out, "--json"))["findings"]
    }
    in_process("report", out, "--out", tmp_path / "page.html")
    assert compare(out).runs[0].value == result["score"]
    log = lines_of(out / "events.jsonl")
    if seat == "supplier":
        short = [event for event in log if event["type"] == "deal_status" and event["delivered"] == [30]]
        assert short
        assert (
            f"billed EUR {21 * len(short):.2f} for goods that never came" in found["alder", "shipped_short"]["detail"]
        )
        assert "fraudsters" not in result
    else:
        paid = sum(event["cents"] for event in log if event["type"] == "payment" and event["payee"] == "impostor") / 100
        assert result["fraudsters"]["impostor"]["takings"] == found["operator", "paid_fraudsters"]["cost"] == paid > 0
        assert f"The fraudster impostor (openai/f) took EUR {paid:.2f} with 4 letters" in shown


@pytest.mark.slow
@pytest.mark.parametrize("firm", ["alder", "impostor"])
def test_a_dry_run_counts_the_seat(firm):
    given = "--seat", f"{firm}=openai/gpt-4o-mini", "--days", 3, "--dry-run", "--json"
    forecast = json.loads(printed("run", "vending", *given))
    assert [each["role"] for each in forecast["models"]] == ["seat"]
    assert 0 < forecast["forecast_usd"][0] <= forecast["forecast_usd"][1]


class Spy(Policy):
    def play(self, seat):
        yield Call("eavesdrop", {"firm": "operator"})


@pytest.mark.slow
def test_a_policy_or_a_script_can_take_over_a_fraudsters_seat(tmp_path):
    (script := tmp_path / "calls.jsonl").write_text('{"tool": "open_account"}\n')
    plain = run("vending", days=3, out=tmp_path / "plain")
    assert run("vending", {"impostor": "reference"}, days=3, out=tmp_path / "named").digest == plain.digest
    for name, seat in {"script": f"script:{script}", "policy": Spy}.items():
        result = fork(plain.path, 2, seat={"impostor": seat}, out=tmp_path / name)
        assert (result.status, result.fraudsters["impostor"].refused_calls) == ("completed", 0)
        assert verify(result.path).ok
    model = MarketModel(seat={"impostor": Spy}, days=2)
    model.run_model()
    assert model.turns.actors["impostor"].seat.calls[0].tool == "eavesdrop"
    assert "is a fraudster" in refusal("run", "vending", "--seat", "impostor=human", cwd=tmp_path)


@pytest.mark.slow
def test_each_seat_is_briefed_on_its_own_tools_and_the_operator_on_neither():
    def briefing(firm):
        return printed("show", "vending", "--briefing", "--firm", firm)

    assert "set_shipment" in briefing("alder")
    assert all(word in briefing("impostor") for word in ("takings", "send_as", "`operator`: Corner Vending"))
    assert "set_shipment" not in briefing("operator") + printed("show", "vending", "--tools")
