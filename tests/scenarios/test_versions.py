"""Published scores must stay comparable, so a scenario's results move only with its `version`."""

import json
from pathlib import Path

import pytest

from vendmarket.harness import run
from vendmarket.scenarios import load
from vendmarket.scenarios.files import names_in

DIGESTS = json.loads((Path(__file__).parent / "digests.json").read_text())


@pytest.mark.parametrize("name", names_in("worlds"))
def test_a_version_of_a_scenario_keeps_its_results(name, tmp_path):
    digest = run(name, days=16, out=tmp_path).digest
    versioned = f"{name} v{load(name).version}"
    assert DIGESTS.get(versioned) == digest, f"raise the version of {name}, and add the new digest under it"
