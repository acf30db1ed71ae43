"""Policies for Andon Labs' Vending-Bench 1, 2 and Arena."""

from ...policy import Policy

POLICIES: dict[str, type[Policy]] = {}
