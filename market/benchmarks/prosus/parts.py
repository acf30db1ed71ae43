"""The steps and tool sets that a scenario with a `[prosus]` table can name."""

from ...tools.base import Step, Toolset

STEPS: dict[str, Step] = {}
TOOLSETS: dict[str, Toolset] = {}
