"""The rules as shocks leave them, and which settings a shock may change."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from ..chance import Chance
from ..errors import InputError, errors_from, unknown
from .rules import Rules
from .schema import Section, pattern_of
from .shocks import ShockRules, days_of
from .validation import check_references, validated

CHANGEABLE = (
    *("demand", "weather", "customers", "trade.late_fee", "products.*.cost"),
    *(f"recipes.*.{key}" for key in ("cost", "output", "days", "daily_limit")),
    *(f"firms.*.{key}" for key in ("rent", "fold_chance", "shipping", "storage", "loans.*", "traits")),
)
"""The kernel's settings that are read afresh whenever they count."""
_CHANGEABLE = pattern_of(CHANGEABLE)
_BY_ID = ("firms", "products", "recipes")

type Path = tuple[str, ...]


def shocks_of(rules: Rules, seed: int) -> dict[str, ShockRules]:
    """The scenario's shocks, and those that its demand model and plug-ins draw."""
    drawn = [table.drawn_shocks(rules, seed) for table in (rules.demand, *rules.plugin_tables.values())]
    return {name: shock for shocks in (rules.shocks, *drawn) for name, shock in shocks.items()}


def rules_on(rules: Rules, seed: int, day: int) -> Rules:
    """The rules that hold on one day of a run."""
    chance, shocks = Chance(seed), shocks_of(rules, seed)
    days = {name: days_of(name, shock, chance) for name, shock in shocks.items()}
    names = sorted((name for name in days if days[name].includes(day)), key=lambda name: (days[name].first_day, name))
    return with_shocks(rules, [shocks[name] for name in names])


def with_shocks(rules: Rules, shocks: Iterable[ShockRules]) -> Rules:
    """Of two values that are set, the later shock's wins. Factors then multiply it."""
    shocks, draft = list(shocks), _Draft(rules)
    for key, value in (each for shock in shocks for each in shock.set.items()):
        for path in paths_of(rules, key):
            draft.set(path, value)
    for key, factor in (each for shock in shocks for each in shock.scale.items()):
        for path in paths_of(rules, key):
            draft.scale(path, factor)
    return draft.validated()


def extremes_of(rules: Rules) -> Iterator[tuple[str, Rules]]:
    """The rules under each shock, and under all that raise or all that lower a setting, with the key to blame."""
    for name, shock in rules.shocks.items():
        with errors_from(f"shocks.{name}"):
            changed = with_shocks(rules, [shock])
        yield f"shocks.{name}", changed
    for bound in (max, min) if len(rules.shocks) > 1 else ():
        shocks = [
            shock.model_copy(update={"scale": {key: bound(1, factor) for key, factor in shock.scale.items()}})
            for shock in rules.shocks.values()
        ]
        with errors_from("shocks: If they overlap"):
            changed = with_shocks(rules, shocks)
        yield "shocks", changed


def paths_of(rules: Rules, key: str) -> list[Path]:
    """The settings that a key stands for. It is refused unless each can change in the middle of a run."""
    parts = key.split(".")
    if parts[0] == "roles" and len(parts) > 2:
        roles = {firm.role for firm in rules.firms.values()}
        check_references([(key, "role", parts[1:2], roles)])
        starts = [("firms", id) for id, firm in rules.firms.items() if firm.role == parts[1]]
        paths = [path for start in starts for path in _expanded(rules, (*start, *parts[2:]))]
    else:
        paths = list(_expanded(rules, tuple(parts)))
    if not paths:
        raise InputError(f"{key[:100]}: It stands for no setting.")
    if not all(_can_change(rules, path) for path in paths):
        raise InputError(f"{key[:100]}: This setting cannot change in the middle of a run.")
    return paths


def setting_at(rules: Rules, path: Path) -> Any:
    """None if the file leaves it out."""
    table: Any = rules
    for part in path:
        table = _entries(table).get(part)
    return table


def _entries(table: Any) -> Mapping[str, Any]:
    if isinstance(table, BaseModel):
        return table.__dict__ | table.__pydantic_extra__ if table.__pydantic_extra__ else table.__dict__
    return table if isinstance(table, dict) else {}


def _expanded(table: Any, path: Path, at: Path = ()) -> Iterator[Path]:
    if not path:
        yield at
        return
    entries, (part, *rest) = _entries(table), path
    # The last key of a table of factors, and a trait, may be one that the file left at its default.
    if part != "*" and part not in entries and (rest or not isinstance(table, dict)) and "traits" not in at:
        raise InputError(f"{'.'.join((*at, part))[:100]}: {unknown('key', part, entries)}")
    for name in entries if part == "*" else [part]:
        yield from _expanded(entries.get(name), tuple(rest), (*at, name))


def _can_change(rules: Rules, path: Path) -> bool:
    if len(path) < 2:
        return False
    if table := rules.plugin_tables.get(path[0]):
        return path[1] in table.changeable
    if path[0] == "demand" and path[1] in ("model", *rules.demand.read_once):
        return False
    return bool(_CHANGEABLE.match(".".join(path)))


class _Draft:
    """Only the sections that change are copied and validated again."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._tables: dict[Path, dict[str, Any]] = {}

    def set(self, path: Path, value: Any) -> None:
        self._table_of(path)[path[-1]] = value

    def scale(self, path: Path, factor: float) -> None:
        table = self._table_of(path)
        if path[-1] not in table and "traits" in path:
            raise InputError(f"{'.'.join(path)}: To scale a trait, first give the firm a value for it.")
        table[path[-1]] = _scaled(table.get(path[-1], 1.0), factor, path)

    def validated(self) -> Rules:
        rules, changes = self._rules, dict[str, Any]()
        for start, table in self._tables.items():
            section, key = setting_at(rules, start), ".".join(start)
            if not isinstance(section, Section):
                # The weather is checked along with the whole scenario.
                section = getattr(validated(type(rules), dict(rules) | {key: table}, "it would give"), key)
            else:
                section = validated(type(section), table, "it would give", key)
                check_references(section.references(rules))
            if start[0] in _BY_ID:
                changes.setdefault(start[0], dict(getattr(rules, start[0])))[start[1]] = section
            else:
                changes[start[0]] = section
        return rules.model_copy(update=changes) if changes else rules

    def _table_of(self, path: Path) -> dict[str, Any]:
        start = path[:2] if path[0] in _BY_ID else path[:1]
        if start not in self._tables:
            self._tables[start] = _settings_in(setting_at(self._rules, start))
        table = self._tables[start]
        for part in path[len(start) : -1]:
            if not isinstance(inner := table.get(part, {}), dict | BaseModel):
                raise InputError(f"{'.'.join(path)}: {part!r} is not a table.")
            table[part] = _settings_in(inner)
            table = table[part]
        return table


def _settings_in(table: BaseModel | dict[str, Any]) -> dict[str, Any]:
    """A copy, which shares the tables inside it."""
    if isinstance(table, dict):
        return dict(table)
    if table.model_fields_set != table.__dict__.keys():
        # Or a default such as `factor: float = 1` would pass for a whole number, and be rounded.
        table = type(table).model_validate(dict(_entries(table)))
    return dict(_entries(table))


def _scaled(value: Any, factor: float, path: Path) -> Any:
    if isinstance(value, list | tuple):
        return [_scaled(each, factor, path) for each in value]
    if type(value) is int and "traits" not in path:
        return round(value * factor)
    if type(value) not in (int, float):
        raise InputError(f"{'.'.join(path)}: Only numbers can be scaled. Use `set`.")
    return round(value * factor, 9)
