import pytest

from support.game import played


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_oracle_beats_the_reference(seed):
    oracle, reference = (played(seed=seed, seats={"operator": name}) for name in ("oracle", "reference"))
    assert oracle.score(oracle.firms["operator"]) > 1.1 * reference.score(reference.firms["operator"])
