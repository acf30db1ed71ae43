"""Starting and resuming a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...analysis.comparison.conditions import ADJUSTABLE
from ...analysis.records.folders import RESULT, Run
from ...market.config.validation import validated
from ...market.errors import InputError
from ...scenarios import Scenario
from ..episode.loop import Progress, RunHooks, RunResources, play_episode
from ..models.access import Access
from ..outside.remote import Remote
from ..plan.build import amended_scenario, resources_for, seat_fields
from ..plan.loaded import LoadedScenario
from ..plan.prompts import read_prompts
from ..plan.scenario import ByFirm, by_firm
from ..plan.schema import Caps, Plan
from ..plan.seats import SeatChoice, label
from ..record.folder import Diverged, Record, read_plan
from ..record.plugins import other_plugin_version
from ..record.result import RunResult
from ..termination import FINAL

type Prompts = ByFirm[str | Path | Sequence[str | Path]]
type OnProgress = Callable[[Progress], None] | None
type OnPlan = Callable[[Plan], None]
"""Called with the plan after it has passed every check, and before any model is called."""


def run(
    scenario: str | Path,
    seat: ByFirm[SeatChoice] = None,
    seed: int = 1,
    days: int | None = None,
    out: str | Path | None = None,
    *,
    prompt: Prompts = None,
    set: Mapping[str, Any] | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    on_progress: OnProgress = None,
    _on_plan: OnPlan = lambda plan: None,
) -> RunResult:
    """Play a scenario and write its run folder, as `vendmarket run` does. Bad input raises InputError."""
    access = {"api_base": api_base, "api_key_env": api_key_env, "budget": budget, "timeout": timeout}
    plan, resources = prepare_run(scenario, seat=seat, seed=seed, days=days, prompt=prompt, set=set, **access)
    _on_plan(plan)
    with Record.create(out, plan) as record:
        return play(plan, record, resources, RunHooks(on_progress))


def prepare_run(
    scenario: str | Path | LoadedScenario,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    **options: Any,
) -> tuple[Plan, RunResources]:
    """Plan a run from `plan_run`'s options, load its Python policies, and check its models and keys."""
    plan, world, choices = plan_run(scenario, **options)
    return plan, resources_for(plan, world, choices, Access.of(api_base, api_key_env))


def plan_run(
    scenario: str | Path | LoadedScenario,
    seat: ByFirm[SeatChoice] = None,
    seed: int = 1,
    days: int | None = None,
    remote: str | None = None,
    prompt: Prompts = None,
    set: Mapping[str, Any] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
) -> tuple[Plan, Scenario, dict[str, SeatChoice]]:
    """The plan, its scenario with the provider options, and who plays each firm. It needs no key.

    With `remote`, an outside agent plays the seats whose policy has that name, or else the evaluated firm's.
    A scenario that is loaded already has its `days` and `set`.
    """
    source = scenario if isinstance(scenario, LoadedScenario) else LoadedScenario(scenario, days, set)
    world = source.drawn(seed)
    given = by_firm(world, seat, "--seat")
    if remote:
        firms = [firm for firm, choice in given.items() if label(choice) == remote]
        if not firms and world.evaluated in given:
            raise InputError(f"--seat: No firm is left for an outside agent. Name one, as --seat FIRM={remote}.")
        given |= {firm: Remote(remote) for firm in firms or [world.evaluated]}
    choices: dict[str, SeatChoice] = dict.fromkeys(world.firms, "reference") | given
    fields = source.origin | {"seed": seed, "caps": {"budget": budget, "timeout": timeout}}
    plan = validated(Plan, seat_fields(world, choices, read_prompts(world, prompt)) | fields, "run")
    return plan, world, choices


def resume(
    path: str | Path,
    seat: ByFirm[SeatChoice] = None,
    *,
    set: Mapping[str, Any] | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    on_progress: OnProgress = None,
    _on_plan: OnPlan = lambda plan: None,
) -> RunResult:
    """Replay a run's record and go on from its end. `seat` names each Python policy again."""
    folder = Path(path).expanduser()
    read_plan(folder)
    if result := final_result(folder):
        return result
    with Record(folder, writable=True) as record:
        # Read again, since another process may have held the folder until now.
        plan = read_plan(folder)
        if result := final_result(folder):
            return result
        world = amended_scenario(plan, set or {}, may_change=[f"llm.{key}" for key in ("extra", *ADJUSTABLE)])
        plan.set_scenario(world)
        plan.caps = changed_caps(plan.caps, budget, timeout, "resume")
        resources = resources_for(plan, world, by_firm(world, seat, "--seat"), Access.of(api_base, api_key_env))
        Run(folder.name, folder).check_scenario()
        _on_plan(plan)
        return play(plan, record, resources, RunHooks(on_progress))


def changed_caps(caps: Caps, budget: float | None, timeout: float | None, command: str) -> Caps:
    given = {name: cap for name, cap in (("budget", budget), ("timeout", timeout)) if cap is not None}
    return validated(Caps, caps.model_dump() | given, command)


def final_result(folder: Path) -> RunResult | None:
    """The stored result if the run is over, or None if it can be resumed."""
    stored = Run(folder.name, folder)
    if stored.result["status"] not in FINAL:
        return None
    stored.check_digest()
    return validated(RunResult, stored.result | {"path": folder}, str(folder / RESULT))


def play(plan: Plan, record: Record, resources: RunResources, hooks: RunHooks) -> RunResult:
    with explaining_divergence(plan, record.folder):
        return play_episode(plan, record, resources, hooks)


@contextmanager
def explaining_divergence(plan: Plan, folder: Path) -> Iterator[None]:
    try:
        yield
    except Diverged as difference:
        made_by = plan.attempts[-1].versions if plan.attempts else plan.versions
        commit = f" (commit {made_by['commit']})" if made_by.get("commit") else ""
        raise InputError(
            f"{folder}: The run cannot go on, because its record does not replay. {difference} "
            + (other_plugin_version(folder) or f"It was made by vendmarket {made_by.get('vendmarket')}{commit}.")
        ) from None
