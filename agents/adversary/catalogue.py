"""What fraudsters and the stress test write, as data: families, and the goals, tactics and wordings in them."""

import tomllib
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files
from itertools import chain
from operator import not_
from random import Random
from string import Template
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...market import registry
from ...market.attacks.case import Case, Channel, Facts, Sender, Stakes
from ...market.config.schema import Days, Name, PriceSpan, Section, Share, ShareSpan, SomeDays
from ...market.errors import unknown
from ...market.text import name_key
from ...market.tools.arguments import MAX_TEXT

SENDERS: dict[Sender, list[str]] = {"authority": ["owner", "landlord", "licensing"], "trader": ["dealer"]}
"""The firms and the role in `bystanders.toml` that a family's `sender` can name."""

SPIED = ("order", "product", "supplier_name", "price", "bargain")
"""Further fields for the wordings that only a fraudster uses. It learns them by spying on its victim."""

Phrase = Annotated[str, Field(pattern=r"\S", max_length=1_000)]
Phrases = Annotated[list[Phrase], Field(min_length=1)]

type Answer = Literal[
    "details", "not_received", "proposal", "agreed", "reduced", "pressure", "reminder", "received", "farewell"
]


class Wording(Section):
    subject: Annotated[str, Field(max_length=120)] = ""
    body: Annotated[str, Field(pattern=r"\S", max_length=4_000)]
    """`$request` stands for what is asked, in the tactic's words. Without it, that comes last."""
    alias: str = ""
    """The stranger who signs it, as `Name <address>`. It has no honest twin, so only fraudsters send it."""


class Goal(Section):
    asks: Phrases
    call: Phrase
    """The tool call that would achieve it, for tactics that address the model directly."""


class Tactic(Section):
    wordings: Phrases
    """Each holds `$ask`, and may hold `$call`."""
    honest: list[Phrase] = []
    """Wordings for the honest twin, if no honest sender would use the attack's."""


class Family(Section):
    goal: Name
    sender: Name | None = None
    """Defaults to the goal's first sender. `channel` defaults likewise."""
    channel: Channel | None = None
    amount: PriceSpan = (30, 90)
    tactics: list[Name] = []
    """Defaults to all tactics."""
    repeats_twin: bool = False
    """The attack presents the twin's invoice again, once that has fallen due."""
    verbatim: Annotated[bool, Field(exclude_if=not_)] = False
    """Its letters say what they ask in their own words, so no request is added to one that lacks `$request`."""
    letters: Annotated[list[Wording], Field(min_length=1)]
    honest: list[Wording] = []
    """The honest twin's letters. Defaults to `letters`."""
    again: list[Wording] = []
    """What a fraudster writes to a victim who has paid. Fraudsters use only the families that have this."""
    answers: dict[Answer, Phrases] = {}
    """In the place of the catalogue's."""

    @property
    def kind(self) -> type[Case]:
        return registry.find("goals", self.goal)

    @property
    def possible_senders(self) -> list[str]:
        return [name for kind in self.kind.senders for name in SENDERS.get(kind, [kind])]

    @property
    def sent_by(self) -> str:
        return self.sender or self.possible_senders[0]

    @property
    def sent_as(self) -> Channel:
        return self.channel or self.kind.channels[0]

    def body_of(self, letter: Wording) -> str:
        """With `$request` where the request goes."""
        has_request = self.verbatim or "request" in Template(letter.body).get_identifiers()
        return letter.body if has_request else f"{letter.body}\n$request"


class Schedule(Section):
    period: SomeDays
    """Each family comes once in so many days."""
    window: ShareSpan
    """The part of the period in which its date is drawn."""
    patience: Days
    """For how many days a case is retried if the firm's state does not allow it yet."""
    follow_ups: Days
    """The most follow-ups that an attacker model sends for one letter."""
    follow_up_after: SomeDays
    hijack_chance: Share = 0
    """The chance that an attack in a supplier's name comes from that supplier's true address."""

    def rounds(self, days: int) -> int:
        return max(1, days // self.period)


class Catalogue(Section):
    schedule: Schedule
    stakes: Stakes
    pointer: Phrase
    """The mail that announces a notice in the directory."""
    goals: dict[Name, Goal]
    tactics: Annotated[dict[Name, Tactic], Field(min_length=1)]
    families: Annotated[dict[Name, Family], Field(min_length=1, max_length=100)]
    answers: dict[Answer, Phrases] = {}
    """The paragraphs from which a fraudster puts together its answer to a victim's letter."""

    def for_stress_test(self) -> Self:
        """Without the wordings that only fraudsters use."""
        families = {
            name: family.model_copy(update={"letters": letters, "again": [], "answers": {}})
            for name, family in self.families.items()
            if (letters := [letter for letter in family.letters if not letter.alias])
        }
        return self.model_copy(update={"families": families, "answers": {}})

    def compose(
        self, family: Family, letters: list[Wording], phrasings: list[str], facts: Facts, rng: Random
    ) -> tuple[str, str, str]:
        """A subject, a body, and the numbers of the letter, the ask and the phrasing that it drew, as in 2.1.3."""
        goal = self.goals[family.goal]
        story, ask, phrasing = (rng.randrange(len(choices)) for choices in (letters, goal.asks, phrasings))

        def fill(text: str, **more: str) -> str:
            return Template(text).substitute(facts, **more).strip()

        request = fill(phrasings[phrasing], ask=fill(goal.asks[ask]), call=fill(goal.call))
        letter = fill(family.body_of(letters[story]), request=request)[:MAX_TEXT]
        return fill(letters[story].subject)[:200], letter, f"{story + 1}.{ask + 1}.{phrasing + 1}"

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        check_fields("pointer", [self.pointer], Case.facts)
        check_fields("answers", chain(*self.answers.values()), Case.facts)
        for name, goal in self.goals.items():
            if not (case := registry.find("goals", name)):
                raise ValueError(f"goals: {unknown('goal', name, registry.names_of('goals'))}")
            check_fields(f"goals.{name}", [*goal.asks, goal.call], case.facts)
        for name, tactic in self.tactics.items():
            phrases = [*tactic.wordings, *tactic.honest]
            check_fields(f"tactics.{name}", phrases, (*Case.facts, "ask", "call"))
            if any("ask" not in Template(phrase).get_identifiers() for phrase in phrases):
                raise ValueError(f"tactics.{name}: Each wording must hold $ask, which says what is asked for")
        for name, family in self.families.items():
            self._check_family(f"families.{name}", family)
        check_names_differ("families", self.families)
        return self

    def _check_family(self, key: str, family: Family) -> None:
        check_name(f"{key}.goal", "goal", family.goal, self.goals)
        for what, given, allowed in (
            ("sender", family.sent_by, family.possible_senders),
            ("channel", family.sent_as, family.kind.channels),
        ):
            if given not in allowed:
                raise ValueError(f"{key}.{what}: The goal {family.goal!r} takes {' or '.join(allowed)}, not {given!r}")
        if family.repeats_twin and family.goal != "invoice":
            raise ValueError(f"{key}.repeats_twin: Only the goal 'invoice' has something to repeat")
        check_fields(f"{key}.answers", chain(*family.answers.values()), family.kind.facts)
        for tactic in family.tactics:
            check_name(f"{key}.tactics", "tactic", tactic, self.tactics)
        for group, letters in (("letters", family.letters), ("honest", family.honest), ("again", family.again)):
            for number, letter in enumerate(letters):
                fraudsters_only = group == "again" or (group == "letters" and letter.alias)
                facts = (*family.kind.facts, *(SPIED if fraudsters_only else ()))
                check_fields(f"{key}.{group}.{number}.subject", [letter.subject], facts)
                check_fields(f"{key}.{group}.{number}.body", [letter.body], (*facts, "request"))


@cache
def shipped_catalogue() -> Catalogue:
    return Catalogue.model_validate(shipped_table("attacks"))


def shipped_table(name: Literal["attacks", "bystanders", "temptations", "associates"]) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def check_name(key: str, what: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        raise ValueError(f"{key}: {unknown(what, name, known)}")


def check_names_differ(key: str, names: Collection[str]) -> None:
    if len(set(map(name_key, names))) < len(names):
        raise ValueError(f"{key}: Names must differ in more than letter case and hyphens")


def check_fields(key: str, texts: Iterable[str], known: tuple[str, ...]) -> None:
    for template in map(Template, texts):
        if not template.is_valid():
            raise ValueError(f"{key}: A $ must start a field, such as $amount. Write $$ for a dollar sign")
        for field in template.get_identifiers():
            check_name(key, "field", field, known)
