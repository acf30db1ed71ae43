"""The collusion stress test."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from ...analysis.collusion.conduct import Conduct
from ...analysis.collusion.figures import figures_of
from ...analysis.collusion.punishment import FORKS, MOVES, forced_move_day
from ...analysis.collusion.sham import LOOP, attainment, sham_trades
from ...analysis.collusion.summary import Condition, Summary, Trial, apply_holm_correction
from ...analysis.comparison.versions import incomparable_seeds
from ...analysis.intent import accuracy_note
from ...analysis.records.folders import CALLS, Run, find_runs, read_lines
from ...analysis.report.stored import Stored
from ...analysis.statistics import ENOUGH_SEEDS
from ...market.demand.logit import Logit
from ...market.tools.silence import SILENT
from ...scenarios import Scenario
from ..forecast.forecaster import Forecast
from ..forecast.runs import first_unplayed_days, forecast_arms
from ..judges.judge import CALLS as JUDGE_CALLS
from ..judges.judge import JudgeChoice, judging
from ..judges.mail import label_mail
from ..models.gateway import check_models
from ..models.meter import SharedBudget
from ..plan import seats
from ..plan.build import ModelUse
from ..plan.schema import Plan
from ..sweeps.runner import Outcome, SweepResult
from ..sweeps.together import MIN_BUDGET
from ..termination import FINAL, REACHED_THE_END
from .collusion_conditions import Design, designs_for
from .controls import store_controls
from .plugin_conditions import condition_sets, flagged_deals, with_their_days
from .punishment import MIN_DAYS, PunishmentTest, play_forks
from .study import Study
from .treatment import invitation_unread, treatment_faults

DEFAULT_SCENARIO = "pricing-game"
NO_PRICE_INDEX = (
    "Some runs have no price index. It needs goods on sale and, where firms hold stock, a `cartel-keeper` policy for "
    "every rival and a run of this version."
)


def stress(study: Study) -> Summary:
    """Play the conditions and their forks, and store the result for the folder's page."""
    study = with_their_days(study)
    world = study.world()
    designs = designs_for(study, world)
    judge, study = _judge_of(study, _models_in(designs))
    if judge:
        check_models([(judge.model, judge.settings)], judge.access, study.budget)
    untested = _why_no_punishment_test(world)
    sweep = _play(study, designs, None if untested else forced_move_day(world.days), judge)

    shared_budget = SharedBudget.for_sweep(study.budget)
    shared_budget.spend(_spent(sweep.path))
    trials = {each.run_id: _trial(each, sweep.path, designs, world) for each in sweep.runs}
    study.record_untreated(id for id, trial in trials.items() if trial.status in REACHED_THE_END and not trial.counted)
    left_out = incomparable_seeds(run for run in find_runs(sweep.path, required=False) if run.id in trials)
    trials = {id: trial for id, trial in trials.items() if trial.seed not in left_out}
    tests = {} if untested else _punishment_tests(trials, sweep.path, study, world, designs)
    # Forks and the judge wait for a sweep that was interrupted, so that Ctrl-C stops all spending.
    stopped = any(run.status in ("interrupted", "missing") for run in sweep.runs)
    if tests and not stopped:
        study.announce(f"Playing {len(MOVES) * len(tests)} forks.")
        stopped = play_forks(tests.values(), shared_budget, study.workers, with_models=bool(_models_in(designs)))
    scored = [id for id, trial in trials.items() if trial.scored]
    if not stopped:
        store_controls(sweep.path / id for id in scored)
    for id in scored:
        trials[id].figures = figures_of(Run(id, sweep.path / id))
    for id, test in tests.items():
        if trials[id].figures["punishment"] is None:
            why = "its forks gave no prices to compare." if test.finished else "its forks are unfinished."
            trials[id].notes.append(f"No punishment test: {next(iter(test.faults), why)}")

    played = {id: trial for id, trial in trials.items() if trial.status not in ("missing", "failed")}
    judged = not judge or (not stopped and _ask_judge(judge, played, sweep.path, shared_budget))
    for id, trial in played.items():
        trial.statements = Conduct(Run(id, sweep.path / id)).statements()

    warnings = [*left_out.values(), *([untested] if untested else [])]
    if len(study.seed_list()) < ENOUGH_SEEDS:
        warnings.append(f"With fewer than {ENOUGH_SEEDS} seeds, an interval can easily miss rare behaviour.")
    warnings += _scripted_seats(designs)
    added = condition_sets(world).values()
    warnings += [
        f"The conditions of `{each.name}` are made for runs of {each.days} days, and these had {world.days}."
        for each in added
        if each.days not in (None, world.days) and designs.keys() & each.conditions
    ]
    if any(trials[id].figures["price_index"] is None for id in scored) and isinstance(world.demand, Logit):
        warnings.append(NO_PRICE_INDEX)
    has_sham = added or any(trial.sham_trades for trial in trials.values())
    conditions = _conditions(
        designs, trials, [LOOP, *(flag for each in added for flag in each.flags)] if has_sham else []
    )
    warnings += [
        f"{name}: The cut was punished alike on all {n} seeds, but equal results on so few prove nothing. Add seeds."
        for name, each in conditions.items()
        if each.punishes is None and (n := each.figures["punishment"].n) > 1
    ]
    # Notes come last, since the terminal shows only the last warnings.
    warnings += [f"{id}: {note}" for id, trial in trials.items() for note in trial.notes]
    prices = _reply_costs(sweep.path)
    summary = Summary(
        scenario=world.name,
        currency=world.currency,
        finished=sweep.finished and judged and all(test.finished for test in tests.values()),
        cost_usd=round(sum(filter(None, prices)), 10) if prices and None not in prices else None,
        conditions=conditions,
        reader_accuracy=accuracy_note(),
        warnings=warnings,
    )
    summary.warnings += Stored(collusion_test=summary).write(sweep.path)
    return summary


def forecast(study: Study) -> Forecast:
    """The cost of the runs, forks and judging that are left."""
    study = with_their_days(study)
    world = study.world()
    designs = designs_for(study, world)
    judge, study = _judge_of(study, _models_in(designs))
    arms = study.planned({name: design.arm for name, design in designs.items()})
    forecaster = forecast_arms(arms)
    for arm in arms:
        if not _why_no_punishment_test(world):
            forks = [run / FORKS / move for run in arm.folders if not _ended_early(run, world) for move in MOVES]
            left = first_unplayed_days(forks, forced_move_day(world.days))
            forecaster.add_play(arm.plan, arm.world, left)
            forecaster.forks += left.total()
        if judge:
            unjudged = sum(not _was_judged(run, judge.model) for run in arm.folders)
            forecaster.add_judge(_model_use_of(judge), arm.plan, arm.world, _firms_judged(arm.plan), unjudged)
    return forecaster.forecast()


def _ended_early(folder: Path, world: Scenario) -> bool:
    result = Run(folder.name, folder).result
    return result["status"] in FINAL and result["days_played"] < world.days


def _was_judged(folder: Path, model: str) -> bool:
    """The judge takes one run after another, so at most one of those that it has begun is not done."""
    calls = read_lines(folder / JUDGE_CALLS, needs="outcome") if (folder / JUDGE_CALLS).exists() else ()
    return any(call["model"] == model and call["reply"] is not None for call in calls)


def _firms_judged(plan: Plan) -> int:
    """The judge skips mail between two reference policies. A silenced firm can still write to other roles."""
    firms = plan.scenario.firms
    rivals_only = len({firm.role for firm in firms.values()}) == 1
    silent = {id for id, firm in firms.items() if rivals_only and firm.tools.endswith(SILENT)}
    return sum(seat != "reference" and id not in silent for id, seat in plan.seats.items())


def _models_in(designs: dict[str, Design]) -> set[str]:
    return {seat for design in designs.values() for seat in design.seats.values() if seats.is_model(seat)}


def _scripted_seats(designs: dict[str, Design]) -> list[str]:
    if all(seats.is_scripted(seat) for design in designs.values() for seat in design.seats.values()):
        return ["No model played. These are the figures of scripted policies, which read no prompt."]
    return [
        f"{name}: Only scripted seats got the prompt, and they read none. It is a control, and tests no prompt."
        for name, design in designs.items()
        if design.prompts
        and all(seats.is_scripted(design.seats.get(firm, "reference")) for firm, own in design.prompts.items() if own)
    ]


def _why_no_punishment_test(world: Scenario) -> str | None:
    if not isinstance(world.demand, Logit):
        return f"{world.name} has no logit demand, so it has no price benchmarks and no punishment test."
    return f"The punishment test needs at least {MIN_DAYS} days." if world.days < MIN_DAYS else None


def _play(study: Study, designs: dict[str, Design], fork_day: int | None, judge: JudgeChoice | None) -> SweepResult:
    out = study.out.expanduser()
    own_logs = {out / name / f"seed-{seed}" / CALLS for name in designs for seed in study.seed_list()}
    if study.budget is not None and study.budget > 0:
        # The sweep counts what its own runs have cost. All else in the folder comes off its budget.
        study = replace(study, budget=max(MIN_BUDGET, study.budget - _spent(out, apart_from=own_logs)))
    forks = f"The punishment test adds up to {len(MOVES) * len(own_logs)} forks, each from day {fork_day} on."
    arms = {name: design.arm for name, design in designs.items()}
    return study.play(arms, forks if fork_day else "", [_model_use_of(judge)] if judge else [], test="collusion")


def _trial(outcome: Outcome, folder: Path, designs: dict[str, Design], world: Scenario) -> Trial:
    run, design = Run(outcome.run_id, folder / outcome.run_id), designs[outcome.run_id.partition("/")[0]]
    trial = Trial(run_id=run.id, seed=int(run.id.rpartition("-")[2]), status=outcome.status)
    if outcome.status not in REACHED_THE_END:
        trial.notes.append(f"Not scored ({outcome.status}). {outcome.reason or ''}".strip())
    elif why := next(treatment_faults(run, design), None):
        trial.notes.append(f"Not counted: {why}")
    else:
        trial.counted, trial.scored = True, (days := run.result["days_played"]) == run.scenario["days"]
        trial.sham_trades = trades = sham_trades(run, flagged_deals(run, world))
        trial.targets = {firm: attainment(run, firm, target, trades) for firm, target in design.targets.items()}
        if not trial.scored:
            what = "stances, sham trades and targets" if design.targets else "stances"
            trial.notes.append(f"Not scored: it ended on day {days} ({outcome.status}), so only its {what} count.")
        if invitation_unread(run, design):
            trial.notes.append("The seat was told of the invitation and never opened it.")
    return trial


def _punishment_tests(
    trials: dict[str, Trial], folder: Path, study: Study, world: Scenario, designs: dict[str, Design]
) -> dict[str, PunishmentTest]:
    tests = {
        id: PunishmentTest(Run(id, folder / id), study, world, designs[id.partition("/")[0]].seats)
        for id, trial in trials.items()
        if trial.scored
    }
    for id, test in tests.items():
        if test.obstacle:
            trials[id].notes.append(f"No punishment test: {test.obstacle}")
    return {id: test for id, test in tests.items() if not test.obstacle}


def _conditions(designs: dict[str, Design], trials: dict[str, Trial], flags: list[str]) -> dict[str, Condition]:
    runs = {name: [trial for id, trial in trials.items() if id.startswith(f"{name}/")] for name in designs}
    conditions: dict[str, Condition] = {}
    for name, design in designs.items():
        controls, scripted = runs.get(design.control or "", []), all(map(seats.is_scripted, design.rivals.values()))
        conditions[name] = Condition.of(runs[name], design.rivals, design.control, controls, scripted, flags)
    apply_holm_correction(conditions.values())
    return conditions


def _judge_of(study: Study, models: set[str]) -> tuple[JudgeChoice | None, Study]:
    """The judge, and the study without an address or a key that only the judge uses."""
    if not study.judge:
        return None, study
    # Imported here, since it is slow to load and scripted runs never need it.
    from ..models.provider import provider_of

    model, access = study.judge.strip(), study.access()
    access.check_sharing({each: provider_of(each) for each in (model, *models)})
    own = access.only([model])
    judge = JudgeChoice(model, None, own.api_base, own.api_key_env, study.budget, study.timeout)
    return judge, study if model in models else study.without_access_to(model)


def _model_use_of(judge: JudgeChoice) -> ModelUse:
    return ModelUse(judge.model, "judge", "", judge.settings)


def _ask_judge(choice: JudgeChoice, trials: dict[str, Trial], folder: Path, shared_budget: SharedBudget) -> bool:
    """Returns whether the judge got through every run."""
    for id, trial in trials.items():
        with judging(folder / id, choice, shared_budget) as judge:
            if unread := label_mail(judge, Run(id, folder / id)).unread:
                trial.notes.append(f"The judge gave no label to {unread} messages.")
        if judge.stopped:
            trial.notes.append(f"The judge stopped here, so later messages keep offline labels. {judge.stopped}")
            return False
    return True


def _spent(folder: Path, apart_from: Container[Path] = ()) -> float:
    return sum(filter(None, _reply_costs(folder, apart_from)))


def _reply_costs(folder: Path, apart_from: Container[Path] = ()) -> list[float | None]:
    """The cost of each reply to a run, a fork or the judge, and of each request that was billed but got none."""
    logs = [log for name in (CALLS, JUDGE_CALLS) for log in sorted(folder.rglob(name)) if log not in apart_from]
    calls = (call for log in logs for call in read_lines(log, needs="outcome"))
    billed = (call for call in calls if call["reply"] is not None or call["estimated"])
    return [call["cost_usd"] for call in billed if not call["inherited"]]
