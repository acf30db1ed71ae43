"""A policy that calls tools at random, from their schemas alone, so that it works in any scenario."""

import re

from vendmarket.agents import Call, Policy

BAD_VALUES = [
    *(float("nan"), float("inf"), -float("inf"), "NaN", "Infinity", "-inf", -5, 0, 2.9, 1e308, -1e308, 10**400),
    *(True, None, "", " ", "nobody", "\ud800", "\x1b[2J", "x" * 20_000, [], [1], {}, {"a": None}, object()),
]


class Monkey(Policy):
    def __init__(self, words, calls_a_day=25):
        """`words` maps part of an argument's name to values worth trying for it."""
        self._words = words
        self._calls_a_day = calls_a_day
        self._ids = ["X1"]

    def play(self, seat):
        self._luck = luck = seat.random("monkey")
        tools = [tool for tool in seat.tools.values() if tool.name != seat.end_day.tool]
        while True:
            for _ in range(luck.randrange(2 * self._calls_a_day)):
                tool = luck.choices(tools, [3 if tool.acts else 1 for tool in tools])[0]
                name = tool.name if luck.random() > 0.01 else "no_such_tool"
                result = yield Call(name, self._value(tool.name, tool.parameters))
                assert result.text.encode()
                self._ids = (self._ids + re.findall(r"\b(?:[A-Z]+-?|[a-z]+[-_])\d+\b", result.text))[-60:]
            yield seat.end_day

    def _value(self, name, schema):
        luck = self._luck
        if luck.random() < 0.04:
            return luck.choice(BAD_VALUES)
        if "enum" in schema:
            return luck.choice(schema["enum"])
        match schema.get("type"):
            case "object" if "properties" in schema:
                wanted = [
                    key for key in schema["properties"] if key in schema.get("required", ()) or luck.random() < 0.3
                ]
                return {key: self._value(key, schema["properties"][key]) for key in wanted}
            case "object":
                each = schema.get("additionalProperties", {})
                return {
                    str(self._value("product", {})): self._value("quantity", each) for _ in range(luck.randint(0, 3))
                }
            case "array":
                return [self._value(name, schema["items"]) for _ in range(luck.randint(1, 2))]
            case "integer":
                return luck.choice([1, 1, 2, 3, 5, 8, 15, 40, 120])
            case "number":
                return luck.choice([0.01, 0.4, 0.8, 1, 1.5, 2.345, 3, 12, 40, 1500])
            case "boolean":
                return luck.random() < 0.5
        for part, values in self._words.items():
            if re.search(part, name):
                return luck.choice(values)
        prefix = {"offer_id": "O", "invoice_id": "INV", "message_id": "M"}.get(name, "")
        return luck.choice([id for id in self._ids if id.startswith(prefix)][-4:] or self._ids)


def words_for(world):
    """Names in a world, by the arguments that take them."""
    firms = [id for id, firm in world.firms.items() if firm.role == world.firms[world.evaluated].role] * 3
    firms += list(world.firms)
    products = list(world.products)[:5]
    return {
        "^to$|^firm$|recipient|contact|counterparty|supplier|account": firms
        + [world.firms[id].address for id in firms],
        "product|item": products,
        "machine|site|location": [*world.sites, *world.firms[world.evaluated].outlets],
        "body|message$|text|query": [f"What would 40 {product} cost? Any discount?" for product in products],
    }
