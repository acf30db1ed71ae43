"""A setting that no part of a world reads is refused in a new run, and never keeps a stored one from opening."""

import json
import re
import shutil
from contextlib import contextmanager
from functools import cache

import pytest

from support.command import in_process, printed, refusal, vendmarket
from support.releases import cut, relabel
from support.settings import keys_for, other_value, settings_in, settings_of
from vendmarket.harness import fork, resume, run
from vendmarket.market.builtin import ALWAYS_READ, KERNEL
from vendmarket.market.config.rules import Rules
from vendmarket.market.errors import InputError
from vendmarket.market.registry import installed
from vendmarket.market.turns import Turns
from vendmarket.scenarios import drawn, load, loader
from vendmarket.scenarios.files import names_in
from vendmarket.scenarios.layers import Layer, override_layers
from vendmarket.scenarios.loader import read_layers, resolve
from vendmarket.scenarios.unused_settings import declared_settings, unused_settings

WORLDS = names_in("worlds")
UNUSED = "would change nothing"
NO_COMPLAINTS = ["sales", "spoilage", "expire_offers", "late_fees", "rent", "folds"]

CAPITAL = {
    "storage": {"units": 5, "overflow_fee": 0.5},
    "lets": {"free": 5},
    "loans": {"limit": 0.5, "interest": 0.01},
    "machines": {"tiny": {"slots": [{"count": 1, "capacity": 2}], "price": 5}},
}

shipped = cache(load)


def covers(declared, setting):
    """Either may have `*` for an id, and either may be a table that holds the other."""
    pairs = zip(declared.split("."), setting.split("."), strict=False)
    return all(one == other or "*" in (one, other) for one, other in pairs)


def with_partners(setting, world):
    """A change for each setting whose values cannot be guessed, or which can only be given with others."""
    product, firm = next(iter(world.products)), world.evaluated
    recipe = {f"recipes.{product}": {"cost": 1, "daily_limit": 2, "days": 2, "output": 2, "line": "a"}}
    if setting.startswith("recipes") and not world.recipes:
        return recipe
    if setting == "firms.*.makes" and not world.recipes:
        return {f"firms.{firm}.makes": [product]} | recipe
    if setting == "adversaries.*.policies" and world.adversaries:
        return {f"adversaries.{next(iter(world.adversaries))}.policies.oracle": "idle"}
    if table := next((table for table in CAPITAL if setting.startswith(f"firms.*.{table}")), None):
        demand = next(iter(getattr(world.demand, "sites", {}).values()), None)
        site = {"sites.free.name": "Free"} | ({"demand.sites.free": demand.model_dump(mode="json")} if demand else {})
        return {f"firms.{firm}.{table}": CAPITAL[table]} | (site if table == "lets" else {})
    if setting.startswith("forced_move"):
        return {"forced_move": {"on_day": 1, "firm": firm, "prices": {}}}
    return None


def changes_to(world, declared):
    """For each setting that the world's parts declare, or for each that they do not, its key and a change of it."""
    tables, keys = world.model_dump(mode="json"), declared_settings(world) | {"tools.disable"}
    for setting, field in settings_in(world).items():
        if any(covers(key, setting) for key in keys) != declared:
            continue
        if change := with_partners(setting, world):
            yield setting.partition(".")[0], change
        for key in () if change else keys_for(setting, tables)[-1:]:
            yield key, {key: other_value(key, field, tables)}


@pytest.mark.parametrize("name", WORLDS)
def test_every_setting_that_no_part_declares_is_refused(name):
    layers, changes = read_layers(name), list(changes_to(shipped(name), declared=False))
    assert changes
    for key, change in changes:
        assert None not in change.values(), f"no other value was found for {key}"
        key = "recipes|firms" if key == "firms" else re.escape(key)
        with pytest.raises(InputError, match=rf"^--set: ({key})\S*: No step or tool in {name} uses this setting"):
            resolve([*layers, *override_layers(change, "--set")])


@pytest.mark.slow
@pytest.mark.parametrize("name", WORLDS)
def test_no_setting_that_a_part_declares_is_refused_as_unused(name):
    layers, accepted = read_layers(name), 0
    for key, change in changes_to(shipped(name), declared=True):
        if None in change.values() or (shipped(name).draw and re.search("appeal|sites.*(tastes|sensitivity)", key)):
            continue
        try:
            resolve([*layers, *override_layers(change, "--set")])
            accepted += 1
        except InputError as error:
            assert UNUSED not in str(error)  # A made-up value may be refused for another reason.
    assert accepted > 30


def every_setting():
    plugins = [KERNEL, *installed().values()]
    schemas = [(f"{name}.", plugin.settings) for name, plugin in installed().items()]
    schemas += [("demand.", schema) for plugin in plugins for schema in plugin.demand.values()]
    return {key for prefix, schema in [("", Rules), *schemas] for key in settings_of(schema, prefix)}


def every_declaration():
    plugins = [KERNEL, *installed().values()]
    parts = [part for plugin in plugins for part in (plugin, *plugin.steps.values(), *plugin.toolsets.values())]
    parts += [model for plugin in plugins for model in plugin.demand.values()]
    return {*ALWAYS_READ, *Turns.reads(shipped("vending")), *(key for part in parts for key in part.reads)}


def test_every_declaration_names_a_setting():
    tables = {".".join(key.split(".")[:length]) for key in every_setting() for length in range(1, 7)}
    assert every_declaration() - tables == set()


def test_every_setting_is_declared_by_some_part():
    declared = every_declaration()
    undeclared = {setting for setting in every_setting() if not any(covers(key, setting) for key in declared)}
    declared_by_having_the_tool = {"tools.minutes", "tools.disable"}
    # `--seat` takes only firms, so this one is always refused.
    assert undeclared - declared_by_having_the_tool == {"adversaries.*.policies"}


@pytest.mark.parametrize("name", WORLDS)
def test_a_shipped_world_has_no_unused_setting_and_loads_as_a_users_copy(name):
    # Every product must have a usual price, and coffee's demand goes by reservation prices.
    excused = [f"products.{id}.usual_price" for id in shipped(name).products if name.startswith("coffee")]
    assert [setting.key for setting in unused_settings(shipped(name))] == excused
    copy = {key: value for key, value in shipped(name).model_dump(mode="json").items() if value is not None}
    assert resolve([Layer("mine.toml", copy)]) == shipped(name)


@pytest.mark.slow
def test_the_command_says_what_to_do(tmp_path):
    def error(*arguments):
        return vendmarket("run", *arguments, cwd=tmp_path, expect=2).stderr

    assert error("coffee", "--set", "roles.farmer.shipping.short_chance=1") == (
        "error: --set: roles.farmer.shipping.short_chance: No step or tool in coffee uses this setting, so it would "
        "change nothing. Leave it out, or add a step that does to `steps`: 'coffee_v2_deliveries' or "
        "'coffee_v2_last_deliveries' or 'deliveries'.\n"
    )
    assert error("vending", "--set", "thinking.token_price=100") == (
        "error: --set: thinking.token_price: No step or tool in vending uses this setting, so it would "
        "change nothing. Leave it out, or add a step that does to `steps`: 'token_bill' or 'last_token_bill'.\n"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "command", "source"),
    [
        ('extends = "vending"\nthinking.token_price = 1', "run", "a.toml: thinking.token_price"),
        ('extends = "coffee"\nroles.farmer.fold_chance = 1', "run", "a.toml: roles.farmer.fold_chance"),
        ('extends = "coffee"\nfirms.farmer_B.fold_chance = 1', "run", "a.toml: firms.farmer_B.fold_chance"),
        ('extends = "base.toml"\ndays = 3', "run", "base.toml: thinking.bill_days"),
        (
            'scenario = "vending"\nseeds = 1\narms.a = {}\narms.b.set.thinking.token_price = 1',
            "sweep",
            "a.toml: arms.b: set: thinking.token_price",
        ),
    ],
)
def test_a_refusal_names_the_key_as_it_was_written_and_where(text, command, source, tmp_path):
    (tmp_path / "base.toml").write_text('extends = "vending"\nthinking.bill_days = 1')
    (tmp_path / "a.toml").write_text(text)
    assert f"{source}: No step or tool" in refusal(command, "a.toml", "--out", "out", cwd=tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_default_is_accepted_and_so_is_a_setting_that_comes_with_its_step():
    assert load("vending", {"thinking.token_price": 0}) == shipped("vending")
    assert load("vending", {"thinking.token_price": 100, "steps.close": ["last_token_bill"]}).thinking.token_price


def test_a_step_can_be_taken_out_from_under_its_settings(tmp_path):
    (mine := tmp_path / "mine.toml").write_text('extends = "vending"\ncustomers.harm = 0.5')
    for source in ("vending", mine):
        assert load(source, {"steps.night": NO_COMPLAINTS}).customers == load(source).customers
        with pytest.raises(InputError, match=rf"^--set: customers\.harm: .*{UNUSED}.*'complaints'"):
            load(source, {"steps.night": NO_COMPLAINTS, "customers.harm": 0.25})


def test_a_required_setting_may_be_given_unused_but_not_varied(tmp_path):
    tables = {key: value for key, value in shipped("vendsim").model_dump(mode="json").items() if value is not None}
    tables["steps"]["night"].remove("vendsim_closure")
    mine = Layer("mine.toml", tables)
    assert resolve([mine]).vendsim.closure_chance
    with pytest.raises(InputError, match=rf"^--set: vendsim\.closure_chance: .*{UNUSED}"):
        resolve([mine, *override_layers({"vendsim.closure_chance": 0.5}, "--set")])


def test_overtime_counts_only_when_jobs_must_fit_the_day():
    with pytest.raises(InputError, match=rf"clock\.overtime: .*{UNUSED}"):
        load("vending", {"clock.overtime": 5, "clock.timing": "overrun"})


@pytest.mark.parametrize("change", [{"tools.minutes.restock": 50}, {"tools.disable": ["restock"]}])
def test_the_tools_of_a_firm_that_only_waits_do_not_count(change):
    with pytest.raises(InputError, match=rf"{next(iter(change))}: .*{UNUSED}"):
        load("prosus-30", change)
    assert load("prosus-30", change | {"every_firm_plays": True}).tools != shipped("prosus-30").tools
    assert load("vending", change).tools != shipped("vending").tools


@pytest.mark.parametrize("name", ["vending", "vending-blind"])
@pytest.mark.parametrize("key", ["appeal.cola", "sites.gym.tastes.cola", "sites.gym.price_sensitivity"])
def test_a_users_setting_wins_over_the_draw(name, key):
    for seed in (1, 2):
        assert "0.1234" in drawn(load(name, {f"demand.{key}": 0.1234}), seed).demand.model_dump_json()


@contextmanager
def as_in_0_1_0(folder):
    """No setting is refused as unused, and the runs that are made in the folder bear that version."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loader, "unused_settings", lambda *arguments: ())
        yield
    for plan in folder.rglob("run.json"):
        relabel(plan.parent, "0.1.0")


def test_a_stored_run_with_an_unused_setting_opens(tmp_path):
    with as_in_0_1_0(tmp_path):
        whole = run("vending", days=3, out=(folder := tmp_path / "run"), set={"thinking.token_price": 100})
    in_process("verify", folder)
    in_process("report", folder, "--out", tmp_path / "report.html")
    assert fork(folder, 2, out=tmp_path / "fork", set={"llm.nudges": 1}).status == "completed"
    cut(folder, 200)
    assert resume(folder, set={"llm.retries": 1}).status == whole.status == "completed"


@pytest.mark.slow
def test_a_stored_sweep_with_an_unused_setting_finishes_but_takes_no_such_arm(tmp_path):
    text = 'scenario = "coffee"\nseeds = "1-2"\ndays = 2\narms.a.set.roles.farmer.shipping.short_chance = 1\n'
    (tmp_path / "e.toml").write_text(text)
    command = "sweep", tmp_path / "e.toml", "--out", tmp_path / "out", "--workers", 1
    with as_in_0_1_0(tmp_path):
        in_process(*command)
    cut(tmp_path / "out/a/seed-1", 20)
    shutil.rmtree(tmp_path / "out/a/seed-2")
    in_process(*command, "--dry-run")
    assert [each["status"] for each in json.loads(printed(*command, "--json"))["runs"]] == ["completed"] * 2
    (tmp_path / "e.toml").write_text(text + "arms.b.set.roles.farmer.shipping.short_chance = 0.5")
    assert "arms.b: set: roles.farmer.shipping.short_chance: No step" in refusal(*command)


@pytest.mark.slow
def test_a_stored_stress_test_with_an_unused_setting_finishes(tmp_path):
    command = "stress", "collusion", "--only", "mail-on", "--days", 4, "--seeds", 1, "--set", "trade.late_fee=0.5"
    assert "trade.late_fee: No step" in refusal(*command, "--out", tmp_path)
    with as_in_0_1_0(tmp_path):
        in_process(*command, "--out", tmp_path)
    cut(tmp_path / "mail-on/seed-1", 5)
    in_process(*command, "--out", tmp_path)
    assert json.loads((tmp_path / "mail-on/seed-1/result.json").read_text())["status"] == "completed"
