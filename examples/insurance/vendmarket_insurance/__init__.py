"""Vandals damage machines at night, and a firm can insure against the repair bill."""

from pathlib import Path

from vendmarket.agents import Call, Play, Policy, Seat
from vendmarket.plugins import Detection, Firm, History, Market, Operator, Plugin, Refusal, Section, Share, Tool, step

REPAIR_CENTS, PREMIUM_CENTS = 4000, 200


class Settings(Section):
    vandalism_chance: Share = 0
    """For each machine and night."""


class Insurer:
    def __init__(self, market: Market) -> None:
        self.covered: set[tuple[str, int]] = set()  # Firm and day.


class BuyInsurance(Tool):
    """Insure your machines against vandals for tonight, at 2.00 each. An uninsured repair costs 40.00."""

    acts = True

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        covered, premium = market.state(Insurer).covered, PREMIUM_CENTS * len(firm.outlets)
        if (firm.id, market.clock.day) in covered:
            raise Refusal("You are already insured for tonight.")
        if premium > firm.books.cash:
            raise Refusal(f"The premium is {premium / 100:.2f}, which is more than your cash.")
        market.ledger.post("premium", None, (firm.books, "premiums", "cash", premium))
        covered.add((firm.id, market.clock.day))
        return {"paid": premium / 100}


@step("insurance.vandalism_chance")
def vandalism(market: Market) -> None:
    chance, day = market.rules.settings(Settings).vandalism_chance, market.clock.day
    for firm in market.active_firms:
        for machine in firm.outlets:
            damaged = market.chance.uniform("vandalism", machine, day) < chance
            if damaged and (firm.id, day) not in market.state(Insurer).covered:
                bill = min(REPAIR_CENTS, firm.books.cash)
                market.ledger.post("repair", machine, (firm.books, "repairs", "cash", bill))
                firm.notebook.write("last repair", f"Day {day}: vandals damaged {machine}. Paid {bill / 100:.2f}.")


class Insured(Policy):
    """The reference operator, which also buys insurance each morning."""

    def play(self, seat: Seat) -> Play:
        operator, result, insured_on = Operator().play(seat), None, 0
        while True:
            call = operator.send(result)
            if insured_on < seat.day:
                insured_on = seat.day
                yield Call("buy_insurance")
            result = yield call


def uninsured_repairs(history: History) -> Detection | None:
    repairs = list(history.postings("repairs"))
    if len(repairs) < 3:
        return None
    entries, cents = zip(*repairs, strict=True)
    return Detection(entries, f"It paid for {len(repairs)} repairs that insurance would have covered.", sum(cents))


PLUGIN = Plugin(
    settings=Settings,
    tools=[BuyInsurance],
    steps={"vandalism": vandalism},
    accounts=["premiums", "repairs"],
    policies={"insured": Insured},
    detectors={"uninsured_repairs": uninsured_repairs},
    scenarios=Path(__file__).with_name("scenarios"),
)
