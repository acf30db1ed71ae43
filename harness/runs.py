"""Starting a run, and going on with one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..analysis.comparison.conditions import ADJUSTABLE, differences, listed, treatment_of, world_of
from ..analysis.folders import PLAN, RESULT, Run
from ..market.errors import InputError
from ..market.schema import validated
from ..scenarios import Scenario, drawn
from .casting import amended, cast, means_for, own_players
from .episode import Episode, Means, Progress, Watch
from .models.access import Access
from .outside.remote import Remote
from .plan import ByFirm, Caps, Plan, by_firm, drawn_from, load_scenario, read_prompts
from .record import Diverged, Record, check_scenario, explained, read_plan, replace_file
from .result import RunResult
from .seats import SeatChoice, label
from .stops import FINAL
from .version import VERSION

type Prompts = ByFirm[str | Path | Sequence[str | Path]]
type OnProgress = Callable[[Progress], None] | None
type OnPlan = Callable[[Plan], None]
"""Is shown the plan once that has passed every check, and before any model is called."""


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
    plan, means = plan_run(scenario, seat, seed, days, prompt=prompt, set=set, **access)
    _on_plan(plan)
    with Record.create(out, plan) as record:
        return play(plan, record, means, Watch(on_progress))


def plan_run(
    scenario: str | Path,
    seat: ByFirm[SeatChoice],
    seed: int,
    days: int | None,
    *,
    remote: str | None = None,
    prompt: Prompts = None,
    set: Mapping[str, Any] | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
) -> tuple[Plan, Means]:
    """Seats whose policy is called `remote`, or else the evaluated firm's, get their calls from another thread."""
    plan, world, choices = plan_without_access(scenario, seat, seed, days, remote, prompt, set, budget, timeout)
    return plan, means_for(plan, world, own_players(plan, choices), Access.of(api_base, api_key_env))


def plan_without_access(
    scenario: str | Path,
    seat: ByFirm[SeatChoice],
    seed: int,
    days: int | None,
    remote: str | None = None,
    prompt: Prompts = None,
    set: Mapping[str, Any] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
) -> tuple[Plan, Scenario, dict[str, SeatChoice]]:
    """The plan, its scenario with the provider options, and who plays each firm. It needs no key."""
    source = load_scenario(scenario, days, set)
    world = drawn(source, seed)
    given = by_firm(world, seat, "--seat")
    if remote:
        firms = [firm for firm, choice in given.items() if label(choice) == remote]
        if not firms and world.evaluated in given:
            raise InputError(f"--seat: No firm is left for an outside agent. Name one, as --seat FIRM={remote}.")
        given |= {firm: Remote(remote) for firm in firms or [world.evaluated]}
    choices: dict[str, SeatChoice] = dict.fromkeys(world.firms, "reference") | given
    fields = {"seed": seed, "drawn_from": drawn_from(source), "caps": {"budget": budget, "timeout": timeout}}
    plan = validated(Plan, cast(world, choices, read_prompts(world, prompt)) | fields, "run")
    return plan, world, choices


def open_run(plan: Plan, out: str | Path | None) -> tuple[Plan, Record]:
    """A new run folder, or the one at `out` if that holds the same run, with the plan to go on by."""
    folder = None if out is None else Path(out).expanduser()
    if folder is None or not (folder / PLAN).exists():
        return plan, Record.create(out, plan)
    check_same_run(plan, folder)
    stored = read_plan(folder)
    kept = {key: getattr(stored, key) for key in ("attempts", "versions", "takeovers", "briefings", "tool_hashes")}
    kept["unsealed"] = plan.unsealed or stored.unsealed
    plan = plan.model_copy(update=kept | {"own_endpoints": sorted({*plan.own_endpoints, *stored.own_endpoints})})
    with ExitStack() as stack, explained(folder):
        record = stack.enter_context(Record(folder, writable=True))
        replace_file(folder / PLAN, plan.model_dump_json(indent=1))
        stack.pop_all()
    return plan, record


def check_same_run(plan: Plan, folder: Path) -> None:
    stored, remedy = read_plan(folder), "Use a new folder."
    if stored.played_by != [VERSION]:
        plan = plan.model_copy(update={"tool_hashes": stored.tool_hashes})
        remedy = f"Use a new folder. To go on with this run of {stored.played_by[0]}, use `vendmarket resume {folder}`."
    both = (each.model_dump(mode="json") for each in (stored, plan))
    old, new = (world_of(each) | treatment_of(each) | {"seed": each["seed"]} for each in both)
    if found := differences(old, new):
        raise InputError(f"{folder} holds a run of another experiment. It differs in {listed(found)}. {remedy}")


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
        world = amended(plan, set or {}, may_change=[f"llm.{key}" for key in ("extra", *ADJUSTABLE)])
        plan.use(world)
        plan.caps = changed_caps(plan.caps, budget, timeout, "resume")
        own = own_players(plan, by_firm(world, seat, "--seat"))
        means = means_for(plan, world, own, Access.of(api_base, api_key_env))
        check_scenario(folder)
        _on_plan(plan)
        return play(plan, record, means, Watch(on_progress))


def changed_caps(caps: Caps, budget: float | None, timeout: float | None, command: str) -> Caps:
    given = {name: cap for name, cap in (("budget", budget), ("timeout", timeout)) if cap is not None}
    return validated(Caps, caps.model_dump() | given, command)


def final_result(folder: Path) -> RunResult | None:
    """The result of a run that cannot go on."""
    stored = Run(folder.name, folder)
    if stored.result["status"] not in FINAL:
        return None
    stored.check_digest()
    return validated(RunResult, stored.result | {"path": folder}, str(folder / RESULT))


def play(plan: Plan, record: Record, means: Means, watch: Watch) -> RunResult:
    with explaining_divergence(plan, record.folder):
        return Episode(plan, record, means, watch).play()


@contextmanager
def explaining_divergence(plan: Plan, folder: Path) -> Iterator[None]:
    try:
        yield
    except Diverged as difference:
        made_by = plan.attempts[-1].versions if plan.attempts else plan.versions
        commit = f" (commit {made_by['commit']})" if made_by.get("commit") else ""
        raise InputError(
            f"{folder}: The run cannot go on, because its record does not replay. {difference} "
            f"It was made by vendmarket {made_by.get('vendmarket')}{commit}."
        ) from None
