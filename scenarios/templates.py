"""Jinja for templates from strangers: they can run no code, read no file, and use only so much time and memory."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from ..market.clock import time_of_day

MAX_CHARACTERS = 200_000
MAX_LOOP_TURNS = 20_000
_METHODS = ("items", "keys", "values", "get", "lower", "upper", "capitalize")
# The rest can make a long text or list out of a short one.
_FILTERS = (
    *("abs", "capitalize", "count", "default", "dictsort", "first", "float", "int", "last", "length", "list", "lower"),
    *("map", "max", "min", "reject", "rejectattr", "select", "selectattr", "sort", "title", "trim", "unique", "upper"),
)
_FORBIDDEN = (nodes.Macro, nodes.CallBlock, nodes.AssignBlock, nodes.FilterBlock, nodes.Block, nodes.Pow)


def render(template: str, values: dict[str, Any]) -> str:
    pieces: list[str] = []
    size = 0
    for piece in _compiled(template).generate(values, _turns=[MAX_LOOP_TURNS]):
        pieces.append(piece)
        _check_size(size := size + len(piece))
    return "".join(pieces)


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise TemplateError(f"It makes more than {MAX_CHARACTERS:,} characters.")


def _join(items: Iterable[Any], between: str = "") -> str:
    words = [_text(item) for item in items]
    _check_size(sum(map(len, words)) + len(words) * len(between))
    return between.join(words)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise TemplateError("A list or table cannot be shown whole. Loop over it, or use join.")
    return str(value)


@pass_context
def _counted(context: Context, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        context["_turns"][0] -= 1
        if context["_turns"][0] < 0:
            raise TemplateError(f"Its loops take more than {MAX_LOOP_TURNS:,} turns.")
        yield item


class _Bounded(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node, *args, **kwargs)
        is_method = isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr) and node.node.attr in _METHODS
        if isinstance(node, _FORBIDDEN) or (isinstance(node, nodes.Call) and not is_method):
            raise TemplateError(f"Line {node.lineno} has a {type(node).__name__.lower()}, which is not allowed.")
        if isinstance(node, nodes.Name) and node.name.startswith("_"):
            raise TemplateError(f"Line {node.lineno} has a name that starts with an underscore.")
        is_literal = isinstance(node, nodes.List | nodes.Tuple | nodes.Dict)
        if is_literal and any(name.ctx == "load" for name in node.find_all(nodes.Name)):
            raise TemplateError(f"Line {node.lineno} has a list or table of variables. Only constants are allowed.")
        if isinstance(node, nodes.For):
            node.iter = nodes.Filter(node.iter, "counted", [], [], None, None, lineno=node.lineno)
        if isinstance(node, nodes.Concat):
            return nodes.Filter(nodes.List(node.nodes), "join", [], [], None, None, lineno=node.lineno)
        return node


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset("+*%")

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not all(isinstance(each, int | float) and abs(each) < 1e18 for each in (left, right)):
            raise TemplateError(f"{operator} takes only numbers here. Join text with ~.")
        return super().call_binop(context, operator, left, right)


@lru_cache(maxsize=32)
def _compiled(template: str) -> Template:
    _check_size(len(template))
    environment = _Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, optimized=False, finalize=_text
    )
    environment.globals.clear()
    environment.filters = {name: environment.filters[name] for name in _FILTERS} | {
        "counted": _counted,
        "join": _join,
        "money": "{:,.2f}".format,
        "percent": lambda share: f"{share * 100:g}%",
        "round": lambda number, digits=0: round(float(number), digits),
        "time": time_of_day,
    }
    return environment.from_string(_Bounded().visit(environment.parse(template)).set_environment(environment))
