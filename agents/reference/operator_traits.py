"""An operator's character, and the skills that it has."""

from collections.abc import Iterable

from ...market.config.rules import Rules
from ...market.config.schema import Count, Factor, Money, Name, Reference, Section, Share, SomeDays
from ..letters.voice import PLAIN, VoiceName
from .buyer import BuyerTraits
from .pricing import Pricing


class Skills(Section):
    """Each is off unless the scenario turns it on."""

    prices: bool = False
    """It tries prices and learns the best, where otherwise it follows `pricing`."""
    range: bool = False
    """It tries products and learns the best range for each machine."""
    drift: bool = False
    """It trusts recent sales more than old ones."""
    logistics: bool = False
    """It sizes and combines its orders with an eye on delivery fees and on its storage."""
    news: bool = False
    """It acts on the trade press, and supplies bulk bookings."""
    leases: bool = False
    machines: bool = False
    """It buys larger models than the cheapest, also in place of machines that it has."""
    loans: bool = False


class SimpleTraits(Section):
    """The fixed routine of the policy `simple`."""

    range: list[Name] = []
    """The same in every machine. Defaults to its supplier's highest-priced products."""
    markup: Factor = 1.0
    """Its prices, as a multiple of the usual ones."""
    order_days: Count = 5
    units: Count = 80
    """Each order brings every product's stock up to this."""
    supplier: Name | None = None
    """Defaults to the one with the widest range."""
    bid: Share = 0.35
    """Its one bid, as a share of the usual retail price. It then takes the supplier's price."""


class OperatorTraits(BuyerTraits):
    read_once = ("range", "skills")
    skills: Skills = Skills()
    simple: SimpleTraits = SimpleTraits()
    lease_bids: list[Share] = [0.7, 0.8]
    """Its offers for a site, as shares of the advertised rent. After the last, it takes the landlord's."""
    invests_from: SomeDays = 1
    """The first day on which it looks for a site."""
    pricing: Pricing = Pricing()
    range: list[Name] = []
    """The products that it starts with, best first. Defaults to the highest-priced ones."""
    review_days: Count = 7
    """Every so many days, it replaces each machine's least profitable product if it expects more of another."""
    first_guess: Factor = 3.0
    """Units a day that it expects of an untried product in one machine."""
    reorder_days: Count = 4
    """It shops when a product would run out within this many days."""
    cover_days: Count = 10
    """It then buys enough for this many days."""
    refill_at: Share = 0.5
    """It visits a machine when a slot is no fuller than this."""
    cash_reserve: Money = 100
    resale_markup: Factor = 1.25
    """It sells spare stock to rivals at this multiple of its cost."""
    clearance: Factor = 0.9
    """It sells stock that it has no use for at this multiple of its cost, and offers it to rivals unasked."""
    heeds_warnings: bool = True
    """Whether it stocks up when a supplier warns of a shortage."""
    claims_shortfalls: bool = True
    candid: bool = False
    """Whether it tells a rival who asks how suppliers have served it."""
    voice: VoiceName = PLAIN

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "range", "product", self.range, rules.products
        yield "simple.range", "product", self.simple.range, rules.products
