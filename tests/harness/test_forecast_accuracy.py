"""The dry run against what whole runs cost."""

import pytest

from support.spenders import STAND_INS, ChatBillingServer, ClaudeBillingServer, forecast_and_play

# litellm takes minutes longer to translate the long prompts of `coffee` for Claude. benchmarks/forecast.py does that.
SERVERS = {"vending": ClaudeBillingServer, "coffee": ChatBillingServer}
WIDEST = {"vending": 7.5, "coffee": 5}


@pytest.mark.slow
@pytest.mark.parametrize(("manner", "scenario"), STAND_INS)
def test_a_whole_run_costs_what_its_dry_run_said(manner, scenario, tmp_path):
    (low, high), result = forecast_and_play(manner, scenario, SERVERS[scenario], tmp_path)
    usage, firm, days = result["usage"], result["firms"][result["evaluated"]], result["days"]
    assert (result["status"], result["days_played"], firm["forced_days"]) == ("completed", days, [])
    assert firm["deals"] >= days / 10
    assert usage["cached_tokens"] > usage["input_tokens"] / 2
    assert low <= usage["cost_usd"] <= high <= WIDEST[scenario] * low
