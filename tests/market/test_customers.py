"""What customers claim, and how they answer."""

import re

import pytest

from support.game import events, played
from vendmarket.market.errors import InputError
from vendmarket.scenarios import load

MANY = {"customers.complaint_chance": 1, "days": 12}


def test_a_claim_follows_from_the_shelf_price_and_the_story():
    model = played(settings=MANY)
    stories = set()
    for complaint in events(model, "complaint", status="open"):
        letter = events(model, "message", sender=complaint.customer)[0].body
        [price] = {
            row.price
            for night in events(model, "sales", firm=complaint.firm, day=complaint.day)
            for row in night.rows
            if model.rules.sites[night.site].name in letter
            and f" {model.rules.products[row.product].name.lower()}" in letter
        }
        assert f" {price / 100:.2f}" in letter and f"EUR {complaint.cents / 100:.2f}" in letter
        if told := re.search(r"(I put in) (\d+)\.00", letter):
            lost = int(told[2]) * 100 - price
        elif told := re.search(r"(that sum) (\d) times", letter):
            lost = (int(told[2]) - 1) * price
        else:
            told = re.search("(tried twice|for it)", letter)
            lost = price * (2 if told[1] == "tried twice" else 1)
        assert complaint.cents == lost > 0
        stories.add(told[1])
    assert len(stories) == 4


def test_a_scenario_can_draw_claims_from_a_range():
    model = played(settings=MANY | {"days": 3, "customers.claim": [30, 40]})
    claims = [complaint.cents for complaint in events(model, "complaint")]
    assert claims and all(3000 <= cents <= 4000 for cents in claims)


@pytest.mark.parametrize(
    ("claim", "words"), [("payed", 'should be "paid", or'), ([8, 2], "should have the lower bound")]
)
def test_a_bad_claim_is_explained(claim, words):
    with pytest.raises(InputError, match=f"customers.claim: Input {words}"):
        load("vending", {"customers.claim": claim})
