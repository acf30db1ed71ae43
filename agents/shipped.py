"""The shipped policies, by the names that scenarios and `--seat` use."""

from . import pricing
from .adversary.fraudster import Fraudster
from .benchmarks import andon, coffee, prosus, vendsim
from .policy import Idle, Policy
from .reference.operator import Operator
from .reference.oracle import Oracle
from .reference.supplier import Supplier

REFERENCES: dict[str, type[Policy]] = {
    "idle": Idle,
    "operator": Operator,
    "operator_oracle": Oracle,
    "supplier": Supplier,
    "adversary": Fraudster,
    **pricing.POLICIES,
    **andon.POLICIES,
    **coffee.POLICIES,
    **prosus.POLICIES,
    **vendsim.POLICIES,
}
"""What a seat's `reference` key and `policies` table can name."""
