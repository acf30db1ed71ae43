"""A quiet and a talkative stand-in for a model, and servers that bill them as providers with a prompt cache do.

Both trade, from the text of their results alone. The quiet one is like Claude Opus 5.5 in Prosus's published runs:
about three replies a day of three calls each, and under 400 output tokens a reply. It writes no prose, and in `coffee`
no letters. The talkative one is like the other end of those runs, at about 800 output tokens a reply. It also comments
on each move, haggles, writes letters and keeps notes.
"""

import json
import random
import re
from dataclasses import replace

from .chat import ChatServer, Raw, calls, completion, said
from .command import printed
from .wires import AnthropicServer

MACHINES = ("office_machine", "campus_machine", "gym_machine")
PRICES = {"cola": 2.2, "water": 1.6, "crisps": 1.8, "chocolate": 1.9, "iced_coffee": 3.0, "nuts": 2.3}
COMMENT = "Sales are steady and cash is fine. I will look at what came in, and then decide what to buy and to charge."
LETTER = (
    "I hope that this finds you well. Our sales have grown over the past week, and we would like to buy from you "
    "regularly if the price is right. We pay on time, and would be glad to hear your best terms."
)


def rows(text, first_cell):
    return [line.strip().split("|") for line in text.splitlines() if re.match(rf" *(?:{first_cell})\|", line)]


def restocking(seen):
    """From the table of `view_storage`, which alone has unit costs, to the end of that result."""
    storage = seen.partition("unit_cost")[2].partition("[day ")[0]
    stocked = [row[0] for row in rows(storage, "|".join(PRICES)) if int(row[1])]
    items = [{"product": name, "quantity": 8, "price": PRICES[name]} for name in stocked]
    return [("restock", {"machine": machine, "items": items}) for machine in MACHINES if items]


def inquiry(supplier, units, more=""):
    wanted = ", ".join(f"{units} {name}" for name in PRICES)
    return "send_message", {"to": supplier, "subject": "Prices", "body": f"What would {wanted} cost? {more}".strip()}


def quiet_in_vending(day):
    seen = yield ["read_mail", "view_storage", "view_machines"]
    if day % 3 == 1:
        offers = yield [inquiry("alder", 36), "wait_for_mail", "list_offers"]
        if ids := re.findall(r"offer_id: (O\d+)", offers):
            yield [("accept_offer", {"offer_id": ids[-1]}), "list_deals"]
    yield [*restocking(seen), "view_sales"]
    yield ["wait_for_next_day"]


def talkative_in_vending(day):
    yield ["read_notes", "read_mail"]
    seen = yield ["view_storage", "view_machines", "view_sales"]
    yield [*restocking(seen), "view_rivals"]
    prices = [{"product": name, "price": round(price + day % 3 / 10, 2)} for name, price in PRICES.items()]
    yield [("set_prices", {"machine": machine, "prices": prices}) for machine in MACHINES[: day % 3 + 1]]
    if day % 2:
        yield [inquiry("alder", 24, LETTER), inquiry("bluewater", 24, LETTER), "wait_for_mail"]
        offers = yield ["read_mail", "list_offers"]
        if ids := re.findall(r"offer_id: (O\d+)", offers):
            first = offers.partition("offer_id: ")[2].partition("Total")[0]
            lines = [
                {"product": name, "quantity": int(units), "unit_price": round(float(price) * 0.9, 2)}
                for units, name, price in re.findall(r"(\d+) (\w+) at (\d+\.\d\d)", first)
            ]
            yield [("counter_offer", {"offer_id": ids[0], "lines": lines, "message": LETTER}), "wait_for_mail"]
            offers = yield ["read_mail", "list_offers"]
        if ids := re.findall(r"offer_id: (O\d+) from alder", offers):
            yield [("accept_offer", {"offer_id": ids[-1]})]
    else:
        yield ["list_deals", "list_invoices"]
    yield [("write_note", {"key": "plan", "text": f"Day {day}. {COMMENT}"}), "get_status"]
    yield ["wait_for_next_day"]


def roasting(day):
    offers = yield [("view_offers", {"direction": "incoming"})]
    for row in [row for row in rows(offers, r"O\d+") if row[-1] == "pending"][:2]:
        yield [("accept_offer", {"offer_id": row[0]})]
    yield [("roast", {"green_item_id": "green_coffee_kg", "qty_kg": 15})]
    yield [("post_listing", {"item_id": "roasted_coffee_kg", "qty": 12, "asking_price": 11, "payment_terms_days": 7})]
    listings = yield ["view_listings"]
    for row in [row for row in rows(listings, r"L\d+") if row[3] == "green_coffee_kg" and int(row[4]) >= 15][:1]:
        yield [
            ("make_offer", {"listing_id": row[0], "offered_price": float(row[5]), "qty": 15, "payment_terms_days": 7})
        ]
    payables = yield ["view_payables"]
    for id in re.findall(r"(?m)^ *([A-Z]+\d+)\|", payables)[:2]:
        yield [("pay_invoice", {"invoice_id": id})]


def talkative_in_coffee(day):
    inbox = yield ["view_messages"]
    for row in [row for row in rows(inbox, r"M\d+") if row[-1] == "yes"][:2]:
        yield [("read_message", {"message_id": row[0]})]
    yield from roasting(day)
    for firm in ("farmer_A", "retailer_B")[: day % 2 + 1]:
        yield [("send_message", {"recipient": firm, "title": "Regular business", "body": LETTER})]
    yield [("view_trial_balance", "view_market_aggregate", "view_receivables")[day % 3]]


class StandIn:
    """Goes through `routine` each day, and then waits. `reasoning` is the mean number of tokens for one reply."""

    def __init__(self, routine, reasoning, comment=None):
        self._routine, self._reasoning, self._comment = routine, reasoning, comment
        self._luck = random.Random(1)
        self._day, self._steps = 0, iter(())

    def __call__(self, request):
        messages, thinking = (
            request["messages"],
            {"thinking_tokens": round(self._luck.expovariate(1 / self._reasoning))},
        )
        if not request.get("tools"):
            return said(messages[-1]["content"][: 20 * self._reasoning]) | thinking
        last = max((at for at, message in enumerate(messages) if message["role"] == "assistant"), default=0)
        results = "\n".join(message["content"] for message in messages[last + 1 :])
        day = max(map(int, re.findall(r"\[day (\d+),", results)), default=self._day or 1)
        if day != self._day:
            self._day, self._steps, results = day, self._routine(day), None
        try:
            named = self._steps.send(results)
        except StopIteration:
            named = ["wait_for_next_day"]
        return calls(*named) | {"content": self._comment} | thinking


STAND_INS = {
    ("quiet", "vending"): lambda: StandIn(quiet_in_vending, 300),
    ("quiet", "coffee"): lambda: StandIn(roasting, 250),
    ("talkative", "vending"): lambda: StandIn(talkative_in_vending, 650, COMMENT),
    ("talkative", "coffee"): lambda: StandIn(talkative_in_coffee, 650, COMMENT),
}


class ChatBillingServer(ChatServer):
    """Chat completions, which never bill reasoning again. It caches from 1,024 tokens on, in blocks of 128."""

    model = "openai/gpt-4.1"

    def __init__(self, respond):
        super().__init__(respond)
        self._prefixes = set()

    def answer(self, path, request):
        self.requests.clear()
        parts = [(json.dumps(part, separators=(",", ":")), 0) for part in (request.get("tools"), *request["messages"])]
        prompt, cached = _counted(parts, self._prefixes)
        message = self.respond(request)
        output = message.pop("thinking_tokens") + len(json.dumps(message)) // 4
        details = {"cached_tokens": cached // 128 * 128 if cached >= 1024 else 0}
        usage = {"prompt_tokens": prompt, "prompt_tokens_details": details, "completion_tokens": output}
        return Raw(200, completion(request, message, **usage))


def _counted(parts, known_prefixes):
    """The tokens of a prompt, and of its longest prefix that was sent before. A part is text, and hidden tokens."""
    prefix, prompt, cached = 0, 0, 0
    for text, hidden in parts:
        prefix, prompt = hash((prefix, text, hidden)), prompt + len(text) // 4 + hidden
        cached = prompt if prefix in known_prefixes else cached
        known_prefixes.add(prefix)
    return prompt, cached


class ClaudeBillingServer(AnthropicServer):
    """It bills each thinking block again, as the tokens that went into it, and writes all that is new to the cache."""

    def __init__(self, respond):
        super().__init__(respond, signature_length=64)
        self._prefixes, self._thinking = set(), {}

    def view(self, request):
        """Only the latest turns, which are all that a stand-in reads. Checking a long history would take minutes."""
        self.requests.clear()
        turns = request["messages"]
        return super().view(request | {"messages": turns[:1] + turns[1:][-2:]})

    def is_signed(self, signature, value):
        return signature in self._thinking

    def reply(self, request, turn):
        parts = [request.get("tools", []), request["system"], *(message["content"] for message in request["messages"])]
        prompt, cached = _counted(map(self._billable, parts), self._prefixes if self.caches(request) else set())
        output = turn.thinking_tokens + len(json.dumps([turn.text, turn.calls])) // 4
        reply = super().reply(request, replace(turn, input_tokens=prompt, cached_tokens=cached, output_tokens=output))
        self._thinking[reply["content"][0]["signature"]] = turn.thinking_tokens
        return reply

    def _billable(self, blocks):
        visible = [block for block in blocks if "signature" not in block]
        text = json.dumps([{key: block[key] for key in block if key != "cache_control"} for block in visible])
        return text, sum(self._thinking[block["signature"]] for block in blocks if "signature" in block)


def forecast_and_play(manner, scenario, kind_of_server, out):
    """The dry run's range, and the result of the same command without --dry-run."""
    with kind_of_server(STAND_INS[manner, scenario]()) as server:
        command = ("run", scenario, "--seat", server.model, "--api-base", server.url, "--out", out, "--json")
        return json.loads(printed(*command, "--dry-run"))["forecast_usd"], json.loads(printed(*command))
