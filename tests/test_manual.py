import json
import re
import runpy
import tomllib

import jsonschema
import pytest

from support.command import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_the_generated_references_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/reference/generate.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"


def test_the_editors_schema_takes_every_shipped_file_and_not_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "scenarios/scenario.schema.json").read_text()))
    for path in [*ROOT.glob("scenarios/worlds/*.toml"), ROOT / "examples/bread.toml"]:
        validator.validate(json.loads(json.dumps(tomllib.loads(path.read_text()), default=str)))
    assert not validator.is_valid({"firms": {"operator": {"csah": 5}}})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
