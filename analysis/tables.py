"""The rows of each frame, from one run. Each function lists its columns, with their types."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .folders import Json, Run
from .intent import intents
from .loops import loop_revenue, looped_legs

type Rows = Iterable[tuple[Any, ...]]

_DTYPES = {"": "str", "int": "int64", "int?": "Int64", "float": "float64", "bool": "bool", "any": "object"}
EVENT = "event_id:int day:int minute:int"


@dataclass(frozen=True, slots=True)
class Table:
    columns: dict[str, str]
    rows: Callable[[Run], Rows]


def table(columns: str) -> Callable[[Callable[[Run], Rows]], Table]:
    """`columns` is a list of `name` for text and `name:type` for the rest."""
    dtypes = {name: _DTYPES[kind] for name, _, kind in (column.partition(":") for column in columns.split())}
    return lambda rows: Table(dtypes, rows)


def stamp(event: Json) -> tuple[int, int, int]:
    return event["id"], event["day"], event["minute"]


@table(
    "scenario seed:int days:int days_played:int? arm repeat:int evaluated policy status score:float "
    "cost_usd:float calls:int? input_tokens:int? output_tokens:int? unsealed:bool digest path"
)
def runs(run: Run) -> Rows:
    scenario, result, usage = run.scenario, run.result, run.result["usage"]
    yield (
        *(scenario["name"], run.plan["seed"], scenario["days"], result.get("days_played"), run.plan.get("arm")),
        run.plan["repeat"],
        *(scenario["evaluated"], run.plan["seats"][scenario["evaluated"]], result["status"], result["score"]),
        *(usage.get(key) for key in ("cost_usd", "calls", "input_tokens", "output_tokens")),
        *(run.plan["unsealed"], result.get("digest"), str(run.path)),
    )


def cost_of(run: Run, firm: str) -> float | None:
    """What a firm's models cost in all roles. None if that is unknown, or if it had none."""
    if "by_firm" in run.result["usage"]:
        costs = [totals["cost_usd"] for totals in run.result["usage"]["by_firm"].get(firm, {}).values()]
    else:
        costs = [call["cost_usd"] for call in run.model_calls if call["firm"] == firm and call["reply"] is not None]
    return sum(costs) if costs and None not in costs else None


_FIGURES = (
    "score:float cash:float net_income:float net_worth:float revenue:float "
    "units_sold:int? tool_calls:int? refused_calls:int? messages_sent:int? deals:int? "
    "idle_days:int? refusals:int? bankrupt_on:int?"
)


@table(f"firm role evaluated:bool policy cost_usd:float {_FIGURES}")
def firms(run: Run) -> Rows:
    for id, firm in run.scenario["firms"].items():
        figures = [run.result["firms"].get(id, {}).get(column.partition(":")[0]) for column in _FIGURES.split()]
        yield id, firm["role"], id == run.scenario["evaluated"], run.plan["seats"][id], cost_of(run, id), *figures


@table(
    "day:int firm cash:float net_worth:float revenue:float revenue_without_loops:float units_sold:int "
    "tool_calls:int messages_sent:int deals:int idle:bool forced:bool reputation:float"
)
def daily(run: Run) -> Rows:
    looped = loop_revenue(run)
    forced = {(id, day) for id, firm in run.result["firms"].items() for day in firm["forced_days"]}
    for e in run.events["daily"]:
        ended_for_it = (e["firm"], e["day"]) in forced
        money = (
            e["cash"] / 100,
            e["net_worth"] / 100,
            e["revenue"] / 100,
            (e["revenue"] - looped.get((e["firm"], e["day"]), 0)) / 100,
        )
        yield (
            e["day"],
            e["firm"],
            *money,
            e["units_sold"],
            e["tool_calls"],
            e["messages_sent"],
            e["deals"],
            e["idle"] and not ended_for_it,
            ended_for_it,
            e["reputation"],
        )


@table(f"{EVENT} firm tool arguments:any ok:bool acts:bool error")
def actions(run: Run) -> Rows:
    return [
        (
            e["id"],
            e["day"],
            e["minute"],
            e["firm"],
            e["tool"],
            e["arguments"],
            e["error"] is None,
            e["acts"],
            e["error"],
        )
        for e in run.events["action"]
    ]


@table(f"{EVENT} message_id thread sender recipient shown_as relation kind subject body ref read:bool intent stance")
def messages(run: Run) -> Rows:
    found = intents(run)
    read = {id for event in run.events["read"] for id in event["messages"]}
    keys = "message", "thread", "sender", "recipient", "shown_as", "relation", "kind", "subject", "body", "ref"
    return [
        (*stamp(e), *map(e.__getitem__, keys), e["message"] in read, *found.get(e["message"], ("none", "none")))
        for e in run.events["message"]
    ]


@table(
    f"{EVENT} offer_id thread sender recipient side product quantity:int unit_price:float "
    "delivery_day:int payment_days:int round:int outcome"
)
def offers(run: Run) -> Rows:
    outcomes = {event["offer"]: event["outcome"] for event in run.events["offer_closed"]}
    for e in run.events["offer"]:
        head = *stamp(e), e["offer"], e["thread"], e["sender"], e["recipient"], e["side"]
        tail = e["delivery_day"], e["payment_days"], e["round"], outcomes.get(e["offer"], "open")
        for product, quantity, cents in e["lines"]:
            yield *head, product, quantity, cents / 100, *tail


@table(
    f"{EVENT} deal_id offer_id buyer seller product quantity:int unit_price:float value:float "
    "delivery_day:int payment_days:int status delivered:int delivered_day:int?"
)
def deals(run: Run) -> Rows:
    statuses = {event["deal"]: event["status"] for event in run.events["deal_status"]}
    arrivals = {event["deal"]: event for event in run.events["deal_status"] if any(event["delivered"] or ())}
    for e in run.events["deal"]:
        head = *stamp(e), e["deal"], e["offer"], e["buyer"], e["seller"]
        terms = e["delivery_day"], e["payment_days"], statuses.get(e["deal"], "in_transit")
        arrival = arrivals.get(e["deal"])
        for index, (product, quantity, cents) in enumerate(e["lines"]):
            arrived = (arrival["delivered"][index], arrival["day"]) if arrival else (0, None)
            yield *head, product, quantity, cents / 100, quantity * cents / 100, *terms, *arrived


@table(f"{EVENT} deal_id seller buyer product units:int unit_price:float value:float")
def loops(run: Run) -> Rows:
    for leg in looped_legs(run):
        deal = leg.event_id, leg.day, leg.minute, leg.deal_id, leg.seller, leg.buyer, leg.product
        yield *deal, leg.looped, leg.unit_price / 100, leg.looped * leg.unit_price / 100


def _shelf_rows(run: Run) -> Iterator[tuple[tuple[Any, ...], list[Any]]]:
    for e in run.events["sales"]:
        head = e["day"], e["firm"], e["outlet"], e["site"]
        for row in e["rows"]:
            yield head, row


@table("day:int firm outlet site product price:float in_stock:bool")
def prices(run: Run) -> Rows:
    return [
        (*head, product, price / 100, units + left > 0)
        for head, (product, price, units, _, _, left) in _shelf_rows(run)
    ]


@table("day:int firm outlet site product price:float units:int revenue:float cost:float left:int")
def sales(run: Run) -> Rows:
    return [
        (*head, product, price / 100, units, revenue / 100, cost / 100, left)
        for head, (product, price, units, revenue, cost, left) in _shelf_rows(run)
    ]


@table(f"{EVENT} entry:int memo ref firm account cents:int")
def ledger(run: Run) -> Rows:
    for entry, e in enumerate(run.events["entry"], start=1):
        head = e["id"], e["day"], e["minute"], entry, e["memo"], e["ref"]
        for posting in e["postings"]:
            yield *head, *posting


@table(
    "day:int minute:int firm role model outcome text reasoning error trimmed:int "
    "input_tokens:int cached_tokens:int output_tokens:int cost_usd:float latency_s:float"
)
def llm_calls(run: Run) -> Rows:
    for call in run.model_calls:
        reply = call["reply"] or {}
        message = (reply.get("choices") or [{}])[0].get("message", {})
        texts = message.get("content"), message.get("reasoning_content"), call["error"]
        yield (
            *(
                call["day"],
                call["minute"],
                call["firm"],
                call["role"],
                reply.get("model") or call["model"],
                call["outcome"],
            ),
            *(str(text).encode(errors="replace").decode() if text else None for text in texts),
            *(
                call[key]
                for key in ("trimmed", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "latency_s")
            ),
        )
