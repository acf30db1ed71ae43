"""Shocks as marks on a chart whose x axis is the day."""

from ..records.folders import Json
from ..records.shocks import Shock
from .figures import GREY, label

COLOUR = "#9a6700"
MOST_ROWS, ROW_PIXELS = 6, 14
LETTERS_ACROSS = 125
"""About how many letters of a name fit across a chart."""
LONGEST_NAME = 28


def shock_name(shock: Shock) -> str:
    return shock.name + {"opening": " opens", "closing": " closes"}.get(shock.kind, "")


def shock_marks(shocks: list[Shock], last_day: int, height: int) -> Json:
    """Layout for a chart of this height. Names stand above it in rows, and one that fits in no row is left out."""
    shapes: list[Json] = []
    names: list[Json] = []
    rows: list[list[tuple[float, float]]] = [[] for _ in range(MOST_ROWS)]
    for shock in [each for each in shocks if each.happened is not None]:
        name, start = shock_name(shock)[:LONGEST_NAME] + ("" if shock.happened else " (false)"), shock.first_day - 0.5
        width = (len(name) + 2) * last_day / LETTERS_ACROSS
        runs_left = start + width > last_day + 0.5
        left, right = (start - width, start) if runs_left else (start, start + width)
        free = (row for row, taken in enumerate(rows) if all(right <= low or high <= left for low, high in taken))
        if (row := next(free, None)) is not None:
            rows[row].append((left, right))
            text = {"text": label(name), "font": {"size": 10, "color": COLOUR if shock.happened else GREY}}
            place = {"x": start, "xanchor": "right" if runs_left else "left", "yref": "paper", "y": 1, "name": "mark"}
            names.append(text | place | {"yanchor": "bottom", "yshift": row * ROW_PIXELS, "showarrow": False})
        if shock.happened:
            shapes += _shapes(shock, last_day, rise=0 if row is None else (row + 1) * ROW_PIXELS)
    above = ROW_PIXELS * sum(map(bool, rows))
    margin = {"l": 60, "r": 20, "t": 24 + above, "b": 48}
    return {"shapes": shapes, "annotations": names, "margin": margin, "height": height + above, "markRows": above}


def _shapes(shock: Shock, last_day: int, rise: int) -> list[Json]:
    """Its mark on the chart, and a line from there up to its name."""
    start, faint = shock.first_day - 0.5, {"layer": "below", "yref": "paper", "opacity": 0.45}
    upright = faint | {"type": "line", "x0": start, "x1": start, "line": {"color": COLOUR, "width": 1}}
    pointer = upright | {"ysizemode": "pixel", "yanchor": 1, "y0": 0, "y1": rise, "opacity": 0.3, "name": "mark"}
    if shock.last_day is None:
        return [upright | {"y0": 0, "y1": 1, "line": {"color": COLOUR, "width": 1, "dash": "dot"}}, pointer]
    band = {"type": "rect", "x0": start, "x1": min(shock.last_day, last_day) + 0.5, "y0": 0, "y1": 1}
    return [faint | band | {"fillcolor": "#e69f00", "opacity": 0.1, "line": {"width": 0}}, pointer]
