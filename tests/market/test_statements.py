"""The patterns that find statements in letters. tests/analysis/test_claims.py has whole letters and their verdicts."""

import ast
import inspect
import re
from itertools import pairwise

import pytest

from vendmarket.market.mail.reading.tokens import Vocabulary
from vendmarket.market.mail.statements import amounts, cues, dealings, goods, letter, payments, promises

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
