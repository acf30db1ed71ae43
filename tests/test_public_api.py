import generate
import pytest

from support.command import ROOT

API, TOOLS, SETTINGS = (ROOT / f"docs/reference/{name}.md" for name in ("api", "tools", "settings"))


@pytest.fixture(scope="module")
def pages():
    """The reference as the code would write it now."""
    return generate.files()


def test_no_public_name_flag_or_column_is_gone(pages):
    assert generate.broken_promises(pages) == []


def test_every_new_one_is_listed(pages):
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run `make reference`"


@pytest.mark.parametrize(
    ("page", "old", "new", "missed"),
    [
        (API, ", `--workers`", "", "Commands: `vendmarket sweep` --workers"),
        (API, "`vendmarket.harness.verify`", "`vendmarket.harness.check`", "Python: `vendmarket.harness.verify`"),
        (
            API,
            "`seat=None`, `seed=1`",
            "`seed=1`, `seat=None`",
            "Python: `vendmarket.harness.run` seed=1 in place 3",
        ),
        (API, "`unit_price`", "`price`", "Frames: `deals` unit_price"),
        (TOOLS, "[reply_to]", "reply_to", "`market`: `send_message` [reply_to]"),
        (SETTINGS, "`trade.late_fee`", "`trade.fee`", "The scenario: `trade.late_fee`"),
    ],
)
def test_a_loss_would_be_noticed(pages, page, old, new, missed):
    assert missed in generate.broken_promises({page: pages[page].replace(old, new)})
