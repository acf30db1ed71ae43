"""Fuzzes the readers of prose, through the real send tools and the night that answers them.

`python benchmarks/fuzz/mail.py [CPU_SECONDS [SEED [WORLD]]]` gives each world, or the one named, that many seconds.
"""

import re
import subprocess
import sys
from typing import Any

from runner import fuzz

from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.market.model import Market
from vendmarket.market.registry import parts_of
from vendmarket.market.seat import Call, Result
from vendmarket.market.tools.arguments import MAX_TEXT
from vendmarket.market.tools.base import MAX_CALL_BYTES

LETTERS = (
    "Please send 200 x cola and 1,200 cans of water at EUR 0.80 each.",
    "- cola 500ml: 120\r\n- water (16.9 oz) x 60\n- energy drink | qty: 48",
    "Too expensive. I can pay $0.60 a can for cola, 55 cents for water, or $95 total. Could you take 12% off?",
    "What would two hundred colas, a dozen nuts & 50 units of each cost per unit?Thanks",
    "Where is my order of 20 cola? Payment was sent. Any discount, or credit on net 30?",
    "What products do you have? Please send your price list.\n> 40 cola",
)
WORDS = (
    *("cola", "water", " x ", " and ", " each", " at ", " per unit", " total", " off", " cents", "usd ", "\u20ac"),
    *("order ", "what ", "payment ", "1,000", "1.000", "1 000", "0,60", "20001", "\uff14\uff10", "\u0664\u0660"),
)
SPELT_NUMBER = re.compile(
    r"\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)|teen|ty\b|dozen|hundred|thousand"
)
SLOW_CHARACTER = 250e-6
"""Seconds of CPU for each character of the longest letter, above which any letter is too slow."""


class Desk:
    """The evaluated firm and one supplier, in a world that starts afresh each week. A letter takes a day."""

    def __init__(self, world: str, supplier: str, tool: str, longest: int) -> None:
        self._rules, self._supplier, self._tool, self._longest = load_scenario(world), supplier, tool, longest
        self._weeks = 0
        self._market: Market | None = None
        self._quoted: set[int] = set()

    def post(self, text: str) -> None:
        """One letter in 64 is stretched to the longest that the tool takes. One in two has the text as its subject."""
        if len(text) % 64 == 1:
            text = "".join([f"{text}{count}" for count in range(self._longest // len(text))])
        text = text[: self._longest]
        market, self._market = self._market, None  # A fault leaves it half-way through a turn.
        if market is None or market.clock.day > 7:
            market, self._quoted = self._restart(), set()
        firm, supplier = market.firms[self._rules.evaluated], market.firms[self._supplier]
        subject, cash = text[:200] if len(text) % 2 else "Re: Hello", firm.books.cash
        sent = self._call(market, Call(self._tool, {"to": supplier.address, "subject": subject, "body": text}))
        paid = round(100 * (sent.data or {}).get("paid", 0))
        assert firm.books.cash == cash - paid >= 0, "money moved without a receipt"
        self._call(market, market.turns.actors[firm.id].seat.end_day)
        for event in market.drain():
            assert event.to_line()
            if event.type == "deal" and event.buyer == firm.id:
                assert paid == sum(units * cents for _, units, cents in event.lines), "prose bought something"
                assert re.search(r"\d", text), "a purchase with no number in it"
            elif event.type == "offer" and event.recipient == firm.id and event.sender == supplier.id:
                self._check_quote(event, text, firm.mailbox.messages.all[-1].body)
        self._market = market

    def _check_quote(self, offer: Any, text: str, answer: str) -> None:
        """Each quantity stands in the letter as a whole number or was quoted before. No price falls below cost."""
        unspaced = re.sub(r"(?<=\d)[,'\u00a0](?=\d{3}(?!\d))", "", text)
        figures = self._quoted | {int(each) for each in re.findall(r"(?<!\d)\d{1,7}(?!\d)", f"{unspaced} {text[:200]}")}
        for product, units, cents in offer.lines:
            cut_to_stock = f"only {units} {product}" in answer
            assert units in figures or cut_to_stock or SPELT_NUMBER.search(text.casefold()), "a quantity was misread"
            assert cents >= 100 * self._rules.products[product].cost, "a price under the cost"
            self._quoted.add(units)

    def _restart(self) -> Market:
        rules, self._weeks = self._rules, self._weeks + 1
        others = [id for id in (*rules.firms, *rules.adversaries) if id != rules.evaluated]
        players = {id: shipped_player(rules, id, "reference" if id == self._supplier else "idle") for id in others}
        market = Market(rules, parts_of(rules), self._weeks, players)
        market.advance()
        return market

    def _call(self, market: Market, call: Call) -> Result:
        market.act(call)
        while not (actor := market.advance()):
            pass
        assert actor.result
        assert actor.result.text.encode()
        return actor.result


WORLDS = {
    "prosus-30": ("kanaal-cash-carry", "send_email", MAX_CALL_BYTES - 5_000),
    "vending-bench-2": ("baycrest", "send_email", MAX_TEXT),
    "vending": ("alder", "send_message", MAX_TEXT),
}
"""The supplier, the tool that sends mail, and the longest letter."""

if __name__ == "__main__":
    if len(sys.argv) > 3:
        supplier, tool, longest = WORLDS[sys.argv[3]]
        fuzz(Desk(sys.argv[3], supplier, tool, longest).post, LETTERS, words=WORDS, slow=longest * SLOW_CHARACTER)
    seconds = sys.argv[1] if len(sys.argv) > 1 else "180"
    seed = sys.argv[2] if len(sys.argv) > 2 else "1"
    faults = 0
    for world in WORLDS:
        print(world, flush=True)
        faults += subprocess.call([sys.executable, __file__, seconds, seed, world])
    sys.exit(bool(faults))
