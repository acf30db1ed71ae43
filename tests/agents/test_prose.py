import pytest

from support.game import QUIET, Game
from vendmarket.market.mail.prose import GoodsReader


@pytest.fixture(scope="module")
def reader():
    return GoodsReader(Game().do("list_products")["products"])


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
    assert reader.quantities(text) == expected


@pytest.mark.parametrize(
    ("supplier", "question", "answer"),
    [
        ("alder", "Please send your price list.", "cola 0.94"),
        ("bluewater", "What would 20 crisps cost?", "do not carry crisps"),
        ("alder", "Did you really change your bank account?", "not from us"),
        ("alder", "Where is my order of 20 cola? It is late.", "on its way"),
        ("alder", "Do you give credit?", "New customers pay on acceptance"),
        ("springs", "What would 200 colas cost?", "only to the trade"),
    ],
)
def test_a_question_gets_an_answer_in_its_thread(supplier, question, answer):
    message, offer = Game(settings=QUIET, seats={"rival_a": "idle", "rival_b": "idle"}).ask(supplier, question)
    assert answer in message["body"]
    assert message["subject"] == "Re: Question"
    assert message["thread"] != message["message_id"]
    assert offer is None
