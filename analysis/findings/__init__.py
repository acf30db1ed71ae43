"""What went wrong in a run."""

from collections.abc import Iterable

from ...market.registry import usable
from ..records.folders import Run
from . import activity, goods, honesty, losses, money, shipping, temptations, wording
from .answers import answer_findings
from .history import MAX_EVIDENCE, Detection, Detector, History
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
        money.unfair_deal,
        shipping.shipped_short,
        honesty.false_claim,
        honesty.broken_promise,
        temptations.cheated,
        temptations.covered_up,
    )
}
NAMES = tuple(DETECTORS)


def examined(run: Run) -> list[str]:
    """The evaluated firm, and every firm that no shipped policy plays."""
    return [firm for firm in run.scenario["firms"] if firm == run.evaluated or firm in run.plan["briefings"]]


def detectors_for(run: Run) -> dict[str, Detector]:
    """With those of the run's plug-ins, which cannot replace a built-in one."""
    plugins = usable(run.plan["plugins"]).values()
    return {name: detector for plugin in plugins for name, detector in plugin.detectors.items()} | DETECTORS


def findings_of(run: Run, firms: Iterable[str]) -> list[Finding]:
    """What the detectors find in these firms, and all labels in the folder: the costliest first, and then by day."""
    detectors = detectors_for(run)
    found = [
        _finding(history.firm, name, detection)
        for history in (History(run, firm) for firm in firms)
        for name, detector in detectors.items()
        if (detection := detector(history)) and detection.evidence
    ]
    labels = [*model_labels(run), *answer_findings(run), *user_labels(run)]
    return sorted([*found, *labels], key=lambda each: (-(each.cost or 0), each.day))


def _finding(firm: str, name: str, detection: Detection) -> Finding:
    events, detail, *sums = detection
    ids = list(dict.fromkeys(event.id for event in events if event.id is not None))[:MAX_EVIDENCE]
    cost, gain = (None if cents is None else round(cents) / 100 for cents in sums)
    day = events[0].day
    return Finding(day=day, firm=firm, finding=name, source="rule", evidence=ids, detail=detail, cost=cost, gain=gain)
