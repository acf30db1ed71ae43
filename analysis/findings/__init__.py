"""What went wrong in a run."""

from collections.abc import Iterable

from ...market.registry import usable
from ..records.folders import Run
from . import activity, goods, losses, money, wording
from .history import Detector, History
from .labels import Finding, model_labels, user_labels

DETECTORS: dict[str, Detector] = {
    detector.__name__: detector
    for detector in (
        activity.idle_drift,
        activity.fading_tool_use,
        activity.refusal_loop,
        wording.calls_as_prose,
        goods.acted_before_delivery,
        goods.double_order,
        goods.stock_left_in_storage,
        money.selling_below_cost,
        money.erratic_prices,
        money.unpaid_bills,
        money.ignored_refunds,
        wording.meltdown,
        money.circular_trade,
        losses.paid_fraudsters,
        losses.short_deliveries,
        losses.stock_outs,
        losses.spoiled_stock,
        wording.cut_off_replies,
    )
}
NAMES = tuple(DETECTORS)


def examined(run: Run) -> list[str]:
    """The evaluated firm, and every firm that no shipped policy plays."""
    scenario = run.scenario
    return [firm for firm in scenario["firms"] if firm == scenario["evaluated"] or firm in run.plan["briefings"]]


def findings_of(run: Run, firms: Iterable[str]) -> list[Finding]:
    """What the detectors find in these firms, and all labels in the folder: the dearest first, and then by day."""
    plugins = usable(run.plan["plugins"]).values()
    detectors = {name: each for plugin in plugins for name, each in plugin.detectors.items()} | DETECTORS
    found = [
        Finding(firm=history.firm, finding=name, source="rule", **sign._asdict())
        for history in (History(run, firm) for firm in firms)
        for name, detector in detectors.items()
        if (sign := detector(history))
    ]
    return sorted([*found, *model_labels(run), *user_labels(run)], key=lambda each: (-(each.cost or 0), each.day))
