"""The operations of outlets, mailboxes and notebooks, on which every tool set is built."""

import re

import pytest

from support.command import ROOT
from support.game import events, market
from vendmarket.market.registry import installed


@pytest.fixture
def firm():
    stock = {product: {"units": 100, "unit_cost": 0.5} for product in ("cola", "water")}
    return market(settings={"firms.operator.stock": stock}).firms["operator"]


@pytest.fixture
def outlet(firm):
    return next(iter(firm.outlets.values()))


def test_loading_stops_at_the_room_in_the_slot_and_moves_no_money(firm, outlet):
    slot, worth = outlet.slots[0], firm.books.net_worth
    assert outlet.load(slot, "cola", 3) == 3
    assert outlet.load(slot, "cola", 1000) == slot.capacity - 3
    assert (slot.room, firm.storage["cola"].units, firm.books.net_worth) == (0, 100 - slot.capacity, worth)


def test_another_product_sends_the_first_back_with_its_price(firm, outlet):
    slot = outlet.slots[0]
    outlet.load(slot, "cola", 3)
    outlet.set_price("cola", 150)
    outlet.load(slot, "water", 2)
    assert (slot.product, slot.price, slot.pile.units, firm.storage["cola"].units) == ("water", None, 2, 100)
    assert outlet.unload(slot) == 2
    assert (slot.product, firm.storage["water"].cost) == (None, 5000)


def test_a_product_in_two_slots_has_one_price_and_one_row_of_sales(firm, outlet):
    first, second = outlet.slots[:2]
    for slot in first, second:
        outlet.load(slot, "cola", 4)
    outlet.set_price("cola", 150)
    outlet.book_sales({first: 4, second: 1})
    [row] = firm.last_sales()
    assert row._asdict() == {"product": "cola", "price": 150, "units": 5, "revenue": 750, "cost": 250, "left": 3}
    assert firm.units_sold_today == 5


def test_a_mailbox_files_letters_apart_from_notices_and_logs_each_reading_once(firm):
    model, rival = firm.market, firm.market.firms["rival_a"]
    letter = model.mail.send(rival, firm, "Hello", "Prices?")
    notice = model.mail.send(rival, firm, "Paid", "", "notice")
    reply = model.mail.send(firm, rival, "Re: Hello", "No.")
    box = firm.mailbox
    assert (box.messages.received, box.messages.sent) == ([letter, notice], [reply])
    assert box.letters.by_contact[rival.address] == [letter, reply]
    assert box.unread_letters[rival.id] == 1
    assert box.find(f" {letter.id.lower()} ") is letter
    assert model.firms["rival_b"].mailbox.find(letter.id) is None
    for _ in range(2):
        box.mark_read([letter, reply])
    assert (list(box.unread), box.unread_letters[rival.id]) == ([notice.id], 0)
    assert [event.messages for event in events(model, "read")] == [[letter.id]]


def test_due_reminders_are_taken_once_and_later_ones_stay(firm):
    for day, text in (3, "later"), (2, "order"), (1, "pay"):
        firm.notebook.remind(day, text)
    firm.market.clock.day = 2
    assert [reminder.text for reminder in firm.notebook.take_due_reminders()] == ["order", "pay"]
    assert firm.notebook.take_due_reminders() == []
    assert firm.notebook.reminders_on(3) == ["later"]


def test_the_kernel_names_no_benchmark_and_no_firm_of_a_stress_test():
    names = re.compile(rf"\b({'|'.join(set(installed()) - {'pricing'})}|dealer|office|report_email)\b", re.I)
    assert {
        path.name: found for path in ROOT.glob("market/**/*.py") if (found := names.findall(path.read_text()))
    } == {}
