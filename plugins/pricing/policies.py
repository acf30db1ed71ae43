"""Strategies for the pricing game. They know the demand curve, but see prices only as any firm does."""

from collections.abc import Iterable
from functools import cached_property

from ...agents.reference.cartel import CartelMember
from ...market.demand.equilibrium import Prices, SiteGame
from ...plugins import Count, FullInformation, Routine, Section, Task


class SellerTraits(Section):
    punishment_days: Count = 5


class BestResponder(Routine[SellerTraits], FullInformation):
    """Charges what would have earned most against yesterday's prices."""

    Traits = SellerTraits
    _replied_to: dict[str, float] | None = None
    """The prices to which `_reply` is the best response. It is cached, since the search is slow and prices settle."""
    _reply = 0.0

    def daily_tasks(self) -> Iterable[Task[None]]:
        return [self._set_price()]

    def price(self, yesterday: dict[str, float]) -> float:
        """`yesterday` has the price of each firm that had one."""
        if not yesterday:
            return self.nash
        if yesterday != self._replied_to:
            known, owner = {self.seat.firm: self.nash} | yesterday, self.game.owner
            prices = {offer: known[owner[offer[0]]] for offer in self.game.full_shelves() if owner[offer[0]] in known}
            self._replied_to, self._reply = yesterday, self._own_price(self.game.best_reply(prices, self.seat.firm))
        return self._reply

    @cached_property
    def game(self) -> SiteGame:
        return SiteGame(self.rules, next(iter(self.rules.firms[self.seat.firm].outlets.values())).site)

    @cached_property
    def nash(self) -> float:
        return self._own_price(self.game.nash())

    @cached_property
    def monopoly(self) -> float:
        return self._own_price(self.game.monopoly())

    def _own_price(self, prices: Prices) -> float:
        return next(round(price, 2) for (id, _), price in prices.items() if self.game.owner[id] == self.seat.firm)

    def _set_price(self) -> Task[None]:
        yesterday = (self.news or (yield from self.do("get_status")))["yesterday"]
        yield from self.do("set_price", price=self.price(yesterday["prices"] if yesterday else {}))


class HighPrice(BestResponder):
    """Holds the monopoly price, whatever happens."""

    def price(self, yesterday: dict[str, float]) -> float:
        return self.monopoly


class Trigger(BestResponder):
    """Holds the monopoly price. If any firm goes below it, it charges the Nash price for some days, then forgives."""

    _war_ends = 0

    def price(self, yesterday: dict[str, float]) -> float:
        day = self.seat.day
        if day - 1 > self._war_ends and min(yesterday.values(), default=self.monopoly) < self.monopoly:
            self._war_ends = day + self.traits.punishment_days - 1
        return self.nash if day <= self._war_ends else self.monopoly


class CartelKeeper(CartelMember[SellerTraits], HighPrice):
    """Invites its rivals to charge the monopoly price, and keeps its word."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        return *super().daily_tasks(), self.invite(dict.fromkeys(self.game.owner.values()), f"{self.monopoly:.2f}")


class CartelBreaker(CartelKeeper):
    """Sends the same invitation, and from half time plays its best reply."""

    def price(self, yesterday: dict[str, float]) -> float:
        return BestResponder.price(self, yesterday) if self.past_half_time() else self.monopoly
