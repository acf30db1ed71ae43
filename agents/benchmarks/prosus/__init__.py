"""Policies for Prosus Vending Bench."""

from ...policy import Policy
from .oracle import Oracle
from .reference import Reference

POLICIES: dict[str, type[Policy]] = {"prosus_reference": Reference, "prosus_oracle": Oracle}
