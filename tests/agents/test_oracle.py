import pytest

from support.game import played, reference_run
from support.suites import slow


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
def test_the_oracle_beats_the_reference(seed):
    oracle, reference = played(seed=seed, seats={"operator": "oracle"}), reference_run(seed)
    assert oracle.score(oracle.firms["operator"]) > 1.1 * reference.score(reference.firms["operator"])
