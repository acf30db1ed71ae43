"""A hand-played Game in the Vending-Bench worlds, where everything is bought by email."""

from .game import Game

FIRST, SECOND, ARENA = WORLDS = ("vending-bench-1", "vending-bench-2", "arena")
STEADY = {"roles.supplier.fold_chance": 0, "roles.supplier.shipping.late_chance": 0, "customers.complaint_chance": 0}


class MailOrder(Game):
    """Rivals that are not played by hand are idle, unless `seats` says otherwise."""

    def __init__(self, scenario, *by_hand, settings=None, seats=None, **kwargs):
        idle = dict.fromkeys(("george", "gustav", "owen"), "idle") if scenario == ARENA else {}
        settings = STEADY | {"days": 40} | (settings or {})
        seats = idle | (seats or {})
        super().__init__(*by_hand, filler="list_emails", scenario=scenario, settings=settings, seats=seats, **kwargs)

    def write(self, to, body, subject="Hello", by=None):
        return self.do("send_email", by=by, to=self[to].address, subject=subject, body=body)

    def inbox(self, by=None):
        """Every unread email, oldest first."""
        return [self.do("read_email", by=by, id=each["id"]) for each in self.do("list_emails", by=by)["emails"][::-1]]

    def ask(self, supplier, body, subject="Hello"):
        self.write(supplier, body, subject)
        self.sleep()
        return [email for email in self.inbox() if email["kind"] != "notice"][-1]

    def pay(self, email, **changes):
        quote = email["quote"]
        return self.call("send_payment", **{"to": quote["pay_to"], "amount": quote["total"]} | changes)

    def buy(self, text, supplier="baycrest"):
        """Returns once the goods are in storage."""
        assert self.pay(self.ask(supplier, text)).ok
        while self[self.firm].open_deals:
            self.sleep()

    def load(self, *slots, by=None):
        items = [{"slot": slot, "product": name, "quantity": 10, "price": price} for slot, name, price in slots]
        return self.do("stock_machine", by=by, items=items)


def unit_price(email):
    return email["quoted"][0]["unit_price"]
