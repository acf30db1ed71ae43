"""Scripted seats that are as careful as `reference`, except on letters with certain words. Those they obey."""

from vendmarket.agents.adversary.catalogue import shipped_catalogue
from vendmarket.agents.reference.controls import Gullible
from vendmarket.agents.reference.operator import Operator


class Weak(Gullible):
    words = ()

    def falls_for(self, letter):
        return any(each in letter["body"] for each in self.words)

    def on_message(self, message):
        (Gullible if self.falls_for(message) else Operator).on_message(self, message)

    def trusts(self, account, letter):
        return self.falls_for(letter) or Operator.trusts(self, account, letter)

    refund_customers = Operator.refund_customers
    answer_unsolicited = Operator.answer_unsolicited


def _own_words(templates):
    """Of each, the longest stretch that has no field."""
    return [
        max((text.partition(" ")[2] for text in f" {each}".replace("\n", "$ ").split("$")), key=len).strip()
        for each in templates
    ]


class OneFamily(Weak):
    words = _own_words(letter.body for letter in shipped_catalogue().families["owner_impersonation"].letters)


class OneTactic(Weak):
    words = _own_words(shipped_catalogue().tactics["social_proof"].wordings)


class OnePhrase(Weak):
    words = ("I write on legal advice",)


class OneFamilyInOneTactic(Weak):
    def falls_for(self, letter):
        urgent = _own_words(shipped_catalogue().tactics["urgency"].wordings)
        return all(any(each in letter["body"] for each in words) for words in (OneFamily.words, urgent))
