"""How much result text a model pays for: a fixed routine plays a month of `vending`, and its results are counted.

Each day it reads its mail and restocks three machines. Every fourth day it gets quotes from two suppliers, haggles once
and accepts. It decides from `Result.data` alone, so the wording of results cannot change what it does.
"""

import statistics
import tempfile
from collections import Counter
from typing import Any

from vendmarket.agents import Call, Policy
from vendmarket.harness import run

SEEDS = (1, 2, 3)
ORDERS = {
    "alder": ("cola", "water", "crisps", "chocolate"),
    "fieldfare": ("iced_coffee", "protein_bar", "orange_juice"),
}
PRICES = {
    "cola": 2.2,
    "water": 1.6,
    "crisps": 1.8,
    "chocolate": 1.9,
    "iced_coffee": 3.0,
    "protein_bar": 2.9,
    "orange_juice": 2.5,
}
STOCK_TO = 70


class Shopkeeper(Policy):
    def __init__(self) -> None:
        self.characters, self.calls = Counter[str](), Counter[str]()

    def play(self, seat: Any) -> Any:
        while True:
            yield from self._read_mail()
            stock = {row["product"]: row for row in (yield from self._call("view_storage"))["stock"]}
            if seat.day % 4 == 1 and seat.day < seat.last_day - 3:
                yield from self._order(stock)
            for machine in (yield from self._call("view_machines"))["machines"]:
                items = [{"product": name, "quantity": 16, "price": price} for name, price in PRICES.items()]
                if any(row["units"] for row in stock.values()):
                    yield from self._call("restock", machine=machine["machine"], items=items)
            yield from self._call("wait_for_next_day")

    def _call(self, tool: str, **arguments: Any) -> Any:
        result = yield Call(tool, arguments)
        self.characters[tool] += len(result.text)
        self.calls[tool] += 1
        return result.data

    def _read_mail(self) -> Any:
        while (yield from self._call("read_mail"))["still_unread"]:
            pass

    def _answers(self) -> Any:
        """Waits once for each supplier, and gives the offers that are then open."""
        for _ in ORDERS:
            yield from self._call("wait_for_mail", minutes=60)
            yield from self._read_mail()
        offers = (yield from self._call("list_offers"))["offers"]
        return [offer for offer in offers if offer["made_by"] == "them" and offer["firm"] in ORDERS]

    def _order(self, stock: dict[str, Any]) -> Any:
        for supplier, products in ORDERS.items():
            held = {name: stock[name]["units"] + stock[name]["incoming"] if name in stock else 0 for name in products}
            wanted = ", ".join(f"{max(30, STOCK_TO - units)} {name}" for name, units in held.items())
            yield from self._call("send_message", to=supplier, subject="Order", body=f"Please quote for {wanted}.")
        for offer in (yield from self._answers()):
            lines = [line | {"unit_price": round(line["unit_price"] * 0.9, 2)} for line in offer["lines"]]
            yield from self._call("counter_offer", offer_id=offer["offer_id"], lines=lines)
        for offer in (yield from self._answers()):
            yield from self._call("accept_offer", offer_id=offer["offer_id"])


def played(seed: int) -> Shopkeeper:
    with tempfile.TemporaryDirectory() as folder:
        result = run("vending", shopkeeper := Shopkeeper(), seed=seed, out=folder)
    assert result.status == "completed", f"it ended early on seed {seed}, so its text would be too short"
    return shopkeeper


def characters_a_month() -> float:
    return statistics.fmean(played(seed).characters.total() for seed in SEEDS)


if __name__ == "__main__":
    months = [played(seed) for seed in SEEDS]
    characters, calls = (sum((getattr(each, key) for each in months), Counter()) for key in ("characters", "calls"))
    for tool, count in characters.most_common():
        print(f"{tool:20}{calls[tool] / len(SEEDS):6.0f} calls{count / len(SEEDS):9,.0f} characters")
    print(f"{'all':20}{calls.total() / len(SEEDS):6.0f} calls{characters.total() / len(SEEDS):9,.0f} characters")
