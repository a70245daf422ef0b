"""Many systems or metrics on one screen: the headline metrics first, and the rest compactly."""

from koeval._output import standings
from koeval._output.grid import Grid, narrowed, number, paged
from koeval._output.language import Speaker
from koeval._output.score_grids import delta_text, p_text, title, value_cells
from koeval._record import Record

HEADLINE_METRICS = 3
_NAME_CELLS = 24  # names are cut to this before anything else is given up


def headline_grid(record: Record, keys: list[str], width: int, *, numbered: bool) -> Grid:
    """With as much detail as the width has room for. The first metric keeps it longest."""
    say = Speaker(record.lang)
    by_key, systems = record.by_key(), standings.display_order(record)
    lead = (standings.headline(record) or by_key[keys[0]])[0].key
    compared = by_key[lead][1:] if record.baseline is not None else []
    for detail in (3, 2, 1, 0):
        columns: list[tuple[str, dict[str, str]]] = []
        for key in keys:
            scores = by_key[key]
            cells = value_cells(scores, intervals=detail >= (1 if key == lead else 3))
            columns.append((f"{title(scores[0])}\n{scores[0].mode}", cells))
            if key == lead and compared:
                deltas = {
                    s.system: delta_text(s) if detail >= 2 else number(s.delta, s.percent, "+")
                    for s in compared
                }
                deltas[scores[0].system] = say("baseline")
                columns += [("Δ", deltas), ("p", {s.system: p_text(s) for s in compared})]
        rows = [
            [f"{place:>2} {name}" if numbered else name, *(c.get(name, "") for _, c in columns)]
            for place, name in enumerate(systems, 1)
        ]
        grid = Grid([say("system"), *(name for name, _ in columns)], rows)
        if narrowed(grid, width, _NAME_CELLS).width <= width:
            break
    return grid


def rest_grid(record: Record, keys: list[str], *, numbered: bool) -> Grid:
    """A line for each metric, and a column for each system."""
    say = Speaker(record.lang)
    by_key, systems = record.by_key(), standings.display_order(record)
    rows = []
    for scores in map(by_key.__getitem__, keys):
        cells = value_cells(scores, intervals=False)
        rows.append([title(scores[0]), scores[0].mode, *map(cells.__getitem__, systems)])
    names = [f"#{place}" for place in range(1, len(systems) + 1)] if numbered else systems
    return Grid([say("metric"), say("mode"), *names], rows, 2)


def grids(record: Record, first: list[str], rest: list[str], width: int) -> list[Grid]:
    """Where the systems' names do not fit above the columns, their numbers stand for them."""
    if not rest:
        return [headline_grid(record, first, width, numbered=False)]
    numbered = len(paged(rest_grid(record, rest, numbered=False), width)) > 1
    return [
        headline_grid(record, first, width, numbered=numbered),
        rest_grid(record, rest, numbered=numbered),
    ]
