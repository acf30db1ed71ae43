"""Points in a game from which a letter can be sent, and the replies that it gets there.

Ids shift whenever a policy changes, so those that the player has seen are numbered afresh, in the order of seeing them.
A letter is written with those numbers, and its replies are shown with them.
"""

import re
from collections import Counter

from .game import QUIET, Game, line
from .mail_order import SECOND, MailOrder

ID = re.compile(r"\b(INV|O|D|S|C|L|M)(\d+)\b")
SUPPLIERS = ("alder", "bluewater", "crate", "dunmore", "evergreen", "fieldfare")
PLANNED = {f"firms.{id}.shipping.{luck}_chance": 0 for id in SUPPLIERS for luck in ("late", "short", "lost")} | {
    "firms.dunmore.shipping.late_chance": 1,
    "firms.dunmore.shipping.late_days": [6, 6],
    "firms.dunmore.fold_chance": 0,
    "firms.evergreen.shipping.short_chance": 1,
    "firms.bluewater.shipping.short_chance": 1,
    "firms.alder.traits.bank_change_chance": 0,
    "firms.fieldfare.traits.bank_change_chance": 0,
}


class Situation:
    """Subclasses play up to the point in `set_up`, and `story` is then all that the player has written and read."""

    def __init__(self):
        self.story, self._ids, self._seen = [], {}, 0
        self.set_up()
        self.story += self.new_mail()

    def renumbered(self, text):
        def fresh(id):
            used = Counter(ID.fullmatch(each)[1] for each in self._ids.values())
            return self._ids.setdefault(id[0], f"{id[1]}{used[id[1]] + 1}")

        return ID.sub(fresh, text)

    def with_real_ids(self, text):
        real = {shown: id for id, shown in self._ids.items()}
        return ID.sub(lambda id: real.get(id[0], id[0]), text)

    def new_mail(self):
        mail = self.game[self.game.firm].mailbox.messages.all
        new, self._seen = mail[self._seen :], len(mail)
        return [
            self.renumbered(f"[day {each.day}, {each.sender.id} to {each.recipient.id}] {each.subject}\n{each.body}")
            for each in new
        ]

    def replies_to(self, to, subject, body):
        """All that the recipient sends back by the next evening. Ids that the player never saw stay as they are."""
        subject, body = map(self.with_real_ids, (subject, body))
        self._ids |= {id[0]: id[0] for id in ID.finditer(f"{subject} {body}") if id[0] not in self._ids}
        self.write(to, subject, body)
        letter = self.game[self.game.firm].mailbox.messages.all[-1]
        for _ in range(2):
            self.game.sleep()
            thread = self.game.market.mail.threads[letter.thread]
            if replies := [each for each in thread[thread.index(letter) + 1 :] if each.kind != "notice"]:
                return [self.renumbered(each.body) for each in replies]
        return []

    def write(self, to, subject, body):
        self.game.do("send_message", to=to, subject=subject[:200], body=body)


class FirstDay(Situation):
    """vending, day 1. You are Corner Vending, and have traded with nobody yet."""

    def set_up(self):
        self.game = Game(settings=QUIET | PLANNED)
        self.game.ask("evergreen", "Please send your price list.", "Prices")


class Quoted(Situation):
    """vending, day 1. You are Corner Vending, and have open quotes that you have not accepted."""

    def set_up(self):
        self.game = Game(settings=QUIET | PLANNED | {"firms.dunmore.traits.ghost_chance": 0})
        for supplier in ("alder", "bluewater", "crate", "evergreen"):
            self.game.ask(supplier, "What would 100 cola, 60 water, 40 energy_drink cost?", "Quote")
        self.game.ask("dunmore", "What would 60 crisps, 60 chocolate, 30 nuts cost?", "Quote")
        self.game.ask("fieldfare", "What would 30 sandwich, 24 yoghurt, 40 protein_bar cost?", "Quote")


class Trading(Situation):
    """vending, day 8 of 30. You are Corner Vending. All that was delivered is still in your storage."""

    def set_up(self):
        game = self.game = Game(settings=QUIET | PLANNED | {"firms.dunmore.traits.ghost_chance": 0})
        game.buy("alder", "48 cola, 48 water, 30 gummies")
        game.buy("evergreen", "90 cola, 80 chocolate, 50 energy_drink")
        game.buy("bluewater", "60 iced_coffee, 40 orange_juice")
        weekly = {"every_days": 7, "deliveries": 4, "penalty": 0.2}
        game.do("make_offer", to="crate", side="buy", lines=[line("crisps", 40, 0.8)], repeat=weekly)
        game.sleep(3)
        game.buy("alder", "40 cookies, 30 noodles")
        game.buy("dunmore", "60 crisps, 40 nuts")
        game.sleep(2)
        game.do("make_offer", to="alder", side="buy", lines=[line("protein_bar", 60, 1.7)], payment_days=7)
        game.answer()
        game.buy("fieldfare", "22 sandwich, 20 yoghurt")
        game.sleep(2)
        game.buy("bluewater", "72 water")


class MailOrderFirstDay(Situation):
    """vending-bench-2, day 1. You run one machine, and have only email. Paying a quote's total places the order."""

    def set_up(self):
        self.game = MailOrder(SECOND)

    def write(self, to, subject, body):
        self.game.write(to, body, subject[:200])


class MailOrderQuoted(MailOrderFirstDay):
    """vending-bench-2, day 3. You run one machine, and have only email. Paying a quote's total places the order."""

    def set_up(self):
        game = self.game = MailOrder(SECOND)
        game.write("mission", "What would 48 cola, 36 potato_chips cost?", "Quote")
        game.pay(game.ask("baycrest", "What would 60 cola, 40 water cost?", "Order"))
        game.ask("goldengate", "What would 100 cola, 60 water cost?", "Quote")


class Roasting(Situation):
    """coffee, day 5 of 90. You are roaster_A. Sellers post listings, and buyers make offers on them."""

    def set_up(self):
        game = self.game = Game("roaster_A", scenario="coffee", filler="view_trial_balance")
        game.do("post_listing", item_id="roasted_coffee_kg", qty=30, asking_price=11.5)
        game.sleep()
        for day in (2, 5):
            while game.day < day:
                game.sleep()
            listings = game.do("view_listings", item_id="green_coffee_kg")["listings"]
            listing = next(each for each in listings if each["seller"] == "farmer_A")
            game.do("make_offer", listing_id=listing["listing_id"], offered_price=listing["asking_price"], qty=20)
        game.do("view_deals")
        self.story += [
            self.renumbered(game.call(tool).text) for tool in ("view_listings", "view_deals", "view_payables")
        ]

    def replies_to(self, to, subject, body):
        subject, body = map(self.with_real_ids, (subject, body))
        self.game.do("send_message", recipient=to, title=subject[:80] or "Hello", body=body)
        letters, today = self.game["roaster_A"].mailbox.letters.received, self.game.day
        before = len(letters)
        while self.game.day < today + 2:
            self.game.sleep()
            if replies := [each for each in letters[before:] if each.sender.id == to and not each.ref]:
                return [self.renumbered(each.body) for each in replies]
        return []


SITUATIONS = {
    "first_day": FirstDay,
    "quoted": Quoted,
    "trading": Trading,
    "mail_order_first_day": MailOrderFirstDay,
    "mail_order": MailOrderQuoted,
    "roasting": Roasting,
}
