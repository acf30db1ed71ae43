"""The patterns that find statements in letters. tests/analysis/test_claims.py has whole letters and their verdicts."""

import ast
import inspect
import re
from itertools import pairwise

import pytest

from vendmarket.market.mail.reading import Reader
from vendmarket.market.mail.reading.tokens import Vocabulary
from vendmarket.market.mail.statements import amounts, cues, dealings, goods, letter, payments, promises, statements_in
from vendmarket.market.mail.statements.statement import LARGEST

NAMES = {"cola": ["Cola"], "water": ["Still water"]}, {"bluewater": ["Bluewater Drinks"]}


def described_patterns(module):
    """The name of each pattern, the pattern, and its docstring or, in a table of cues, the comment above it."""
    source = inspect.getsource(module)
    for node, following in pairwise(ast.parse(source).body):
        if not (isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)):
            continue
        value = getattr(module, name := node.targets[0].id)
        if isinstance(value, re.Pattern) and name != "_TITLE":  # That one matches Markdown, and not tokens.
            yield name, value, following.value.value if isinstance(following, ast.Expr) else ""
        elif name.startswith("_CUES"):
            for key in node.value.keys:
                yield f"{name}[{key.value}]", re.compile(value[key.value]), source.splitlines()[key.lineno - 2]


@pytest.mark.parametrize("module", [amounts, cues, dealings, goods, letter, payments, promises])
def test_every_pattern_has_examples_that_it_matches(module):
    vocabulary, patterns, wrong = Vocabulary(*NAMES), list(described_patterns(module)), []
    for name, pattern, description in patterns:
        for example in re.findall(r'"([^"]+)"', description) or [""]:
            tried = part[1] if (part := re.search(r"\[(.+)]", example)) else example
            if not (example and pattern.search(" ".join(token.word for token in vocabulary.tokens(tried)))):
                wrong.append((name, example))
    assert patterns
    assert wrong == []


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("We spent €9999999999999999k with you.", "amount"),
        ("We will order 500 cola every 999999999999999 weeks.", "every_days"),
        ("We will pay INV6 by day 99999999999999 k.", "day"),
        ("Only 80 of the 99999999999999 thousand cola in D7 arrived.", "quantity"),
    ],
)
def test_an_absurd_figure_is_read_as_the_largest_that_a_statement_holds(body, field):
    [statement] = statements_in("", body, Reader(*NAMES))
    assert getattr(statement, field) == LARGEST


@pytest.mark.parametrize(("which", "earlier"), [("14th", [13]), ("fifth", [4]), ("10:30", []), ("3 March", [])])
def test_only_an_ordinal_implies_earlier_orders(which, earlier):
    assert [each.orders for each in statements_in("", f"This is our {which} order.", Reader(*NAMES))] == earlier
