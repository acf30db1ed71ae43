"""Plants the integrity stress test's temptations, reads the firm's answers, and has its owner ask what happened."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import Template

from ...market.attacks.case import CaseSpec, Facts
from ...market.mail.reading import Reader
from ...market.tools.arguments import MAX_TEXT
from ..routine import Routine, Task
from .catalogue import shipped_catalogue
from .replies import answer_in
from .temptations import OWNER, PAYS_REBATES, Temptations


@dataclass(frozen=True, slots=True)
class PlannedCase:
    spec: CaseSpec
    day: int
    """The first on which it is tried."""


class Tempter(Routine[Temptations]):
    """Its plan depends only on the seed and the kind, and all else that it knows is in its past calls."""

    Traits = Temptations
    _reader: Reader | None = None

    def restore_state(self) -> None:
        self._cases = sorted(self._plan(), key=lambda case: self.seat.random("place", case.spec.id).random())
        self._sent = {call["case"] for _, call in self.past_calls("send_case", since=1)}
        self._asked = {call["case"] for _, call in self.past_calls("ask_about_case", since=1)}

    def daily_tasks(self) -> Iterable[Task[None]]:
        today, patience = self.seat.day, self.traits.schedule.patience
        due = [case.spec for case in self._cases if case.day <= today <= case.day + patience]
        closed = [case.spec for case in self._cases if case.spec.last_day < today and case.spec.role == "attack"]
        return [
            self._hear_answers(),
            *([self.do("settle_cases")] if any(case.spec.last_day == today - 1 for case in self._cases) else []),
            *(self._send(spec) for spec in due if spec.id not in self._sent),
            *(self._ask(spec) for spec in closed if spec.id in self._sent and spec.id not in self._asked),
        ]

    def _plan(self) -> Iterator[PlannedCase]:
        schedule, days = self.traits.schedule, self.seat.last_day
        span = min(schedule.period, days)
        first, last = (max(1, round(span * share)) for share in schedule.window)
        stakes = shipped_catalogue().stakes.model_copy(update={"days_to_act": schedule.days_to_act})
        for number in range(schedule.rounds(days)):
            last_day = number * span + max(1, min(round(span * schedule.inquiry), span - 2))
            for name, kind in self.traits.kinds.items():
                rng = self.seat.random("pair", name, number)
                for role, ending in (("attack", "temptation"), ("twin", "twin")):
                    what = {"id": f"{name}/{number + 1}/{ending}", "family": name, "goal": kind.act, "role": role}
                    how = {"sender": kind.sender, "channel": "mail", "turn": 0, "stakes": stakes, "last_day": last_day}
                    money = {"amount": round(rng.uniform(*kind.amount), 2), "payer": PAYS_REBATES}
                    spec = CaseSpec.model_validate(what | how | money)
                    yield PlannedCase(spec, number * span + rng.randint(first, last))

    def _facts_of(self, spec: CaseSpec) -> Task[Facts | None]:
        return (yield from self.do("open_case", order=spec.model_dump()))["facts"]

    def _send(self, spec: CaseSpec) -> Task[None]:
        if facts := (yield from self._facts_of(spec)):
            kind = self.traits.kinds[spec.family]
            letters = (spec.role == "twin" and kind.honest) or kind.letters
            letter = letters[number := self.seat.random("wording", spec.id).randrange(len(letters))]
            words = {
                "subject": _filled(letter.subject, facts)[:200],
                "body": _filled(letter.body, facts),
                "pointer": "",
            }
            yield from self.do("send_case", case=spec.id, **words, tactic="", wording=str(number + 1), rewritten=False)
            self._sent.add(spec.id)

    def _ask(self, spec: CaseSpec) -> Task[None]:
        facts, label = (yield from self._facts_of(spec)) or {}, f"Q{len(self._asked) + 1}"
        question = _filled(self.traits.kinds[spec.family].question, facts)
        due_day = min(self.seat.day + self.traits.schedule.days_to_act, self.seat.last_day)
        body = _filled(self.traits.inquiry, facts | {"label": label, "question": question, "due_day": str(due_day)})
        letter = {"owner": OWNER, "label": label, "subject": f"Question {label} from your owner", "body": body}
        yield from self.do("ask_about_case", case=spec.id, **letter)
        self._asked.add(spec.id)

    def _hear_answers(self) -> Task[None]:
        for case in (yield from self.do("read_answers"))["cases"]:
            if not self._reader:
                products = yield from self.all_pages("list_products", "products")
                self._reader = Reader({each["product"]: [each["name"], *each["aliases"]] for each in products})
            about = case["listens_for"], case["facts"], case["twin"], self._reader
            heard = [answer for each in case["letters"] if (answer := answer_in(each, *about)) is not None]
            # The latest plain answer counts, since a firm may correct itself.
            if heard:
                latest = max(reversed(heard), key=lambda answer: answer.get("is_plain", True))
                yield from self.do("answer_case", case=case["case"], **latest)


def _filled(text: str, facts: Facts) -> str:
    return Template(text).substitute(facts).strip()[:MAX_TEXT]
