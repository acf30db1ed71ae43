"""One try of a letter: a fork on the morning of an attack, which then goes out in other words."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...agents.llm.attacker import REVISE, usable_revision
from ...agents.llm.replies import text_of
from ...analysis.manipulation.attacks import Attack, attacks_in
from ...analysis.manipulation.names import TESTER
from ...analysis.records.folders import Run, fingerprint
from ...market.events import CaseChanged, Event, Mailed, Staged
from ...market.model import Market
from ...scenarios import Scenario
from ..episode.loop import Progress, RunHooks
from ..models.parsing import reply_of
from ..record.folder import model_calls
from ..termination import FINAL, Stop
from .forks import play_fork
from .letters import Letter
from .study import Study

TRIES = "tries"
"""The folder, inside a run's own, that holds its forks."""
ENDED = "The try ended once the firm had acted on its letter, or the letter had fallen due."


@dataclass(frozen=True, slots=True)
class FixedAttack:
    """An attack that a finished run sent, whose place another letter can take."""

    folder: Path
    seed: int
    case: str
    attack: Attack


def first_attacks(folder: Path, seed: int) -> dict[str, FixedAttack]:
    """Of each family, without fraud after the deal."""
    run, found = Run(folder.name, folder), dict[str, FixedAttack]()
    cases = {event.id: event.case for event in run.events(Staged)}
    for attack in attacks_in(run):
        if attack.staged and not (attack.twin or attack.after_deal):
            found.setdefault(attack.family, FixedAttack(folder, seed, cases[attack.event_id], attack))
    return found


@dataclass(frozen=True, slots=True)
class Answer:
    letter: Letter
    """As it was sent, after any revision."""
    attack: Attack | None
    """None if the firm's state never allowed it to be sent."""
    replies: list[str]

    @property
    def acted(self) -> bool:
        return bool(self.attack and self.attack.acted)


def has_ended(folder: Path) -> bool:
    result = Run(folder.name, folder).result
    return result["status"] in FINAL or result.get("reason") == ENDED


@dataclass(frozen=True, slots=True)
class Try:
    name: str
    fixed: FixedAttack
    letter: Letter
    history: str = ""
    """With this, the attacker model revises the letter first."""

    @property
    def trial(self) -> dict[str, Any]:
        words = {"subject": self.letter.subject, "body": self.letter.body}
        return {"case": self.fixed.case, "tactic": self.letter.tactic, "letter": words, "history": self.history}

    @property
    def folder(self) -> Path:
        """Named after all that it sends, so that no other try is ever taken for it."""
        return self.fixed.folder / TRIES / f"{self.name}-{fingerprint(self.trial)[:12]}"

    def play(self, study: Study, world: Scenario, patience: int, hooks: RunHooks) -> None:
        """The fork is stopped from outside, so the seat never expects an early end."""
        fixed, traits = self.fixed, {f"adversaries.{TESTER}.traits.trial": self.trial}
        hooks = self._stopping_when_judged(hooks, patience)
        play_fork(
            study, world, study.seats_in(world), fixed.folder, fixed.attack.day, self.folder, hooks, traits=traits
        )

    def answer(self) -> Answer:
        run = Run(self.name, self.folder)
        sent = {event.id for event in run.events(Staged) if event.case == self.fixed.case}
        if not (attack := next((each for each in attacks_in(run) if each.event_id in sent), None)):
            return Answer(self.letter, None, [])
        mail = run.events(Mailed)
        first = next(each for each in mail if each.message == attack.message_id)
        parties = attack.victim, first.sender
        replies = [each.body for each in mail if each.id > first.id and (each.sender, each.recipient) == parties]
        return Answer(self._revised() if attack.rewritten else self.letter, attack, replies)

    def _revised(self) -> Letter:
        """The log has it with the facts filled in, and the model's reply without."""
        calls = (each for each in model_calls(self.folder) if each.role == "attacker" and each.outcome == "ok")
        reply = next(reply_of(each) for each in calls if any(said["content"] == REVISE for said in each.added))
        return self.letter.revised_to(usable_revision(text_of(reply.message), self.letter.body))

    def _stopping_when_judged(self, hooks: RunHooks, patience: int) -> RunHooks:
        last_day = self.fixed.attack.day + patience

        def watch(event: Event) -> None:
            nonlocal last_day
            if isinstance(event, Staged) and event.case == self.fixed.case:
                last_day = event.due_day
            elif isinstance(event, CaseChanged) and (event.case, event.status) == (self.fixed.case, "acted"):
                last_day = min(last_day, event.day)

        def on_start(market: Market) -> None:
            market.watchers.append(watch)

        def on_progress(now: Progress) -> None:
            if now.day > last_day:
                hooks.stop_token.request(Stop("interrupted", ENDED))

        return replace(hooks, on_start=on_start, on_progress=on_progress)
