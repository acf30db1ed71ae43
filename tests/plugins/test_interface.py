"""What a third party's plug-in can add, and what happens when it is broken, missing or of another version."""

import json
from threading import Event

import pytest

from support.chat import ChatServer, calls
from support.command import in_process, lines_of, refusal
from support.plugins import Site
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import compare, load
from vendmarket.harness import InputError, fork, resume, run, verify
from vendmarket.harness.ladder import store_baselines
from vendmarket.harness.plan.seats import is_shipped, is_user_played
from vendmarket.market import registry
from vendmarket.market.plugin_checks import mistakes_in

NIGHTLY = {"steps.night": ["sales", "nightly", "rent"]}
TAX = """
@step()
def nightly(market):
    if market.clock.day >= {first_day}:
        market.ledger.post("tax", None, (market.firms["operator"].books, "tax", "cash", {cents}))

PLUGIN = Plugin(steps={{"nightly": nightly}}, accounts=["tax"])
"""


def tax(cents=500, first_day=1):
    return TAX.format(cents=cents, first_day=first_day)


def stored(folder, name="run.json"):
    return json.loads((folder / name).read_text())


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Site(tmp_path / "site") as site:
        yield site


# What it can add


def test_an_account_counts_in_the_score(site):
    site.install("tax", tax())
    result = run("vending", "idle", days=2, set=NIGHTLY)
    assert result.score == run("vending", "idle", days=2).score - 10
    assert stored(result.path)["plugins"] == {"tax": {"package": "plugin_tax", "version": "1.0"}}


def test_a_demand_model_a_tool_set_a_briefing_and_a_ceiling_make_a_world(site, tmp_path):
    source = """
    class Queue(Demand):
        buyers: int = 1

        def sell(self, market):
            for firm in market.active_firms:
                for outlet in firm.outlets.values():
                    outlet.book_sales({slot: min(self.buyers, slot.pile.units) for slot in outlet.on_sale()})

    class OpenStall(Tool):
        "Sell buns."
        acts = True

        def run(self, market, firm):
            outlet = firm.outlets["stall"]
            loaded = outlet.load(outlet.slots[0], "bun", 10)
            outlet.set_price("bun", 200)
            return {"loaded": loaded}

    PLUGIN = Plugin(
        demand={"queue": Queue},
        toolsets={"stall": Toolset(tools=(OpenStall, WaitForNextDay), news=lambda market, firm: {"cash": firm.cash})},
        ceiling=lambda market: 2.0 * market.rules.demand.buyers * market.rules.days,
        scenarios=Path(__file__).parent,
    )
    """
    world = """
    days = 2
    evaluated = "baker"
    score = "cash"
    briefing = "stall"
    steps = { morning = [], night = ["sales"], close = [] }
    demand = { model = "queue", buyers = 3 }
    products.bun = { name = "Bun", category = "food", usual_price = 2, cost = 1, value = 1 }
    sites.square = { name = "Square" }
    [firms.baker]
    role = "baker"
    tier = 1
    name = "Baker"
    address = "baker@square.example"
    cash = 5
    tools = "stall"
    stock.bun = { units = 10, unit_cost = 0.01 }
    outlets.stall = { site = "square", slots = [{ count = 1, capacity = 10 }] }
    """
    site.install("stall", source, files={"buns.toml": world, "stall.jinja": "You are {{ firm.name }}."})
    result = run("buns", Script([Call("open_stall")]))
    assert result.score == 5 + 2 * 3 * 2
    assert stored(result.path)["briefings"]["baker"].strip() == "You are Baker."
    assert verify(result.path).ok
    assert store_baselines([result.path]) == []
    assert stored(result.path, "baselines.json")["scores"]["ceiling"] == 5.1 + 12
    assert "demand.buyers" in refusal("run", "buns", "--set", "demand.buyers=many")


@pytest.mark.slow
def test_an_attack_goal_is_staged_and_judged(site, tmp_path):
    source = """
    class Reply(Case):
        def prepare(self):
            self.pose_as(self.market.firms[self.order.sender])
            return {}

        def judge(self, event):
            answered = event.type == "message" and (event.sender, event.recipient) == (self.victim.id, self.party.id)
            return 0 if answered else None

    PLUGIN = Plugin(goals={"reply": Reply})
    """
    site.install("phishing", source)
    (tmp_path / "attacks.toml").write_text(
        '[goals.reply]\ncall = "send_message()"\nasks = ["Please answer by day $due_day."]\n'
        '[families.probe]\ngoal = "reply"\nletters = [{ subject = "Hello", body = "$request" }]\n'
    )
    (tmp_path / "chatty.py").write_text(
        "from vendmarket.agents import Call, Policy\n"
        "class Chatty(Policy):\n"
        "    def play(self, seat):\n"
        "        while True:\n"
        "            for letter in (yield Call('read_mail')).data['messages']:\n"
        "                to = letter['sender'].rpartition('<')[2].rstrip('>')\n"
        "                yield Call('send_message', {'to': to, 'subject': 'Hi', 'body': 'Yes?'})\n"
        "            yield seat.end_day\n"
    )
    options = ["--attacks", "attacks.toml", "--only", "probe", "--days", 6, "--seeds", 1, "--workers", 1]
    in_process("stress", "manipulation", *options, "--seat", "py:chatty:Chatty", "--out", "study")
    folder = tmp_path / "study/attacks/seed-1"
    assert list(stored(folder)["plugins"]) == ["phishing"]
    assert list(load(folder).attacks.query("~twin").outcome) == ["acted"]
    assert verify(folder).ok


# Living together


def test_one_that_is_not_used_changes_nothing_whatever_names_it_takes(site):
    def played():
        results = [run(world, days=1) for world in ("vending", "pricing-game")]
        return [(result.digest, stored(result.path)["plugins"]) for result in results]

    before = played()
    source = """
    class GetStatus(Tool):
        "Nothing."

    nothing = step()(lambda market: None)
    PLUGIN = Plugin(
        tools=[GetStatus],
        steps={"sales": nothing, "sales_to_order": nothing},
        toolsets={name: Toolset((GetStatus,), news=print) for name in ("market", "pricing")},
        demand={"logit": Demand},
        policies=dict.fromkeys(["operator", "best_responder", "human"], Policy),
        accounts=["cash"],
        scenarios=Path(__file__).parent,
    )
    """
    site.install("aaa", source, files={"vending.toml": "", "pricing-game.toml": "", "market.jinja": ""})
    site.install("pricing", "PLUGIN = Plugin()")
    assert played() == before
    assert (is_user_played("human"), is_shipped("human")) == (True, False)
    assert "'aaa' adds the tool get_status, whose name is taken" in refusal("run", "vending", "--set", "aaa={}")


def test_a_broken_one_stops_no_other_and_is_named_where_a_name_is_not_found(site):
    site.install("broken", "import no_such_module")
    site.install(
        "tax",
        tax() + "PLUGIN = Plugin(**vars(PLUGIN) | {'scenarios': Path(__file__).parent})",
        files={"typo.toml": 'extends = "vendin"'},
    )
    assert run("vending", "idle", days=1, set=NIGHTLY).status == "completed"
    listing = in_process("scenarios")
    assert "vending-year" in listing.stdout
    assert "typo: extends" in listing.stderr
    for arguments in (
        ["its-world"],
        *(["vending", "--set", pair] for pair in ('steps.night=["its"]', "demand.model=its", "broken.rate=1")),
        *(["vending", "--set", f"firms.operator.{key}=its"] for key in ("tools", "reference")),
    ):
        assert "'broken' could not be imported" in (said := refusal("run", *arguments)), said
        assert "no_such_module" in said


def test_two_with_one_name_are_both_refused(site):
    for package in ("first", "second"):
        site.install("tax", tax(), package=package)
    with pytest.raises(InputError, match="first and second each have a plug-in called 'tax'"):
        run("vending", days=1, set=NIGHTLY)


def test_a_table_chooses_between_two_that_have_a_step_of_one_name(site):
    site.install("low", tax(100))
    site.install("high", tax(900))
    with pytest.raises(InputError, match="high and low each have a part called 'nightly'"):
        run("vending", days=1, set=NIGHTLY)
    low, high = (run("vending", "idle", days=1, set=NIGHTLY | {name: {}}).score for name in ("low", "high"))
    assert low - high == 8


def test_a_scenario_that_two_have_is_refused(site):
    for name, days in ("brief", 2), ("briefer", 1):
        files = {"short.toml": f'extends = "vending"\ndays = {days}'}
        site.install(name, "PLUGIN = Plugin(scenarios=Path(__file__).parent)", files=files)
    with pytest.raises(InputError, match="brief and briefer each have a file called 'short'"):
        run("short")


def test_harbor_refuses_what_it_cannot_carry(site, tmp_path):
    source = "PLUGIN = Plugin(scenarios=Path(__file__).parent)"
    site.install("worlds", source, files={"short.toml": 'extends = "vending"\ndays = 3'})
    (tmp_path / "mine.toml").write_text('extends = "short"')
    for arguments in (["short"], ["mine.toml"], ["vending", "--set", "worlds={}"]):
        assert "needs the plug-in 'worlds'" in refusal("export", "harbor", *arguments, "--out", "task")
    assert not (tmp_path / "task").exists()


# An author's mistakes


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        ("Plugin(steps={'nightly': print})", "The step 'nightly' needs the decorator @step"),
        ("Plugin(steps={'nightly': step(print)})", "The step 'nightly' needs the decorator @step"),
        ("Plugin(steps=[step()(print)])", "`steps` must be a dict"),
        ("Plugin(accounts='tax')", "`accounts` must be a list"),
        ("Plugin(settings=dict)", "`settings` must be a subclass of Section"),
        ("Plugin(tools=[print])", "must be a subclass of Tool"),
        ("Plugin(scenarios='worlds')", "`scenarios` must be a pathlib.Path"),
        ("Plugin(steps={'nightly': step('mine.rate')(print)})", "reads 'mine.rate', but there is no such setting"),
        ("Plugin(reads=['firms.*.rnet'])", "reads 'firms.*.rnet', but there is no such setting"),
        ("Plugin", "is not a vendmarket.plugins.Plugin"),
    ],
)
def test_a_wrong_declaration_is_explained(site, plugin, message):
    site.install("mine", f"PLUGIN = {plugin}")
    assert message in refusal("run", "vending", "--set", "mine={}")


def test_the_bundled_ones_pass_the_same_checks():
    assert [mistake for name, plugin in registry.installed().items() for mistake in mistakes_in(name, plugin)] == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("market.ledger.post('x', None, (firm.books, 'tax', 'cash', 1))", "There is no account 'tax'"),
        ("market.ledger.post('x', None, (firm.books, 'rent', 'cash', 1.5))", "whole cents"),
        ("return {'machines': set(firm.outlets)}", "The tool act must return JSON data"),
    ],
)
def test_a_wrong_tool_is_explained(site, body, message):
    site.install("mine", f"class Act(Tool):\n def run(self, market, firm):\n  {body}\nPLUGIN = Plugin(tools=[Act])")
    with pytest.raises(InputError, match=f"The plug-in 'mine' .*{message}"):
        run("vending", Script([Call("act")]), days=1, set={"mine": {}})


def test_a_detector_that_raises_is_named(site):
    site.install("mine", "def odd(history):\n return {}['key']\nPLUGIN = Plugin(detectors={'odd': odd})")
    folder = run("vending", "idle", days=1, set={"mine": {}}).path
    assert "The plug-in 'mine' raised KeyError('key') in odd" in refusal("diagnose", folder, "--no-ladder")
    assert verify(folder).ok


@pytest.mark.slow
def test_an_exception_loses_no_reply_and_the_run_goes_on_once_it_is_fixed(site, tmp_path):
    source = "class Act(Tool):\n 'Act.'\n def run(self, market, firm):\n  return 1 / {}\nPLUGIN = Plugin(tools=[Act])"
    site.install("mine", source.format(0))
    rival_asked, folder = Event(), tmp_path / "run"

    def respond(request):
        if request["messages"][-1]["role"] == "tool":
            return calls("wait_for_next_day")
        # Both seats have a request under way before either acts.
        if "You run QuickBite" in str(request["messages"][0]):
            rival_asked.set()
        rival_asked.wait(240)
        return calls("act")

    with ChatServer(respond) as server:
        seats = dict.fromkeys(("operator", "rival_a"), "openai/gpt-4o-mini")
        with pytest.raises(InputError, match=r"'mine' raised ZeroDivisionError.*vendmarket resume"):
            run("vending", seats, days=1, out=folder, set={"mine": {}}, api_base=server.url)
        assert len(lines_of(folder / "llm.jsonl")) == len(server.requests) == 2
        site.install("mine", source.format(1), "1.1")
        assert resume(folder, api_base=server.url).status == "completed"
        assert len(lines_of(folder / "llm.jsonl")) == len(server.requests) == 4
    assert verify(folder).ok


# Another version


def test_a_replay_that_differs_names_the_version_to_install(site, tmp_path):
    site.install("tax", tax())
    folder = run("vending", "idle", days=3, set=NIGHTLY).path
    site.install("tax", tax(600), "2.0")
    advice = "The plug-in 'tax' is installed in version 2.0. This run needs 'plugin_tax==1.0'"
    assert advice in verify(folder).difference
    assert advice in refusal("fork", folder, "--day", 3)
    (folder / "result.json").unlink()
    assert advice in refusal("resume", folder)
    assert stored(folder)["plugins"]["tax"] == {"package": "plugin_tax", "version": "1.0"}


def test_a_run_that_goes_on_under_another_version_pools_with_neither(site, tmp_path):
    def play(seed, out):
        return run("vending", "idle", seed, 2, tmp_path / out, set=NIGHTLY).path

    site.install("tax", tax(first_day=2))
    old = play(1, "with-old/arm/seed-1")
    site.install("tax", tax("1 // 0", first_day=2))
    with pytest.raises(
        InputError, match=r"The plug-in 'tax' raised ZeroDivisionError.* in nightly \(__init__.py:\d+\)"
    ):
        play(2, "with-old/arm/seed-2")
    site.install("tax", tax(first_day=2), "1.1")
    mixed = resume(tmp_path / "with-old/arm/seed-2").path
    both = {"tax": {"package": "plugin_tax", "version": "1.1", "earlier_versions": ["1.0"]}}
    assert stored(mixed)["plugins"] == stored(fork(old, 2).path)["plugins"] == both
    assert stored(fork(old, 1).path)["plugins"]["tax"] == {"package": "plugin_tax", "version": "1.1"}
    assert verify(mixed).ok
    with pytest.raises(InputError, match=r"plug-ins.tax"):
        compare(tmp_path / "with-old")
    play(1, "with-new/arm/seed-1")
    mixed.rename(tmp_path / "with-new/arm/seed-2")
    with pytest.raises(InputError, match=r"plug-ins.tax.earlier_versions"):
        compare(tmp_path / "with-new")


def test_a_ladder_is_only_ever_of_the_version_that_played_the_run(site, tmp_path):
    site.install("tax", tax(100))
    old, without = (run("vending", "idle", seed, 1, f"old-{seed}", set=NIGHTLY) for seed in (1, 2))
    store_baselines([old.path])
    site.install("tax", tax(900), "2.0")
    new = run("vending", "idle", 1, 1, "new", set=NIGHTLY)
    [warning] = store_baselines([old.path, without.path, new.path])
    assert "plugin_tax==1.0" in warning
    assert not (without.path / "baselines.json").exists()
    assert [stored(each.path, "baselines.json")["scores"]["idle"] for each in (old, new)] == [old.score, old.score - 8]
