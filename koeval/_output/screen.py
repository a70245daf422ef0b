"""What the terminal shows of a result: the verdict, the scores and a few examples."""

from collections.abc import Collection

from koeval._output import findings, legend, ranking, tables, verdict
from koeval._output.findings import Finding, around, evidence_label
from koeval._output.language import Speaker
from koeval._output.tables import (
    Grid,
    delta_text,
    narrowed,
    number,
    p_text,
    paged,
    title,
    value_cells,
)
from koeval._output.terminal import Block, Note, Quote, lines
from koeval._record import Record

_LINES = 42
_FULL_LINES = 24  # a table up to this long is shown in full
_EXAMPLES = 2
_ALL_EXAMPLES = 10
_FEWEST_OTHERS = 4
HEADLINE_METRICS = 3
_NAME_CELLS = 24  # names are cut to this before anything else is given up
_AROUND = 22  # characters on each side of the flagged words
_LONGEST = 110


def screen(
    record: Record, width: int, *, everything: bool = False, keep: Collection[str] = ()
) -> list[Block]:
    """Metrics that do not fit are left out, except those to `keep`."""
    say = Speaker(record.lang)
    by_key = record.by_key()
    found = findings.read_findings(record)
    lead = [scores[0].key for scores in [ranking.headline(record)] if scores]
    first = list(dict.fromkeys([*list(by_key)[:HEADLINE_METRICS], *lead]))
    rest = [key for key in by_key if key not in first]
    opening: list[Block] = [verdict.winner(record), *verdict.commonest_faults(record, found), ""]
    quotes = examples(record, found, _ALL_EXAMPLES if everything else _EXAMPLES)

    def whole(grids: list[Grid], hidden: list[str]) -> list[Block]:
        notes = legend.explanations(record, list(by_key) if everything else lead)
        notes += legend.legend(record, [key for key in by_key if key not in hidden])
        if hidden:
            notes.append(say("--all shows every metric and test ({n} more).", n=len(hidden)))
        if quotes:
            notes.append(say("The report (--report OUT.html) shows every finding."))
        return [*opening, *grids, *quotes, *([""] if quotes else []), *map(Note, notes)]

    is_compared = record.baseline is not None
    full = tables.comparison_grids(record) if is_compared else tables.grids(record, width)
    if everything or len(record.systems) == 1 or len(lines(full, width)) <= _FULL_LINES:
        return whole(full, [])
    optional = [key for key in rest if key not in keep][_FEWEST_OTHERS:]
    for shown in range(len(optional), -1, -1):
        hidden = optional[shown:]
        others = [key for key in rest if key not in hidden]
        blocks = whole(compact_grids(record, first, others, width), hidden)
        if len(lines(blocks, width)) <= _LINES:
            break
    return blocks


def headline_grid(record: Record, keys: list[str], width: int, *, numbered: bool) -> Grid:
    """With as much detail as the width has room for. The first metric keeps it longest."""
    say = Speaker(record.lang)
    by_key, systems = record.by_key(), ranking.display_order(record)
    lead = (ranking.headline(record) or by_key[keys[0]])[0].key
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
    by_key, systems = record.by_key(), ranking.display_order(record)
    rows = []
    for scores in map(by_key.__getitem__, keys):
        cells = value_cells(scores, intervals=False)
        rows.append([title(scores[0]), scores[0].mode, *map(cells.__getitem__, systems)])
    names = [f"#{place}" for place in range(1, len(systems) + 1)] if numbered else systems
    return Grid([say("metric"), say("mode"), *names], rows, 2)


def compact_grids(record: Record, first: list[str], rest: list[str], width: int) -> list[Grid]:
    """Where the systems' names do not fit above the columns, their numbers stand for them."""
    if not rest:
        return [headline_grid(record, first, width, numbered=False)]
    numbered = len(paged(rest_grid(record, rest, numbered=False), width)) > 1
    return [
        headline_grid(record, first, width, numbered=numbered),
        rest_grid(record, rest, numbered=numbered),
    ]


def examples(record: Record, found: list[Finding], count: int) -> list[Block]:
    say = Speaker(record.lang)
    wrong = [each for each in found if each.is_wrong]
    families = {score.key: score.family for score in record.scores}
    blocks: list[Block] = []
    for each in _chosen(record, wrong)[:count]:
        place = say("row {id}", id=each.id)
        place = f"{each.system}, {place}" if len(record.systems) > 1 else place
        lines = [(say("output"), _in_context(record, each))] if each.text else []
        if each.reference:
            lines.append((evidence_label(families.get(each.metric), say), _cut(each.reference)))
        blocks.append(Quote(f"{place}: {findings.kind_name(each.kind, say)}", lines))
    return blocks


def _chosen(record: Record, wrong: list[Finding]) -> list[Finding]:
    """One of each kind, in the most flagged system first. Those that quote most come first."""
    counts = findings.fault_counts(wrong)
    keys, order = list(record.by_key()), ranking.display_order(record)
    by_system_and_kind: dict[tuple[str, str], Finding] = {}
    for each in sorted(
        wrong,
        key=lambda f: (
            keys.index(f.metric) if f.metric in keys else len(keys),
            -counts[f.system].total(),
            order.index(f.system),
            not f.reference,
            -counts[f.system][f.kind],
        ),
    ):
        by_system_and_kind.setdefault((each.system, each.kind), each)
    return list(by_system_and_kind.values())


def _in_context(record: Record, found: Finding) -> str:
    prediction = ""
    if "rows" in record.table_names:  # a stream keeps no texts
        rows = record.table("rows")
        own = rows["prediction"][(rows["system"] == found.system) & (rows["id"] == found.id)]
        prediction = next(iter(own), "")
    before, after = around(prediction, found.text, found.start)
    before = before if len(before) <= _AROUND else "…" + before[-_AROUND:]
    return f"{before}«{_cut(found.text)}»{_cut(after, _AROUND)}"


def _cut(text: str, length: int = _LONGEST) -> str:
    return text if len(text) <= length else text[:length] + "…"
