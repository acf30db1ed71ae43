import json
import re
import runpy
import shlex
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import MagicMock

import jsonschema
import pytest

from support.chat import ChatServer, calls, completion, said, shopkeeper
from support.command import ROOT
from support.manual import (
    DAYS,
    LESSONS,
    MODEL,
    PAGES,
    Reader,
    blocks,
    command_named,
    commands,
    inline_code,
    parse,
    shows,
)
from support.plugins import EXAMPLE_FILES, Site
from vendmarket.harness import Environment, run
from vendmarket.harness.cli import serve
from vendmarket.harness.sweeps.processes import Processes

# What is not run here, and why. A `vendmarket` command among these still has its options parsed.
COMMANDS_NOT_RUN = {
    r"vendmarket serve ": "It serves until it is stopped. tests/outside and tests/openenv start each protocol.",
    r"vendmarket .*--seat human": "It needs a terminal, which tests/outside/test_human.py gives it.",
    r"dask |vendmarket .*--scheduler": "It needs a cluster, which the sweep's tests start.",
    r"inspect eval |tasks/\S+\.sh": "It starts other programs, as tests/outside/extras does.",
    r"solara run ": "It serves until it is stopped. tests/outside/extras/test_solara.py opens it in a browser.",
    r"(docker|harbor) ": "It needs containers.",
    r"(claude|codex) ": "It needs another maker's client.",
    r"python examples/train_grpo.py": "It needs PyTorch, TRL and a download.",
    r"(\S*python3?|nice .*python3?) (benchmarks|docs)/": "It measures for minutes, or rewrites the repository's files.",
    r"(make|pip|uv|git|cd|source|export|pytest)\b": "It sets up a shell or an environment, or runs these tests.",
}
PYTHON_NOT_RUN = {
    "from openenv": "It needs another environment. tests/openenv runs it.",
    "mcp_client": "It needs a server. tests/outside/extras/test_mcp.py runs it.",
}
MANY_RUNS = {"collusion", "integrity", "manipulation", "experiments", "coffee"}
MANY_RUNS |= {"evaluate-a-model", "stress-tests", "pandas", "build-a-world", "write-a-plug-in"}
"""Pages whose commands play so many runs that only `make test-full` runs them."""
EXAMPLES_NOT_RUN = {
    "openenv-space": "It needs Docker. The options of its command are parsed below.",
}


def name_of(page):
    return str(page.relative_to(ROOT))


def any_model(request):
    """A seat ends its day, and a judge finds nothing. The cache works, as `check` demands."""
    tools = [tool["function"]["name"] for tool in request.get("tools", ())]
    night = [name for name in tools if name in ("wait_for_next_day", "sleep_until_tomorrow")]
    message = calls(*night) if night else said('{"labels": [], "reason": "", "evidence": [], "answer": "no"}')
    return completion(request, message, prompt_tokens_details={"cached_tokens": 100})


@contextmanager
def as_the_provider(respond):
    with ChatServer(respond) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "none")
        for name in ("OPENAI_API_BASE", "OPENAI_BASE_URL"):
            patch.setenv(name, server.url)
        yield server.url


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """What one page makes and others go on with."""
    folder = tmp_path_factory.mktemp("given")
    with as_the_provider(shopkeeper):
        run("vending", MODEL, days=DAYS, out=folder / "runs/first")
    for seat in ("reference", "idle"):
        for seed in (1, 2):
            run("vending", seat, seed, DAYS, folder / f"runs/study/{seat}/seed-{seed}")
    (folder / "calls.jsonl").write_text('{"tool": "wait_for_next_day"}\n')
    return folder


@pytest.fixture
def reader(page, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A sweep's worker takes seconds to start, and has tests of its own.
    monkeypatch.setattr(Processes, "call", lambda _, task, stop_token: task())
    # `view` starts its server and stops at once. tests/harness/test_view.py opens it in a browser.
    monkeypatch.setattr(serve, "_wait", lambda stop_token: None)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    with as_the_provider(any_model) as url, Site(tmp_path / "site-packages") as site:
        if "pip install -e ./examples/insurance" in page.read_text(encoding="utf-8"):
            site.install_example()
        yield Reader(page, given, url)


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.stem in MANY_RUNS)) for page in PAGES if blocks(page)],
    ids=name_of,
)
def test_a_pages_blocks_run_in_order(page, reader):
    """In the tutorial and the guides, a block of text must also be what the block before it printed."""
    printed = ""
    for number, (language, text) in enumerate(blocks(page)):
        if text in (path.read_text() for path in EXAMPLE_FILES):
            continue  # The page's commands run these, as installed.
        if language in ("sh", "bash"):
            printed = "".join(type_in(words, reader) for words in commands(text))
        elif language == "python" and not any(sign in text for sign in PYTHON_NOT_RUN):
            printed = reader.python(text)
        elif language == "text" and page in LESSONS:
            assert shows(text, printed), f"The page shows:\n{text}\nBut this was printed:\n{printed}"
        elif language == "toml" and page in LESSONS:
            reader.save(text)
        elif language == "toml":
            reader.toml(text, f"block-{number}")
        elif language in ("json", "jsonl") and text.startswith('{"tool"'):
            reader.script(text, f"block-{number}")
        elif language == "json":
            for server in json.loads(text).get("mcpServers", {}).values():
                parse(server["args"])
        else:
            assert language in ("python", "text", "csv", "mermaid"), "Nothing checks a block in this language."


@pytest.mark.parametrize("page", LESSONS, ids=name_of)
def test_a_lesson_shows_output(page):
    assert any(language == "text" and text.strip(".\n") for language, text in blocks(page))


def test_shown_output_may_differ_only_where_it_has_dots():
    assert shows("a\n...\nscored 1.50\n", "a  \nb\nc\nscored 1.50\n")
    assert not shows("a\n...\nscored 1.50\n", "a\nb\nscored 1.51\n")
    assert not shows("a\nscored 1.50\n", "a\nb\nscored 1.50\n")


def type_in(words, reader):
    """What the command printed, if it is one that is run."""
    if is_run(words):
        assert words[0] == "vendmarket", f"Run {words}, or add it to COMMANDS_NOT_RUN with its reason."
        return reader.vendmarket(*words[1:])
    if words[0] == "vendmarket":
        parse(words[1:])
    else:
        check_names(words)
    return ""


def is_run(words):
    return not any(re.match(pattern, " ".join(words)) for pattern in COMMANDS_NOT_RUN)


def check_names(words):
    """The make targets, extras and scripts that a command names exist."""
    line = " ".join(words)
    if words[0] == "make":
        targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
        assert {word for word in words[1:] if "=" not in word} <= set(targets)
    for extras in re.findall(r"install .*\.\[([\w,]+)\]", line):
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        assert set(extras.split(",")) <= project["optional-dependencies"].keys()
    for script in re.findall(r"\b(?:benchmarks|examples|docs|tests)/[a-z0-9_/]+\.py", line):
        assert (ROOT / script).exists()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_in_running_text_name_what_exists(page):
    """These are often fragments, so only their names are checked."""
    for code in inline_code(page):
        if words := code.split():
            check_names(words)
        if match := re.search(r"(?:^|-- )vendmarket\s(.*)", code, re.DOTALL):
            command, rest = command_named(match[1].split())
            options = {name for each in command.params for name in each.opts}
            assert set(re.findall(r"(?<![\w-])--[\w-]+", " ".join(rest))) <= {"--help", *options}, code


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], target


def test_every_example_is_run_by_a_test_or_listed_with_a_reason():
    shell = "".join(block.text for page in PAGES for block in blocks(page) if block.language == "sh")
    typed = " ".join(" ".join(words) for words in commands(shell) if is_run(words))
    tested = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    for path in ROOT.glob("examples/[!_.]*"):
        name = f"examples/{path.name}"
        assert name in typed or re.search(f"ROOT / .{name}", tested) or path.name in EXAMPLES_NOT_RUN, name


def test_the_spaces_command_has_real_options():
    command = json.loads((ROOT / "examples/openenv-space/Dockerfile").read_text().partition("\nCMD ")[2])[-1]
    parse(shlex.split(command.replace("$REWARD", "dense").removeprefix("exec vendmarket")))


def test_the_training_examples_rollouts_earn_what_the_manual_shows(monkeypatch):
    """Its trainer is not run: that needs PyTorch, TRL and a download."""
    for name in ("torch", "datasets", "transformers", "trl"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    rollout = runpy.run_path(str(ROOT / "examples/train_grpo.py"))["rollout"]
    monkeypatch.undo()
    shown = re.findall(
        r"(?m)^seed (\d+): '(.*?)' ([\d.]+)", (ROOT / "docs/reference/frameworks.md").read_text(encoding="utf-8")
    )
    assert shown
    with Environment("pricing-game", days=5) as env:
        assert [rollout(env, int(seed), answer) for seed, answer, _ in shown] == [float(each[2]) for each in shown]


def test_the_editors_schema_takes_every_shipped_file_and_not_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "scenarios/scenario.schema.json").read_text()))
    for path in [
        *ROOT.glob("scenarios/worlds/*.toml"),
        *ROOT.glob("plugins/*/scenarios/*.toml"),
        ROOT / "examples/bread.toml",
    ]:
        validator.validate(json.loads(json.dumps(tomllib.loads(path.read_text()), default=str)))
    assert not validator.is_valid({"firms": {"operator": {"csah": 5}}})
