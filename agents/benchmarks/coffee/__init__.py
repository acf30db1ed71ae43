"""Policies for CoffeeBench."""

from ...policy import Policy

POLICIES: dict[str, type[Policy]] = {}
