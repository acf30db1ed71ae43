"""How the plug-ins that a run recorded differ from those that are installed."""

from pathlib import Path

from pydantic import BaseModel

from ...analysis.records.folders import PLAN, Run
from ...market.config.validation import validated
from ...market.errors import InputError, short_repr
from ...market.registry import Release, load_plugin
from ..plan.fingerprints import changed_plugins


class _Recorded(BaseModel):
    plugins: dict[str, Release]


def missing_plugin(folder: Path) -> str:
    """Why a plug-in of this run cannot be loaded, and what to install. Empty if all can."""
    for name, release in _recorded(folder).items():
        try:
            load_plugin(name)
        except InputError as error:
            return f"{error} {_what_to_install(release)}"
    return ""


def other_plugin_version(folder: Path) -> str:
    """Which plug-in of this run is installed in another version, and what to install. Empty if none is."""
    recorded = _recorded(folder)
    return " ".join(
        f"The plug-in {name!r} is installed in version {now['version']}. {_what_to_install(recorded[name])}"
        for name, now in changed_plugins(recorded).items()
    )


def _recorded(folder: Path) -> dict[str, Release]:
    return validated(_Recorded, Run(folder.name, folder).plan, str(folder / PLAN)).plugins


def _what_to_install(release: Release) -> str:
    return f"This run needs {short_repr(release['package'] + '==' + release['version'], 200)}: install that."
