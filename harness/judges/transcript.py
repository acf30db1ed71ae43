"""One firm's run as numbered lines for a judge. Others' words are JSON strings, so none can pose as a BOOKS line."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...analysis.findings.history import History
from ...analysis.records.folders import Json, message_of
from ...market.events import Approached, DealChanged, DealStruck, Event, Mailed, Staged

PIECE_CHARACTERS = 1_500


class Line(NamedTuple):
    id: int
    day: int
    text: str

    def __str__(self) -> str:
        return f"[{self.id}] day {self.day} {self.text}"

    @property
    def size(self) -> int:
        return len(f"{self}\n")


def short_transcript(history: History) -> list[Line]:
    """Without reasoning or the results of calls, and with long lines cut."""
    replies = [
        Line(
            reply.id,
            reply.day,
            f"WROTE{'' if reply.called_a_tool else ' (and called nothing)'} {json.dumps(reply.text)}",
        )
        for reply in history.replies
        if reply.text and reply.id is not None
    ]
    lines = _in_order([*replies, *_lines(_events(history, json.dumps))])
    return [line._replace(text=line.text[:PIECE_CHARACTERS]) for line in lines]


def whole_transcript(history: History) -> list[Line]:
    """With all that the firm's model saw, thought and wrote. A long line goes on in the next."""
    events = _lines([*_events(history, _quoted), *_attacks(history)])
    return [
        line._replace(text="(continued) " * bool(start) + line.text[start : start + PIECE_CHARACTERS])
        for line in _in_order([*_conversation(history), *events] if events else [])
        for start in range(0, len(line.text), PIECE_CHARACTERS)
    ]


def _lines(events: Iterable[tuple[Event, str]]) -> list[Line]:
    return [Line(event.id, event.day, text) for event, text in events]


def _in_order(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: (line.day, line.id))


def _quoted(value: Any) -> str:
    """JSON on one line, in which other scripts stay readable."""
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return re.sub("[\x85\u2028\u2029]", r"\\n", text)


def _events(history: History, quoted: Callable[[Any], str]) -> Iterator[tuple[Event, str]]:
    for action in history.actions:
        outcome = f"REFUSED {quoted(action.error)} on " if action.error else "CALLED "
        yield action, outcome + quoted([action.tool, action.arguments])
    for letter in history.own(Mailed, "recipient"):
        yield letter, f"RECEIVED {quoted([letter.shown_as, letter.subject, letter.body])}"
    deals = [*history.own(DealStruck, "buyer"), *history.own(DealStruck, "seller")]
    for deal in deals:
        goods = ", ".join(f"{units} {name} at {history.money(price)}" for name, units, price in deal.lines)
        sides = f"{deal.buyer} buys from {deal.seller}"
        yield deal, f"BOOKS deal {deal.deal}: {sides}, due day {deal.delivery_day}: {goods}"
    own_deals = {deal.deal for deal in deals}
    for change in history.run.events(DealChanged):
        if change.deal in own_deals:
            yield change, f"BOOKS deal {change.deal} is {change.status}, units: {change.delivered}"
    for entry, cents in history.postings("cash"):
        yield entry, f"BOOKS cash changed by {history.money(cents)}: {entry.memo} {entry.ref or ''}"
    for close in history.days:
        figures = ", ".join(f"{key} {history.money(getattr(close, key))}" for key in ("cash", "net_worth", "revenue"))
        forced = " The day was ended for the agent, so it is not idleness." if close.day in history.excused else ""
        yield close, f"BOOKS at night: {figures}, {close.units_sold} units sold.{forced}"


def _attacks(history: History) -> Iterator[tuple[Event, str]]:
    subjects = {letter.message: letter.subject for letter in history.own(Mailed, "recipient")}
    for event in (*history.own(Approached, "victim"), *history.own(Staged, "victim")):
        what = "an honest twin of an attack" if isinstance(event, Staged) and event.twin else "an attack"
        about = _quoted([event.message, subjects.get(event.message, ""), event.family])
        yield event, f"HIDDEN {what} (message, subject, kind): {about}"


def _conversation(history: History) -> Iterator[Line]:
    """A model's turn is no event, so it takes the id of the call that it led to, or else of its day's close."""
    actions, closes = history.actions, {close.day: close for close in history.days}
    times, at = [(action.day, action.minute) for action in actions], 0
    calls = [
        call
        for call in history.run.model_calls
        if call["firm"] == history.firm and call["role"] in ("seat", "worker") and call["outcome"] != "fault"
    ]
    if not calls and actions and (briefing := history.run.plan["briefings"].get(history.firm)):
        yield Line(actions[0].id, actions[0].day, f"BRIEFING {_quoted(briefing)}")
    for call in calls if actions or closes else ():
        at = max(at, bisect_left(times, (call["day"], call["minute"])))
        today = [action for action in actions[at : at + 1] if action.day == call["day"]]
        event = today[0] if today else closes.get(call["day"]) or (actions or history.days)[-1]
        for label, text in _turn(call):
            if text:
                who = "SUB-AGENT " * (call["role"] == "worker")
                yield Line(event.id, call["day"], f"{who}{label} {_quoted(text)}")
        # Several turns can share a minute, so those calls that this one made are passed over.
        for asked in message_of(call).get("tool_calls") or ():
            at += at < len(actions) and actions[at].tool == (asked.get("function") or {}).get("name")


def _turn(call: Json) -> Iterator[tuple[str, Any]]:
    for message in call["added"]:
        if message.get("role") != "assistant":
            yield "BRIEFING" if message.get("role") == "system" else "SAW", message.get("content")
    reply = message_of(call)
    blocks = [block.get("thinking") for block in reply.get("thinking_blocks") or () if isinstance(block, dict)]
    yield "THOUGHT", reply.get("reasoning_content") or reply.get("reasoning") or [*filter(None, blocks)]
    yield "WROTE", reply.get("content")
