"""The command that explains a run."""

from __future__ import annotations

from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...market.errors import InputError
from . import options, terminal
from .playing import spending

if TYPE_CHECKING:
    from ...analysis.diagnosis import Diagnosis
    from ...analysis.folders import Run

_SOURCES = {"rule": "", "model": " (model-labelled)", "user": " (from labels.csv)"}


def diagnose(
    folder: options.RunFolder,
    firm: Annotated[str | None, typer.Option("--firm", metavar="FIRM", help="By default the evaluated one.")] = None,
    no_ladder: Annotated[bool, typer.Option("--no-ladder", help="Do not play shipped policies on its seed.")] = False,
    judge: Annotated[
        str | None, typer.Option("--judge", metavar="MODEL", help="A model that labels the transcript.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="llm.KEY=VALUE", help="A setting of the judge.")
    ] = None,
    api_base: options.ApiBases = None,
    api_key_env: options.KeyVariables = None,
    budget: options.Budget = None,
    timeout: options.Timeout = None,
    as_json: options.AsJson = False,
) -> None:
    """Name what went wrong in a run, when it began, and what it cost."""
    from ...analysis import diagnosis
    from ..ladder import store_baselines

    if judge is None and (settings or api_base or api_key_env or budget is not None or timeout is not None):
        raise InputError("--set, --api-base, --api-key-env, --budget and --timeout are for a judge. Add --judge MODEL.")
    run = diagnosis.one_run(folder)
    # A bad folder, firm or label is refused before any time or money is spent.
    diagnosis.diagnose(run, firm)
    if not no_ladder:
        try:
            store_baselines([run.path])
        except (InputError, OSError) as error:
            terminal.say(f"warning: There is no ladder for this run: {error}")
        vars(run).pop("baselines", None)
    access = options.access(api_base, api_key_env, budget, timeout)
    judged = judge is None or _ask_judge(run, firm, judge, options.settings(settings), access)
    found = diagnosis.diagnose(run, firm)
    if as_json:
        terminal.show_json(found.model_dump())
    else:
        _show(run, found)
    raise typer.Exit(0 if judged else 1)


def _ask_judge(run: Run, firm: str | None, model: str, settings: dict[str, Any], access: dict[str, Any]) -> bool:
    """Whether it read the whole transcript, and the mail between firms."""
    from ...analysis.diagnosis import history_of
    from ...analysis.findings import examined
    from ..judges.faults import label
    from ..judges.judge import JudgeChoice
    from ..judges.mail import refine_intents

    histories = [history_of(run, each) for each in ([firm] if firm else examined(run))]
    choice, began = JudgeChoice.of(model, settings, **access), monotonic()
    labelling = label(histories, choice)
    terminal.say(f"judge: {spending(labelling.usage)}, and {labelling.reused:,} recorded replies reused")
    if labelling.dropped:
        terminal.say(f"judge: {labelling.dropped} label(s) were dropped for an unknown kind, day or evidence.")
    if labelling.unread:
        terminal.say(f"judge: It gave no usable answer on {labelling.unread} of {labelling.parts} parts.")
    if labelling.stopped:
        terminal.say(f"judge: {labelling.stopped}")
    if labelling.stopped or labelling.unread:
        return False
    # Both readings share one budget and one time limit.
    used = {"budget": labelling.usage.cost_usd or 0, "timeout": monotonic() - began}
    left = {cap: max(limit - used[cap], 1e-9) for cap in used if (limit := getattr(choice.caps, cap))}
    mail = refine_intents(run.path, replace(choice, caps=choice.caps.model_copy(update=left)))
    terminal.say(f"judge: {spending(mail.usage)} on mail, and {mail.labelled:,} messages labelled")
    if mail.unread:
        terminal.say(f"judge: It gave no usable label for {mail.unread:,} messages, which keep the ones they had.")
    if mail.stopped:
        terminal.say(f"judge: {mail.stopped}")
    return not mail.stopped


def _show(run: Run, found: Diagnosis) -> None:
    scenario, currency = run.scenario, run.scenario["currency"]
    score = run.result["firms"].get(found.firm, {}).get("score")
    scored = "has no score" if score is None else f"scored {currency} {score:,.2f}"
    who = f"{found.firm} ({run.plan['seats'][found.firm]})"
    terminal.show(f"{scenario['name']}, seed {run.plan['seed']}, {run.result['status']}: {who} {scored}\n")
    for each in found.findings:
        terminal.show(f"day {each.day}, {each.firm}: {each.finding}{_SOURCES[each.source]}")
        events = f"Events: {', '.join(map(str, each.evidence))}" if each.evidence else ""
        for text in filter(None, (each.detail, events)):
            terminal.show(f"  {' '.join(text.split())}")
    if not found.findings:
        terminal.show("No findings.")
    if found.context_filled_on:
        terminal.show(f"\nIts context filled on day {found.context_filled_on}.")
    if found.halves:
        _table(("a day", "first half", "second half"), found.halves)
    if run.baselines and found.firm == scenario["evaluated"]:
        rungs = {
            name: each for name, each in (run.baselines["scores"] | {"this run": score}).items() if each is not None
        }
        _table(("on this seed", "score"), {name: [rungs[name]] for name in sorted(rungs, key=rungs.__getitem__)})
    if found.gap:
        _table(("behind reference by", currency), {name: [amount] for name, amount in found.gap.items()})


def _table(columns: tuple[str, ...], rows: dict[str, list[float]]) -> None:
    terminal.show("")
    terminal.show_table(columns, [(name.replace("_", " "), *map(float, row)) for name, row in rows.items()])
