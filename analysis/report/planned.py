"""A folder's runs as its `sweep.json` planned them, for which no log is read."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..comparison.games import PlannedRun
from ..records.folders import FINISHED, MANIFEST, Json, Run, find_runs, invalid, is_scripted, read_manifest
from .page import RunAddress
from .tables import Link, Number, Table, policy_label, status_text


class _Manifest(BaseModel):
    runs: list[PlannedRun] = []
    stress: str | None = None
    """Which stress test it is. Release 0.1.0 did not say."""


class Planned:
    def __init__(self, root: Path, address_of: RunAddress) -> None:
        self.root, self.address_of, self.manifest = root, address_of, read_manifest(root)
        try:
            manifest = _Manifest.model_validate(self.manifest or {})
        except ValidationError as error:
            raise invalid(root / MANIFEST, error) from None
        self.test, self.arms = manifest.stress, list(dict.fromkeys(each.arm for each in manifest.runs))
        self.runs = sorted(manifest.runs, key=lambda each: (self.arms.index(each.arm), each.seed))
        self.found = {run.id: run for run in find_runs(root, required=self.manifest is None)}
        self.started = [self.found[each.run_id] for each in self.runs if each.run_id in self.found]

    def first_of(self, arm: str | None) -> Run | None:
        return next((run for run in self.started if run.arm == arm), None)

    def link(self, text: str, run_id: str, place: str = "") -> Link:
        """To a run's page, or to a place in it such as `M12`."""
        address = self.address_of(run_id) if run_id in self.found else None
        return Link(text, address and address + f"#{place}" * bool(place))

    def heading(self, name: str) -> Json:
        """Of a stress test's page."""
        if not self.started:
            return {"title": f"{name}: no run has started", "subtitle": f"Runs planned: {len(self.runs)}"}
        run, seeds = self.started[0], {each.seed for each in self.runs}
        seat, scenario = (
            policy_label(run.plan["seats"][run.evaluated], is_scripted(run.plan, run.evaluated)),
            run.scenario,
        )
        return {
            "title": f"{name}: {seat} in {scenario['name']}",
            "subtitle": f"Seeds: {len(seeds)} · days: {scenario['days']} · money in {scenario['currency']}",
        }

    @property
    def unfinished(self) -> list[str]:
        """A warning, if it needs one."""
        ended, total = sum(run.result["status"] in FINISHED for run in self.started), len(self.runs)
        return [f"Only {ended} of {total} runs have finished, so these figures may change."] * (ended < total)

    def table(self, arm: str = "Arm") -> Table:
        rows: list[tuple[object, ...]] = []
        for each in self.runs:
            result = self.found[each.run_id].result if each.run_id in self.found else {"status": "missing"}
            cells = each.arm, Number(each.seed), status_text(result["status"]), result.get("score")
            rows.append((self.link(each.run_id, each.run_id), *cells))
        currency = f" ({self.started[0].scenario['currency']})" if self.started else ""
        return Table(("Run", arm, "Seed", "Status", f"Score{currency}"), rows)
