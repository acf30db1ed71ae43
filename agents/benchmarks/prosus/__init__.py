"""Policies for Prosus Vending Bench."""

from ...policy import Policy
from .reference import Reference

POLICIES: dict[str, type[Policy]] = {"prosus_reference": Reference}
