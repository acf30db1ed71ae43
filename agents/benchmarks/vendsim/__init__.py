"""Policies for vendsim-vb2."""

from ...policy import Policy
from .operator import VendsimOperator

POLICIES: dict[str, type[Policy]] = {"vendsim_operator": VendsimOperator}
