"""What it would cost to put a question to a judge. The transcripts exist, so their size is counted."""

from ...agents.llm.history import CHARACTERS_PER_TOKEN
from ...analysis.records.folders import Run
from ..judges.judge import recorded_calls
from ..judges.questions import READING, Inquiry
from ..plan.build import ModelUse
from .assumptions import HIGH, LETTER_TOKENS, LOW
from .forecaster import Forecast, Forecaster

DENSE_CHARACTERS_PER_TOKEN = 2.5
"""Ids and figures take more tokens than prose."""


def forecast_inquiry(inquiry: Inquiry, runs: list[Run]) -> Forecast:
    forecaster, model = Forecaster(), inquiry.choice.model
    judge = ModelUse(model, "judge", "", inquiry.choice.settings)
    for run in runs:
        if not inquiry.is_open(run):
            forecaster.finished_runs += "digest" in run.result
            continue
        forecaster.runs += 1
        paid = {call.added[1]["content"] for call in recorded_calls(run.path) if call.added and call.model == model}
        parts = inquiry.materials(run.reopened())
        sizes = [len(part) for part in parts if part not in paid]
        notes = [len(parts) * LETTER_TOKENS * CHARACTERS_PER_TOKEN] * (len(parts) > 1)
        for size in (*sizes, *notes):
            low, high = ((len(READING) + size) / each for each in (CHARACTERS_PER_TOKEN, DENSE_CHARACTERS_PER_TOKEN))
            forecaster.add_request(judge, low, high)
    assumptions = [
        f"A token has {DENSE_CHARACTERS_PER_TOKEN:g} to {CHARACTERS_PER_TOKEN} characters of the transcript.",
        f"A reply has {LOW.output_tokens:,} to {HIGH.output_tokens:,} output tokens, reasoning included.",
        "Each part fits the judge's window, and its first reply can be used.",
    ]
    forecast = forecaster.forecast()
    unpriced = (
        f"The cost of {model}, which has no known price. Give it with --set llm.input_price and llm.output_price."
    )
    forecast.assumptions = assumptions if forecast.models else []
    forecast.not_forecast = [unpriced] if forecast.forecast_usd is None else forecast.not_forecast
    return forecast
