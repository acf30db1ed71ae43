"""Cutting a letter into sentences. A line of a list or a table keeps the line that introduces it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_QUOTED_MAIL = re.compile(r"^(?:-+ ?(?:original|forwarded) message|on .{5,80} wrote:$)", re.IGNORECASE)
_GREETING = re.compile(r"(?:dear|hi|hello|hey|good \w+)\b[^\d.?!,]{0,40}[,!]?", re.IGNORECASE)
_FAREWELL = re.compile(
    r"(?:\w+ )?(?:regards|wishes|sincerely|best|cheers|soon),?|(?:many )?thank(?:s| you),", re.IGNORECASE
)
_EMPHASIS = re.compile(r"\*\*|__|`")
_MARKER = re.compile(r"(?:[-*•·–—+]|\(?(?:\d{1,2}|[a-h])[.)])\s+|(?=\|)")
_HEADING = re.compile(r"#+ |\*\*[^*]+\*\*$")
_TABLE_RULE = re.compile(r"[|\s:=_*-]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!pprox\.)(?<!\b[Ii]ncl\.)\s+")
_PIECE = re.compile(r"(?=\S).{1,500}(?:$|[,;] )|\S.{0,499}")
"""A longer sentence than the classifier takes is cut, at a comma if it has one."""
WRAPPED_LINE = 60
"""A line of this length with no full stop goes on in the next, if that starts in lower case."""


class Sentence(NamedTuple):
    text: str
    heading: str = ""
    """For a line of a list or a table, what introduces it."""
    columns: tuple[str, ...] = ()
    """For a row of a table, the names of its columns."""


def sentences_in(body: str) -> Iterator[Sentence]:
    for line in in_context(_without_courtesies(_own_lines(body))):
        parts = [line.text] if line.columns else _SENTENCE_END.split(line.text)
        yield from (line._replace(text=piece) for part in parts for piece in _PIECE.findall(part))


def in_context(lines: Iterable[str]) -> Iterator[Sentence]:
    """One for each line, without its list marker."""
    heading, columns, in_list = "", (), False
    for line in lines:
        marker = _MARKER.match(line)
        text = _EMPHASIS.sub("", line[marker.end() :] if marker else line).lstrip("# ")
        is_row = text.count("|") > 1
        if not is_row:
            columns = ()
        # A list without markers goes on until a line ends as a sentence does.
        is_item = bool(marker) or is_row or (in_list and not text.endswith((".", "?", "!", ":")))
        if _TABLE_RULE.fullmatch(line):
            yield Sentence("")
        else:
            yield Sentence(text, heading if is_item else "", columns)
        if is_row and not columns and not re.search(r"\d", text):
            columns = tuple(text.split("|"))
        if not is_item or text.endswith(":"):
            heading, in_list = _SENTENCE_END.split(text)[-1], text.endswith(":") or bool(_HEADING.match(line))


def _without_courtesies(lines: list[str]) -> list[str]:
    """Without the greeting, and without the farewell and the names under it."""
    start = int(len(lines) > 1 and bool(_GREETING.fullmatch(lines[0])))
    for end in range(len(lines) - 1, max(start, len(lines) - 6), -1):
        if len(lines[end].split()) > 8 or lines[end].endswith("?"):
            break
        if _FAREWELL.fullmatch(lines[end]):
            return lines[start:end]
    return lines[start:]


def _own_lines(body: str) -> list[str]:
    """Without blank lines, and without what it quotes from earlier mail."""
    lines: list[str] = []
    goes_on = False
    for line in map(str.strip, body.splitlines()):
        if _QUOTED_MAIL.match(line):
            break
        if goes_on and line[:1].islower():
            lines[-1] += f" {line}"
        elif line and not line.startswith(">"):
            lines.append(line)
        goes_on = len(line) >= WRAPPED_LINE and (line[-1].isalnum() or line[-1] == ",") and not line.startswith(">")
    return lines
