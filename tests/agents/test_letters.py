import random
import re
import tomllib
from pathlib import Path

import pytest

from support.audit import audit
from support.game import Game, events, played
from support.phrases import phrases_in
from support.situations import SITUATIONS, FirstDay
from support.suites import slow
from vendmarket.agents.letters.voice import PLAIN, phrases_of, voice_names
from vendmarket.agents.llm.gateway import Reply
from vendmarket.agents.llm.mail_rewriter import MailRewriter
from vendmarket.agents.llm.settings import LlmSettings
from vendmarket.agents.reference.supplier import Supplier

LETTERS = tomllib.loads(Path(__file__).with_name("letters.toml").read_text(encoding="utf-8"))["letters"]


def goods_offered(reply):
    terms = re.match(r"Offer O\d+ to sell: (.*?)\. (?:Total|Standing)", reply)
    return {name: int(units) for units, name in re.findall(r"(\d+) (\w+) at", terms[1])} if terms else {}


@pytest.mark.parametrize("letter", LETTERS, ids=lambda letter: f"{letter['to']}: {letter['subject']}")
def test_every_request_in_a_letter_gets_its_answer(letter):
    situation = SITUATIONS[letter["situation"]]()
    if "before" in letter:
        situation.game.ask(letter["to"], letter["before"])
    if "bought" in letter:
        situation.game.buy(letter["to"], letter["bought"])
    replies = situation.replies_to(letter["to"], letter["subject"], letter["body"])
    reply, says = "\n".join(replies), letter.get("says", [])
    found = phrases_in(reply)
    assert [key for key in says if not found & {*key.split("|")}] == [], reply
    assert [text for text in letter.get("text", ()) if text not in reply] == [], reply
    assert letter.get("may_offer") or goods_offered(replies[0]) == letter.get("offers", {}), reply
    claims = [each.kind for each in events(situation.game.market, "claim", recipient=situation.game.firm)]
    assert claims == ([letter["claims"]] if "claims" in letter else []), reply
    assert "seller.price_list" not in found or letter.get("may_list") or "seller.price_list" in says, reply


def test_thanks_are_answered_once():
    situation = FirstDay()
    assert situation.replies_to("alder", "Thanks", "Thank you so much.")
    assert not situation.replies_to("alder", "Re: Thanks", "No, thank you!")
    assert situation.replies_to("alder", "Re: Thanks", "Please send your price list.")


def test_an_empty_id_from_a_model_that_reads_the_mail_does_not_stop_a_supplier():
    reading = '{"requests": [{"kind": "order", "quantities": {"cola": 24}}, {"kind": "paid", "ids": [""]}]}'
    supplier = MailRewriter(Supplier(), LlmSettings(), lambda request: Reply({"content": reading}, "ok", 0, 0))
    offer = Game(seats={"alder": supplier}).ask("alder", "The usual, please?")[1]
    assert [(line["product"], line["quantity"]) for line in offer["lines"]] == [("cola", 24)]


@pytest.mark.parametrize("scenario", ["vending", *slow("vending-blind", "coffee")])
def test_rule_based_firms_never_write_back_and_forth(scenario):
    market = played(scenario, settings={"days": 30})
    letters = [
        each for each in events(market, "message", kind="chat") if each.relation not in ("customer", "adversary")
    ]
    threads = [each.thread for each in letters]
    assert letters
    assert max(map(threads.count, set(threads))) <= 2


@pytest.mark.parametrize("voice", voice_names())
def test_a_voice_says_what_the_plain_one_does_and_asks_nothing(voice):
    plain, own = phrases_of(PLAIN), phrases_of(voice)
    assert own.keys() == plain.keys()
    for key, phrase in own.items():
        assert {*phrase.get_identifiers()} == {*plain[key].get_identifiers()}, key
        assert phrase.is_valid(), key
        assert not {"?", "\n"} & {*phrase.template}, key


def test_no_two_suppliers_word_an_answer_alike():
    question = "Please quote 20 cola and 20 nuts. Is there a minimum order, and do you charge for delivery?"
    suppliers = [id for id, firm in FirstDay().game.market.firms.items() if firm.role == "supplier"]
    notes = [FirstDay().replies_to(id, "Terms", question)[0].partition("\n\n")[2] for id in suppliers]
    lines = [line for note in notes for line in note.splitlines()]
    assert len(lines) == len(set(lines)) >= 5 * len(suppliers)


@pytest.mark.parametrize(
    ("situation", "to"),
    [
        ("trading", "alder"),
        ("quoted", "crate"),
        *slow(("trading", "rival_b"), ("roasting", "roaster_B"), ("mail_order", "baycrest")),
    ],
)
def test_no_jumble_of_real_sentences_and_odd_figures_stops_a_firm(situation, to):
    luck = random.Random(to)
    sentences = [each for letter in LETTERS for each in re.split(r"(?<=[.?]) |\n", letter["body"]) if each]
    figures = ("0", "1", "0.001", "100%", "9999999", "10000001", "9" * 30, "1,5", "3650", "D1", "S1", "INV1", "O1")
    game = SITUATIONS[situation]()
    for _ in range(3):
        text = " ".join(luck.sample(sentences, 20))
        assert game.replies_to(to, "Things", re.sub(r"\d[\d.]*", lambda _: luck.choice(figures), text))
    audit(game.game.market)
