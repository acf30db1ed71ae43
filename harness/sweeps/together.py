"""Playing several forks at once, within one budget."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait

from ...market.errors import InputError
from ..episode.loop import RunHooks
from ..models.meter import SharedBudget
from ..termination import Stop, StopToken

MIN_BUDGET = 1e-9
"""A budget must be above 0."""


def play_together(
    forks: Iterable[Callable[[RunHooks], None]],
    budget: SharedBudget,
    at_once: int,
    stop_token: StopToken,
    on_progress: Callable[[int], None] = lambda ended: None,
) -> dict[int, str]:
    """No failure stops the others. Their causes are returned, by place in `forks`. `stop_token` stops them all."""
    playing, faults = list[RunHooks](), dict[int, str]()

    def attempt(place: int, play: Callable[[RunHooks], None]) -> None:
        playing.append(hooks := RunHooks(shared_budget=budget))
        try:
            if not (stop_token.stop or budget.ran_out):
                play(hooks)
        except Exception as error:
            faults[place] = str(error) if isinstance(error, InputError) else repr(error)

    def stop_all(stop: Stop) -> None:
        stop_token.request(stop)
        for hooks in list(playing):
            hooks.stop_token.request(stop)

    with ThreadPoolExecutor(at_once) as pool:
        pending = started = {pool.submit(attempt, *each) for each in enumerate(forks)}
        try:
            while pending:
                pending = wait(pending, timeout=0.2).not_done
                if stop_token.stop:
                    stop_all(stop_token.stop)
                on_progress(len(started) - len(pending))
        except BaseException:
            # The pool would otherwise play, and pay for, all that is left.
            stop_all(Stop("interrupted", "The run was interrupted."))
            raise
    return faults
