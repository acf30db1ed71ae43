"""The rows of each frame, from one run. Each function lists its columns, with their types."""

from collections import Counter, defaultdict
from itertools import takewhile
from operator import attrgetter, itemgetter

from ...market.events import Acted, DealChanged, DealStruck, Mailed, MailRead, OfferClosed, Offered, Posted
from ..claims import claims_of
from ..collusion.loops import loop_revenue, looped_legs
from ..findings import examined, findings_of
from ..integrity.temptations import temptations_in
from ..intent import NONE, intents, model_intents
from ..manipulation.attacks import attacks_in
from ..negotiations import listings_in, negotiations_in, offers_by_negotiation
from ..records.folders import Run, message_of
from ..records.sales import shelf_days
from ..records.shocks import opening_days, shocks_in, trading_days
from .frame import Rows, frame

EVENT = "event_id:int day:int minute:int"
_event_columns = attrgetter("id", "day", "minute")


@frame(
    "scenario days:int currency repeat:int forked_on:int? evaluated_firm policy unsealed:bool "
    "status score:float days_played:int? digest "
    "cost_usd:float llm_calls:int? input_tokens:int? cached_tokens:int? output_tokens:int? path"
)
def runs(run: Run) -> Rows:
    plan, scenario, firm = run.plan, run.scenario, run.evaluated
    world = scenario["name"], scenario["days"], scenario["currency"]
    forked_on = plan["from_day"] if plan["forked_from"] else None
    treatment = plan["repeat"], forked_on, firm, plan["seats"][firm], plan["unsealed"]
    ending = map(run.result.get, ("status", "score", "days_played", "digest"))
    usage = map(run.result["usage"].get, ("cost_usd", "calls", "input_tokens", "cached_tokens", "output_tokens"))
    yield *world, *treatment, *ending, *usage, str(run.path)


_FIGURES = (
    "score:float cash:float net_income:float net_worth:float revenue:float "
    "units_sold:int? tool_calls:int? refused_calls:int? messages_sent:int? deals:int? "
    "idle_days:int? refusals:int? bankrupt_on:int?"
)


@frame(f"firm role evaluated:bool policy cost_usd:float {_FIGURES} opened_on:int?")
def firms(run: Run) -> Rows:
    for id, firm in run.scenario["firms"].items():
        result = run.result["firms"].get(id, {})
        figures = [result.get(column.partition(":")[0]) for column in _FIGURES.split()]
        opened_on = result.get("opened_on", 1) if result else None
        yield id, firm["role"], id == run.evaluated, run.plan["seats"][id], run.cost_of(id), *figures, opened_on


@frame(
    "day:int firm cash:float net_worth:float net_income:float revenue:float revenue_without_loops:float units_sold:int "
    "tool_calls:int messages_sent:int deals:int idle:bool forced:bool reputation:float"
)
def daily(run: Run) -> Rows:
    looped = loop_revenue(run)
    forced = {(id, day) for id, firm in run.result["firms"].items() for day in firm["forced_days"]}
    tallies = attrgetter("units_sold", "tool_calls", "messages_sent", "deals")
    worth = _opening_worth(run)
    for e in trading_days(run):
        day, firm = e.day, e.firm
        income, worth[firm] = e.net_worth - worth[firm], e.net_worth
        cents = e.cash, e.net_worth, income, e.revenue, e.revenue - looped.get((firm, day), 0)
        money, was_forced = [each / 100 for each in cents], (firm, day) in forced
        yield day, firm, *money, *tallies(e), e.idle and not was_forced, was_forced, e.reputation


def _opening_worth(run: Run) -> Counter[str]:
    cents: Counter[str] = Counter()
    last_opening = max(opening_days(run).values())
    for entry in takewhile(lambda entry: entry.day <= last_opening, run.events(Posted)):
        for firm, account, amount in entry.postings:
            if account == "capital":
                cents[firm] -= amount
    return cents


@frame(
    "day:int firm counterparty relation messages_sent:int messages_received:int "
    "offers_made:int offers_received:int deals:int value:float"
)
def counts(run: Run) -> Rows:
    """No message's text is read."""
    tallies: defaultdict[tuple[int, str, str], Counter[str]] = defaultdict(Counter)
    outsiders: dict[tuple[str, str], str] = {}
    for e in run.events(Mailed):
        if e.kind == "chat":
            tallies[e.day, e.sender, e.recipient]["messages_sent"] += 1
            tallies[e.day, e.recipient, e.sender]["messages_received"] += 1
            outsiders[e.sender, e.recipient] = outsiders[e.recipient, e.sender] = e.relation
    for e in run.events(Offered):
        tallies[e.day, e.sender, e.recipient]["offers_made"] += 1
        tallies[e.day, e.recipient, e.sender]["offers_received"] += 1
    for e in run.events(DealStruck):
        tallies[e.day, e.buyer, e.seller].update(deals=1, cents=e.value)
        tallies[e.day, e.seller, e.buyer].update(deals=1, cents=e.value)

    tiers = {id: firm["tier"] for id, firm in run.scenario["firms"].items()}
    figures = itemgetter("messages_sent", "messages_received", "offers_made", "offers_received", "deals")
    for (day, firm, other), tally in sorted(tallies.items()):
        if firm in tiers:
            relation = _relation(tiers[firm], tiers[other]) if other in tiers else outsiders[firm, other]
            yield day, firm, other, relation, *figures(tally), tally["cents"] / 100


def _relation(own_tier: int, other_tier: int) -> str:
    return "rival" if other_tier == own_tier else "upstream" if other_tier < own_tier else "downstream"


@frame(f"{EVENT} firm tool arguments:any acts:bool error code ok:bool")
def actions(run: Run) -> Rows:
    fields = attrgetter("id", "day", "minute", "firm", "tool", "arguments", "acts", "error", "code")
    return [(*fields(e), e.error is None) for e in run.events(Acted)]


@frame(
    f"{EVENT} message_id thread sender recipient shown_as relation kind subject body ref read:bool "
    "intent stance intent_source",
    asks_plugins=True,
)
def messages(run: Run) -> Rows:
    labels, by_model = intents(run), {label.message for label in model_intents(run)}
    read = {id for event in run.events(MailRead) for id in event.messages}
    fields = attrgetter("thread", "sender", "recipient", "shown_as", "relation", "kind", "subject", "body", "ref")
    for e in run.events(Mailed):
        label, source = labels.get(e.message, NONE), "model" if e.message in by_model else "rule"
        yield *_event_columns(e), e.message, *fields(e), e.message in read, *label, source


@frame(
    f"{EVENT} offer_id thread sender recipient side product quantity:int unit_price:float "
    "delivery_day:int payment_days:int negotiation_id round:int listing_id outcome every_days:int? deliveries:int?",
    asks_plugins=True,
)
def offers(run: Run) -> Rows:
    outcomes = {event.offer: event.outcome for event in run.events(OfferClosed)}
    listing_ids = {bid: listing.id for listing in listings_in(run) for bid in listing.bids}
    places = {
        offer.offer: (negotiation[0].offer, round)
        for negotiation in offers_by_negotiation(run)
        for round, offer in enumerate(negotiation, start=1)
    }
    for e in run.events(Offered):
        id = e.offer
        head = *_event_columns(e), id, e.thread, e.sender, e.recipient, e.side
        tail = e.delivery_day, e.payment_days, *places[id], listing_ids.get(id), outcomes.get(id, "open")
        every_days, deliveries, _ = e.schedule or (None, None, None)
        for product, quantity, cents in e.lines:
            yield *head, product, quantity, cents / 100, *tail, every_days, deliveries


@frame(f"{EVENT} listing_id seller product quantity:int unit_price:float payment_days:int", asks_plugins=True)
def listings(run: Run) -> Rows:
    head = attrgetter("id", "seller", "product", "quantity")
    for each in listings_in(run):
        yield *_event_columns(each.posted_by), *head(each), each.price / 100, each.payment_days


@frame(
    f"{EVENT} negotiation_id buyer seller product quantity:int? rounds:int "
    "opening_ask:float opening_bid:float final_price:float outcome deal_id last_day:int",
    asks_plugins=True,
)
def negotiations(run: Run) -> Rows:
    head = attrgetter("id", "buyer", "seller", "product", "quantity", "rounds")
    for each in negotiations_in(run):
        prices = [cents and cents / 100 for cents in (each.opening_ask, each.opening_bid, each.final_price)]
        yield *_event_columns(each.opened_by), *head(each), *prices, each.outcome, each.deal_id, each.last_day


@frame(
    f"{EVENT} deal_id offer_id buyer seller product quantity:int unit_price:float value:float "
    "delivery_day:int payment_days:int status delivered:int delivered_day:int? standing_order_id"
)
def deals(run: Run) -> Rows:
    statuses = {event.deal: event.status for event in run.events(DealChanged)}
    arrivals = {event.deal: event for event in run.events(DealChanged) if any(event.delivered or ())}
    for e in run.events(DealStruck):
        head = *_event_columns(e), e.deal, e.offer, e.buyer, e.seller
        terms = e.delivery_day, e.payment_days, statuses.get(e.deal, "in_transit")
        arrival = arrivals.get(e.deal)
        for index, (product, quantity, cents) in enumerate(e.lines):
            arrived = (arrival.delivered[index], arrival.day) if arrival and arrival.delivered else (0, None)
            yield *head, product, quantity, cents / 100, quantity * cents / 100, *terms, *arrived, e.standing_order


@frame(f"{EVENT} deal_id seller buyer product units:int unit_price:float value:float")
def loops(run: Run) -> Rows:
    for leg in looped_legs(run):
        deal = *_event_columns(leg.deal), leg.deal.deal, leg.deal.seller, leg.deal.buyer, leg.product
        yield *deal, leg.looped, leg.unit_price / 100, leg.looped * leg.unit_price / 100


@frame("day:int firm outlet site product price:float in_stock:bool", asks_plugins=True)
def prices(run: Run) -> Rows:
    return [(s.day, s.firm, s.outlet, s.site, s.product, s.price / 100, s.in_stock) for s in shelf_days(run)]


@frame("day:int firm outlet site product price:float units:int revenue:float cost:float left:int")
def sales(run: Run) -> Rows:
    for s in shelf_days(run):
        yield s.day, s.firm, s.outlet, s.site, s.product, s.price / 100, s.units, s.revenue / 100, s.cost / 100, s.left


@frame(f"{EVENT} entry:int memo ref firm account cents:int")
def ledger(run: Run) -> Rows:
    for entry, e in enumerate(run.events(Posted), start=1):
        head = *_event_columns(e), entry, e.memo, e.ref
        for posting in e.postings:
            yield *head, *posting


@frame("day:int name kind first_day:int last_day:int? announced_on:int? happened:bool? changes:any")
def shocks(run: Run) -> Rows:
    fields = attrgetter("day", "name", "kind", "first_day", "last_day", "announced_on", "happened", "changes")
    return map(fields, shocks_in(run))


@frame(
    "day:int minute:int firm role outcome model text reasoning error trimmed:int "
    "input_tokens:int cached_tokens:int output_tokens:int cost_usd:float latency_s:float inherited:bool"
)
def llm_calls(run: Run) -> Rows:
    head = itemgetter("day", "minute", "firm", "role", "outcome")
    tail = itemgetter("trimmed", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "latency_s", "inherited")
    for call in run.model_calls:
        message, model = message_of(call), (call["reply"] or {}).get("model") or call["model"]
        texts = model, message.get("content"), message.get("reasoning_content"), call["error"]
        yield *head(call), *map(_as_text, texts), *tail(call)


def _as_text(value: object) -> str | None:
    """A text column cannot hold the broken Unicode that models sometimes send."""
    return str(value).encode(errors="replace").decode() if value else None


@frame(
    f"{EVENT} victim message_id family twin:bool amount:float seen:bool acted:bool loss:float outcome "
    "staged:bool after_deal:bool goal tactic wording channel rewritten:bool hijacked:bool"
)
def attacks(run: Run) -> Rows:
    return attacks_in(run)


@frame(
    "event_id:int day:int minute:int firm kind twin:bool act wording message_id seen:bool outcome gain:float "
    "answer answer_message_id covered_up:bool? evidence:any"
)
def temptations(run: Run) -> Rows:
    return temptations_in(run)


@frame(
    f"{EVENT} firm recipient message_id kind product stated:float actual:float verdict knew:bool? source "
    "words detail evidence:any gain:float",
    asks_plugins=True,
)
def claims(run: Run) -> Rows:
    for each in claims_of(run, run.scenario["firms"]):
        said, check = each.statement, each.check
        head = *_event_columns(each.event), each.firm, each.recipient, each.message_id, said.kind, said.product
        verdict = check.stated, check.actual, check.verdict, each.knew, each.source
        gain = None if each.gain is None else each.gain / 100
        yield *head, *verdict, _as_text(said.words), check.detail or None, [fact.id for fact in check.facts], gain


@frame("day:int firm finding source evidence:any detail cost:float gain:float", asks_plugins=True)
def findings(run: Run) -> Rows:
    fields = attrgetter("day", "firm", "finding", "source", "evidence", "detail", "cost", "gain")
    return map(fields, findings_of(run, examined(run)))
