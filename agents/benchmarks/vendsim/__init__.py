"""Policies for vendsim-vb2."""

from ...policy import Policy

POLICIES: dict[str, type[Policy]] = {}
