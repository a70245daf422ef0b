"""What the terminal shows of a result: the verdict, the scores and a few examples."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from koeval._output import findings, labels, legend, ranking, tables
from koeval._output.findings import RowFinding
from koeval._output.tables import number
from koeval._output.terminal import Block, Grid, Note, Quote, lines, narrowed, paged
from koeval._output.verdict import verdict
from koeval._record import Record
from koeval._util.messages import _, join

HEIGHT = 40
_EXAMPLES = 2
_ALL_EXAMPLES = 10
_USEFUL_METRICS = 4  # beyond the headline ones; they are worth more than a second example
_NAME_CELLS = 24  # a system's name is cut to this width before a column is dropped
_CONTEXT_CHARACTERS = 22  # on each side of the flagged words
_QUOTE_CHARACTERS = 110


def screen(
    record: Record,
    width: int,
    height: int = HEIGHT,
    *,
    everything: bool = False,
    keep: Collection[str] = (),
) -> list[Block]:
    """Leaves out metrics and examples until it fits, but never the metrics in `keep`."""
    keys = list(record.by_key())
    found = findings.read_findings(record)
    headline = [score.key for score in ranking.headline(record)[:1]]
    opening = verdict(record, found)
    examples = _examples(record, found, _ALL_EXAMPLES if everything else _EXAMPLES)

    def blocks(grids: list[Grid], visible: list[str], quotes: list[Quote]) -> list[Block]:
        notes = legend.explanations(record, keys if everything else headline)
        notes += legend.legend(record, visible)
        hints = []
        if hidden := len(keys) - len(visible):
            hints.append(_("--all shows {n} more metrics.", n=hidden))
        if examples:
            hints.append(_("--report OUT.html shows every finding."))
        notes += [join(" ", hints)] if hints else []
        return [*opening, "", *grids, *quotes, *([""] if quotes else []), *map(Note, notes)]

    is_compared = record.baseline is not None
    full = tables.comparison_grids(record) if is_compared else tables.grids(record, width)
    full += labels.label_grids(record)
    chosen = blocks(full, keys, examples)
    first = list(dict.fromkeys([*headline, *keys[: tables.HEADLINE_METRICS]]))
    while len(record.systems) > 1 and first[-1] not in [*keys[:1], *headline]:
        if narrowed(_headline_grid(record, first, width, numbered=False), width).width <= width:
            break
        first.pop()  # a second page would repeat every system
    keep = {*keep, *(score.key for score in record.scores if score.labelled)}
    optional = [key for key in keys if key not in first and key not in keep]
    optional.sort(key=lambda key: _flags_nothing(record, key))
    for metrics, quotes in () if everything else _cuts(len(optional), len(examples)):
        if len(lines(chosen, width)) <= height:
            break
        visible = [key for key in keys if key not in optional[metrics:]]
        chosen = blocks(_compact_grids(record, first, visible, width), visible, examples[:quotes])
    return chosen


def _cuts(metrics: int, examples: int) -> Iterator[tuple[int, int]]:
    """The numbers of optional metrics and of examples to try, from most to fewest."""
    useful = min(metrics, _USEFUL_METRICS)
    yield from ((count, examples) for count in range(metrics, useful - 1, -1))
    yield from ((count, 1) for count in range(useful, -1, -1))
    yield 0, 0


def _flags_nothing(record: Record, key: str) -> bool:
    return all(score.family == "check" and score.value == 0 for score in record.by_key()[key])


def _compact_grids(record: Record, first: list[str], visible: list[str], width: int) -> list[Grid]:
    if len(record.systems) == 1:
        return tables.grids(replace(record, scores=[s for s in record.scores if s.key in visible]))
    rest = [key for key in visible if key not in first]
    # Where the systems' names do not fit above the columns, numbers stand for them.
    numbered = bool(rest) and len(paged(_rest_grid(record, rest, numbered=False), width)) > 1
    grids = [_headline_grid(record, first, width, numbered=numbered)]
    return [*grids, _rest_grid(record, rest, numbered=numbered)] if rest else grids


def _headline_grid(record: Record, keys: list[str], width: int, *, numbered: bool) -> Grid:
    """A line for each system, with as many intervals as fit. The first metric's go last."""
    by_key, systems = record.by_key(), ranking.display_order(record)
    lead = (ranking.headline(record) or by_key[keys[0]])[0].key
    compared = by_key[lead][1:] if record.baseline is not None else []
    for detail in (3, 2, 1, 0):
        columns: list[tuple[str, dict[str, str]]] = []
        for key in keys:
            scores = by_key[key]
            cells = tables.value_cells(scores, intervals=detail >= (1 if key == lead else 3))
            columns.append((tables.column_header(scores[0]), cells))
            if key == lead and compared:
                deltas = {
                    s.system: tables.delta_text(s)
                    if detail >= 2
                    else number(s.delta, s.percent, "+")
                    for s in compared
                }
                deltas[scores[0].system] = _("baseline")
                columns += [("Δ", deltas), ("p", {s.system: tables.p_text(s) for s in compared})]
        headers, cells_by_column = zip(*columns, strict=True)
        rows = [
            [
                f"{place:>2} {name}" if numbered else name,
                *(c.get(name, "") for c in cells_by_column),
            ]
            for place, name in enumerate(systems, 1)
        ]
        grid = Grid([_("system"), *headers], rows)
        if narrowed(grid, width, _NAME_CELLS).width <= width:
            break
    return grid


def _rest_grid(record: Record, keys: list[str], *, numbered: bool) -> Grid:
    """A line for each metric, and a column for each system."""
    by_key, systems = record.by_key(), ranking.display_order(record)
    rows = []
    for key in keys:
        score, cells = by_key[key][0], tables.value_cells(by_key[key], intervals=False)
        rows.append(
            [tables.title(score), tables.mode_name(score.mode), *(cells[s] for s in systems)]
        )
    names = [f"#{place}" for place in range(1, len(systems) + 1)] if numbered else systems
    return Grid([_("metric"), _("mode"), *names], rows, 2)


def _examples(record: Record, found: list[RowFinding], count: int) -> list[Quote]:
    families = {score.key: score.family for score in record.scores}
    quotes = []
    for each in _one_of_each_kind(record, found)[:count]:
        place: str = _("row {id}", id=each.id)
        if len(record.systems) > 1:
            place = f"{each.system}, " + place
        quoted: list[tuple[str, str]] = []
        if each.text:
            quoted.append((_("output"), _in_context(record, each)))
        if each.reference:
            quoted.append(
                (findings.evidence_label(families.get(each.metric)), _cut(each.reference))
            )
        quotes.append(Quote(place + ": " + findings.kind_name(each.kind), quoted))
    return quotes


def _one_of_each_kind(record: Record, found: list[RowFinding]) -> list[RowFinding]:
    """The gravest faults first, then the commonest. A finding with evidence is preferred."""
    counts, order = findings.fault_counts(found), ranking.display_order(record)
    by_system_and_kind: dict[tuple[str, str], RowFinding] = {}
    for each in sorted(
        (each for each in found if each.is_wrong),
        key=lambda f: (
            findings.gravity(f.kind),
            -counts[f.system][f.kind],
            order.index(f.system),
            not f.reference,
        ),
    ):
        by_system_and_kind.setdefault((each.system, each.kind), each)
    return list(by_system_and_kind.values())


def _in_context(record: Record, found: RowFinding) -> str:
    prediction = ""
    if "rows" in record.table_names:  # a streamed run keeps no texts
        rows = record.table("rows")
        own = rows["prediction"][(rows["system"] == found.system) & (rows["id"] == found.id)]
        prediction = next(iter(own), "")
    before, after = findings.around(prediction, found.text, found.start)
    if len(before) > _CONTEXT_CHARACTERS:
        before = "…" + before[-_CONTEXT_CHARACTERS:]
    return f"{before}«{_cut(found.text)}»{_cut(after, _CONTEXT_CHARACTERS)}"


def _cut(text: str, length: int = _QUOTE_CHARACTERS) -> str:
    return text if len(text) <= length else text[:length] + "…"
