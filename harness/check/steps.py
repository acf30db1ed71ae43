"""What each step of the check showed, and what to change if it failed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ...agents.llm.replies import text_of
from ...market.wording import counted
from ..models.faults import fault_of
from ..models.meter import ModelCall
from ..models.parsing import count_in
from ..models.prices import Prices
from ..models.routes import Route
from ..termination import Stop
from .trial import Stage, Trial, Turn

SURELY_CACHED = 4_096
"""Tokens. No provider that we know of needs a longer prompt for its cache."""

_SIGNED_REASONING_KEYS = {"signature", "encrypted_content", "data", "thought_signature", "thought_signatures"}
_PLAIN_REASONING_KEYS = {"reasoning_content", "reasoning", "thinking"}
_OTHER_ROUTE = "reach the model through its maker's own API"


@dataclass(frozen=True, slots=True)
class Step:
    status: Literal["passed", "failed", "not applicable", "not run"]
    detail: str
    advice: str | None = None


passed = partial(Step, "passed")
failed = partial(Step, "failed")
not_applicable = partial(Step, "not applicable")
NOT_RUN = Step("not run", "An earlier step ended the check.")


def tool_call(trial: Trial, first: Stage) -> Step:
    # If the request that failed was the first to send reasoning back, the reasoning step reports it.
    if first.stop and not _reasoning_in(first.turns[-1]):
        return _stopped(first, first.stop)
    outcomes = [turn.reply.outcome for turn in trial.turns if turn.reply and turn.request.role == "seat"]
    if cut := [call for call in _replies(trial.turns) if call.prompt_cut]:
        return failed(
            f"The server counted only {cut[0].input_tokens:,} tokens of a far longer prompt, so it may be cutting it.",
            "Give the server a longer context and a chat template with tools, or lower llm.context_tokens.",
        )
    if "cut_off" in outcomes:
        return failed(
            f"{outcomes.count('cut_off')} of {len(outcomes)} replies were cut off at the output limit.",
            "Raise llm.max_output_tokens or leave it unset, or lower llm.reasoning_effort.",
        )
    if trial.valid_calls:
        return passed(f"It made {counted(len(trial.valid_calls), 'valid call')} in {len(outcomes)} replies.")
    if "refusal" in outcomes:
        return failed("The provider refused to answer.", f"Change its content filter, or {_OTHER_ROUTE}.")
    return failed(
        f"None of {len(outcomes)} replies called a tool with valid arguments.",
        "Try --set llm.tool_choice=required. A server of your own needs tool calling turned on.",
    )


def reasoning(first: Stage, route: Route) -> Step:
    carrying = [turn for turn in first.turns if _reasoning_in(turn)]
    advice = f"Turn reasoning off with --set llm.reasoning_effort=none, or {_OTHER_ROUTE}."
    if first.stop:
        return _stopped(first, first.stop, advice) if _reasoning_in(first.turns[-1]) else NOT_RUN
    if refused := [error for turn in carrying for error in _refusals_of_reasoning(turn)]:
        return failed(f"The provider refused its own reasoning, so a run would go without it: {refused[0]}", advice)
    if not carrying:
        used = (count_in(call.reply, "completion_tokens_details", "reasoning_tokens") for call in _replies(first.turns))
        if not any(used):
            return not_applicable("The model returned no reasoning.")
        if route.provider in ("openai", "azure") and route.api == "chat":
            return failed(
                "The model reasons, but chat completions return none of it, so it starts afresh on every turn.",
                f"Use the Responses API, by naming the model {route.provider}/responses/NAME.",
            )
        return not_applicable("The model reasons, but its provider returns nothing that could be sent back.")
    last = carrying[-1]
    signed = _reasoning_in(last, _SIGNED_REASONING_KEYS)
    if not last.sent_body:
        return not_applicable("The request was accepted, but litellm does not show whether the reasoning was in it.")
    if any(json.dumps(text)[1:-1] in last.sent_body for text in signed or _reasoning_in(last)):
        return passed("Its reasoning was sent back, and accepted.")
    if signed:
        return failed("Its signed reasoning was left out of the next request.", f"Upgrade litellm, or {_OTHER_ROUTE}.")
    return not_applicable("Its reasoning is plain text, which is not sent back on this route.")


def trim(stage: Stage) -> Step:
    if stage.stop:
        return _stopped(stage, stage.stop, "If trims are the cause, --set llm.memory=notes starts each day afresh.")
    dropped = stage.turns[-1].request.trimmed
    return _failure_if_unanswered(stage) or passed(f"It went on after dropping {counted(dropped, 'old message')}.")


def summary(stage: Stage) -> Step:
    without = "--set llm.memory=window needs no summary."
    if stage.stop:
        return _stopped(stage, stage.stop, f"If summaries are the cause, {without}")
    written = [turn.reply for turn in stage.turns if turn.request.role == "summary"]
    if not written:
        return not_applicable("The window is too small to hold turns that could be summarised.")
    if not (written[0] and written[0].outcome == "ok" and text_of(written[0].message)):
        return failed(
            "It wrote no whole summary, so a run would drop old turns instead.",
            f"Raise llm.max_output_tokens if that is set. Otherwise {without}",
        )
    if not any(text_of(written[0].message) in text_of(message) for message in stage.turns[-1].request.messages):
        return failed("Its summary was longer than the turns that it stood for, and did not fit.", without)
    return _failure_if_unanswered(stage) or passed("It wrote a summary, and went on from it.")


def cache(first: Stage, prices: Prices | None) -> Step:
    calls = _replies(first.turns)
    if len(calls) < 2:
        return NOT_RUN
    best = max(calls[1:], key=lambda call: call.cached_tokens)
    if best.cached_tokens:
        return passed(f"{best.cached_tokens:,} of a prompt's {best.input_tokens:,} tokens were read from the cache.")
    if not prices or prices.cached >= prices.input:
        return not_applicable("No cached tokens were reported, and no lower price is known for them.")
    if first.stop:
        return NOT_RUN
    if calls[-2].input_tokens < SURELY_CACHED or any(call.trimmed for call in calls):
        return not_applicable(f"The prompt never stayed above {SURELY_CACHED:,} tokens, which some caches need.")
    return failed(
        f"No token was read from the cache, so old turns cost ${prices.input:g} a million, not ${prices.cached:g}.",
        f"Some caches miss at times, so check again. Then {_OTHER_ROUTE}, or plan for the cost with no cache.",
    )


def price(trial: Trial, prices: Prices | None) -> Step:
    calls = _replies(trial.turns)
    if not prices:
        reported = calls and all(call.cost_usd is not None for call in calls)
        lost = "The provider reports each cost, but with no known price" if reported else "With no known price"
        return failed(
            f"{lost} --budget and --dry-run cannot work.",
            "Give dollars per million tokens with --set llm.input_price=... --set llm.output_price=... "
            "(0 for a server of your own).",
        )
    if not calls:
        return NOT_RUN
    if any(call.estimated for call in calls if call.outcome not in ("refusal", "malformed")):
        return failed(
            "The provider did not count its tokens, so a run's cost would be an estimate.",
            f"Have the server report usage, or {_OTHER_ROUTE}.",
        )
    return passed("Every reply was counted and priced.")


def _stopped(stage: Stage, stop: Stop, advice: str = "") -> Step:
    if stop.status != "provider_error":
        more = {"budget": "Raise --budget.", "timeout": "Raise --timeout."}.get(stop.status)
        return Step("not run", f"The check was stopped ({stop.status}).", more)
    # The gateway's last sentence is for a run, and a check is not resumed.
    general = stop.reason.rpartition("\n")[2].partition(" Then go on with")[0]
    return failed(f"The request failed: {stage.turns[-1].attempts[-1].error}", f"{general} {advice}".strip())


def _failure_if_unanswered(stage: Stage) -> Step | None:
    """A failure, if the stage's last request got no answer from the model."""
    if (outcome := stage.turns[-1].attempts[-1].outcome) in ("refusal", "empty"):
        what = "refused" if outcome == "refusal" else "empty"
        return failed(f"The next reply was {what}.", f"Check again. If it is the same, {_OTHER_ROUTE}.")
    return None


def _replies(turns: list[Turn]) -> list[ModelCall]:
    return [turn.attempts[-1] for turn in turns if turn.reply]


def _refusals_of_reasoning(turn: Turn) -> list[str]:
    errors = [call.error for call in turn.attempts if call.error]
    return [error for error in errors if fault_of(Exception(error)).kind == "stale_reasoning"]


def _reasoning_in(turn: Turn, keys: set[str] = _SIGNED_REASONING_KEYS | _PLAIN_REASONING_KEYS) -> list[str]:
    """The reasoning of earlier replies that the request's conversation holds."""
    return [text for message in turn.request.messages for text in _texts_under(keys, message) if text.strip()]


def _texts_under(keys: set[str], value: Any, inside: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _texts_under(keys, each, key in keys)
    elif isinstance(value, list):
        for each in value:
            yield from _texts_under(keys, each, inside)
    elif inside and isinstance(value, str):
        yield value
