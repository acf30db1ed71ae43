import re
from importlib.metadata import version

from support.command import ROOT, printed


def test_the_command_the_package_and_the_changelog_name_one_version():
    [newest, *_] = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    assert printed("--version") == f"vendmarket {newest}\n"
    assert version("vendmarket") == newest
    assert f"version: {newest}\n" in (ROOT / "CITATION.cff").read_text()
