"""The `[coffee]` table of a scenario."""

from ...schema import Extension


class CoffeeRules(Extension):
    pass
