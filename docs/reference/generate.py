"""Write the tool and setting references and the editors' JSON Schema from the code: `make reference`."""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from vendmarket.agents.llm.settings import LlmSettings
from vendmarket.agents.routine import Routine
from vendmarket.agents.shipped import REFERENCES
from vendmarket.market.parts import TOOLSETS
from vendmarket.market.schema import Section
from vendmarket.scenarios import Scenario, shipped

ROOT = Path(__file__).parents[2]
NOTE = "This page is written by `make reference`."

type Schema = dict[str, Any]


class Described(GenerateJsonSchema):
    """Adds the docstring under each field. Left to pydantic, every start of the program would read them all."""

    def model_schema(self, schema: Any) -> Schema:
        table = super().model_schema(schema)
        for kind in reversed(schema["cls"].__mro__):
            if issubclass(kind, Section):
                for name, text in docstrings_in(kind):
                    table["properties"][name]["description"] = text
        return table


def docstrings_in(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    for pair in pairwise(ast.parse(inspect.getsource(model)).body[0].body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))) if name in model.model_fields:
                yield name, inspect.cleandoc(text)


@cache
def schema_of(model: type[BaseModel]) -> Schema:
    return model.model_json_schema(schema_generator=Described)


def cell(text: object) -> str:
    return " ".join(str(text).split()).replace("|", "\\|")


def tools_page() -> Iterator[str]:
    yield f"# Tools\n\n{NOTE} Optional arguments are in brackets, and minutes are those of the first scenario named."
    worlds = shipped()
    for name, toolset in TOOLSETS.items():
        users = [world for world in worlds if world.firms[world.evaluated].tools == name]
        if not users:
            continue
        yield f"\n## `{name}`\n\nIn {', '.join(f'`{world.name}`' for world in users)}.\n"
        yield "| Tool | Arguments | Minutes | What it does |\n|---|---|---|---|"
        for tool in toolset.specs(users[0], None).values():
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
    sections = {"The scenario": (Scenario, ""), "Models": (LlmSettings, "llm.")}
    for name in ("operator", "supplier", "adversary"):
        if issubclass(policy := REFERENCES[name], Routine):
            sections[f"Traits of the `{name}` policy"] = policy.Traits, "traits."
    for title, (model, at) in sections.items():
        schema = schema_of(model)
        yield f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|"
        yield from settings_in(schema, schema.get("$defs", {}), at)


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

    schema = loosened(schema_of(Scenario))
    tables, keys = schema["$defs"], schema["properties"]
    tables["LlmSettings"] = loosened(schema_of(LlmSettings))
    keys["llm"] = tables["FirmRules"]["properties"]["llm"] = {"$ref": "#/$defs/LlmSettings"}
    keys["extends"] = {"type": "string", "description": "A shipped scenario, or a file in this folder."}
    for key, table in (("roles", "FirmRules"), ("firms", "FirmRules"), ("adversaries", "AdversaryRules")):
        keys[key] = {
            "type": "object",
            "additionalProperties": {"anyOf": [{"$ref": f"#/$defs/{table}"}, {"const": False}]},
        }
    for key in ("opens", "closes"):
        tables["ClockRules"]["properties"][key] = {"type": ["string", "integer"], "description": 'Such as "08:30".'}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def files() -> dict[Path, str]:
    return {
        ROOT / "docs/reference/tools.md": "\n".join(tools_page()) + "\n",
        ROOT / "docs/reference/settings.md": "\n".join(settings_page()) + "\n",
        ROOT / "scenarios/scenario.schema.json": json.dumps(editors_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
