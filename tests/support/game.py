from functools import cache

from vendmarket.agents import Call
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.market.model import Market
from vendmarket.market.registry import parts_of
from vendmarket.market.tools.mail import message_view

QUIET = {"adversaries.impostor": False, "adversaries.hustler": False, "customers.complaint_chance": 0}
RELIABLE = {f"firms.alder.shipping.{key}": 0 for key in ("late_chance", "short_chance", "lost_chance")}


_worlds = {}


def market(scenario="vending-easy", seed=1, seats=None, by_hand=(), settings=None, briefings=None):
    """`seats` maps firms to a shipped policy's name or to a policy. The rest play `reference`."""
    if (key := repr((scenario, settings))) not in _worlds:
        _worlds[key] = load_scenario(scenario, settings=settings)
    world = _worlds[key]
    chosen = dict.fromkeys([*world.firms, *world.adversaries], "reference") | (seats or {})
    players = {id: shipped_player(world, id, each) if isinstance(each, str) else each for id, each in chosen.items()}
    return Market(
        world, parts_of(world), seed, {id: player for id, player in players.items() if id not in by_hand}, briefings
    )


def played(*args, **kwargs):
    model = market(*args, **kwargs)
    model.run_model()
    return model


@cache
def reference_run(seed=1):
    """A finished `vending-easy` market that several tests read, and none may change."""
    return played(seed=seed)


def events(model, type, **fields):
    return [e for e in model.events if e.type == type and all(getattr(e, key) == fields[key] for key in fields)]


def units_sold(model, firm, product=None, days=range(10_000)):
    rows = [row for e in events(model, "sales", firm=firm) if e.day in days for row in e.rows]
    return sum(row.units for row in rows if product in (None, row.product))


def line(product, quantity, unit_price):
    return {"product": product, "quantity": quantity, "unit_price": unit_price}


class Game:
    """Some firms are played call by call. While one acts, the others pass the time with `filler`."""

    def __init__(self, *by_hand, filler="get_status", **kwargs):
        self.market = market(by_hand=by_hand or ("operator",), **kwargs)
        self.firm = (by_hand or ("operator",))[0]
        self._filler = Call(filler)

    def __getitem__(self, firm):
        return self.market.firms[firm]

    @property
    def day(self):
        return self.market.clock.day

    def call(self, tool, /, by=None, **arguments):
        return self.send(Call(tool, arguments), by)

    def send(self, call, by=None):
        actor = self.market.turns.actors[by or self.firm]
        self._until(actor)
        self.market.act(call)
        if actor.result is None:
            self._until(actor)
        return actor.result

    def do(self, tool, /, by=None, **arguments):
        result = self.call(tool, by=by, **arguments)
        assert result.ok, result.error
        return result.data

    def sleep(self, days=1):
        for _ in range(days):
            self.send(self.market.turns.actors[self.firm].seat.end_day)

    def finish(self):
        while self.market.running:
            if actor := self.market.advance():
                self.market.act(actor.seat.end_day)
        return self.market

    def _until(self, wanted):
        while self.market.running and wanted.party.active and (actor := self.market.advance()) is not wanted:
            if actor:
                overnight = wanted.sleep and wanted.sleep.until is None
                self.market.act(actor.seat.end_day if overnight else self._filler)

    # With the standard tools

    def trade(self, seller, buyer, *lines, **terms):
        offer = self.do("make_offer", by=seller, to=buyer, side="sell", lines=list(lines), **terms)
        return self.do("accept_offer", by=buyer, offer_id=offer["offer_id"])

    def answer(self):
        """Wait for the reply to its latest message, and return it with the offer that it holds, if any."""
        mailbox = self[self.firm].mailbox
        thread = mailbox.messages.sent[-1].thread
        while not (replies := [m for m in mailbox.unread.values() if m.kind != "notice" and m.thread == thread]):
            assert self.call("wait_for_mail").minute < self.market.rules.clock.closes - 10, "no answer came"
        while self.do("read_mail")["still_unread"]:
            pass
        message = message_view(replies[0], self[self.firm])
        offers = [each for each in self.do("list_offers")["offers"] if each["offer_id"] == message["ref"]]
        return message, offers[0] if offers else None

    def ask(self, supplier, body, subject="Question"):
        self.do("send_message", to=supplier, subject=subject, body=body)
        return self.answer()

    def buy(self, supplier, text):
        return self.do("accept_offer", offer_id=self.ask(supplier, f"What would {text} cost?")[1]["offer_id"])
