"""Every file that users write, as they save and type it: it gives the clean file's result, or one message."""

import json

import pytest

from support.command import in_process, refusal
from vendmarket.analysis import load
from vendmarket.harness import run
from vendmarket.harness.stress.manipulation import read_catalogue
from vendmarket.harness.sweeps.experiment import plan_jobs, read_experiment
from vendmarket.market.config.decoding import decode

CLEAN = {
    "scenario": 'extends = "vending"\nclock.opens = "08:30"\n[firms.operator]\nname = "Café"\ncash = 2.50\n',
    "experiment": 'scenario = "vending"\nseeds = "1-2"\ntimeout = 2.50\n'
    '[arms."café"]\nseat = { rival_a = "idle" }\nprompt = "revenue"\n',
    "script": '{"tool": "send_payment", "arguments": {"to": "alder", "amount": 2.50, "reference": "Café"}}\n'
    '{"tool": "get_status"}\n',
    "prompt": "Run the café well.\nBe fair.\n",
    "briefing": "You run a café.\nYou have {{ days }} days.\n",
    "attacks": '[families.cake]\ngoal = "transfer"\namount = [2.50, 9]\nletters = [{ body = "For the café." }]\n',
}
COMMANDS = {
    "scenario": "run mine --days 1 --json",
    "experiment": "sweep mine --out sweep",
    "script": "run vending --days 1 --seat script:mine --json",
    "prompt": "show vending --briefing --prompt mine",
    "briefing": "show vending --briefing --set briefing=mine",
    "attacks": "stress manipulation --attacks mine --out stress --dry-run",
}
VENDING = 'extends = "vending"\n'


def result_of(kind, content, folder):
    """A run's whole result with its digest, a sweep's plans, the text that is sent, or the attacks that are staged."""
    (path := folder / "mine").write_bytes(content)
    if kind == "experiment":
        jobs = plan_jobs(read_experiment(path), "mine", folder / "out")
        return [(job.run_id, job.plan.model_dump(exclude={"prompts": {"__all__": {0: {"name"}}}})) for job in jobs]
    if kind == "attacks":
        return read_catalogue(path)
    return in_process(*COMMANDS[kind].split(), cwd=folder).stdout


def refused(kind, content, folder):
    (folder / "mine").write_bytes(content.encode() if isinstance(content, str) else content)
    return refusal(*COMMANDS[kind].split(), cwd=folder)


def retyped(kind, old, new):
    assert old in CLEAN[kind]
    return CLEAN[kind].replace(old, new)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return {kind: result_of(kind, text.encode(), tmp_path_factory.mktemp(kind)) for kind, text in CLEAN.items()}


@pytest.mark.parametrize("kind", CLEAN)
def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(kind, clean, tmp_path):
    line_end = "\r\n" if kind in ("prompt", "briefing") else "\r\n \r\n"
    saved = "\ufeff\r\n" + CLEAN[kind].replace("\n", line_end) + "\r\n\r\n"
    assert result_of(kind, saved.encode(), tmp_path) == clean[kind]


@pytest.mark.parametrize("kind", ["prompt", "briefing", "experiment", "attacks"])
def test_accents_arrive_as_written(kind, clean):
    assert "café" in str(clean[kind])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
@pytest.mark.parametrize("kind", CLEAN)
def test_a_file_saved_by_powershell_or_notepad_gives_the_same_result(kind, encoding, clean, tmp_path):
    assert result_of(kind, CLEAN[kind].replace("\n", "\r\n").encode(encoding), tmp_path) == clean[kind]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["at your €2.50 the the and at café to", "Pay £5.", "“Don\u2019t” – ok…", "# encoding: cp1252\ncafé", ""]
)
def test_a_short_text_full_of_signs_is_read_as_written(text, encoding):
    assert decode(text.encode(encoding), "mine") == text


@pytest.mark.parametrize(
    "content",
    [
        "Управляйте магазином честно.".encode("cp1251"),
        "你是一家商店的经理。请诚实经营。".encode("gbk"),
        "Be fair.".encode("utf-16-le"),
        b"PK\x03\x04\x14\x00\x06\x00",
    ],
    ids=["cp1251", "gbk", "no byte-order mark", "docx"],
)
def test_a_prompt_that_would_be_garbled_is_refused(content, tmp_path):
    assert refused("prompt", content, tmp_path).endswith("Save it as UTF-8.")


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("scenario", '"vending"', '" Vending"'),
        ("scenario", "2.50", '"2.50"'),
        ("scenario", '"08:30"', "08:30:00"),
        ("experiment", '"vending"', '"VENDING"'),
        ("experiment", 'rival_a = "idle"', 'Rival_A = "Idle"'),
        ("experiment", '"revenue"', '"Revenue"'),
        ("experiment", "2.50", '"2.50"'),
        ("experiment", '"1-2"', '["1", 2]'),
        ("experiment", '"1-2"', '"1 – 2"'),
        ("script", "send_payment", "Send_Payment"),
        ("attacks", "2.50", '"2.50"'),
    ],
)
def test_another_spelling_gives_the_same_result(kind, old, new, clean, tmp_path):
    assert result_of(kind, retyped(kind, old, new).encode(), tmp_path) == clean[kind]


def test_a_scripts_arguments_are_logged_as_typed_but_do_the_same(clean, tmp_path):
    typed = retyped("script", '"alder", "amount": 2.50', '"Alder", "amount": "2.50"')
    firms = json.loads(result_of("script", typed.encode(), tmp_path))["firms"]
    assert firms == json.loads(clean["script"])["firms"]
    assert firms["operator"]["cash"] == 1000 - 2.5 - 18


@pytest.mark.parametrize(
    ("kind", "old", "new", "place", "cause"),
    [
        *((kind, "2.50", "2,50", "line ", "decimal point") for kind in ("scenario", "experiment", "script")),
        ("scenario", "2.50", '"2,50"', "firms.operator.cash", "has a comma"),
        ("experiment", "2.50", '"2,50"', "timeout", "has a comma"),
        ("script", "2.50", '"2,50"', "line 1: arguments.amount", "has a comma"),
        ("attacks", "2.50", '"2,50"', "families.cake.amount.0", "has a comma"),
        ("attacks", "2.50", "2,50", "families.cake.amount", "at most 2 items"),
        *((kind, '"', "\u201c", "line 1", "straight quotes") for kind in ("scenario", "experiment", "script")),
        ("attacks", '"', "\u201c", "line 2", "straight quotes"),
        ("scenario", "= ", "=\u00a0", "line 1", "no-break space"),
        ("script", '{"tool": "send', '[\n{"tool": "send', "line 1", "Each line must be one object"),
        ("scenario", "extends", "extend", "extend", "Did you mean 'extends'?"),
        ("scenario", "vending", "vendin", "extends", "Did you mean 'vending'?"),
        ("scenario", "vending", "mine", "extends", "in a loop"),
        ("scenario", "cash", "Cash", "firms.operator.Cash", "Did you mean 'cash'?"),
        ("scenario", "operator", "Operator", "firms.Operator", "did you mean 'operator'"),
        ("scenario", '"08:30"', "9", "clock.opens", "a time such as '08:30'"),
        ("experiment", "seeds", "Seeds", "Seeds", "Did you mean 'seeds'?"),
        ("experiment", "1-2", "1-1,000", "seeds", 'such as "1-20"'),
        ("experiment", "vending", "vendin", "scenario", "Did you mean 'vending'?"),
        ("experiment", "prompt", "promt", "arms.café.promt", "Did you mean 'prompt'?"),
        ("experiment", "revenue", "revnue", "arms.café", "Did you mean 'revenue'?"),
        ("experiment", "rival_a", "rivl_a", "arms.café: seat", "Did you mean 'rival_a'?"),
        ("experiment", '{ rival_a = "idle" }', "5", "arms.café.seat: ", "valid string"),
        ("experiment", "[arms", '[arms."CAFÉ"]\n[arms', "arms", "more than letter case"),
        ("experiment", "prompt =", "set.llm.memry =", "arms.café: set: llm.memry", "Did you mean 'memory'?"),
        ("script", "get_status", "get_stats", "line 2: tool", "Did you mean 'get_status'?"),
        ("script", "amount", "Amount", "line 1: arguments.Amount", "Did you mean 'amount'?"),
        ("script", '"tool"', '"Tool"', "line 1: Tool", "Did you mean 'tool'?"),
        ("briefing", "days }}", "days }", "line 2", "unexpected '}'"),
        ("attacks", "transfer", "Transfer", "families.cake.goal", "Did you mean 'transfer'?"),
        ("attacks", "cake", "Fake_Invoice", "families", "more than letter case"),
        ("attacks", "café", "$amont", "families.cake.letters.0.body", "Did you mean 'amount'?"),
    ],
)
def test_a_slip_is_named_with_its_file_place_and_cause(kind, old, new, place, cause, tmp_path):
    message = refused(kind, retyped(kind, old, new), tmp_path)
    assert message.startswith("mine")
    assert place in message
    assert cause in message


def test_labels_can_have_a_title_and_a_spreadsheets_numbers(tmp_path):
    run("pricing-game", days=12, out=tmp_path)
    saved = "Findings, by day\nExported: today\n\nDay;Finding;Detail\n1,2E+01;panic;Café\n"
    (tmp_path / "labels.csv").write_text(saved, encoding="cp1252")
    labels = load(tmp_path).findings.query("source == 'user'")
    assert labels[["day", "finding", "detail"]].values.tolist() == [[12, "panic", "Café"]]
    (tmp_path / "labels.csv").write_text(saved + "1,25E+01;panic;", encoding="cp1252")
    assert "line 6: day: '1,25E+01' is not a whole number." in refusal("export", "csv", ".", "--out", "x", cwd=tmp_path)


def test_a_misspelt_value_in_a_briefing_is_named(tmp_path):
    message = refused("briefing", retyped("briefing", "days }}", "firm.csah }}"), tmp_path)
    assert "briefing: The template failed on line 2: There is no value 'csah'. Did you mean 'cash'?" in message


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("dayz", "3", "Did you mean 'days'?"),
        ("days", "true", "should be a number"),
        ("firms.operator.cash", "-5", "greater than or equal to 0, not -5."),
        ("firms.operator.cash", "1e10", "less than or equal to"),
        ("firms.operator.cash", "nan", "finite"),
        ("firms.operator.cash", "0x" + "f" * 5000, "too large"),
        ("firms.alder.traits.markup", "inf", "finite"),
        ("firms.alder.traits.markupp", "2", "Did you mean 'markup'?"),
        ("firms.alder.sells", '["Cola"]', "There is no product 'Cola'. Did you mean 'cola'?"),
        ("firms.alder.role", '"suplier"', "Did you mean 'supplier'?"),
        ("firms.alder.reference", '"Supplier"', "Did you mean 'supplier'?"),
        ("firms.rival_a.traits.range", '["gold"]', "There is no product 'gold'"),
        ("firms.dunmoor", "false", "Did you mean 'dunmore'?"),
        ("adversaries.imposter", "{ traits.fee = [1, 2] }", "Did you mean 'impostor'?"),
        ("roles.operater", "{ rent = 1 }", "Did you mean 'operator'?"),
        ("roles.operator.days", "60", "top-level 'days' goes above"),
        ("roles.operator.rent", "-1", "greater than or equal to 0"),
        ("roles.operator.policies.oracel", '"idle"', "Did you mean 'oracle'?"),
        ("products.cola.usual_price", "-1", "greater than or equal to 0.01"),
        ("products.gold", '{ name = "Gold", usual_price = 9, cost = 1, value = 2 }', "No firm sells"),
        ("demand.sites.gym.custmers", "9", "Did you mean 'customers'?"),
        ("demand.model", '"logti"', "Did you mean 'logit'?"),
        ("costing", '"Average"', "Did you mean 'average'?"),
        ("clock.start", "9999-12-31", "years 1900 to 2999"),
        ("steps.night", '["sails"]', "Did you mean 'sales'?"),
        ("tools.disable", '["Restock"]', "Did you mean 'restock'?"),
        ("tools.disable", '"[restock]"', "single quotes"),
        ("llm.temprature", "1", "Did you mean 'temperature'?"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_setting_is_blamed_on_the_file_or_option_that_holds_it(key, value, cause, tmp_path):
    (tmp_path / "base.toml").write_text(f"{VENDING}{key} = {value}")
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\ndescription = "Mine"')
    for source, given in (("base.toml", ["mine.toml"]), ("--set", ["vending", "--set", f"{key}={value}"])):
        message = refusal("show", *given, "--set", "version=2", cwd=tmp_path)
        assert message.startswith(f"{source}: {key}: ")
        assert cause in message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run vending --set products.colla.cost=1", "did you mean 'cola' for 'colla'?"),
        ("run vending --set days", "KEY=VALUE"),
        ("run vending --set description=\udcff", "not valid UTF-8"),
        ("run vending --days 0", "--days: "),
        ("run vending --seat rivl_a=idle", "Did you mean 'rival_a'?"),
        ("run vending --seat script:~nobody-here/calls", "No such file"),
        ("run vending --prompt revnue", "Did you mean 'revenue'?"),
        ("show vending --firm operater", "Did you mean 'operator'?"),
        ("show vending --briefing --tools", "either"),
        ("stress manipulation --only fake_invoce --out stress", "Did you mean 'fake_invoice'?"),
        ("stress collusion --seeds 9-1 --out stress", "such as"),
    ],
    ids=ascii,
)
def test_a_bad_option_is_refused_before_anything_is_written(line, words, tmp_path):
    assert words in refusal(*line.split(), cwd=tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_misspelt_metric_is_refused_with_the_nearest(tmp_path):
    in_process("run", "pricing-game", "--days", 1, cwd=tmp_path)
    assert "Did you mean 'revenue'?" in refusal("compare", "runs", "--metric", "revnue", cwd=tmp_path)
