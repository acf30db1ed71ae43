"""The `[prosus]` table of a scenario."""

from ...schema import Extension


class ProsusRules(Extension):
    pass
