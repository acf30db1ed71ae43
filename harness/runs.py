"""Running a scenario from start to finish."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..market.schema import validated
from . import episode, seats
from .cast import Cast
from .models.access import Access
from .models.gateway import ModelGateway, check_models
from .models.meter import Usage
from .plan import ByFirm, Plan, by_firm, load_scenario, read_prompts, without_provider_options
from .record import RESULT, Record
from .result import RunResult, result_of
from .seats import SeatChoice


@dataclass(frozen=True, slots=True)
class Progress:
    day: int
    days: int
    cash: float
    """The evaluated firm's."""
    usage: Usage


def run(
    scenario: str | Path,
    seat: ByFirm[SeatChoice] = None,
    seed: int = 1,
    days: int | None = None,
    out: str | Path | None = None,
    *,
    prompt: ByFirm[str | Path | Sequence[str | Path]] = None,
    set: Mapping[str, Any] | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> RunResult:
    """Play a scenario and write its run folder, as `vendmarket run` does. Bad input raises InputError."""
    world = load_scenario(scenario, days, set)
    choices: dict[str, SeatChoice] = dict.fromkeys(world.firms, "reference") | by_firm(world, seat, "--seat")
    names = {firm: seats.label(choice) for firm, choice in choices.items()}
    public = without_provider_options(world)
    fields = {"scenario": public, "scenario_hash": public.hash, "seed": seed, "seats": names}
    plan = validated(Plan, fields | {"prompts": read_prompts(world, prompt)}, "run")

    cast, access = Cast(plan, world, choices), Access.of(api_base, api_key_env)
    check_models(cast.models(), access)
    with Record.create(out, plan) as record:
        gateway = ModelGateway(access, record.write_call)
        market, drivers = cast.open(gateway)

        def report() -> None:
            if on_progress:
                on_progress(
                    Progress(
                        market.clock.day, world.days, market.firms[world.evaluated].books.cash / 100, gateway.usage
                    )
                )

        stop = episode.play(market, drivers, record, report)
        result = result_of(plan, market, stop, record.digest, gateway.usage)
        record.replace(RESULT, result.model_dump_json(indent=1))
    return result.model_copy(update={"path": record.folder})
