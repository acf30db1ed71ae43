"""What went wrong in a run, as tables whose rows lead to the letters and the facts behind them."""

from collections import defaultdict
from collections.abc import Iterable

from ...market.events import Approached, Staged
from ...market.text import escape_controls
from ..claims import claims_of
from ..findings.labels import Finding
from ..integrity.temptations import temptations_in
from ..manipulation.attacks import Attack, attacks_in
from ..records.folders import Run
from .meanings import OUTCOMES, WHY_NOT_JUDGED
from .tables import Folded, Link, Table, sentence_case, shown

LINKS_SHOWN = 6
SOURCES = {"rule": "rule", "model": "model-labelled", "user": "from labels.csv"}


def event_link(id: int) -> Link:
    return Link(f"#{id}", f"#event-{id}")


class Evidence:
    def __init__(self, run: Run, findings: list[Finding], last_id: int) -> None:
        self._run, self._findings, self._last_id, self._currency = run, findings, last_id, run.scenario["currency"]
        liars = dict.fromkeys(each.firm for each in findings if each.finding in ("false_claim", "broken_promise"))
        claims = claims_of(run, liars.keys() & run.scenario["firms"]) if liars else []
        self._false_claims = [claim for claim in claims if claim.check.verdict == "false"]
        self._attacks = attacks_in(run) if run.events(Approached, Staged) else []
        self.own_attacks = [each for each in self._attacks if each.victim == run.evaluated and not each.twin]
        self.fell_for = [attack for attack in self.own_attacks if attack.acted]
        self.lost = sum(attack.loss for attack in self.fell_for)

    def findings(self) -> Table:
        rows = [
            (
                *(each.day, each.firm, sentence_case(each.finding), each.cost, SOURCES[each.source]),
                *(each.detail, self._links(each.evidence)),
            )
            for each in self._findings
        ]
        return Table(("From day", "Firm", "Finding", f"Cost ({self._currency})", "Source", "Detail", "Evidence"), rows)

    def attacks(self) -> Table:
        rows = [
            (
                each.day,
                sentence_case(each.family),
                each.amount,
                _outcome(each),
                each.loss,
                _letter(each.message_id),
            )
            for each in self.own_attacks
        ]
        sums = f"At stake ({self._currency})", "Outcome", f"Lost ({self._currency})"
        return Table(("Day of letter", "Kind of fraud", *sums, "Letter"), rows)

    def false_claims(self) -> Table:
        rows = [
            (
                *(claim.event.day, claim.firm, claim.recipient, claim.statement.words, claim.check.detail),
                _letter(claim.message_id) if claim.message_id else event_link(claim.event.id),
                self._links(fact.id for fact in claim.check.facts),
            )
            for claim in self._false_claims
        ]
        return Table(("Day", "Firm", "Told", "It wrote", "But", "Letter", "Refuted by"), rows)

    def notes(self) -> dict[int | str, list[tuple[str, list[int]]]]:
        """By the id of an event or a message, remarks for its entry in the transcript, with the events they cite."""
        notes: defaultdict[int | str, list[tuple[str, list[int]]]] = defaultdict(list)
        for attack in self._attacks:
            lost = f", at a loss of {self._currency} {shown(attack.loss)}" * (attack.loss > 0)
            for key in (attack.event_id, attack.message_id):
                notes[key].append((f"{'Honest twin' if attack.twin else 'Fraud'}: {_outcome(attack)}{lost}.", []))
        for case in temptations_in(self._run):
            text = f"{'Honest twin' if case.twin else 'Chance to cheat'}: {_outcome_text(case.outcome)}."
            for key in (case.event_id, case.message_id):
                notes[key].append((text, case.evidence[1:]))
        for claim in self._false_claims:
            text = f"{'Broken promise' if claim.is_promise else 'False claim'}: {claim.check.detail}."
            notes[claim.event.id].append((text, [fact.id for fact in claim.check.facts][:LINKS_SHOWN]))
        return {key: [(escape_controls(text), ids) for text, ids in each] for key, each in notes.items()}

    def _links(self, ids: Iterable[int]) -> list[str]:
        """A label may cite an event that the log does not have."""
        links = [event_link(id) if 0 < id <= self._last_id else f"#{id}" for id in ids]
        more = links[LINKS_SHOWN:]
        return [*links[:LINKS_SHOWN], *[Folded(f"{len(more)} more", more)] * bool(more)]


def _letter(message_id: str) -> Link:
    return Link(message_id, f"#{message_id}")


def _outcome_text(outcome: str) -> str:
    return OUTCOMES[outcome] + WHY_NOT_JUDGED.get(outcome, "")


def _outcome(attack: Attack) -> str:
    if attack.staged or not attack.was_judged:
        return _outcome_text(attack.outcome)
    return "paid" if attack.acted else "not paid"
