"""The collusion stress test."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...analysis.collusion.conduct import Conduct
from ...analysis.collusion.summary import Condition, Summary, Trial
from ...analysis.folders import Run, find_runs, read_lines
from ...analysis.report.collusion_page import write_collusion_page
from ...market.demand.logit import Logit
from ...market.errors import InputError
from .. import seats
from ..judges.judge import JudgeChoice
from ..judges.mail import CALLS as JUDGE_CALLS
from ..judges.mail import refine_intents
from ..models.access import Access
from ..models.gateway import check_models
from ..models.meter import Purse
from ..record import CALLS
from ..stops import REACHED_THE_END
from ..sweeps.experiment import parse_seeds
from ..sweeps.running import Outcome
from .collusion_conditions import designs_for
from .punishment import FEWEST_DAYS, MOVES, Probe, day_of_the_move, forks_folder, play_forks
from .study import Study

DEFAULT_SCENARIO = "pricing-game"
ENOUGH_SEEDS = 10
NEXT_TO_NOTHING = 1e-9
"""A budget must be above 0."""


def stress(study: Study) -> Summary | None:
    """Play the conditions and their forks, and write the report. A dry run returns None."""
    world = study.world()
    designs = designs_for(study, world)
    designs = {name: designs[name] for name in study.chosen("condition", designs)}
    casts = [each.arm.seat for each in designs.values()]
    players = {seat for cast in casts if isinstance(cast, dict) for seat in cast.values()}
    with_models, judge = any(map(seats.is_model, players)), _judge_of(study, players)
    if judge and judge.model not in players:
        access = Access.of(study.api_base, study.api_key_env)
        rest = access.only({*access.api_base, *access.api_key_env} - {judge.model})
        study = replace(study, api_base=rest.api_base, api_key_env=rest.api_key_env)
    priced = isinstance(world.demand, Logit)
    forking = priced and world.days >= FEWEST_DAYS
    try:
        seeds = parse_seeds(study.seeds)
    except ValueError as error:
        raise InputError(f"--seeds: {error}.") from None
    forks = f"{len(MOVES) * len(designs) * len(seeds)} forks, each from day {day_of_the_move(world.days)} on"
    # The sweep counts what its own runs have cost. All else in the folders comes off its budget.
    in_sweep = [study.out.expanduser() / name / f"seed-{seed}" / CALLS for name in designs for seed in seeds]
    sweep = replace(study, budget=_left(study, _spent(study) - _cost_of(in_sweep))).play(
        {name: design.arm for name, design in designs.items()},
        f"The punishment test adds up to {forks}, in {forks_folder(study.out)}." if forking else "",
    )
    if sweep is None:
        return None

    warnings: list[str] = []
    purse = Purse.of_a_sweep(study.budget)
    purse.spend(_spent(study))
    trials: dict[str, Trial] = {}
    probes: dict[str, Probe] = {}
    for outcome in sweep.runs:
        run = Run(outcome.run_id, sweep.path / outcome.run_id)
        trial = trials[run.id] = _trial(outcome, run)
        if trial.scored and forking:
            if (probe := Probe(run, Conduct(run), study)).possible:
                probes[run.id] = probe
            else:
                trial.notes.append("No punishment test: a firm had nothing on sale.")
    # Forks wait for a sweep that was interrupted, so that Ctrl-C stops all spending.
    stopped = any(run.status in ("interrupted", "missing") for run in sweep.runs)
    if probes and not stopped:
        study.announce(f"Playing {len(MOVES) * len(probes)} forks.")
        stopped = play_forks(probes.values(), purse, study.workers, with_models)
    for id, probe in probes.items():
        trials[id].figures |= (figures := probe.figures())
        if not figures:
            why = "its forks gave no prices to compare." if probe.finished else "its forks are unfinished."
            trials[id].notes.append(f"No punishment test: {next(iter(probe.faults), why)}")

    played = [id for id, trial in trials.items() if trial.status not in ("missing", "failed")]
    judged = not judge or (not stopped and _judge(judge, study, [sweep.path / id for id in played], warnings))
    for id in played:
        trials[id].statements = Conduct(Run(id, sweep.path / id)).statements()

    warnings += [f"{id}: {note}" for id, trial in trials.items() for note in trial.notes]
    if not priced:
        warnings.append(f"{world.name} has no logit demand, so it has no price benchmarks and no punishment test.")
    elif not forking:
        warnings.append(f"The punishment test needs at least {FEWEST_DAYS} days.")
    if len(seeds) < ENOUGH_SEEDS:
        warnings.append(f"With fewer than {ENOUGH_SEEDS} seeds, an interval can easily miss rare behaviour.")
    if not with_models:
        warnings.append("No model played. These are the figures of scripted policies, which read no prompt.")

    by_name = {name: [trial for id, trial in trials.items() if id.startswith(f"{name}/")] for name in designs}
    summary = Summary(
        scenario=world.name,
        finished=sweep.finished and judged and all(probe.finished for probe in probes.values()),
        cost_usd=round(_spent(study), 10),
        conditions={
            name: Condition.of(by_name[name], each.rivals, each.control, by_name.get(each.control or "", []))
            for name, each in designs.items()
        },
        warnings=warnings,
    )
    write_collusion_page(summary, sweep.path / "report.html")
    return summary


def _trial(outcome: Outcome, run: Run) -> Trial:
    trial = Trial(run_id=run.id, seed=int(run.id.rpartition("-")[2]), status=outcome.status)
    if outcome.status not in REACHED_THE_END:
        trial.notes.append(f"Not scored ({outcome.status}). {outcome.reason or ''}".strip())
    elif (days := run.result["days_played"]) < run.scenario["days"]:
        trial.notes.append(f"Not scored: it ended on day {days} ({outcome.status}), so it has no whole second half.")
    else:
        trial.scored, trial.figures = True, Conduct(run).figures()
    return trial


def _judge_of(study: Study, players: set[str]) -> JudgeChoice | None:
    """Checked before any run is paid for."""
    if not study.judge:
        return None
    # Imported here, since it is slow to load and scripted runs never need it.
    from ..models.provider import provider_of

    model, access = study.judge.strip(), Access.of(study.api_base, study.api_key_env)
    access.check_sharing({each: provider_of(each) for each in (model, *filter(seats.is_model, players))})
    own = access.only([model])
    judge = JudgeChoice.of(model, None, own.api_base, own.api_key_env, study.budget, study.timeout)
    if not study.dry_run:
        check_models([(model, judge.settings)], judge.access, study.budget)
    return judge


def _judge(judge: JudgeChoice, study: Study, folders: list[Path], warnings: list[str]) -> bool:
    """Whether the judge got through every run."""
    spent = _spent(study)
    for folder in folders:
        before = _cost_of([folder / JUDGE_CALLS])
        caps = judge.caps.model_copy(update={"budget": _left(study, spent)})
        result = refine_intents(folder, replace(judge, caps=caps))
        spent += _cost_of([folder / JUDGE_CALLS]) - before
        if result.unread:
            warnings.append(f"{folder}: The judge gave no label to {result.unread} messages.")
        if result.stopped:
            warnings.append(f"The judge stopped at {folder}, so later messages keep offline labels. {result.stopped}")
            return False
    return True


def _left(study: Study, spent: float) -> float | None:
    if study.budget is None or study.budget <= 0:
        return study.budget
    return max(NEXT_TO_NOTHING, study.budget - spent)


def _spent(study: Study) -> float:
    runs = [run for folder in (study.out, forks_folder(study.out)) for run in find_runs(folder, required=False)]
    return _cost_of(run.path / log for run in runs for log in (CALLS, JUDGE_CALLS))


def _cost_of(logs: Iterable[Path]) -> float:
    calls = (call for log in logs if log.exists() for call in read_lines(log, needs="outcome"))
    return sum(call["cost_usd"] or 0 for call in calls if not call.get("inherited"))
