"""One day of a run as a list of readable entries: its events, and its models' turns among them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...market.events import DealChanged, Event, InvoiceChanged, Posted
from ...market.text import escape_controls
from ...market.tools.decoding import decoded_arguments
from ..records.folders import Json, message_of
from ..records.following import FollowedLog, ModelTurn
from .sentences import Kind, Narrator, Part, Sentence, json_text
from .tables import words

_PARTIES = (
    *("firm", "sender", "recipient", "buyer", "seller", "payer", "payee", "debtor", "creditor"),
    *("victim", "landlord", "tenant"),
)


class Entry(NamedTuple):
    """days.js reads these by position."""

    key: int | str
    """An event's id. For what a model wrote it is text, made from its line in the log of model calls."""
    day: int
    minute: int
    kind: Kind
    parties: list[str]
    head: str
    parts: list[Part]
    name: str


def entries_of(log: FollowedLog, events: list[Event], turns: list[ModelTurn]) -> list[Entry]:
    """Each model turn stands before the first tool call that its firm made from that minute on."""
    narrator, entries = Narrator(log), list[Entry]()
    waiting: defaultdict[str, deque[Entry]] = defaultdict(deque)
    for turn in turns:
        waiting[escape_controls(turn.call["firm"])].extend(_entries_of_turn(turn))
    for event in events:
        entry = _entry(event.id, event.day, event.minute, _parties(log, event), narrator.sentence(event))
        if entry.kind in ("call", "refused"):
            queue = waiting[entry.parties[0]]
            while queue and queue[0].minute <= entry.minute:
                entries.append(queue.popleft())
        entries.append(entry)
    return entries + [entry for queue in waiting.values() for entry in queue]


def unreadable_calls(call: Json) -> Iterator[Sentence]:
    """The tool calls of a reply that were refused before they reached the market, and so are in no event."""
    asked = _functions_asked_for(call)
    if call["outcome"] == "malformed" and not asked:
        yield Sentence("refused", f"{call['firm']}: a tool call", [("Refused", "Its provider could not parse it.")])
    for function in asked:
        given = function.get("arguments")
        _, error = decoded_arguments(given)
        if call["outcome"] == "cut_off" and function is asked[-1] and (error or not given):
            error = "The reply was cut off at the output limit, so the call was incomplete."
        if error:
            head = f"{call['firm']}: {function.get('name') or 'unnamed'}"
            yield Sentence("refused", head, [("", _text(given)), ("Refused", error)])


def _functions_asked_for(call: Json) -> list[Json]:
    return [each.get("function") or {} for each in message_of(call).get("tool_calls") or ()]


def _entry(key: int | str, day: int, minute: int, parties: list[str], sentence: Sentence) -> Entry:
    kind, head, parts, name = sentence
    shown = [(escape_controls(caption), escape_controls(text)) for caption, text in parts if text]
    return Entry(key, day, minute, kind, list(map(escape_controls, parties)), escape_controls(head), shown, name)


def _parties(log: FollowedLog, event: Event) -> list[str]:
    match event:
        case Posted():
            return list(dict.fromkeys(posting.firm for posting in event.postings))
        case DealChanged():
            event = log.deals[event.deal]
        case InvoiceChanged():
            event = log.invoices[event.invoice]
    return [getattr(event, key) for key in _PARTIES if hasattr(event, key)]


def _entries_of_turn(turn: ModelTurn) -> list[Entry]:
    call, message = turn.call, message_of(turn.call)
    asked = _functions_asked_for(call)
    parts = [
        *_prompts_seen(turn),
        ("Reasoning", _text(message.get("reasoning_content"))),
        ("", _text(message.get("content"))),
        ("Asked for", "\n".join(f"{each.get('name')}({_text(each.get('arguments'))})" for each in asked)),
        ("Fault", call["error"] or ""),
    ]
    notes = [call["role"]] * (call["role"] != "seat") + [words(call["outcome"])] * (call["outcome"] != "ok")
    notes += [f"{call['trimmed']} earlier messages dropped"] * bool(call["trimmed"])
    head = f"{call['firm']}: {call['model']}" + f" ({', '.join(notes)})" * bool(notes)
    return [
        _entry(f"turn-{turn.line}-{place}", call["day"], call["minute"], [call["firm"]], sentence)
        for place, sentence in enumerate([Sentence("model", head, parts), *unreadable_calls(call)])
    ]


def _prompts_seen(turn: ModelTurn) -> Iterator[Part]:
    for message in turn.call["added"]:
        tool = turn.tools.get(message.get("tool_call_id", "")) or "a tool"
        captions = {"system": "Saw the briefing", "tool": f"Saw the result of {tool}"}
        if message.get("role") != "assistant":
            yield captions.get(message.get("role", ""), "Saw a prompt"), _text(message.get("content"))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value) if value else ""
