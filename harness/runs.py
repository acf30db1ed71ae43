"""Starting a run, and going on with one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..analysis.conditions import ADJUSTABLE
from ..analysis.folders import Run
from ..market.errors import InputError
from ..market.schema import validated
from ..scenarios import drawn
from .casting import amended, cast, means_for, own_players
from .episode import Episode, Means, Progress, Watch
from .models.access import Access
from .plan import ByFirm, Caps, Plan, by_firm, drawn_from, load_scenario, read_prompts
from .record import RESULT, Diverged, Record, read_plan
from .result import RunResult
from .seats import SeatChoice
from .stops import FINAL

type Prompts = ByFirm[str | Path | Sequence[str | Path]]
type OnProgress = Callable[[Progress], None] | None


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
) -> RunResult:
    """Play a scenario and write its run folder, as `vendmarket run` does. Bad input raises InputError."""
    source = load_scenario(scenario, days, set)
    world = drawn(source, seed)
    choices: dict[str, SeatChoice] = dict.fromkeys(world.firms, "reference") | by_firm(world, seat, "--seat")
    fields = cast(world, choices, read_prompts(world, prompt)) | {
        "seed": seed,
        "drawn_from": drawn_from(source),
        "caps": {"budget": budget, "timeout": timeout},
    }
    plan = validated(Plan, fields, "run")
    means = means_for(plan, world, own_players(plan, choices), Access.of(api_base, api_key_env))
    with Record.create(out, plan) as record:
        return play(plan, record, means, Watch(on_progress))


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
) -> RunResult:
    """Replay a run's record and go on from its end. `seat` names each Python policy again."""
    folder = Path(path).expanduser()
    read_plan(folder)
    with Record(folder, writable=True) as record:
        plan = read_plan(folder)
        if result := final_result(folder):
            return result
        world = amended(plan, set or {}, may_change=[f"llm.{key}" for key in ("extra", *ADJUSTABLE)])
        plan.use(world)
        caps = {
            "budget": plan.caps.budget if budget is None else budget,
            "timeout": plan.caps.timeout if timeout is None else timeout,
        }
        plan.caps = validated(Caps, caps, "resume")
        own = own_players(plan, by_firm(world, seat, "--seat"))
        return play(plan, record, means_for(plan, world, own, Access.of(api_base, api_key_env)), Watch(on_progress))


def final_result(folder: Path) -> RunResult | None:
    """The result of a run that cannot go on."""
    stored = Run(folder.name, folder).result
    return validated(RunResult, stored | {"path": folder}, str(folder / RESULT)) if stored["status"] in FINAL else None


def play(plan: Plan, record: Record, means: Means, watch: Watch) -> RunResult:
    try:
        episode = Episode(plan, record, means, watch)
        if plan.caps.budget and episode.meter.unpriced:
            raise InputError(
                "--budget: Earlier replies in this run had no price, so a budget for the whole cannot be kept."
            )
        return episode.play()
    except Diverged as difference:
        made_by = plan.attempts[-1].versions if plan.attempts else plan.versions
        raise InputError(
            f"{record.folder}: The run cannot go on, because its record does not replay. {difference} "
            f"It was made by vendmarket {made_by.get('vendmarket')} (commit {made_by.get('commit')})."
        ) from None
