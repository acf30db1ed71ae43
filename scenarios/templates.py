"""Sandboxed Jinja for untrusted templates: no code, no file access, and limits on time and memory."""

import time
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, UndefinedError, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from ..market.clock import time_of_day
from ..market.errors import InputError, unknown
from .files import locate, read_text, shipped_file

MAX_CHARACTERS = 200_000
MAX_TEMPLATE_CHARACTERS = 50_000
MAX_SECONDS = 2
_MAX_WORK = 25 * MAX_CHARACTERS
_METHODS = ("items", "keys", "values", "get", "lower", "upper", "capitalize")
# Other filters are left out because they can make a long text or list from a short one.
_FILTERS = (
    *("abs", "capitalize", "count", "default", "dictsort", "first", "float", "int", "last", "length", "list", "lower"),
    *("map", "max", "min", "reject", "rejectattr", "select", "selectattr", "sort", "title", "trim", "unique", "upper"),
)
_FORBIDDEN = (nodes.Macro, nodes.CallBlock, nodes.AssignBlock, nodes.FilterBlock, nodes.Block, nodes.Pow)


class _Rendering:
    """One rendering's variable names, and its budget of time and memory."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self._work = 0
        self._deadline = time.thread_time() + MAX_SECONDS

    def charge[T](self, value: T) -> T:
        self._work += len(value) if isinstance(value, str | list) else 1
        if self._work > _MAX_WORK or time.thread_time() > self._deadline:
            raise TemplateError("It takes too much time or memory.")
        return value


_rendering: ContextVar[_Rendering] = ContextVar("rendering")


def read_template(name: str, beside: Path | None = None) -> str:
    """A shipped briefing, or a file. A file's syntax is checked here, where its name is still known."""
    path = locate("briefing", name, "briefings", beside)
    template = read_text(path)
    if not shipped_file(name, "briefings"):
        with _as_input_error(str(path)):
            _compiled(template)
    return template


def render(template: str, values: dict[str, Any], source: str) -> str:
    pieces: list[str] = []
    with _as_input_error(source):
        size, program = 0, _compiled(template)
        _rendering.set(_Rendering(values))
        for piece in program.generate(values):
            pieces.append(piece)
            _check_size(size := size + len(piece))
    return "".join(pieces)


@contextmanager
def _as_input_error(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Jinja puts the template's own lines into the traceback.
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename in ("<template>", "<unknown>")]
        where = f" on line {lines[-1]}" if lines else ""
        raise InputError(f"{source}: The template failed{where}: {str(error)[:500]}") from None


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


def _metered(function: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(function)(lambda *args, **kwargs: _rendering.get().charge(function(*args, **kwargs)))


def _charge_each(items: Iterable[Any]) -> Iterator[Any]:
    return map(_rendering.get().charge, items)


def _apply_filter(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class _Undefined(StrictUndefined):
    def __init__(
        self, hint: str | None = None, obj: Any = missing, name: str | None = None, exc: Any = UndefinedError
    ) -> None:
        known = _rendering.get().names if obj is missing else obj
        if hint is None and isinstance(known, dict):
            # Suggesting a similar name takes time, so it is charged even if a default then hides the error.
            hint = _rendering.get().charge(unknown("value", str(name), map(str, known)))
        super().__init__(hint, obj, name, exc)


class _Restricted(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node, *args, **kwargs)
        is_method = isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr) and node.node.attr in _METHODS
        if isinstance(node, _FORBIDDEN) or (isinstance(node, nodes.Call) and not is_method):
            raise TemplateError(f"Line {node.lineno} has a {type(node).__name__.lower()}, which is not allowed.")
        is_literal = isinstance(node, nodes.List | nodes.Tuple | nodes.Dict)
        if is_literal and any(name.ctx == "load" for name in node.find_all(nodes.Name)):
            raise TemplateError(f"Line {node.lineno} has a list or table of variables. Only constants are allowed.")
        if isinstance(node, nodes.For):
            node.iter = _apply_filter("charge_each", node.iter)
        if isinstance(node, nodes.Concat):
            return _apply_filter("join", nodes.List(node.nodes, lineno=node.lineno))
        makes_a_copy = is_method or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
        return _apply_filter("charge", node) if makes_a_copy else node


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset("+*%")

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not all(isinstance(each, int | float) and abs(each) < 1e18 for each in (left, right)):
            raise TemplateError(f"{operator} takes only numbers here. Join text with ~.")
        return super().call_binop(context, operator, left, right)


@lru_cache(maxsize=32)
def _compiled(template: str) -> Template:
    if len(template) > MAX_TEMPLATE_CHARACTERS:
        raise TemplateError(f"It is longer than {MAX_TEMPLATE_CHARACTERS:,} characters.")
    # Jinja works out constant expressions while it compiles.
    _rendering.set(_Rendering(()))
    environment = _Environment(
        undefined=_Undefined, trim_blocks=True, lstrip_blocks=True, optimized=False, finalize=_text
    )
    environment.globals.clear()
    filters = {name: environment.filters[name] for name in _FILTERS} | {
        "charge_each": _charge_each,
        "charge": lambda value: value,
        "join": _join,
        "money": "{:,.2f}".format,
        "percent": lambda share: f"{float(share) * 100:g}%",
        "round": lambda number, digits=0: round(float(number), digits),
        "time": time_of_day,
    }
    # On text, Jinja's own would be Python's % formatting, which can pad to any width.
    tests = environment.tests | {
        "odd": lambda number: float(number) % 2 == 1,
        "even": lambda number: float(number) % 2 == 0,
        "divisibleby": lambda number, by: float(number) % by == 0,
    }
    environment.filters = {name: _metered(each) for name, each in filters.items()}
    environment.tests = {name: _metered(each) for name, each in tests.items()}
    return environment.from_string(_Restricted().visit(environment.parse(template)).set_environment(environment))
