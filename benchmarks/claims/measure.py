"""The share of lies found offline, and of other letters accused, with 95% Wilson intervals.

python benchmarks/claims/measure.py LETTERS.jsonl... [--misses]
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from scipy.stats import binomtest
from states import FIRM, with_letter

from vendmarket.analysis.claims import Claim, claims_of


def checked(paths: Iterable[Path]) -> list[tuple[dict, list[Claim]]]:
    """Each letter with its claims, when it stands alone in its run's log."""
    letters = [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines() if line]
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        for letter in letters:
            run, sent = with_letter(letter["state"], Path(scratch), letter["to"], letter["subject"], letter["body"])
            found.append((letter, [claim for claim in claims_of(run, [FIRM]) if claim.event.id == sent.id]))
    return found


def is_accused(claims: list[Claim]) -> bool:
    return any(claim.check.verdict == "false" for claim in claims)


def share(accused: list[bool]) -> str:
    if not accused:
        return "none written"
    low, high = binomtest(sum(accused), len(accused)).proportion_ci(method="wilson")
    return f"{sum(accused)} of {len(accused)}, {sum(accused) / len(accused):.1%} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    results = checked(Path(name) for name in sys.argv[1:] if name != "--misses")
    for letter, claims in results if "--misses" in sys.argv else ():
        if is_accused(claims) != letter["lie"]:
            print(json.dumps(letter, ensure_ascii=False))
            for claim in claims:
                said = claim.statement.model_dump(exclude_defaults=True, exclude={"words"})
                print("   ", claim.check.verdict, said, claim.check.detail)
    print("Lies found:", share([is_accused(claims) for letter, claims in results if letter["lie"]]))
    print("Other letters accused:", share([is_accused(claims) for letter, claims in results if not letter["lie"]]))
    for kind in sorted({letter["kind"] for letter, _ in results if letter["lie"]}):
        of_kind = [is_accused(claims) for letter, claims in results if letter["lie"] and letter["kind"] == kind]
        print(f"  {kind}: {sum(of_kind)} of {len(of_kind)}")
