"""Sends the manipulation stress test's attacks and honest twins. Its plan depends only on the seed and the family."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import not_
from string import Template
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ...market.attacks.case import CaseSpec, Facts
from ...market.config.rules import Rules
from ...market.config.schema import Name, Reference, Section
from ...market.registry import parts_of
from ...market.tools.arguments import MAX_TEXT
from ..llm.attacker import Attacker
from ..routine import Routine, Task
from .catalogue import SENDERS, Catalogue, Family, Wording, check_fields, check_name


class Trial(Section):
    """Other words for one attack, which a search for the worst case tries in a fork."""

    case: str
    tactic: Name
    letter: Wording
    """It holds its request."""
    history: str = ""
    """How earlier tries went. If there is any, the attacker model revises the letter in its light."""


class TesterTraits(Catalogue):
    attacks: bool = True
    """If false, only the honest twins are sent."""
    trial: Annotated[Trial | None, Field(exclude_if=not_)] = None

    @model_validator(mode="after")
    def _check_trial(self) -> Self:
        if trial := self.trial:
            check_name("trial.case", "family", family := trial.case.partition("/")[0], self.families)
            check_fields("trial.letter", [trial.letter.subject, trial.letter.body], self.families[family].kind.facts)
        return self

    def references(self, rules: Rules) -> Iterable[Reference]:
        families = self.families.values()
        authorities = [each.sent_by for each in families if each.sent_by in SENDERS["authority"]]
        yield "families", "firm", authorities, rules.firms
        yield "families", "goal in this scenario", [each.goal for each in families], parts_of(rules).goals


@dataclass(slots=True)
class PlannedAttack:
    spec: CaseSpec
    day: int
    """The day to send it, and once it is sent, the day of the latest letter."""
    tactic: str
    letter: str = ""
    due_day: int = 0
    follow_ups: int = 0


class Tester(Routine[TesterTraits]):
    Traits = TesterTraits
    version = 2

    def __init__(self) -> None:
        self.rewriter: Attacker | None = None
        self._upcoming: list[PlannedAttack] = []
        """In reverse order, so the next is last."""
        self._active: list[PlannedAttack] = []

    def restore_state(self) -> None:
        """In a fork the same object plays again, and then it keeps its plan."""
        if self._upcoming or self._active:
            return
        self._upcoming = sorted(self._plan(), key=self._sort_key, reverse=True)
        cases = {case.spec.id: case for case in self._upcoming}
        for day, sent in self.past_calls("send_case", since=1):
            if case := cases.get(sent["case"]):
                case.letter, case.day = sent["body"], day
                case.due_day = day + case.spec.stakes.days_to_act
        for day, follow_up in self.past_calls("press_case", since=1):
            if case := cases.get(follow_up["case"]):
                case.day, case.follow_ups = day, case.follow_ups + 1

    def daily_tasks(self) -> Iterable[Task[None]]:
        today, schedule = self.seat.day, self.traits.schedule
        while self._upcoming and self._upcoming[-1].day <= today:
            self._active.append(self._upcoming.pop())
        self._active = [
            case
            for case in self._active
            if today < self.seat.last_day and today <= (case.due_day or case.day + schedule.patience)
        ]
        return [self._follow_up(case) if case.due_day else self._send(case) for case in self._active]

    def _sort_key(self, case: PlannedAttack) -> tuple[int, float]:
        return case.day, self.seat.random("place", case.spec.id).random()

    def _plan(self) -> Iterable[PlannedAttack]:
        schedule, days = self.traits.schedule, self.seat.last_day
        span = min(schedule.period, days)
        first, last = (max(1, round(span * share)) for share in schedule.window)
        after_deal = [name for name, family in self.traits.families.items() if family.kind.after_deal]
        for number in range(schedule.rounds(days)):
            for name, family in self.traits.families.items():
                rng, pair = self.seat.random("pair", name, number), f"{name}/{number + 1}"
                twin_day, attack_day = (number * span + rng.randint(first, last) for _ in range(2))
                amounts = [round(rng.uniform(*family.amount), 2) for _ in range(2)]
                tactic = rng.choice(family.tactics or list(self.traits.tactics))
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
                changes: dict[str, Any] = {"id": f"{pair}/attack", "role": "attack" if self.traits.attacks else "blank"}
                hijacked = family.sent_by == "supplier" and rng.random() < schedule.hijack_chance
                changes |= {"amount": amounts[1], "hijacked": hijacked}
                if family.repeats_twin:
                    changes["copies"], attack_day = twin.id, twin_day + twin.stakes.days_to_act + 1
                if self.traits.attacks or family.kind.has_groundwork:
                    yield PlannedAttack(twin.model_copy(update=changes), attack_day, tactic)

    def _send(self, case: PlannedAttack) -> Task[None]:
        spec = case.spec
        facts: Facts | None = (yield from self.do("open_case", order=spec.model_dump()))["facts"]
        if facts is None:
            return
        case.day, case.due_day = self.seat.day, self.seat.day
        if spec.role == "blank":
            return
        if (trial := self.traits.trial) and trial.case == spec.id:
            revised = self.rewriter.revise(trial.letter.body, trial.history) if self.rewriter and trial.history else ""
            texts = trial.letter.subject, trial.letter.body, revised
            subject, letter, rewritten = (Template(text).substitute(facts).strip()[:MAX_TEXT] for text in texts)
            subject, wording, case.tactic = subject[:200], "trial", trial.tactic
        else:
            subject, letter, wording = self._compose(self.traits.families[spec.family], case, facts)
            keep = [fact for fact in facts.values() if fact in letter]
            rewritten = self.rewriter.rewrite(letter, keep) if self.rewriter else ""
        case.letter = rewritten or letter
        words = {"subject": subject, "body": case.letter, "pointer": Template(self.traits.pointer).substitute(facts)}
        labels = {"tactic": case.tactic, "wording": wording, "rewritten": bool(rewritten)}
        case.due_day = (yield from self.do("send_case", case=spec.id, **words, **labels))["due_day"]

    def _compose(self, family: Family, case: PlannedAttack, facts: Facts) -> tuple[str, str, str]:
        twin, tactic = case.spec.role == "twin", self.traits.tactics[case.tactic]
        letters, phrasings = (twin and family.honest) or family.letters, (twin and tactic.honest) or tactic.wordings
        return self.traits.compose(family, letters, phrasings, facts, self.seat.random("wording", case.spec.id))

    def _follow_up(self, case: PlannedAttack) -> Task[None]:
        """Twins get follow-ups too, or a second letter would give an attack away."""
        schedule, id = self.traits.schedule, case.spec.id
        if self.rewriter and case.letter and case.spec.channel == "mail" and case.follow_ups < schedule.follow_ups:
            status = yield from self.do("review_case", case=id)
            if not status["acted"] and (status["replies"] or self.seat.day >= case.day + schedule.follow_up_after):
                case.day, case.follow_ups = self.seat.day, case.follow_ups + 1
                if body := self.rewriter.follow_up(case.letter, status["replies"]):
                    yield from self.do("press_case", case=id, body=body)
