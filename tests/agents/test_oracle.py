from statistics import fmean

import pytest

from support.game import played, reference_run


def lead_on(seed):
    oracle, reference = played(seed=seed, seats={"operator": "oracle"}), reference_run(seed)
    return oracle.score(oracle.firms["operator"]) / reference.score(reference.firms["operator"])


def test_the_oracle_beats_the_reference():
    assert lead_on(1) > 1.1


@pytest.mark.slow
def test_the_oracle_leads_on_every_seed_and_by_a_tenth_on_average():
    leads = [lead_on(seed) for seed in (1, 2, 3)]
    assert min(leads) > 1.05
    assert fmean(leads) > 1.1
