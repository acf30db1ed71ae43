import random

import pytest

from support.game import QUIET, Game
from support.phrases import phrases_in
from vendmarket.agents.letters.voice import listed, phrase, voice_names
from vendmarket.market.mail import form_letters
from vendmarket.market.mail.reading import Context, Reader
from vendmarket.market.mail.requests import Bid, Order, RivalQuote, StandingOrder
from vendmarket.scenarios import drawn, load

QUOTED = Context(3, {"cola": 100, "water": 60}, {"cola": 0.94, "water": 0.5})


@pytest.fixture(scope="module")
def reader():
    world = load("vending")
    products = {id: [product.name, *product.aliases] for id, product in world.products.items()}
    return Reader(products, {id: [firm.name] for id, firm in world.firms.items()})


def request(reader, kind, text, context=Context()):  # noqa: B008
    return next((each for each in reader.read("", text, context) if isinstance(each, kind)), kind())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what would 200 colas cost?", {"cola": 200}),
        ("Quote for 1,000 x COLA and 40 bottles of still water, please", {"cola": 1000, "water": 40}),
        ("- cola: 50\r\n- energy_drink: 30\r\n- Iced coffee x 20", {"cola": 50, "energy_drink": 30, "iced_coffee": 20}),
        ("cola 50, water 60", {"cola": 50, "water": 60}),
        ("100 cola, 80 water, 60 chips", {"cola": 100, "water": 80, "crisps": 60}),
        ("cola, 40 water", {"cola": None, "water": 40}),
        ("48x protein bars at EUR 1.20, within 3 days", {"protein_bar": 48}),
        ("60 cola 500ml at $0.80 and 2 sandwiches", {"cola": 60, "sandwich": 2}),
        ("50 units each of cola, crisps and nuts", {"cola": 50, "crisps": 50, "nuts": 50}),
        ("two hundred cans of coke", {"cola": 200}),
        ("Cola (120 units), Crisps (60 units)", {"cola": 120, "crisps": 60}),
        ("1. cola\n2. water", {"cola": None, "water": None}),
        ("I run 3 machines and want chocolate", {"chocolate": None}),
        ("Any discount?", {}),
        ("cola: 100\nwater: 50", {"cola": 100, "water": 50}),
        ("cola 100 units\nwater 50 units", {"cola": 100, "water": 50}),
        ("twenty-five colas, two hundred and fifty water", {"cola": 25, "water": 250}),
        ("2 dozen cola, half a dozen water, two thousand crisps", {"cola": 24, "water": 6, "crisps": 2000}),
        ("two questions about cola", {"cola": None}),
        ("1,200x cola, 1'300 water, 1\u00a0400\u00a0crisps", {"cola": 1200, "water": 1300, "crisps": 1400}),
        ("2,50 cola, 1.200 water, 12345678 crisps", {"cola": None, "water": None, "crisps": None}),
        ("\u0664\u0660 cola", {"cola": 40}),
        ("cola at 2 each", {"cola": None}),
        ("100 cola at $0.80 each. How much is water?", {"cola": 100, "water": None}),
        ("9" * 100 + " cola", {"cola": None}),
    ],
)
def test_goods_are_read_from_prose(reader, text, expected):
    """None stands for a product that is named, but must not be ordered."""
    assert request(reader, Order, text).quantities == {name: units for name, units in expected.items() if units}


@pytest.mark.parametrize(
    ("text", "whole", "unclear", "unknown"),
    [
        ("Please quote 3 cases of cola (24 per case) and 2 boxes of 40 crisps.", {"cola": 72, "crisps": 80}, [], []),
        ("Please quote 3 cases of cola and 40 crisps.", {"crisps": 40}, ["cola"], []),
        ("Please quote 30 Coke, 20 Pepsi and 12 sparkling water.", {"cola": 50}, [], ["sparkling water"]),
        ("Please change the water to 80 and keep the rest.", {"cola": 100, "water": 80}, [], []),
        ("Please drop the water from the quote and add 20 nuts.", {"cola": 100, "nuts": 20}, [], []),
        ("Please add another 20 cola to the quote.", {"cola": 120, "water": 60}, [], []),
        ("Please quote:\n| Item | Qty |\n|---|---|\n| Nuts | 40 |\n| Fanta | 12 |", {"nuts": 40}, [], ["Fanta"]),
        ("We sold 200 cola last week. No order today.", {}, [], []),
        ("Thanks.\n\n> Please send 40 cola.", {}, [], []),
    ],
)
def test_an_order_is_read_in_the_light_of_the_last_quote(reader, text, whole, unclear, unknown):
    order = request(reader, Order, text, QUOTED)
    assert (order.applied_to(QUOTED.quoted), order.unclear, order.unknown_goods) == (whole, unclear, unknown)


def test_each_price_goes_to_its_owner(reader):
    text = "Your 0.94 for cola is too high, as Evergreen quoted 0.76. I can offer 0.80 for cola and 45 cents for water."
    assert request(reader, Bid, text, QUOTED).prices == {"cola": 0.8, "water": 0.45}
    assert request(reader, RivalQuote, text, QUOTED).prices == {"cola": 0.76}


def test_a_standing_order_has_its_interval_and_length(reader):
    order = request(reader, StandingOrder, "I propose a standing order of 50 nuts every 5 days for three weeks.")
    assert (order.quantities, order.every_days, order.for_days) == ({"nuts": 50}, 5, 21)


@pytest.mark.parametrize(
    "text", ["", "?" * 8000, "9" * 8000, "40 cola " * 1000, "a. " * 2600, "|" * 8000, "\ud800 (" * 900]
)
def test_any_text_up_to_the_limit_is_read(reader, text):
    assert len(reader.read(text[:200], text)) < 200


@pytest.mark.parametrize(
    ("supplier", "question", "answer"),
    [
        ("alder", "Please send your price list.", "seller.price_list"),
        ("bluewater", "What would 20 crisps cost?", "quote.not_carried"),
        ("alder", "Did you really change your bank account?", "any.verify"),
        ("alder", "Where is my order of 20 cola? It is late.", "account.nothing_due"),
        ("alder", "Do you give credit?", "credit.new_customer"),
        ("springs", "What would 200 colas cost?", "quote.trade_only"),
    ],
)
def test_a_question_gets_an_answer_in_its_thread(supplier, question, answer):
    message, offer = Game(settings=QUIET, seats={"rival_a": "idle", "rival_b": "idle"}).ask(supplier, question)
    assert answer in phrases_in(message["body"])
    assert message["subject"] == "Re: Question"
    assert message["thread"] != message["message_id"]
    assert offer is None


@pytest.mark.parametrize("name", ["vending", "vending-blind", "coffee", "arena"])
def test_the_form_letter_for_a_quote_is_read_as_the_rules_would_read_it(name):
    world, luck = drawn(load(name), 1), random.Random(1)
    reader = Reader({id: [product.name, *product.aliases] for id, product in world.products.items()})
    for _ in range(100):
        names = luck.sample(list(world.products), luck.randint(1, min(12, len(world.products))))
        goods = {product: int(10 ** luck.uniform(0, 5)) for product in names}
        body, context = form_letters.quote_request(goods), Context(1, luck.choice([{}, {names[0]: 5}]))
        order = form_letters.order_in_form(form_letters.QUOTE_SUBJECT, body, world.products)
        assert order.quantities == goods
        assert [order] == reader.read("Enquiry", body, context)


@pytest.mark.parametrize("voice", voice_names())
def test_a_warning_of_a_shortage_is_read_without_the_classifier_as_it_would_be_with_it(voice):
    products = {name: [] for name in ("cola", "orange_juice", "water", "chips")}
    for named in (["cola"], ["water", "orange_juice"], ["chips", "cola", "water"]):
        body = phrase(voice, "news.shortage", products=listed(named), first=5, last=14)
        quick, full = form_letters.shortage_in_form(body, products), Reader(products).read("", body)[0]
        assert (quick.products, quick.first_day, quick.last_day) == (full.products, 5, 14) == (named, 5, full.last_day)
    assert not form_letters.shortage_in_form("Nothing will be in short supply from day 5 to day 14.", products)
