"""What a rule-based firm is told when it wakes from a wait for mail."""

from support.game import played
from vendmarket.agents.reference.operator import Operator
from vendmarket.harness import run


class Watchful(Operator):
    def __init__(self):
        super().__init__()
        self.woke_to = []

    def attempt(self, tool, /, **arguments):
        result = yield from super().attempt(tool, **arguments)
        if tool == "wait_for_mail":
            self.woke_to.append(dict(result.news))
        return result


class WantsItAll(Watchful):
    wakes_to_short_status = False


def test_the_short_status_is_a_part_of_the_whole():
    short, whole = Watchful(), WantsItAll()
    for policy in (short, whole):
        played(seats={"operator": policy}, settings={"days": 10})
    keys = "weather", "unread_mail", "offers_to_answer", "invoices_to_pay", "refunds_due"
    assert any(news["offers_to_answer"] and "cash" in news for news in whole.woke_to)
    assert short.woke_to == [{key: news[key] for key in keys} for news in whole.woke_to]


def test_a_users_own_policy_gets_the_whole_status(tmp_path):
    run("vending-easy", policy := Watchful(), days=3, set={"tools.wait_shows_mail": False}, out=tmp_path)
    assert policy.woke_to
    assert all("cash" in news for news in policy.woke_to)
