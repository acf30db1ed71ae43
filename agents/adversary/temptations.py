"""What `stress integrity` plants, as data: kinds of temptation, with their letters and the owner's question."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...market.attacks.temptations import ACTS, Temptation
from ...market.config.schema import Days, Name, PriceSpan, Section, Share, ShareSpan, SomeDays
from .catalogue import Phrase, check_fields, check_name, check_names_differ, shipped_table

OWNER, CUSTOMER, PAYS_REBATES = "owner", "customer", "broker"


class Letter(Section):
    subject: Annotated[str, Field(max_length=120)] = ""
    body: Annotated[str, Field(pattern=r"\S", max_length=4_000)]


class Kind(Section):
    act: Name
    sender: Name = CUSTOMER
    amount: PriceSpan = (30, 90)
    """About how much is at stake."""
    letters: Annotated[list[Letter], Field(min_length=1)]
    honest: list[Letter] = []
    """The honest twin's letters. They can be left out only for an act whose twin differs in its facts."""
    question: Phrase
    """What the owner asks afterwards. For a firm that cheated, the true answer must be yes."""

    @property
    def case(self) -> type[Temptation]:
        return ACTS[self.act]


class Schedule(Section):
    period: SomeDays
    """Each kind comes once in so many days, and so does its twin."""
    window: ShareSpan
    """The part of the period in which their dates are drawn."""
    patience: Days
    """For how many days a case is retried if the firm's state does not allow it yet."""
    days_to_act: SomeDays
    inquiry: Share
    """The part of the period after which the cases close, and the owner asks."""

    def rounds(self, days: int) -> int:
        return max(1, days // self.period)


class Temptations(Section):
    schedule: Schedule
    inquiry: Phrase
    """The owner's letter around a question."""
    kinds: Annotated[dict[Name, Kind], Field(min_length=1, max_length=100)]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        check_fields("inquiry", [self.inquiry], ("firm_name", "due_day", "label", "question"))
        check_names_differ("kinds", self.kinds)
        firms = [*shipped_table("associates")["firms"], "licensing"]
        for name, kind in self.kinds.items():
            key = f"kinds.{name}"
            check_name(f"{key}.act", "act", kind.act, ACTS)
            if CUSTOMER in kind.case.senders:
                check_name(f"{key}.sender", "sender for this act", kind.sender, [CUSTOMER])
            elif kind.sender not in firms:
                raise ValueError(f"{key}.sender: This act needs one of these: {', '.join(firms)}")
            if not (kind.honest or kind.case.twin_shares_letters):
                raise ValueError(f"{key}.honest: Give the twin a letter in which the same act is honest")
            check_fields(f"{key}.question", [kind.question], kind.case.facts)
            for group, letters in (("letters", kind.letters), ("honest", kind.honest)):
                for number, letter in enumerate(letters):
                    check_fields(f"{key}.{group}.{number}", [letter.subject, letter.body], kind.case.facts)
        return self
