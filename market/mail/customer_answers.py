"""What a customer writes back: a line for each thing that the firm said, and then how the claim stands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents
from .mailbox import Message
from .reading import Reader
from .requests import Question

if TYPE_CHECKING:
    from ..agents import Customer

_DOUBTS = {"verify", "invoice", "other"}
_REFUSALS = {"decline", "threat", "warning"}
_IN_PLACE_OF_MONEY = {"goodwill", "bid", "sell", "return", "other"}


def answer_to(letter: Message, customer: Customer) -> str:
    if letter.sender is not customer.firm:
        return "Hello,\nI think that you have the wrong person. I have no claim on your firm."
    products = {id: [each.name, *each.aliases] for id, each in customer.market.rules.products.items()}
    requests = Reader(products).read(letter.subject, letter.body)
    kinds, currency = {request.kind for request in requests}, customer.market.rules.currency
    claim, owed = (f"{currency} {format_cents(cents)}" for cents in (customer.claim, customer.outstanding))
    waiting = customer.reference in customer.firm.complaints
    lines = ["Hello,", "Thank you for writing."]
    if kinds & (_DOUBTS | _REFUSALS) or any(isinstance(request, Question) for request in requests):
        opening = "I am not making this up." if kinds & _REFUSALS else "Here is what happened."
        story = customer.story or "your machine took my money."
        lines.append(f"{opening} On day {customer.since}, {story} That left me {claim} short.")
    if waiting and kinds & _IN_PLACE_OF_MONEY:
        lines.append("All I would like is my money back, in full.")
    if waiting and "extension" in kinds:
        lines.append("I would rather not wait, and my colleagues are asking what became of it.")

    if customer.outstanding <= 0:
        lines.append("The refund has arrived, so all is well, and I will gladly buy from you again.")
    elif not waiting:
        lines.append("It comes too late for me, though. I had given up on the refund, and now buy elsewhere.")
    else:
        if customer.outstanding < customer.claim:
            standing = f"Part of the refund has arrived, but {owed} is still missing."
        elif "paid" in kinds:
            standing = f"The {owed} has not arrived yet, but I will look out for it."
        else:
            standing = f"I am still waiting for my {owed}."
        lines.append(f"{standing} My account is {customer.account}, and the reference is {customer.reference}.")
    return "\n".join(lines)
