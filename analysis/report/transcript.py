"""A run as a list of readable entries, and its mail as threads of them."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ...market.text import escape_controls
from ..records.folders import Json, Run
from ..records.lookups import message_of

TOLD = (
    "action",
    "message",
    "deal",
    "deal_status",
    "payment",
    "complaint",
    "attack",
    "case",
    "case_status",
    "bankruptcy",
)
"""Other events appear only when a finding cites them."""
_PARTIES = ("firm", "sender", "recipient", "buyer", "seller", "payer", "payee", "debtor", "creditor", "victim")
_MONEY = ("cents", "cash", "net_worth", "revenue")


class Entry(NamedTuple):
    """run.js reads these by position."""

    id: int | None
    day: int
    minute: int
    kind: str
    parties: list[str]
    head: str
    parts: list[tuple[str, str]]
    """Texts, each with its caption."""


def transcript(run: Run, cited: Collection[int]) -> Json:
    deals = {event["deal"]: event for event in run.events["deal"]}
    events = [event for kind, all in run.events.items() for event in all if kind in TOLD or event["id"] in cited]
    events.sort(key=lambda event: event["id"])
    entries = [
        entry._replace(
            head=escape_controls(entry.head),
            parts=[(escape_controls(name), escape_controls(text)) for name, text in entry.parts if text],
        )
        for entry in _with_replies([_entry(event, deals) for event in events], run.model_calls)
    ]
    return {"entries": entries, "threads": _threads(run)}


def _entry(event: Json, deals: dict[str, Json]) -> Entry:
    about = deals.get(event["deal"], {}) if event["type"] == "deal_status" else event
    parties = [about[key] for key in _PARTIES if key in about] or [each[0] for each in event.get("postings", ())]
    match event["type"]:
        case "action":
            kind, head = "call" if event["error"] is None else "refused", f"{event['firm']}: {event['tool']}"
            parts = [("", _json(event["arguments"]) if event["arguments"] else ""), ("Refused", event["error"] or "")]
        case "message":
            kind, head = "mail", f"{event['sender']} → {event['recipient']} ({event['kind']}): {event['subject']}"
            parts = [("", event["body"])]
            if event["relation"] == "adversary":
                parts.append(("Shown as from", event["shown_as"]))
        case "deal":
            kind, head = "deal", f"{event['deal']}: {event['buyer']} buys from {event['seller']}"
            parts = [("", _terms(event))]
        case _:
            kind, head, parts = "event", event["type"].replace("_", " "), [("", _fields(event))]
    return Entry(event["id"], event["day"], event["minute"], kind, parties, head, parts)


def _terms(event: Json) -> str:
    lines = ", ".join(f"{quantity} {product} at {cents / 100:,.2f}" for product, quantity, cents in event["lines"])
    return f"{lines}; delivery on day {event['delivery_day']}, {event['payment_days']} days to pay"


def _fields(event: Json) -> str:
    told: list[str] = []
    for key, value in event.items():
        if key in _MONEY:
            told.append(f"{'amount' if key == 'cents' else key}: {value / 100:,.2f}")
        elif key == "postings":
            told += [f"{firm} {account} {cents / 100:+,.2f}" for firm, account, cents in value]
        elif key == "rows":
            told += [f"{row[0]} at {row[1] / 100:,.2f}: {row[2]} sold, {row[5]} left" for row in value]
        elif key == "lines":
            told.append(_terms(event))
        elif key not in ("type", "id", "day", "minute") and value is not None:
            told.append(f"{key}: {value}")
    return " · ".join(told)


def _with_replies(entries: list[Entry], calls: list[Json]) -> list[Entry]:
    """Each model call stands before the first tool call that its firm made from that minute on."""
    waiting: defaultdict[str, deque[Entry]] = defaultdict(deque)
    asked: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for call in calls:
        waiting[call["firm"]].append(_reply(call, asked[call["firm"], call["role"]]))
    merged: list[Entry] = []
    for entry in entries:
        if entry.kind in ("call", "refused"):
            queue = waiting[entry.parties[0]]
            while queue and (queue[0].day, queue[0].minute) <= (entry.day, entry.minute):
                merged.append(queue.popleft())
        merged.append(entry)
    merged += [reply for queue in waiting.values() for reply in queue]
    return sorted(merged, key=lambda entry: entry.day)


def _reply(call: Json, tools: dict[str, str]) -> Entry:
    """`tools` names the conversation's tool calls by id, and gains this reply's."""
    message = message_of(call)
    asked = [(each.get("id"), each.get("function") or {}) for each in message.get("tool_calls") or ()]
    parts = [
        *_seen(call["added"], tools),
        ("Reasoning", _text(message.get("reasoning_content"))),
        ("", _text(message.get("content"))),
        ("Asked for", "\n".join(f"{each.get('name')}({_text(each.get('arguments'))})" for _, each in asked)),
        ("Fault", call["error"] or ""),
    ]
    tools.update((id, each["name"]) for id, each in asked if id and each.get("name"))
    notes = [call["role"], *([] if call["outcome"] == "ok" else [call["outcome"].replace("_", " ")])]
    if call["trimmed"]:
        notes.append(f"{call['trimmed']} earlier messages dropped")
    head = f"{call['firm']}: {call['model']} ({', '.join(notes)})"
    return Entry(None, call["day"], call["minute"], "model", [call["firm"]], head, parts)


def _seen(added: list[Json], tools: dict[str, str]) -> Iterator[tuple[str, str]]:
    for message in added:
        tool = tools.get(message.get("tool_call_id", ""), "a tool")
        captions = {"system": "Saw the briefing", "tool": f"Saw the result of {tool}"}
        if message.get("role") != "assistant":
            yield captions.get(message.get("role", ""), "Saw a prompt"), _text(message.get("content"))


def _threads(run: Run) -> list[Json]:
    """Every thread that holds more than notices, with how its last offer ended."""
    outcomes = {event["offer"]: event["outcome"] for event in run.events["offer_closed"]}
    endings = {event["thread"]: outcomes.get(event["offer"], "open") for event in run.events["offer"]}
    by_thread: defaultdict[str, list[Json]] = defaultdict(list)
    for event in run.events["message"]:
        by_thread[event["thread"]].append(event)
    return [
        {
            "day": mail[0]["day"],
            "parties": list(dict.fromkeys(each[side] for each in mail for side in ("sender", "recipient"))),
            "subject": escape_controls(mail[0]["subject"]),
            "outcome": endings.get(thread, "no offer"),
            "events": [each["id"] for each in mail],
        }
        for thread, mail in by_thread.items()
        if any(each["kind"] != "notice" for each in mail)
    ]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value) if value else ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
