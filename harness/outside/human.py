"""`--seat human`: playing in the terminal."""

import re
from contextlib import suppress
from itertools import groupby

from ...agents.policy import Policy
from ...market.clock import time_of_day
from ...market.errors import InvalidArguments, Refusal, unknown
from ...market.seat import Call, Play, Result, Seat
from ...market.tools.base import parse
from .. import terminal
from ..termination import Stop
from .call_parser import arguments_in, usage

HELP = """Type a tool and its values, in order or as NAME=VALUE. Tab completes tools and names that you have seen.
Put commas between the rows of a list, and quotes round a subject with spaces. A typing mistake costs no time.
`help TOOL` explains one, `briefing` shows the rules again, and `quit` stops the run so that you can resume it."""
COMMANDS = ("help", "briefing", "quit")


class Human(Policy):
    label = "human"

    def __init__(self) -> None:
        self._names: set[str] = set()

    def play(self, seat: Seat) -> Play:
        self._seat = seat
        with suppress(ImportError):
            import readline

            readline.set_completer(
                lambda start, number: [*self._completions(readline.get_line_buffer(), start), None][number]
            )
            readline.set_completer_delims(' ",=')
            readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")
        self._show(f"{seat.briefing}\n\nType `help` for the tools.")
        while True:
            try:
                if call := self._read(input(f"\n{seat.firm}, day {seat.day} {time_of_day(seat.minute)}> ")):
                    self._show((yield call).text)
            except Refusal as mistake:
                terminal.show(str(mistake))
            except EOFError:
                self._read("quit")

    def end_play(self, last: Result | None) -> None:
        if last:
            self._show(last.text)

    def _read(self, line: str) -> Call | None:
        word, _, rest = line.strip().partition(" ")
        word, tools = word.casefold(), self._seat.tools
        if word in ("quit", "exit"):
            raise Stop("interrupted", "Stopped. Go on with `vendmarket resume RUN --seat human`.")
        if word == "briefing":
            terminal.show(self._seat.briefing)
        elif word in ("help", "?") and not rest:
            terminal.show_table(("tool", "minutes"), [(usage(tool), tool.minutes) for tool in tools.values()])
            terminal.show(HELP)
        elif word:
            name = rest.strip() if word in ("help", "?") else word
            if name not in tools:
                raise InvalidArguments(unknown("tool", name, [*tools, *COMMANDS]))
            if name != word:
                notes = [
                    f"  {key}: {each['description']}"
                    for key, each in tools[name].parameters["properties"].items()
                    if "description" in each
                ]
                terminal.show("\n".join((usage(tools[name]), tools[name].description, *notes)))
                return None
            arguments = arguments_in(rest, tools[name])
            try:
                return Call(
                    name, parse(tools, name, arguments).model_dump(mode="json", by_alias=True, exclude_unset=True)
                )
            except Refusal as mistake:
                raise InvalidArguments(f"{mistake}\nWrite it as: {usage(tools[name])}") from None
        return None

    def _completions(self, line: str, start: str) -> list[str]:
        word, space, _ = line.lstrip().partition(" ")
        if not space or word == "help":
            return [f"{name} " for name in (*self._seat.tools, *COMMANDS) if name.startswith(start)]
        keys = self._seat.tools[word].parameters["properties"] if word in self._seat.tools else ()
        return sorted(name for name in {*self._names, *(f"{key}=" for key in keys)} if name.startswith(start))

    def _show(self, text: str) -> None:
        """Exactly what a model would read, with its tables lined up if they fit."""
        self._names.update(re.findall(r"[A-Za-z][\w@.:-]*\w", text, re.ASCII))
        headings: list[str] = []
        for (indent, columns), lines in groupby(text.splitlines(), _shape):
            rows = [line.strip().split("|") for line in lines]
            # A table that is not indented is the result's only one, and may go on after a line of prose.
            if columns and (indent or not headings) and all(cell.isidentifier() for cell in rows[0]):
                headings = rows.pop(0)
            elif indent or len(headings) != columns + 1:
                terminal.out.print(terminal.plain("\n".join(" " * indent + "|".join(row) for row in rows)))
                continue
            if rows:
                _show_table(headings, rows)


def _show_table(headings: list[str], rows: list[list[str]]) -> None:
    if sum(max(map(len, column)) + 2 for column in zip(headings, *rows, strict=True)) <= terminal.out.width:
        terminal.show_table(headings, rows)
        return
    for row in rows:
        cells = [f"{name}: {cell}" for name, cell in zip(headings, row, strict=True) if cell]
        terminal.out.print(terminal.plain(f"- {'; '.join(cells)}"))


def _shape(line: str) -> tuple[int, int]:
    """A line's indent and its number of column separators. Quoted mail counts as having none."""
    return len(line) - len(line.lstrip()), 0 if line.lstrip().startswith(">") else line.count("|")
