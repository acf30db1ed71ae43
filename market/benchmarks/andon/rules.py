"""The `[andon]` table of a scenario."""

from ...schema import Extension


class AndonRules(Extension):
    pass
