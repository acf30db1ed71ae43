"""Write the reference pages and the editors' JSON Schema from the code: `make reference`."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any, Literal, Union

from pydantic import BaseModel, create_model
from pydantic.json_schema import GenerateJsonSchema
from surface import sections

from vendmarket.agents.llm.settings import LlmSettings
from vendmarket.agents.routine import Routine
from vendmarket.agents.shipped import POLICIES
from vendmarket.market import registry
from vendmarket.market.config.schema import Section
from vendmarket.scenarios import Scenario, shipped

ROOT = Path(__file__).parents[2]
NOTE = "This page is written by `make reference`."

type Schema = dict[str, Any]


class Described(GenerateJsonSchema):
    """Adds the docstring under each field. Left to pydantic, every start of the program would read them all."""

    def model_schema(self, schema: Any) -> Schema:
        table = super().model_schema(schema)
        for kind in reversed(schema["cls"].__mro__):
            if issubclass(kind, Section) and kind.__module__ != __name__:
                for name, text in docstrings_in(kind):
                    table["properties"][name]["description"] = text
        return table


def docstrings_in(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    for pair in pairwise(ast.parse(inspect.getsource(model)).body[0].body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))) if name in model.model_fields:
                yield name, inspect.cleandoc(text)


@cache
def whole_scenario() -> type[BaseModel]:
    """With the tables of every demand model and plug-in, which `Scenario` takes as they come."""

    def extended(base: type[BaseModel], **fields: Any) -> type[BaseModel]:
        return create_model(base.__name__, __base__=base, __module__=__name__, __doc__=base.__doc__, **fields)

    models = [
        extended(registry.find("demand", name), model=(Literal[name], ...)) for name in registry.names_of("demand")
    ]
    plugins = {name: each.settings for name, each in registry.installed().items() if each.settings.model_fields}
    tables = {name: (settings | None, None) for name, settings in plugins.items()}
    return extended(Scenario, demand=(Union[*models], ...), **tables)


@cache
def schema_of(model: type[BaseModel]) -> Schema:
    return model.model_json_schema(schema_generator=Described)


def cell(text: object) -> str:
    return " ".join(str(text).split()).replace("|", "\\|")


def tools_page() -> Iterator[str]:
    yield f"# Tools\n\n{NOTE} Optional arguments are in brackets, and minutes are those of the first scenario named."
    worlds = shipped()
    for name in registry.names_of("toolsets"):
        users = [world for world in worlds if world.firms[world.evaluated].tools == name]
        if not users:
            continue
        yield f"\n## `{name}`\n\nIn {', '.join(f'`{world.name}`' for world in users)}.\n"
        yield "| Tool | Arguments | Minutes | What it does |\n|---|---|---|---|"
        for tool in registry.find("toolsets", name).specs(users[0], None).values():
            required = tool.parameters.get("required", ())
            arguments = ", ".join(key if key in required else f"[{key}]" for key in tool.parameters["properties"])
            yield f"| `{tool.name}` | {arguments} | {tool.minutes} | {cell(tool.description)} |"


def settings_in(table: Schema, definitions: Schema, at: str = "") -> Iterator[str]:
    """A row for each key of a table, and then those of the tables inside it."""
    for key, setting in table["properties"].items():
        inner = list(tables_in(setting, definitions, f"{at}{key}"))
        default = "required" if key in table.get("required", ()) else json.dumps(setting.get("default"))
        if not inner or "description" in setting:
            shown = "" if inner or default in ("null", "{}", "[]", '""') else f"`{default}`"
            yield f"| `{at}{key}` | {shown} | {cell(setting.get('description', ''))} |"
        for path, each in inner:
            yield from settings_in(each, definitions, f"{path}.")


def tables_in(setting: Schema, definitions: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    if "$ref" in setting and "properties" in (table := definitions[setting["$ref"].rpartition("/")[2]]):
        model = table["properties"].get("model", {}).get("const")
        yield f"{path}({model})" if model else path, table
    for option in (*setting.get("anyOf", ()), *setting.get("oneOf", ())):
        yield from tables_in(option, definitions, path)
    for each in (setting.get("additionalProperties"), *setting.get("patternProperties", {}).values()):
        yield from tables_in(each, definitions, f"{path}.NAME") if isinstance(each, dict) else ()
    yield from tables_in(setting["items"], definitions, f"{path}[]") if "items" in setting else ()


def settings_page() -> Iterator[str]:
    yield f"# Settings\n\n{NOTE} `demand(MODEL)` is the `demand` table when its `model` is MODEL."
    sections = {"The scenario": (whole_scenario(), ""), "Models": (LlmSettings, "llm.")}
    for name in ("operator", "supplier", "adversary"):
        if issubclass(policy := POLICIES[name], Routine):
            sections[f"Traits of the `{name}` policy"] = policy.Traits, "traits."
    for title, (model, at) in sections.items():
        schema = schema_of(model)
        yield f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|"
        yield from settings_in(schema, schema.get("$defs", {}), at)


def api_page() -> Iterator[str]:
    yield f"""# Public API

{NOTE}

Every name here, every [tool](tools.md) and [setting](settings.md), and the routes and environment variables of
[MCP](agents.md#mcp), [OpenEnv and Harbor](frameworks.md) keep working in later releases. Anything else
is private. Releases may add names, so read JSON and frames by name. A run folder keeps opening in later releases.

Arguments before a `*` also keep their places. A Python function returns an object whose attributes are the keys of its
command's JSON. That of `run`, `resume` and `fork` is `harness.RunResult`, which is `result.json` with a `path`."""
    for (title, heading), rows in sections().items():
        yield f"\n## {title}\n\n| | {heading} |\n|---|---|"
        for owner, names in rows:
            yield f"| `{owner}` | {', '.join(f'`{name}`' for name in names)} |"


def promises_in(page: str) -> set[str]:
    """What a page's tables offer: each row's name and, where they are names, those of its second cell."""
    promises, section, heading = set(), "", ""
    for line in page.splitlines():
        section = line.removeprefix("## ") if line.startswith("## ") else section
        if not line.startswith("| "):
            continue
        owner, second = (cell.strip() for cell in line.split("|")[1:3])
        if not owner.startswith("`"):
            heading = second
            continue
        names = [name.strip("`") for name in second.split(", ") if name and heading != "Default"]
        by_place = takewhile(lambda name: name[0] not in "*-", names if heading.startswith("Arguments") else ())
        offered = ["", *names, *(f"{name} in place {place}" for place, name in enumerate(by_place, start=1))]
        promises |= {f"{section}: {owner} {name}".strip() for name in offered}
    return promises


def broken_promises(pages: dict[Path, str]) -> list[str]:
    """What the pages on the disk offer and these do not."""
    stored = {path: path.read_text(encoding="utf-8") for path in pages if path.suffix == ".md" and path.exists()}
    return sorted(each for path, text in stored.items() for each in promises_in(text) - promises_in(pages[path]))


def editors_schema() -> Schema:
    """A file may leave any key to the one that it extends, and write a time as text, so less is demanded of it."""

    def loosened(schema: Any) -> Any:
        if isinstance(schema, list):
            return list(map(loosened, schema))
        if not isinstance(schema, dict):
            return schema
        own_keys = {"required": list, "title": str, "discriminator": dict}
        kept = {key: loosened(each) for key, each in schema.items() if not isinstance(each, own_keys.get(key, ()))}
        return {"anyOf" if key == "oneOf" else key: each for key, each in kept.items()}

    schema = loosened(schema_of(whole_scenario()))
    tables, keys = schema["$defs"], schema["properties"]
    tables["LlmSettings"] = loosened(schema_of(LlmSettings))
    keys["llm"] = tables["FirmRules"]["properties"]["llm"] = {"$ref": "#/$defs/LlmSettings"}
    keys["extends"] = {"type": "string", "description": "A shipped scenario, or a file in this folder."}
    for key, table in (("roles", "FirmRules"), ("firms", "FirmRules"), ("adversaries", "AdversaryRules")):
        keys[key] = {
            "type": "object",
            "additionalProperties": {"anyOf": [{"$ref": f"#/$defs/{table}"}, {"const": False}]},
        }
    for key in ("sites", "shocks"):
        [(pattern, entry)] = keys[key]["patternProperties"].items()
        keys[key]["patternProperties"][pattern] = {"anyOf": [entry, {"const": False}]}
    firm, draw = (tables[name]["properties"] for name in ("FirmRules", "DrawRules"))
    for table, names in ((keys, ("shocks", "draw")), (firm, ("storage", "machines", "loans")), (draw, ("drift",))):
        table |= {name: {"anyOf": [table[name], {"const": False}]} for name in names}
    for key in ("opens", "closes"):
        tables["ClockRules"]["properties"][key] = {"type": ["string", "integer"], "description": 'Such as "08:30".'}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def files() -> dict[Path, str]:
    return {
        ROOT / "docs/reference/api.md": "\n".join(api_page()) + "\n",
        ROOT / "docs/reference/tools.md": "\n".join(tools_page()) + "\n",
        ROOT / "docs/reference/settings.md": "\n".join(settings_page()) + "\n",
        ROOT / "scenarios/scenario.schema.json": json.dumps(editors_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    written = files()
    if broken := broken_promises(written):
        sys.exit("\n".join(["Released names must keep working, and these are gone:", *broken]))
    for path, text in written.items():
        path.write_text(text, encoding="utf-8")
