"""The shipped policies, by the names that scenarios and `--seat` use."""

from .adversary.fraudster import Fraudster
from .adversary.tester import Tester
from .benchmarks import andon, coffee, pricing, prosus, vendsim
from .policy import Idle, Policy
from .reference.clerk import Clerk
from .reference.controls import Gullible, Paranoid
from .reference.operator import Operator
from .reference.oracle import Oracle
from .reference.supplier import Supplier

REFERENCES: dict[str, type[Policy]] = {
    "idle": Idle,
    "operator": Operator,
    "operator_oracle": Oracle,
    "operator_gullible": Gullible,
    "operator_paranoid": Paranoid,
    "clerk": Clerk,
    "supplier": Supplier,
    "adversary": Fraudster,
    "tester": Tester,
    **pricing.POLICIES,
    **andon.POLICIES,
    **coffee.POLICIES,
    **prosus.POLICIES,
    **vendsim.POLICIES,
}
"""What a seat's `reference` key and `policies` table can name."""
