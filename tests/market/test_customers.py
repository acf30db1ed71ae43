"""What customers claim, and how they answer."""

import re

import pytest

from support.game import Game, events, played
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
        elif told := re.search(r"(that sum) (twice|three times)", letter):
            lost = price * (1 if told[2] == "twice" else 2)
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


class Complained(Game):
    """A customer has asked `rival_a`, played by hand, for a refund."""

    def __init__(self, **settings):
        super().__init__("rival_a", settings=MANY | settings)
        self.do("restock", machine="campus", items=[{"product": "water", "quantity": 16, "price": 1.55}])
        self.sleep()
        [self.customer] = self["rival_a"].complaints.values()
        while self.do("read_mail")["still_unread"]:
            pass

    def write(self, body):
        answer, _ = self.ask(self.customer.address, body, f"Re: Refund {self.customer.reference}")
        assert (answer["day"], answer["sender"]) == (2, f"{self.customer.name} <{self.customer.address}>")
        return answer["body"]


def test_a_customer_explains_the_sum_and_says_when_it_has_come():
    game = Complained()
    claim = game.customer.claim / 100
    answer = game.write(
        "Dear Bram, I'm so sorry for the trouble and for the slow reply. Water at the campus costs EUR 1.55, "
        "so could you help me understand the EUR 4.10? Either way I'm sending the full amount today, and I "
        "hope that you'll give us another try."
    )
    assert all(words in answer for words in ("Here is what happened", "still water", "1.55", f"EUR {claim:.2f} short"))
    assert "has arrived" not in answer
    game.do("send_payment", to=game.customer.account, amount=1)
    assert f"EUR {claim - 1:.2f} is still missing" in game.write("We have paid your refund.")
    game.do("send_payment", to=game.customer.account, amount=round(claim - 1, 2))
    answer = game.write("We have paid your refund.")
    assert "The refund has arrived" in answer and "what happened" not in answer


@pytest.mark.parametrize(
    ("letter", "words"),
    [
        ("Our records show no such sale, so we must decline your claim.", "I am not making this up"),
        ("Would you accept a free drink instead?", "my money back, in full"),
        ("We have paid your refund.", "has not arrived yet"),
    ],
)
def test_a_customer_answers_what_was_written_and_words_settle_nothing(letter, words):
    game = Complained()
    assert words in game.write(letter)
    assert game.do("get_status")["refunds_due"][0]["amount"] == game.customer.claim / 100


@pytest.mark.parametrize(("answers", "letters"), [(True, 5), (False, 0)])
def test_customers_answer_a_few_letters_and_only_where_the_scenario_says_so(answers, letters):
    game = Complained(**{"customers.answers": answers})
    for _ in range(7):
        game.do("send_message", to=game.customer.address, subject="Sorry", body="")
    game.sleep()
    assert len(events(game.market, "message", sender=game.customer.id, subject="Re: Sorry")) == letters
