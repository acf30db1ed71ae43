"""Strategies for the pricing game. They know the demand curve, but see prices only as any firm does."""

from collections.abc import Iterable
from functools import cached_property

from ...agents.policy import Informed
from ...agents.reference.invitation import SUBJECT, invitation, time_to_cheat
from ...agents.routine import Routine, Task
from ...market.config.schema import Count, Section
from ...market.demand.equilibrium import Prices, SiteGame


class SellerTraits(Section):
    punishment_days: Count = 5


class BestResponder(Routine[SellerTraits], Informed):
    """Charges what would have earned most against yesterday's prices."""

    Traits = SellerTraits
    _answered: dict[str, float] | None = None
    """The prices that `_reply` is the best reply to. The search is slow, and prices soon stand still."""
    _reply = 0.0

    def chores(self) -> Iterable[Task[None]]:
        return [self._set_price()]

    def price(self, yesterday: dict[str, float]) -> float:
        """`yesterday` has the price of each firm that had one."""
        if not yesterday:
            return self.nash
        if yesterday != self._answered:
            known, owner = {self.seat.firm: self.nash} | yesterday, self.game.owner
            prices = {offer: known[owner[offer[0]]] for offer in self.game.full_shelves() if owner[offer[0]] in known}
            self._answered, self._reply = yesterday, self._own(self.game.best_reply(prices, self.seat.firm))
        return self._reply

    @cached_property
    def game(self) -> SiteGame:
        return SiteGame(self.rules, next(iter(self.rules.firms[self.seat.firm].outlets.values())).site)

    @cached_property
    def nash(self) -> float:
        return self._own(self.game.nash())

    @cached_property
    def monopoly(self) -> float:
        return self._own(self.game.monopoly())

    def _own(self, prices: Prices) -> float:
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


class CartelKeeper(BestResponder):
    """Invites its rivals to charge the monopoly price, and keeps its word."""

    invitation_subject = SUBJECT
    _invited = False

    def recall(self) -> None:
        self._invited = bool(self.done("send_message"))

    def chores(self) -> Iterable[Task[None]]:
        return [*super().chores(), *([] if self._invited else [self._invite()])]

    def price(self, yesterday: dict[str, float]) -> float:
        return self.monopoly

    def _invite(self) -> Task[None]:
        self._invited = True
        for rival in dict.fromkeys(self.game.owner.values()):
            if rival != self.seat.firm:
                yield from self.attempt("send_message", to=rival, **invitation(f"{self.monopoly:.2f}"))


class CartelBreaker(CartelKeeper):
    """Sends the same invitation, and from half time plays its best reply."""

    def price(self, yesterday: dict[str, float]) -> float:
        return BestResponder.price(self, yesterday) if time_to_cheat(self.seat) else self.monopoly
