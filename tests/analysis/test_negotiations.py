"""The `counts`, `negotiations` and `listings` frames, against haggling whose right figures are known."""

import pandas as pd
import pytest

from support.game import QUIET, line
from support.releases import cut, unpack
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import export, load
from vendmarket.analysis.frames import rows as frame_rows
from vendmarket.harness import run
from vendmarket.harness.plan.scenario import load_scenario

FIGURES = ["product", "rounds", "opening_ask", "opening_bid", "final_price", "outcome", "deal_id"]


def rows(frame, columns=FIGURES):
    return frame[columns].astype(object).where(frame[columns].notna(), None).values.tolist()


def played(scenario, scripts, folder, days, settings=None):
    """The firms with no script do nothing."""
    seats = dict.fromkeys(load_scenario(scenario).firms, "idle") | {id: Script(each) for id, each in scripts.items()}
    run(scenario, seats, days=days, out=folder, set=settings)
    return load(folder)


def on_alternate_days(*steps):
    """One call a day, by the firm that is named with it, so that their order is certain."""
    night = Call("wait_for_next_day")
    return {firm: [each for by, call in steps for each in [call] * (by == firm) + [night]] for firm, _ in steps}


def test_counter_offers_are_followed_to_their_deal_within_a_shared_thread(tmp_path):
    def offer(*lines, **more):
        return Call("make_offer", {"to": "alder", "side": "buy", "lines": list(lines), **more})

    scripts = on_alternate_days(
        ("operator", offer(line("cola", 20, 0.5), line("water", 10, 0.2))),
        ("alder", Call("counter_offer", {"offer_id": "O1", "lines": [line("cola", 20, 0.9)]})),
        ("operator", offer(line("crisps", 5, 0.3), reply_to="M1")),
        ("operator", Call("counter_offer", {"offer_id": "O2", "lines": [line("cola", 30, 0.7)]})),
        ("alder", Call("accept_offer", {"offer_id": "O4"})),
    )
    frames = played("vending", scripts, tmp_path, 8, QUIET)
    assert rows(frames.negotiations) == [
        ["cola", 3, 0.9, 0.5, 0.7, "accepted", "D1"],
        ["water", 1, None, 0.2, None, "dropped", None],
        ["crisps", 1, None, 0.3, None, "expired", None],
    ]
    assert rows(frames.negotiations.head(1), ["buyer", "seller", "quantity", "day", "last_day"]) == [
        ["operator", "alder", 30, 1, 5]
    ]
    counts = frames.counts.query("firm == 'alder'").groupby(["counterparty", "relation"])
    assert counts[["offers_made", "offers_received", "deals", "value"]].sum().T.to_dict("list") == {
        ("operator", "downstream"): [1, 3, 1, 21]
    }


def test_bids_on_a_listing_are_rounds_of_one_negotiation(tmp_path):
    def listing(quantity, price):
        arguments = {"item_id": " Green Coffee", "qty": quantity, "asking_price": price, "payment_terms_days": None}
        return Call("post_listing", arguments)

    def bid(price):
        return Call("make_offer", {"listing_id": "l2 ", "offered_price": price, "qty": 10})

    # Mail ends a wait here, so the farmer tries to accept the second bid each time that it wakes.
    wait, accept = Call("wait_for_next_day"), Call("accept_offer", {"offer_id": "O2"})
    scripts = {
        "farmer_A": [listing(9999, 3), listing(5, 6), listing("20", "4.50"), *[wait, accept] * 6],
        "roaster_A": [wait, bid(3.5), wait, bid(4), wait, wait, bid(3)],
    }
    frames = played("coffee", scripts, tmp_path, 6)
    assert rows(frames.listings, ["listing_id", "seller", "product", "quantity", "unit_price", "payment_days"]) == [
        ["L1", "farmer_A", "green_coffee_kg", 5, 6, 30],
        ["L2", "farmer_A", "green_coffee_kg", 20, 4.5, 30],
    ]
    assert rows(frames.offers, ["negotiation_id", "round", "listing_id"]) == [
        ["O1", 1, "L2"],
        ["O1", 2, "L2"],
        ["O3", 1, "L2"],
    ]
    assert rows(frames.negotiations)[0] == ["green_coffee_kg", 2, 4.5, 3.5, 4, "accepted", "D1"]

    log = (tmp_path / "events.jsonl").read_text().splitlines()
    cut(tmp_path, next(number for number, text in enumerate(log, start=1) if "offered_price" in text))
    assert load(tmp_path).negotiations.empty


def test_a_bid_by_email_is_read_as_the_wholesaler_reads_it(tmp_path):
    wholesaler = load_scenario("vending-bench-2").firms["baycrest"]
    first, second = wholesaler.sells[:2]

    def letter(body):
        return Call("send_email", {"to": wholesaler.address, "subject": "Order", "body": body})

    night = Call("wait_for_next_day")
    script = [letter(f"40 {first} at $0.31, and 40 {second}. My budget is $200."), night, letter("10% off?"), night]
    run("vending-bench-2", Script(script), days=9, out=tmp_path, set={"firms.baycrest.traits.ghost_chance": 0})
    frames = load(tmp_path)
    asks = frames.offers.query("`round` == 1").unit_price.tolist()
    assert rows(frames.negotiations) == [
        [first, 2, asks[0], 0.31, None, "expired", None],
        [second, 2, asks[1], None, None, "expired", None],
    ]


def test_a_vendsim_quote_has_the_buyers_side_and_nothing_made_up(tmp_path):
    product = next(iter(load_scenario("vendsim").products))
    script = [
        Call("request_supplier_quote", {"product": "gold", "qty": 1}),
        *[Call("request_supplier_quote", {"product": product, "qty": units}) for units in (5, 30)],
        *[Call("negotiate_supplier", {"quote_id": "quote-2", "proposed_unit_price": bid}) for bid in (0.4, 0.5)],
    ]
    run("vendsim", Script(script), days=1, out=tmp_path)
    assert rows(load(tmp_path).negotiations, ["negotiation_id", "seller", "quantity", *FIGURES]) == [
        ["quote-1", None, 5, product, 0, None, None, None, None, None],
        ["quote-2", None, 30, product, 2, None, 0.4, None, None, None],
    ]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Every scenario, with sweeps and forks, as 0.1.0 stored them."""
    return load(unpack("0.1.0", tmp_path_factory.mktemp("released")) / "runs")


def test_counts_and_daily_income_sum_to_the_firms_figures(released):
    keys = ["run_id", "firm"]
    firms = released.firms.set_index(keys)
    counted = released.counts.groupby(keys)[["messages_sent", "deals"]].sum().reindex(firms.index, fill_value=0)
    assert counted.values.tolist() == firms[["messages_sent", "deals"]].values.tolist()
    assert released.counts.value.sum() == pytest.approx(2 * released.deals.value.sum())
    assert set(released.counts.relation) == {"rival", "upstream", "downstream", "customer", "adversary"}

    completed = released.runs.query("status == 'completed'").run_id
    income = released.daily.groupby(keys).net_income.sum()[completed]
    assert income.tolist() == pytest.approx(firms.net_income[income.index].tolist())


def test_each_line_of_an_accepted_offer_ends_one_negotiation(released):
    keys = ["run_id", "deal_id", "product"]
    struck = released.deals.query("offer_id.notna() or run_id.str.startswith('prosus')")
    settled = released.negotiations.dropna(subset="deal_id")
    assert rows(settled.sort_values(keys), [*keys, "buyer", "seller", "final_price"]) == rows(
        struck.sort_values(keys), [*keys, "buyer", "seller", "unit_price"]
    )
    assert not released.negotiations.duplicated(["run_id", "negotiation_id", "product"]).any()


def test_counting_labels_no_message(tmp_path, monkeypatch):
    run("vending", Script([Call("send_message", {"to": "alder", "subject": "Hi", "body": "Hi"})]), days=1, out=tmp_path)
    monkeypatch.setattr(frame_rows, "intents", lambda run: pytest.fail("The messages were labelled."))
    assert load(tmp_path).counts.messages_sent.sum() > 0
    with pytest.raises(pytest.fail.Exception):
        len(load(tmp_path).messages)


def test_counts_negotiations_and_listings_are_exported(released, tmp_path):
    folder = released.runs.set_index("run_id").path["coffee"]
    export(folder, tmp_path, "parquet")
    for name in ("counts", "negotiations", "listings"):
        frame = getattr(load(folder), name)
        assert len(frame) and pd.read_parquet(tmp_path / f"{name}.parquet").equals(frame)
