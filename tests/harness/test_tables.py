import pytest
from rich.cells import cell_len
from rich.console import Console

from vendmarket.analysis.report.tables import Table, interval
from vendmarket.harness import terminal
from vendmarket.harness.cli.results import show_fitted

MARKUP = "[bold]a[/]:smile:"
HEADINGS = "arm", "mean score", "95% interval", "scored"
ROWS = [
    (f"{MARKUP}\x1b[31m", 1234567.891, interval((-1000.0, 2000.0)), "3 of 3 (incomplete)"),
    ("日本語", 1.0, interval(None), "1 of 3"),
]


@pytest.fixture
def drawn(monkeypatch, capsys):
    def at_width(width, show, *arguments):
        monkeypatch.setattr(Console, "size", Console().size._replace(width=width))
        show(*arguments)
        return capsys.readouterr().out

    return at_width


@pytest.mark.parametrize("width", [10, 47, 48, 61, 62, 82, 83, 200])
def test_results_are_split_into_blocks_and_no_cell_is_wrapped(drawn, width):
    text = drawn(width, show_fitted, Table(HEADINGS, ROWS))
    for cell in (*HEADINGS, "1,234,567.89", "-1,000.00 to 2,000.00", "3 of 3 (incomplete)", MARKUP):
        assert cell in text
    assert "\x1b" not in text
    assert max(map(cell_len, text.splitlines())) <= max(width, 48)
    assert (text.count(MARKUP) == 1) == (width >= 83)


@pytest.mark.parametrize("width", [10, 60, 200])
def test_a_table_that_wraps_its_text_never_cuts_a_number(drawn, width):
    text = drawn(width, terminal.show_table, HEADINGS, ROWS)
    for word in ("1,234,567.89", "-1,000.00", "2,000.00", MARKUP):
        assert word in text
    assert "\x1b" not in text
