import mesa

from support.game import QUIET, Game, reference_run


def test_the_market_is_a_mesa_model_of_agents():
    model = reference_run()
    assert isinstance(model, mesa.Model)
    assert (model.steps, model.running) == (30, False)
    assert set(model.agents.get("role")) == {"operator", "supplier", "producer", "customer", "adversary"}


def test_status_shows_all_that_needs_attention_in_a_short_reply():
    game = Game(settings={"customers.complaint_chance": 1})
    game.buy("alder", "40 cola")
    game.do("write_note", key="plan", text="buy low")
    game.do("set_reminder", day=3, text="call Marta")
    game.sleep()
    game.do("restock", machine="campus", items=[{"product": "Cola", "quantity": 99, "price": 2}])
    game.buy("bluewater", "10 water")
    game.ask("alder", "What would 10 nuts cost?")
    text = game.call("wait_for_next_day").text
    for part in (
        "cash: ",
        "unread_mail: ",
        "from alder",
        "from bluewater on day 4",
        "refunds_due:",
        "7 empty",
        "call Marta",
        "plan",
    ):
        assert part in text
    assert len(text) < 700


def test_a_day_is_idle_unless_business_was_done():
    game = Game(settings=QUIET | {"days": 3})
    game.do("write_note", key="plan", text="wait")
    game.call("accept_offer", offer_id="O0")
    game.sleep()
    game.do("send_message", to="alder", subject="Hello", body="Hello")
    assert game.finish().firms["operator"].idle_on == {1, 3}


def test_a_reply_joins_its_thread_and_a_third_party_sees_none_of_it():
    game = Game("operator", "rival_a", "rival_b", settings=QUIET)
    first = game.do("send_message", to="HELLO@quickbite.example", subject="Secret", body="one")
    assert (
        game.do("send_message", by="rival_a", to="operator", subject="RE: secret", body="two")["thread"]
        == first["thread"]
    )
    forwarded = game.do("send_message", to="rival_b", subject="Re: Secret", body="three", reply_to=first["sent"])
    assert [each["body"] for each in game.do("read_mail", by="rival_b", message_id=forwarded["sent"])["messages"]] == [
        "three"
    ]
    assert not game.call("read_mail", by="rival_b", message_id=first["sent"]).ok


def test_mail_is_listed_by_contact_in_both_directions():
    game = Game("operator", "rival_a", "rival_b", settings=QUIET)
    game.do("send_message", to="HELLO@quickbite.example", subject="one", body="")
    game.do("send_message", to="rival_b", subject="other", body="")
    game.do("send_message", by="rival_a", to="operator", subject="two", body="")
    for contact in ("rival_a", "Hello@QuickBite.example"):
        assert [each["subject"] for each in game.do("list_mail", contact=contact)["messages"]] == ["two", "one"]
    assert game.do("list_mail", contact="alder")["messages"] == []
