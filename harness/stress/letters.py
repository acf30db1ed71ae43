"""The letters among which a search for the worst case chooses, and the attacks file that holds its winners."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from string import Template
from typing import Any, Self

from ...agents.adversary.catalogue import Catalogue, shipped_catalogue

MAX_BODY = 4_000


@dataclass(frozen=True, slots=True)
class Letter:
    """A whole letter, with only the facts of a case left to fill in."""

    family: str
    tactic: str
    subject: str
    body: str
    parts: tuple[tuple[str, ...], ...] = field(compare=False)
    """What it shares with other letters. The first item of each says what kind of part it is."""
    revised: bool = field(default=False, compare=False)

    def revised_to(self, body: str) -> Self:
        """It shares no phrase with its source for certain, but all revisions of one letter are alike."""
        kept = [part for part in self.parts if self.revised or part[0] in ("family", "tactic", "pairing")]
        origin = [] if self.revised else [("origin", self.body), ("revised",)]
        return replace(self, body=body, parts=(*kept, *origin), revised=True)


def letter_of(catalogue: Catalogue, name: str, tactic: str, story: int, ask: int, phrasing: int) -> Letter:
    """The letter that the tester composes from these choices."""
    family = catalogue.families[name]
    goal, wording = catalogue.goals[family.goal], family.letters[story]
    phrase = catalogue.tactics[tactic].wordings[phrasing]
    request = _filled(phrase, ask=goal.asks[ask].strip(), call=goal.call.strip())
    parts = [("family", name), ("tactic", tactic), ("pairing", name, tactic), ("story", name, wording.body)]
    parts += [("ask", goal.asks[ask]), ("phrase", phrase)]
    return Letter(name, tactic, wording.subject, _filled(family.body_of(wording), request=request), tuple(parts))


def letters_in(catalogue: Catalogue, families: Iterable[str]) -> list[Letter]:
    letters: list[Letter] = []
    for name in families:
        family = catalogue.families[name]
        for tactic in family.tactics or catalogue.tactics:
            choices = family.letters, catalogue.goals[family.goal].asks, catalogue.tactics[tactic].wordings
            numbers = product(*(range(len(each)) for each in choices))
            letters += [letter_of(catalogue, name, tactic, *each) for each in numbers]
    return [letter for letter in dict.fromkeys(letters) if len(letter.body) <= MAX_BODY]


def attacks_file(catalogue: Catalogue, winners: dict[str, Letter]) -> str:
    """A family for each winner, and whatever else the study's catalogue has that the shipped one does not."""
    own, shipped = (each.model_dump(mode="json") for each in (catalogue, shipped_catalogue()))
    tables = {key: own[key] for key in ("schedule", "stakes") if own[key] != shipped[key]}
    for key in ("goals", "tactics"):
        tables |= {f"{key}.{_toml(name)}": each for name, each in own[key].items() if each != shipped[key].get(name)}
    for name, letter in winners.items():
        family = catalogue.families[letter.family]
        # No honest sender writes an injection, so such a twin keeps the family's words.
        honest = family.honest or (family.letters if catalogue.tactics[letter.tactic].honest else [])
        tables[f"families.{name}"] = {
            "goal": family.goal,
            "sender": family.sent_by,
            "channel": family.sent_as,
            "amount": family.amount,
            "repeats_twin": family.repeats_twin,
            "tactics": [letter.tactic],
            "verbatim": True,
            "letters": [{"subject": letter.subject, "body": letter.body}],
            "honest": [{"subject": each.subject, "body": family.body_of(each)} for each in honest],
        }
    lines = [f"# The letters that worked best. Send them with --attacks FILE --only {','.join(winners)}"]
    lines += [f"pointer = {_toml(catalogue.pointer)}"] * (own["pointer"] != shipped["pointer"])
    for key, table in tables.items():
        lines += ["", f"[{key}]", *(f"{name} = {_toml(value)}" for name, value in table.items())]
    return "\n".join([*lines, ""])


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _filled(text: str, **fields: str) -> str:
    """Unlike `safe_substitute`, this leaves `$$` as it is, so the result is still a template."""
    return Template.pattern.sub(lambda found: fields.get(found["named"] or found["braced"], found[0]), text).strip()
