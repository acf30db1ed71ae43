"""The manual's code blocks, and a reader who types them in, with a loopback model for any that they name.

Runs get fewer days and seeds, except the scripted ones of the tutorial and the guides, whose output those pages show.
"""

import io
import json
import re
import shlex
import shutil
import textwrap
import tomllib
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

from typer.main import get_command
from typer.testing import CliRunner

from vendmarket.harness.cli import app
from vendmarket.harness.stress.planting import LEAST_DAYS

from .command import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
LESSONS = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
DAYS = 3
MODEL = "openai/gpt-4o-mini"
"""litellm knows its price, so that a budget can be kept."""

_COMMAND = get_command(app)
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_MODEL = re.compile(r"\b(?:PROVIDER|openai|anthropic|gemini|openrouter|ollama\w*|hosted_vllm)/[\w./:-]+")
_ENDPOINT = re.compile(r"https?://[\w.:-]+/v1\b")


class Block(NamedTuple):
    language: str
    text: str


def blocks(page):
    found = _FENCE.findall(page.read_text(encoding="utf-8"))
    return [Block(language or "sh", textwrap.dedent(text)) for language, text in found]


def inline_code(page):
    return re.findall(r"`([^`]+)`", _FENCE.sub("", page.read_text(encoding="utf-8")))


def commands(text):
    """The words of each command in some shell, without the variables that are set for it or its redirections."""
    for line in text.replace("\\\n", " ").splitlines():
        words = []
        for word in [*shlex.split(line, comments=True), ";"]:
            if word in (";", "&&", "&", "|"):
                yield from [words[: words.index(">")] if ">" in words else words] if words else ()
                words = []
            elif words or not re.match(r"[A-Z_]+=", word):
                words.append(word)


def shows(shown, printed):
    """Whether a page's text is what was printed, where `...` stands for anything."""
    shown, printed = (re.sub(r"(?m) +$", "", text).strip() for text in (shown, printed))
    return bool(re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL))


def command_named(words):
    """The real command that these words after `vendmarket` name, and the words that are left for it."""
    command = _COMMAND
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        assert words[0] in command.commands, f"There is no command {words[0]!r}."
        command, words = command.commands[words[0]], words[1:]
    return command, list(words)


def parse(words):
    """Check the arguments and options without running anything."""
    command, rest = command_named(words)
    command.make_context(command.name, rest)


class Reader:
    """Works through one page in the current folder. `given` has what pages take for granted, such as `runs/first`."""

    def __init__(self, page, given, model_url):
        self._blocks, self._given, self._url = blocks(page), given, model_url
        self._is_lesson = page in LESSONS
        self._names = {"__name__": "__main__"}
        self._latest = {block.language: block.text for block in reversed(self._blocks)}
        shutil.copytree(ROOT / "examples", "examples")
        for path in Path("examples").glob("*.toml"):
            path.write_text(self._cut(path.read_text(encoding="utf-8")), encoding="utf-8")

    def python(self, text):
        """Run it, and return what it printed."""
        for word in re.findall(r"[\w/.-]+", re.sub(r"\bout=\S+", "", text)):
            self._provide(word)
        with redirect_stdout(io.StringIO()) as printed:
            exec(self._pointed_here(text), self._names)
        return printed.getvalue()

    def vendmarket(self, *words):
        """Run it in this process, and return what it printed."""
        as_typed = self._is_lesson and ("--dry-run" in words or not _MODEL.search(" ".join(words)))
        words = [word if as_typed else self._pointed_here(word) for word in words]
        for before, word in zip(["", *words], words, strict=False):
            if before != "--out":
                self._provide(word.rpartition("=")[2].removeprefix("script:"))
        fewer = {
            "run": ["--days", DAYS],
            "fork": ["--day", 2],
            "sweep": ["--workers", 1],
            "tournament": ["--days", 1, "--seeds", 1, "--workers", 1],
            "stress": ["--days", LEAST_DAYS if "integrity" in words else DAYS, "--seeds", 1, "--workers", 1],
        }
        if as_typed:
            fewer = {name: ["--workers", 1] for name in ("sweep", "stress")}
        done = CliRunner().invoke(app, [*words, *map(str, fewer.get(words[0], ()))], catch_exceptions=False)
        assert done.exit_code == 0, f"vendmarket {shlex.join(words)}\n{done.output}"
        return done.stdout or done.stderr

    def toml(self, text, name):
        """Its keys say whether it is an experiment, a tournament, a file of attacks or temptations, or a scenario."""
        self._latest["toml"], table = text, tomllib.loads(text)
        if "arms" in table:
            self.vendmarket("sweep", f"{name}.toml", "--out", name)
        elif "players" in table:
            self.vendmarket("tournament", f"{name}.toml", "--out", name)
        elif "kinds" in table:
            self.vendmarket("stress", "integrity", "--temptations", f"{name}.toml", "--seat", "cheat", "--out", name)
        elif "families" in table:
            only = [word for family in table["families"] for word in ("--only", family)]
            self.vendmarket(
                "stress", "manipulation", "--attacks", f"{name}.toml", *only, "--seat", MODEL, "--out", name
            )
        else:
            if not table.keys() & {"extends", "name"}:
                self._latest["toml"] = f'extends = "vending"\n{text}'
            self.vendmarket("run", f"{name}.toml")

    def save(self, text):
        """A lesson's file, which its first line names."""
        name = re.match(r"# (\S+\.toml)\n", text)[1]
        Path(name).write_text(self._cut(text) if _MODEL.search(text) else text, encoding="utf-8")

    def script(self, text, name):
        Path(f"{name}.jsonl").write_text(text, encoding="utf-8")
        result = json.loads(self.vendmarket("run", "vending", "--seat", f"script:{name}.jsonl", "--json"))
        assert result["firms"]["operator"]["refused_calls"] == 0

    def _provide(self, name):
        """A TOML or CSV file that nobody has made is the page's nearest block of that kind. A lesson makes its own."""
        path = Path(name)
        if self._is_lesson or path.is_absolute() or path.exists():
            return
        if len(path.parts) > 1 and (self._given / path).is_dir():
            shutil.copytree(self._given / path, path)
        elif path.suffix == ".toml" and "toml" in self._latest:
            path.write_text(self._cut(self._latest["toml"]), encoding="utf-8")
        elif path.suffix == ".csv" and "csv" in self._latest:
            path.write_text(self._latest["csv"], encoding="utf-8")
        elif (self._given / path).is_file():
            shutil.copy(self._given / path, path)

    def _pointed_here(self, text):
        return _ENDPOINT.sub(self._url, _MODEL.sub(MODEL, text))

    def _cut(self, toml):
        toml = re.sub(r"(?m)^seeds *=.*", 'seeds = "1-2"', self._pointed_here(toml))
        return re.sub(r"(?m)^days *=.*", f"days = {DAYS}", toml) if "arms" in tomllib.loads(toml) else toml
