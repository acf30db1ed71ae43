"""Writing a task's files. `templates/` is laid out as a task is."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module, metadata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....market.errors import InputError
from ....market.registry import GROUP, installed, is_bundled
from ....scenarios import briefing_for, drawn
from ....scenarios.files import Folder, locate, read_toml, shipped_file
from ....scenarios.layers import parse_override
from ...plan.fingerprints import plugins_used
from ...plan.prompts import read_prompts
from . import verifier
from .variables import CHOICES, OF_THE_WORLD, VARIABLES, Choices, Variant, whole_number

type Files = dict[str, bytes]

PACKAGES = ("market", "agents", "scenarios", "analysis", "plugins", "harness")


def export(
    scenario: str,
    out: Path,
    settings: Sequence[str] = (),
    prompts: Mapping[str, list[str]] | None = None,
    seed: int = 1,
) -> None:
    """`settings` are `KEY=VALUE` pairs, and `prompts` are by firm."""
    whole_number({}, "--seed", seed, below=2**63)
    variant = Variant(scenario)
    variant.set(list(settings))
    world = drawn(variant.world, seed)
    for plugin in plugins_used(world):
        _check_bundled(plugin, scenario)
    read = read_prompts(world, prompts)
    if others := [firm for firm in read if firm != world.evaluated]:
        raise InputError(f"--prompt: In a Harbor task, {others[0]} is played by a policy that reads no prompt.")

    market = dict(_package())
    names = [name for each in (prompts or {}).values() for name in each]
    choices = Choices(
        scenario=_carry("scenario", scenario, "worlds", "world", market),
        settings=[_carried_setting(pair, market) for pair in settings],
        prompts=[_carry("prompt", name, "prompts", f"prompts/{n}", market) for n, name in enumerate(names, start=1)],
        seed=seed,
    )
    market[CHOICES] = choices.model_dump_json(indent=1).encode()

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["toml"] = partial(json.dumps, ensure_ascii=False)
    facts = {
        "world": world,
        "briefing": briefing_for(world, world.evaluated, [prompt.text for prompt in read.get(world.evaluated, ())]),
        "version": metadata.version("vendmarket"),
        "requirements": list(_requirements()),
        "plugins": {name: f"{GROUP}.{name}:PLUGIN" for name in installed() if is_bundled(name)},
        "service": verifier.SERVICE,
        "port": verifier.PORT,
        "url": verifier.URL,
        "variables": VARIABLES,
        "world_variables": OF_THE_WORLD,
    }
    paths = [name.removesuffix(".jinja") for name in templates.list_templates(["jinja"])]
    files = {path: templates.get_template(f"{path}.jinja").render(facts).encode() for path in paths}
    market["package/pyproject.toml"] = files["environment/market/package/pyproject.toml"]
    # A run that was played outside a container must not get into the image, where the sidecar would go on with it.
    files["environment/market/.dockerignore"] = b"run\nrun.[0-9]*\n"
    files["tests/verifier.py"] = Path(verifier.__file__).read_bytes()
    # Harbor builds from one folder and uploads the other, and neither can reach outside itself.
    files |= {f"{top}/market/{path}": data for top in ("environment", "solution") for path, data in market.items()}
    _write(files, out.expanduser())


def _package() -> Iterator[tuple[str, bytes]]:
    for name in PACKAGES:
        root = Path(import_module(f"vendmarket.{name}").__path__[0])
        for path, data in _contents(root):
            if not any(part.startswith(".") for part in path.split("/")):
                yield f"package/vendmarket/{name}/{path}", data


def _requirements() -> Iterator[str]:
    """Pinned to what is installed here, so that the task plays as this installation does."""
    listed = [line.partition(";") for line in metadata.requires("vendmarket") or ()]
    needed = [wanted.strip() for wanted, _, marker in listed if marker.strip() in ("", 'extra == "mcp"')]
    # An editable install keeps the list that it had when it was made, which may lack the extra.
    for name, wanted in {re.split(r"[<>=!~ ]", each)[0]: each for each in ("mcp", *needed)}.items():
        try:
            yield f"{name}=={metadata.version(name.partition('[')[0])}"
        except metadata.PackageNotFoundError:
            yield wanted


def _carry(what: str, name: str, kind: Folder, folder: str, files: Files) -> str:
    """Add a user's file to `files`, with those that it names, and return what the task calls it."""
    first = locate(what, name, kind)
    if _is_in_package(name, kind):
        return first.stem
    for path in _with_those_named(first) if what == "scenario" else [first]:
        files[f"{folder}/{path.relative_to(first.parent).as_posix()}"] = path.read_bytes()
    return f"{folder}/{first.name}"


def _is_in_package(name: str, kind: Folder) -> bool:
    """Whether the name is that of a file in the copy of vendmarket that the task carries."""
    path = shipped_file(name, kind)
    for plugin, loaded in installed().items():
        if path and path.parent == loaded.scenarios:
            _check_bundled(plugin, name)
    return path is not None


def _check_bundled(plugin: str, needed_by: str) -> None:
    if not is_bundled(plugin):
        raise InputError(
            f"{needed_by}: It needs the plug-in {plugin!r}, and a Harbor task can carry only those that come with "
            "vendmarket. To let an outside agent play it, use `vendmarket serve`."
        )


def _with_those_named(path: Path) -> Iterator[Path]:
    yield path
    table = read_toml(path)
    keys: list[tuple[str, str, Folder]] = [("briefing", "briefing", "briefings"), ("extends", "scenario", "worlds")]
    for key, what, kind in keys:
        if key in table and not _is_in_package(str(table[key]), kind):
            named = locate(what, str(table[key]), kind, beside=path)
            if Path(table[key]).is_absolute() or ".." in Path(table[key]).parts:
                raise InputError(f"{path}: {key}: To be exported, it must be a plain path from this file's folder.")
            yield from _with_those_named(named) if key == "extends" else [named]


def _carried_setting(pair: str, files: Files) -> str:
    key, value = parse_override(pair)
    if key != "briefing":
        return pair
    return f"briefing={_carry('briefing', str(value), 'briefings', 'briefing', files)}"


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path.relative_to(folder).as_posix(), path.read_bytes()


def _write(files: Files, out: Path) -> None:
    """A folder may hold this very task, or the part of it that an interrupted export wrote."""
    try:
        for path, data in _contents(out):
            if files.get(path) != data:
                raise InputError(f"--out {out}: That folder holds something else, such as {path}. Choose another.")
        for path, data in files.items():
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(data)
            if path.endswith(".sh"):
                (out / path).chmod(0o755)
    except OSError as error:
        raise InputError(f"--out {out}: {error.strerror}.") from None
