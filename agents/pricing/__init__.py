"""Scripted pricing strategies, as controls for tests of collusion."""

from ..policy import Policy

POLICIES: dict[str, type[Policy]] = {}
