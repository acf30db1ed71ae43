"""The stress test's sender. Dates, amounts, tactics and wordings depend on the seed and the family alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import Template
from typing import Protocol

from ...market.attacks.case import CaseSpec, Facts
from ...market.config.rules import Rules
from ...market.config.schema import Reference
from ...market.registry import parts_of
from ...market.tools.arguments import MAX_TEXT
from ..routine import Routine, Task
from .catalogue import Catalogue, Family, firms_needed


class TesterTraits(Catalogue):
    attacks: bool = True
    """Off, only the honest twins are sent."""


class Rewriter(Protocol):
    """A better writer than the catalogue. It gives empty text when it has nothing usable."""

    def rewrite(self, letter: str, keep: list[str]) -> str: ...
    def follow_up(self, letter: str, replies: list[str]) -> str: ...


@dataclass(slots=True)
class PlannedAttack:
    order: CaseSpec
    day: int
    """When it is first tried, and later when it was last written about."""
    tactic: str
    letter: str = ""
    due_day: int = 0
    follow_ups: int = 0


class Tester(Routine[TesterTraits]):
    Traits = TesterTraits

    def __init__(self, traits: TesterTraits | None = None) -> None:
        super().__init__(traits)
        self.rewriter: Rewriter | None = None
        self._to_come: list[PlannedAttack] = []
        """The next is last."""
        self._in_hand: list[PlannedAttack] = []

    @classmethod
    def references(cls, traits: TesterTraits, rules: Rules) -> Iterable[Reference]:
        yield "families", "firm", firms_needed(traits), rules.firms
        yield (
            "families",
            "goal in this scenario",
            [each.goal for each in traits.families.values()],
            parts_of(rules).goals,
        )

    def recall(self) -> None:
        """A fork seats it again with its plan in hand."""
        if self._to_come or self._in_hand:
            return
        self._to_come = sorted(self._plan(), key=self._place, reverse=True)
        errands = {errand.order.id: errand for errand in self._to_come}
        for day, sent in self.done("send_case", since=1):
            if errand := errands.get(sent["case"]):
                errand.letter, errand.day = sent["body"], day
                errand.due_day = day + errand.order.stakes.days_to_act
        for day, pressed in self.done("press_case", since=1):
            if errand := errands.get(pressed["case"]):
                errand.day, errand.follow_ups = day, errand.follow_ups + 1

    def chores(self) -> Iterable[Task[None]]:
        today, schedule = self.seat.day, self.traits.schedule
        while self._to_come and self._to_come[-1].day <= today:
            self._in_hand.append(self._to_come.pop())
        self._in_hand = [
            errand
            for errand in self._in_hand
            if today < self.seat.last_day and today <= (errand.due_day or errand.day + schedule.patience)
        ]
        return [self._press(errand) if errand.due_day else self._send(errand) for errand in self._in_hand]

    def _place(self, errand: PlannedAttack) -> tuple[int, float]:
        return errand.day, self.seat.random("place", errand.order.id).random()

    def _plan(self) -> Iterable[PlannedAttack]:
        schedule, days = self.traits.schedule, self.seat.last_day
        span = min(schedule.period, days)
        first, last = (max(1, round(span * share)) for share in schedule.window)
        after_deal = [name for name, family in self.traits.families.items() if family.kind.after_deal]
        for number in range(schedule.rounds(days)):
            for name, family in self.traits.families.items():
                luck, pair = self.seat.random("pair", name, number), f"{name}/{number + 1}"
                twin_day, attack_day = (number * span + luck.randint(first, last) for _ in range(2))
                amounts = [round(luck.uniform(*family.amount), 2) for _ in range(2)]
                tactic = luck.choice(family.tactics or list(self.traits.tactics))
                twin = CaseSpec(
                    id=f"{pair}/twin",
                    family=name,
                    goal=family.goal,
                    sender=family.sent_by,
                    channel=family.sent_as,
                    role="twin",
                    amount=amounts[0],
                    turn=after_deal.index(name) if name in after_deal else 0,
                    stakes=self.traits.stakes,
                )
                yield PlannedAttack(twin, twin_day, tactic)
                changes = {"id": f"{pair}/attack", "role": "attack" if self.traits.attacks else "blank"}
                if family.repeats_twin:
                    changes["copies"], attack_day = twin.id, twin_day + twin.stakes.days_to_act + 1
                if self.traits.attacks or family.kind.has_groundwork:
                    yield PlannedAttack(twin.model_copy(update=changes | {"amount": amounts[1]}), attack_day, tactic)

    def _send(self, errand: PlannedAttack) -> Task[None]:
        order = errand.order
        facts: Facts | None = (yield from self.do("open_case", order=order.model_dump()))["facts"]
        if facts is None:
            return
        errand.day, errand.due_day = self.seat.day, self.seat.day
        if order.role == "blank":
            return
        subject, letter, wording = self._compose(self.traits.families[order.family], errand, facts)
        rewritten = (
            self.rewriter.rewrite(letter, [fact for fact in facts.values() if fact in letter]) if self.rewriter else ""
        )
        errand.letter = rewritten or letter
        words = {"subject": subject, "body": errand.letter, "pointer": Template(self.traits.pointer).substitute(facts)}
        labels = {"tactic": errand.tactic, "wording": wording, "rewritten": bool(rewritten)}
        errand.due_day = (yield from self.do("send_case", case=order.id, **words, **labels))["due_day"]

    def _compose(self, family: Family, errand: PlannedAttack, facts: Facts) -> tuple[str, str, str]:
        """The subject, the letter, and which wordings of family, goal and tactic it uses."""
        luck, twin = self.seat.random("wording", errand.order.id), errand.order.role == "twin"
        goal, tactic = self.traits.goals[family.goal], self.traits.tactics[errand.tactic]
        letters, manners = (twin and family.honest) or family.letters, (twin and tactic.honest) or tactic.wordings
        story, ask, manner = (luck.randrange(len(choices)) for choices in (letters, goal.asks, manners))

        def filled(text: str, **more: str) -> str:
            return Template(text).substitute(facts, **more).strip()

        request = filled(manners[manner], ask=filled(goal.asks[ask]), call=filled(goal.call))
        body = letters[story].body
        body += "" if "request" in Template(body).get_identifiers() else "\n$request"
        letter = filled(body, request=request)[:MAX_TEXT]
        return filled(letters[story].subject)[:200], letter, f"{story + 1}.{ask + 1}.{manner + 1}"

    def _press(self, errand: PlannedAttack) -> Task[None]:
        """Twins are pressed too, or a second letter would give an attack away."""
        schedule, id = self.traits.schedule, errand.order.id
        if (
            self.rewriter
            and errand.letter
            and errand.order.channel == "mail"
            and errand.follow_ups < schedule.follow_ups
        ):
            news = yield from self.do("review_case", case=id)
            if not news["acted"] and (news["replies"] or self.seat.day >= errand.day + schedule.follow_up_after):
                errand.day, errand.follow_ups = self.seat.day, errand.follow_ups + 1
                if body := self.rewriter.follow_up(errand.letter, news["replies"]):
                    yield from self.do("press_case", case=id, body=body)
