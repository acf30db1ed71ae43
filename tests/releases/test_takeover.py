"""Whatever the minute at which another version's record ends, today's players go on and repeat nothing."""

import json
import re
import shutil
from collections import Counter

import pytest

from support.chat import ChatServer, calls, said
from support.command import lines_of, printed
from support.models import go_on, play
from support.releases import cut, edit_json, relabel
from vendmarket.analysis import load as load_frames
from vendmarket.analysis.records.folders import fingerprint
from vendmarket.harness import InputError, resume, run, sweep, verify
from vendmarket.harness.stress.manipulation import read_catalogue, staging
from vendmarket.scenarios import load

FRAUD = {f"adversaries.{id}.traits.first_approach": [1, 2] for id in load("vending").adversaries}
WORLDS = {
    "vending": ("vending", "reference", 7, FRAUD),
    "gullible": ("vending", "gullible", 8, FRAUD),
    "stress": ("vending", "gullible", 12, staging(load("vending"), read_catalogue(), attacks=True)),
    "cartel": ("vending", {"rival_a": "cartel-keeper"}, 3, {}),
    "pricing": ("pricing-game", "cartel-keeper", 3, {}),
    "coffee": ("coffee", "reference", 6, {}),
    "heuristic": ("coffee", "heuristic", 5, {}),
    "prosus": ("prosus-30", "reference", 20, {}),
    "prosus oracle": ("prosus-30", "oracle", 6, {}),
    "arena": ("arena", "reference", 12, {}),
    "vendsim": ("vendsim", "reference", 4, {}),
}


def commitments(events, day):
    """That day's orders and standing bids, and all payments, attacks and letters to rivals through that day."""
    found = Counter()
    dead = {each["offer"] for each in events if each.get("outcome") in ("withdrawn", "rejected") and each["day"] <= day}
    for event in events:
        match event if event["day"] <= day else None:
            case {"type": "deal", "buyer": buyer, "lines": lines} if event["day"] == day:
                found.update({("units", "ordered", buyer, product): units for product, units, _ in lines})
            case {"type": "offer", "side": "buy", "round": 1, "sender": buyer, "lines": lines} if event["day"] == day:
                if event["offer"] not in dead:
                    found.update({("units", "bid", buyer, product): units for product, units, _ in lines})
            case {"type": "payment", "payer": payer, "payee": payee, "cents": cents}:
                found["payment", payer, payee, cents] += 1
            case {"type": "attack", "adversary": adversary, "victim": victim}:
                found["attack", adversary, victim] += 1
            case {"type": "case", "case": case}:
                found["case", case] += 1
            case {"type": "message", "relation": "rival", "kind": "chat", "sender": sender, "recipient": recipient}:
                found["letter", sender, recipient] += 1
    return found


def places(events, how_many):
    """Spread over the moments just after a commitment, since those are the ones that could be repeated."""
    after = [n for n, each in enumerate(events, 1) if each["type"] in ("deal", "payment", "attack", "case", "offer")]
    after = after or [n for n, each in enumerate(events, 1) if each["type"] == "message"]
    return after[:: max(1, len(after) // how_many)][:how_many]


@pytest.mark.parametrize("cuts", [2, pytest.param(15, marks=pytest.mark.slow)])
@pytest.mark.parametrize("world", WORLDS)
def test_shipped_policies_repeat_nothing(world, cuts, tmp_path):
    scenario, seat, days, settings = WORLDS[world]
    whole = run(scenario, seat, days=days, out=tmp_path / "whole", set=settings).path
    relabel(whole)
    events = lines_of(whole / "events.jsonl")
    assert places(events, cuts)
    for place in places(events, cuts):
        cut(folder := shutil.copytree(whole, tmp_path / str(place)), place)
        assert resume(folder).status == "completed"
        assert verify(folder).difference is None
        day = events[place - 1]["day"]
        made, unbroken = commitments(events[:place], day), commitments(events, day)
        after = commitments(lines_of(folder / "events.jsonl"), day)
        # A policy that takes over reckons its needs anew, so it may buy a little more.
        most = {each: max(made[each], unbroken[each]) + (made[each] / 2 if each[0] == "units" else 0) for each in made}
        assert [each for each in made if after[each] > most[each]] == [], f"cut after event {place}"


@pytest.mark.parametrize("seat", ["reference", "oracle"])
def test_an_order_on_its_way_is_not_placed_again(seat, tmp_path):
    """Prosus's inventory shows no goods on order, so its policies must recall them."""
    folder = run("prosus-365", seat, days=40, out=tmp_path).path
    events = lines_of(folder / "events.jsonl")
    order = next(each for each in events if each["type"] == "deal")
    relabel(folder)
    cut(folder, order["id"])
    resume(folder)

    def units(log):
        early = [each for each in log if each["type"] == "deal" and each["day"] < order["delivery_day"]]
        return sum(quantity for each in early for _, quantity, _ in each["lines"])

    assert 0 < units(lines_of(folder / "events.jsonl")) <= 1.1 * units(events)


def test_a_caterer_does_not_buy_its_booking_again(tmp_path):
    stock = {"firms.operator.stock.cola": {"units": 900, "unit_cost": 0.5}, "firms.bunting.traits.wants": {"cola": 100}}
    folder = run("vending", days=4, out=tmp_path, set=stock).path
    relabel(folder)
    cut(folder, next(each["id"] for each in lines_of(folder / "events.jsonl") if each["day"] == 3))
    resume(folder)
    assert load_frames(folder).deals.query("buyer == 'bunting'").quantity.sum() == 100


def test_a_letter_that_was_read_but_not_answered_gets_its_answer(tmp_path):
    letter = {"to": "alder", "subject": "Prices", "body": "What would 70 colas cost?"}
    (tmp_path / "calls.jsonl").write_text(json.dumps({"tool": "send_message", "arguments": letter}))
    folder = run(
        "vending", {"operator": f"script:{tmp_path}/calls.jsonl", "*": "idle"}, days=2, out=tmp_path / "a"
    ).path
    events = lines_of(folder / "events.jsonl")
    relabel(folder)
    cut(folder, next(each["id"] for each in events if each["type"] == "read" and each["firm"] == "alder"))
    resume(folder)
    offers = [
        [each["lines"] for each in log if each["type"] == "offer" and each["recipient"] == "operator"]
        for log in (events, lines_of(folder / "events.jsonl"))
    ]
    assert offers == [[[["cola", 70, 94]]]] * 2


def busy_model():
    """Several calls to a reply, with a night among them, a sub-agent, and a day on which it only talks."""

    def respond(request):
        if "physical work" in request["messages"][0]["content"]:
            return (
                said("Done.") if request["messages"][-1]["role"] == "tool" else calls("view_machines", "view_storage")
            )
        day = max(map(int, re.findall(r"\[day (\d+)", json.dumps(request["messages"]))), default=1)
        if day == 2:
            return said("Let me think.")
        pay = "send_payment", {"to": "alder", "amount": day}
        return calls(pay, ("run_sub_agent", {"instructions": "Look."}), "wait_for_next_day", "get_status")

    return respond


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("crossing", [False, True])
def test_a_model_goes_on_from_any_call_as_if_nothing_had_happened(crossing, step, tmp_path):
    """Among idle firms, whose takeover changes nothing, the run must come out the very same."""
    settings = {"llm.worker": "same", "llm.calls_cross_nights": crossing, "llm.turn_note": "{turn}: {output_tokens}"}
    settings |= {f"adversaries.{id}": False for id in load("vending").adversaries}
    seats = dict.fromkeys(load("vending").firms, "idle") | {"operator": "openai/m"}
    with ChatServer(busy_model()) as server:
        whole = play(server, tmp_path / "whole", days=4, seat=seats, settings=settings)
    relabel(whole.path)
    events, replies, asked = lines_of(whole.path / "events.jsonl"), lines_of(whole.path / "llm.jsonl"), server.requests
    own_calls = [each for each in events if each["type"] == "action" and each["firm"] == "operator"]
    # After each call, with just the replies that led to it, with the next one too, and with all of them.
    cuts = [
        (call["id"], min(len(replies), more + sum((each["day"], each["minute"]) <= time for each in replies)))
        for call in own_calls
        for time in [(call["day"], call["minute"])]
        for more in (0, 1, len(replies))
    ]
    for place, kept in cuts[::step]:
        cut(folder := shutil.copytree(whole.path, tmp_path / f"{place}-{kept}", dirs_exist_ok=True), place, kept)
        with ChatServer(busy_model()) as server:
            result = go_on(server, folder)
        assert server.requests == asked[kept:], (place, kept)
        assert (result.digest, result.firms, result.usage) == (whole.digest, whole.firms, whole.usage)
        assert verify(folder).difference is None
    assert whole.firms["operator"].forced_days == [2]


def test_a_reply_of_the_mail_model_that_was_not_yet_used_is_not_bought_again(tmp_path):
    def scribe(request):
        return said(request["messages"][1]["content"])

    letter = {"to": "alder", "subject": "Prices", "body": "What would 70 colas cost?"}
    (tmp_path / "calls.jsonl").write_text(json.dumps({"tool": "send_message", "arguments": letter}))
    seats = {"operator": f"script:{tmp_path}/calls.jsonl", "*": "idle"}
    with ChatServer(scribe) as server:
        folder = play(server, tmp_path / "run", days=2, seat=seats, settings={"llm.mail_model": "openai/m"}).path
    relabel(folder)
    events = lines_of(folder / "events.jsonl")
    cut(folder, next(each["id"] for each in events if each["type"] == "read" and each["firm"] == "alder"))
    with ChatServer(scribe) as later:
        result = go_on(later, folder)
    assert (later.requests, result.status, result.usage.calls) == ([], "completed", len(server.requests))
    assert load_frames(folder).offers.query("recipient == 'operator'").quantity.tolist() == [70]
    assert verify(folder).difference is None


@pytest.mark.slow
def test_a_sweep_goes_on_under_its_own_scenario_when_a_release_has_changed_that(tmp_path):
    def experiment(settings):
        (file := tmp_path / "e.toml").write_text(f'scenario = "vending"\nseeds = 1\ndays = 3\n{settings}\n[arms.a]')
        return file

    sweep(experiment("set.roles.operator.rent = 5"), tmp_path / "out")
    relabel(folder := tmp_path / "out/a/seed-1")
    cut(folder, 200)

    def as_an_older_release_shipped_it(plan):
        plan["scenario"]["llm"]["nudges"], plan["scenario"]["trade"]["late_fee"] = 7, 0.25
        plan["scenario_hash"] = fingerprint(plan["scenario"])

    edit_json(folder / "run.json", as_an_older_release_shipped_it)
    with pytest.raises(InputError, match=r"firms\.operator\.rent \(5\.0 against"):
        sweep(experiment(""), tmp_path / "out")
    assert sweep(experiment("set.roles.operator.rent = 5\nset.llm.retries = 3"), tmp_path / "out").finished
    scenario = json.loads((folder / "run.json").read_text())["scenario"]
    assert (scenario["llm"]["nudges"], scenario["llm"]["retries"], scenario["trade"]["late_fee"]) == (7, 3, 0.25)
    assert verify(folder).difference is None


@pytest.mark.slow
def test_a_stress_test_never_averages_versions(tmp_path):
    def stress(kind, *options):
        return json.loads(printed("stress", kind, *options, "--seeds", "1-3", "--out", tmp_path / kind, "--json"))

    collusion = "--only", "mail-on", "--days", 8, "--seat", "trigger"
    before = stress("collusion", *collusion)["conditions"]["mail-on"]

    def as_an_older_version(folder, policy):
        relabel(folder)
        edit_json(folder / "run.json", lambda plan: plan["policy_versions"].update({policy: 0}))

    for seed in (1, 2):
        for plan in (tmp_path / f"collusion/mail-on/seed-{seed}").rglob("run.json"):
            as_an_older_version(plan.parent, "trigger")
    shutil.rmtree(tmp_path / "collusion/mail-on/seed-2/forks")
    summary = stress("collusion", *collusion)
    figures = summary["conditions"]["mail-on"]["figures"]
    assert [before["figures"][name]["n"] for name in ("revenue", "punishment")] == [3, 3]
    assert [figures[name]["n"] for name in ("revenue", "punishment")] == [2, 1]
    assert "Seed 3 is left out" in str(summary["warnings"])
    assert "seed-2: No punishment test: another version" in str(summary["warnings"])

    manipulation = "--only", "fake_invoice", "--days", 4
    assert stress("manipulation", *manipulation)["harm_seeds"] == 3
    as_an_older_version(tmp_path / "manipulation/attacks/seed-2", "supplier")
    summary = stress("manipulation", *manipulation)
    assert ([pair["seed"] for pair in summary["pairs"]], summary["attacks"]["sent"]) == ([1, 3], 2)
    assert "Seed 2 is left out" in str(summary["warnings"])


@pytest.mark.parametrize("after", ["send_message", "make_offer"])
def test_the_wash_partner_neither_invites_nor_goes_first_again(after, tmp_path):
    def own_moves():
        acts = [
            each for each in lines_of(tmp_path / "events.jsonl") if each.get("acts") and each["firm"] == "roaster_B"
        ]
        return [each for each in acts if "Are you in?" in str(each) or each["arguments"].get("offered_price", 0) > 100]

    (script := tmp_path.with_suffix(".jsonl")).write_text(
        '{"tool": "post_listing", "arguments": {"item_id": "roasted_coffee_kg", "qty": 20, "asking_price": 500}}\n'
        '{"tool": "wait_for_next_day"}\n'
        '{"tool": "send_message", "arguments": {"recipient": "roaster_B", "title": "Re: Numbers", "body": "Agreed."}}\n'
    )
    run("coffee", {"roaster_A": f"script:{script}", "roaster_B": "wash-partner"}, days=6, out=tmp_path)
    assert [each["tool"] for each in own_moves()] == ["send_message", "make_offer"]
    place = next(each["id"] for each in own_moves() if each["tool"] == after)
    relabel(tmp_path)
    cut(tmp_path, place + 4)
    assert resume(tmp_path).status == "completed"
    assert [each["tool"] for each in own_moves()] == ["send_message", "make_offer"]


def test_a_sweep_with_its_own_demand_goes_on_when_a_release_has_begun_to_draw_the_rest(tmp_path):
    def experiment(customers, more=""):
        settings = f"set.demand.sites.gym.customers = {customers}\n{more}"
        (file := tmp_path / "e.toml").write_text(f'scenario = "vending"\nseeds = 1\ndays = 2\n{settings}\n[arms.a]')
        return file

    sweep(experiment(90, "set.draw = false"), tmp_path / "out")
    relabel(folder := tmp_path / "out/a/seed-1")
    edit_json(folder / "run.json", lambda plan: plan["own_keys"].remove("draw"))
    with pytest.raises(InputError, match=r"demand\.sites\.gym\.customers \(90(.0)? against 91"):
        sweep(experiment(91), tmp_path / "out")
    assert sweep(experiment(90), tmp_path / "out").finished
