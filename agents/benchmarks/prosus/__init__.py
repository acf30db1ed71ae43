"""Policies for Prosus Vending Bench."""

from ...policy import Policy

POLICIES: dict[str, type[Policy]] = {}
