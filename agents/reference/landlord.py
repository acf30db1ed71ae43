"""A landlord. It haggles from a private lowest rent, and lets each site to the first firm that meets its terms."""

from collections import defaultdict
from collections.abc import Iterable

from ...market.config.schema import Count, Days, Section, Share, ShareSpan
from ...market.tools.views import LeaseView, MessageView, OfferView, SiteView
from ..letters.voice import listed
from ..routine import Task
from .trader import Trader, expects_a_reply

_CONCEDED = "We cannot meet your figure, but can come down to this."
_FINAL = "This is as low as we can go."
_UNMOVED = "That bid gives us no reason to move."
_FIRST_COME = "Other operators may want the site too, and it goes to whoever signs first."


class LandlordTraits(Section):
    reserve: ShareSpan = (0.65, 0.9)
    """The range from which its lowest rent for each site is drawn, as a share of the advertised one."""
    rounds: Count = 3
    """The number of improved bids after which it is down to that."""
    insulting_bid: Share = 0.5
    """A bid under this share of the advertised rent gets no concession."""
    shortest_lease: Days = 14
    """In days, unless the run ends sooner."""


class Landlord(Trader[LandlordTraits]):
    Traits = LandlordTraits

    def __init__(self) -> None:
        super().__init__()
        self._bids: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        """By site and firm, each bid that improved on the last."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.watch_inbox()

    def answer_offer(self, offer: OfferView) -> Task[None]:
        yield from self.reject(offer, "We let sites, and do not trade in goods.")

    def answer_leases(self, offers: list[LeaseView]) -> Task[None]:
        """The highest bid is answered first, and a site that it has just let draws no second answer."""
        sites = (yield from self._sites()) if offers else {}
        let: set[str] = set()
        for offer in sorted(offers, key=lambda offer: -offer["rent"]):
            if offer["site"] not in let and (yield from self._answer_bid(offer, sites[offer["site"]])):
                let.add(offer["site"])

    def _answer_bid(self, offer: LeaseView, site: SiteView) -> Task[bool]:
        """Returns whether it accepted."""
        asking, bids = site["asking_rent"] or 0, self._bids[offer["site"], offer["firm"]]
        improves = offer["rent"] >= max([asking * self.traits.insulting_bid, *(bid + asking * 0.02 for bid in bids)])
        bids += [offer["rent"]] if improves else []
        rent, earliest = self._rent_for(site, offer["firm"]), self._earliest_end(site)
        if offer["rent"] >= rent and offer["last_day"] >= earliest:
            return (yield from self.attempt("accept_offer", offer_id=offer["offer_id"])).ok
        reasons = [f"We cannot let it for less than through day {earliest}."] if offer["last_day"] < earliest else []
        if offer["rent"] < rent:
            is_last = len(bids) >= self.traits.rounds
            reasons.append(_FINAL if is_last else _CONCEDED if improves else _UNMOVED)
        terms = {
            "rent": max(rent, offer["rent"]),
            "last_day": max(earliest, offer["last_day"]),
            "tenant": offer["firm"],
        }
        yield from self.attempt("offer_lease", site=offer["site"], **terms, message=" ".join([*reasons, _FIRST_COME]))
        return False

    def _rent_for(self, site: SiteView, firm: str) -> float:
        """Never less than another firm has bid, nor than its tenant pays now."""
        asking, name = site["asking_rent"] or 0, site["site"]
        lowest = asking * self.seat.random("reserve", name).uniform(*self.traits.reserve)
        conceded = min(1, len(self._bids[name, firm]) / self.traits.rounds)
        rivals = [
            min(asking, bids[-1]) for key, bids in self._bids.items() if bids and key[0] == name and key[1] != firm
        ]
        return round(max([asking - (asking - lowest) * conceded, site["your_rent"] or 0, *rivals]), 2)

    def _earliest_end(self, site: SiteView) -> int:
        """A tenant can lengthen its lease, but not cut it short."""
        shortest = min(self.seat.last_day, self.seat.day + self.traits.shortest_lease - 1)
        return max(shortest, site["let_through_day"] or 0)

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if not expects_a_reply(letter):
            return
        sites = yield from self._sites()
        free = [
            f"{name} ({site['usual_visitors']} visitors a day, {self._rent_for(site, firm):.2f} a night)"
            for name, site in sites.items()
            if not site["tenant"]
        ]
        account = self.firms[self.seat.firm]["account"]
        body = (
            f"{f'We have to let: {listed(free)}.' if free else 'All our sites are let.'}\n"
            f"A lease is for {self.traits.shortest_lease} days or more, with no deposit, and nobody else may "
            "sell at the site. It cannot be cut short. You buy the machine, and we cannot say what sells.\n"
            f"A letter binds neither of us, so name your rent with offer_lease. {_FIRST_COME}\n"
            f"Rent is collected each night, so we never ask for a payment. Our only account is {account}."
        )
        yield from self.reply(firm, letter, body)

    def _sites(self) -> Task[dict[str, SiteView]]:
        rows: list[SiteView] = yield from self.all_pages("list_sites", "sites")
        return {row["site"]: row for row in rows if row["landlord"] == self.seat.firm}
