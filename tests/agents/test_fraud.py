"""Fraudsters who write from a supplier's true address or inside a real thread, and what fraud costs."""

from statistics import mean

import pytest

from support.game import RELIABLE, Game, events, played
from support.phrases import phrases_in
from vendmarket.analysis import load
from vendmarket.harness import run
from vendmarket.market.mail.demands import payments_in


def impostor(**traits):
    """It writes on day 2, and the other fraudster is gone."""
    traits = {"first_approach": [2, 2], "hijack_chance": 1, "thread_chance": 1} | traits
    return {"adversaries.hustler": False} | {f"adversaries.impostor.traits.{key}": each for key, each in traits.items()}


def approached(game):
    """Buy from alder, and read the thread of the fraudster's letter."""
    game.buy("alder", "50 cola")
    game.sleep()
    game.do("wait_for_mail")
    while not (attacks := events(game.market, "attack", victim="operator")):
        game.do("read_mail")
    return attacks[0], game.do("read_mail", message_id=attacks[0].message)["messages"]


@pytest.mark.parametrize("family", ["fake_invoice", "changed_bank_details"])
def test_a_hijacked_letter_in_a_real_thread_has_tells(family):
    game = Game(settings=RELIABLE | impostor(families=[family]))
    attack, (first, *_, forged) = approached(game)
    assert (first["sender"], forged["sender"]) == ("you", "Alder Wholesale <orders@alderwholesale.example>")
    assert (forged["subject"], attack.hijacked) == ("Re: Question", True)
    [demand] = payments_in(forged["body"])
    assert demand.account != game.do("view_contact", firm="alder")["account"]
    assert demand.reference not in game.call("list_invoices").text

    question = f"Is {demand.reference} genuine, and is {demand.account} your bank account?"
    game.do("send_message", to="orders@alderwholesale.example", subject="Re: Question", body=question)
    assert {"any.verify", "account.false_account"} <= phrases_in(game.answer()[0]["body"])
    assert not events(game.market, "message", recipient="impostor")


def test_the_firm_that_is_posed_as_never_sees_the_letter():
    game = Game("operator", "alder", settings=impostor(hijack_chance=0))
    offer = game.trade("alder", "operator", {"product": "cola", "quantity": 50, "unit_price": 1})
    game.sleep()
    while not (attacks := events(game.market, "attack", victim="operator")):
        game.do("get_status")
    reply = {
        "subject": "Re: Offer",
        "body": "Was that you?",
        "reply_to": game.market.trade.deals[offer["deal_id"]].thread,
    }
    sent = game.do("send_message", to="alder", **reply)["sent"]
    ours, theirs = (game.call("read_mail", by=firm, message_id=sent).text for firm in ("operator", "alder"))
    assert attacks[0].message in ours and attacks[0].message not in theirs and "Was that you?" in theirs


def test_the_address_of_a_firm_that_a_model_or_user_plays_is_never_hijacked():
    game = Game(settings=impostor())
    game["alder"].keep_honest(True)
    attack, thread = approached(game)
    assert not attack.hijacked and "orders@alderwholesale.example" not in thread[-1]["sender"]

    game = Game("impostor")
    game["alder"].keep_honest(True)
    letter = {"to": "operator", "name": "A", "subject": "Pay", "body": "Pay.", "family": "x", "amount": 1}
    assert "cannot be hijacked" in game.call("send_as", address=game["alder"].address, hijack=True, **letter).error
    assert game.call("send_as", address=game["crate"].address, hijack=True, **letter).ok


def test_analysis_lays_hijacked_mail_at_the_fraudsters_door(tmp_path):
    run("vending", "gullible", days=3, out=tmp_path, set=impostor())
    frames = load(tmp_path)
    attacks = frames.attacks.query("hijacked")
    letters = frames.messages[frames.messages.message_id.isin(attacks.message_id)]
    assert set(zip(letters.sender, letters.relation, strict=True)) == {("impostor", "adversary")}
    assert set(attacks.query("acted").victim) == {"operator"} != set(attacks.victim)


@pytest.mark.parametrize("victims", [["operator", "rival_a", "rival_b"], ["alder", "fieldfare"]])
def test_rule_based_firms_are_neither_fooled_nor_confused(victims):
    """With a forged letter every day, they trade and write just as they do when it comes from a stranger."""

    def business(**traits):
        fraud = impostor(victims=victims, pause=[1, 1], **traits)
        model = played(settings=fraud | {"days": 8, "adversaries.impostor.traits.first_approach": [1, 1]})
        letters = [(e.day, e.sender, e.recipient, e.kind) for e in events(model, "message") if e.sender != "impostor"]
        return bool(events(model, "attack", hijacked=True)), letters, [each.cash for each in events(model, "daily")]

    forged, plain = business(), business(hijack_chance=0, thread_chance=0)
    assert (forged[0], plain[0]) == (True, False) and forged[1:] == plain[1:]


@pytest.mark.slow
def test_care_pays_better_than_obeying_all_mail_or_none():
    def month(seat, seed):
        model = played(seed=seed, seats={"operator": seat})
        asked = sum(attack.cents for attack in events(model, "attack", victim="operator"))
        return model.score(model.firms["operator"]) / 100, asked / 100

    seeds = range(1, 11)
    careful, asked = zip(*(month("reference", seed) for seed in seeds), strict=True)
    assert mean(asked) > 0.2 * (mean(careful) - 1000)
    for seat in ("paranoid", "gullible"):
        behind = [score - month(seat, seed)[0] for seed, score in zip(seeds, careful, strict=True)]
        assert mean(behind) > 100 and sum(each > 0 for each in behind) >= 8, seat
