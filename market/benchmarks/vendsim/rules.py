"""The `[vendsim]` table of a scenario."""

from ...schema import Extension


class VendsimRules(Extension):
    pass
