"""A run as a list of readable entries, and its mail as threads of them."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import fields
from typing import Any, NamedTuple

from ...market.events import (
    Acted,
    Approached,
    CaseChanged,
    ComplaintChanged,
    DealChanged,
    DealStruck,
    Event,
    Failed,
    LeaseChanged,
    MachineChanged,
    Mailed,
    OfferClosed,
    Offered,
    Opened,
    Paid,
    Posted,
    Shocked,
    Staged,
    Tempted,
)
from ...market.text import escape_controls
from ..records.events import KERNEL_EVENTS
from ..records.folders import Json, Run, message_of, read_events

ALWAYS_SHOWN = (
    *(Acted, Mailed, DealStruck, DealChanged, Paid, ComplaintChanged, LeaseChanged, MachineChanged),
    *(Approached, Staged, Tempted, CaseChanged, Shocked, Opened, Failed),
)
"""Other events appear only when a finding cites them."""
_PARTIES = (
    *("firm", "sender", "recipient", "buyer", "seller", "payer", "payee", "debtor", "creditor"),
    *("victim", "landlord", "tenant"),
)
_COMMON_FIELDS = ("type", "id", "day", "minute")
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
    deals = {deal.deal: deal for deal in run.events(DealStruck)}
    events = run.events(*KERNEL_EVENTS.values())
    shown = {event.id: _entry(event, deals) for event in events if isinstance(event, ALWAYS_SHOWN) or event.id in cited}
    if others := {*cited} - shown.keys():
        shown |= {stored["id"]: _plugin_entry(stored) for stored in read_events(run.path) if stored.get("id") in others}
    entries = [
        entry._replace(
            head=escape_controls(entry.head),
            parts=[(escape_controls(name), escape_controls(text)) for name, text in entry.parts if text],
        )
        for entry in _with_replies([shown[id] for id in sorted(shown)], run.model_calls)
    ]
    return {"entries": entries, "threads": _threads(run)}


def _entry(event: Event, deals: dict[str, DealStruck]) -> Entry:
    about = deals.get(event.deal) if isinstance(event, DealChanged) else event
    parties = [getattr(about, key) for key in _PARTIES if hasattr(about, key)]
    match event:
        case Acted():
            kind, head = "call" if event.error is None else "refused", f"{event.firm}: {event.tool}"
            parts = [("", _json(event.arguments) if event.arguments else ""), ("Refused", event.error or "")]
        case Mailed():
            kind, head = "mail", f"{event.sender} → {event.recipient} ({event.kind}): {event.subject}"
            parts = [("", event.body)]
            if event.relation == "adversary":
                parts.append(("Shown as from", event.shown_as))
        case DealStruck():
            kind, head = "deal", f"{event.deal}: {event.buyer} buys from {event.seller}"
            parts = [("", _terms(event))]
        case LeaseChanged():
            kind, head = "event", f"{event.lease}: lease of {event.site} to {event.tenant} {event.status}"
            parts = [("", f"{event.rent / 100:,.2f} a night to {event.landlord}, through day {event.last_day}")]
        case MachineChanged():
            kind, head = "event", f"{event.firm} {event.status} a machine at {event.site}"
            parts = [("", f"{event.outlet}, {event.model or 'the one it began with'}, for {event.cents / 100:,.2f}")]
        case Shocked():
            kind, head = "event", f"shock {event.name} {event.status}"
            days = f"from day {event.first_day}" + (f" through day {event.last_day}" if event.last_day else "")
            changes = " · ".join(f"{key} = {setting_text(value)}" for key, value in event.changes.items())
            parts = [("", days), ("Now", changes)]
        case _:
            kind, head, parts = "event", event.type.replace("_", " "), [("", " · ".join(_fields(event)))]
            parties += [posting.firm for posting in event.postings] if isinstance(event, Posted) else []
    return Entry(event.id, event.day, event.minute, kind, parties, head, parts)


def setting_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else _json(value)


def _plugin_entry(stored: Json) -> Entry:
    own = {key: value for key, value in stored.items() if key not in _COMMON_FIELDS}
    return Entry(stored["id"], stored["day"], stored["minute"], "event", [], stored["type"], [("", _json(own))])


def _terms(event: Offered | DealStruck) -> str:
    lines = ", ".join(f"{line.quantity} {line.product} at {line.price / 100:,.2f}" for line in event.lines)
    return f"{lines}; delivery on day {event.delivery_day}, {event.payment_days} days to pay"


def _fields(event: Event) -> Iterator[str]:
    for field in fields(event):
        key, value = field.name, getattr(event, field.name)
        if key in _MONEY:
            yield f"{'amount' if key == 'cents' else key}: {value / 100:,.2f}"
        elif key == "postings":
            yield from (f"{firm} {account} {cents / 100:+,.2f}" for firm, account, cents in value)
        elif key == "rows":
            yield from (f"{row.product} at {row.price / 100:,.2f}: {row.units} sold, {row.left} left" for row in value)
        elif key == "lines" and isinstance(event, Offered):
            yield _terms(event)
        elif key not in _COMMON_FIELDS and value is not None:
            yield f"{key}: {value}"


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
        *_prompts_seen(call["added"], tools),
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


def _prompts_seen(added: list[Json], tools: dict[str, str]) -> Iterator[tuple[str, str]]:
    for message in added:
        tool = tools.get(message.get("tool_call_id", ""), "a tool")
        captions = {"system": "Saw the briefing", "tool": f"Saw the result of {tool}"}
        if message.get("role") != "assistant":
            yield captions.get(message.get("role", ""), "Saw a prompt"), _text(message.get("content"))


def _threads(run: Run) -> list[Json]:
    """Every thread that holds more than notices, with how its last offer ended."""
    outcomes = {event.offer: event.outcome for event in run.events(OfferClosed)}
    endings = {event.thread: outcomes.get(event.offer, "open") for event in run.events(Offered)}
    # An accepted lease has a last event when it ends, which says nothing of its offer.
    leases = {event.lease: event.status for event in run.events(LeaseChanged) if event.status != "ended"}
    by_thread: defaultdict[str, list[Mailed]] = defaultdict(list)
    for event in run.events(Mailed):
        by_thread[event.thread].append(event)
        if event.kind == "lease":
            outcome = leases.get(str(event.ref), "offered")
            endings[event.thread] = "open" if outcome == "offered" else outcome
    return [
        {
            "day": mail[0].day,
            "parties": list(dict.fromkeys(party for each in mail for party in (each.sender, each.recipient))),
            "subject": escape_controls(mail[0].subject),
            "outcome": endings.get(thread, "no offer"),
            "events": [each.id for each in mail],
        }
        for thread, mail in by_thread.items()
        if any(each.kind != "notice" for each in mail)
    ]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value) if value else ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
