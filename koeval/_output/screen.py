"""A result in the terminal: who won, how sure, why, and a few examples."""

from collections.abc import Collection

from koeval._output import faults, legend, overview, score_grids, standings, verdict
from koeval._output.examples import examples
from koeval._output.grid import Grid
from koeval._output.language import Speaker
from koeval._output.terminal import Block, Note, lines
from koeval._record import Record

_LINES = 42
_FULL_LINES = 24  # a table up to this long is shown in full
_EXAMPLES = 2
_ALL_EXAMPLES = 10
_FEWEST_OTHERS = 4


def screen(
    record: Record, width: int, *, everything: bool = False, keep: Collection[str] = ()
) -> list[Block]:
    """Metrics that do not fit are left out, except those to `keep`."""
    say = Speaker(record.lang)
    by_key = record.by_key()
    found = faults.findings(record)
    lead = [scores[0].key for scores in [standings.headline(record)] if scores]
    first = list(dict.fromkeys([*list(by_key)[: overview.HEADLINE_METRICS], *lead]))
    rest = [key for key in by_key if key not in first]
    opening: list[Block] = [verdict.ranking(record), *verdict.commonest_faults(record, found), ""]
    quotes = examples(record, found, _ALL_EXAMPLES if everything else _EXAMPLES)

    def whole(tables: list[Grid], hidden: list[str]) -> list[Block]:
        notes = legend.explanations(record, list(by_key) if everything else lead)
        notes += legend.legend(record, [key for key in by_key if key not in hidden])
        if hidden:
            notes.append(say("--all shows every metric and test ({n} more).", n=len(hidden)))
        if quotes:
            notes.append(say("The report (--report OUT.html) shows every finding."))
        return [*opening, *tables, *quotes, *([""] if quotes else []), *map(Note, notes)]

    is_compared = record.baseline is not None
    full = score_grids.comparison_grids(record) if is_compared else score_grids.grids(record, width)
    if everything or len(record.systems) == 1 or len(lines(full, width)) <= _FULL_LINES:
        return whole(full, [])
    optional = [key for key in rest if key not in keep][_FEWEST_OTHERS:]
    for shown in range(len(optional), -1, -1):
        hidden = optional[shown:]
        others = [key for key in rest if key not in hidden]
        blocks = whole(overview.grids(record, first, others, width), hidden)
        if len(lines(blocks, width)) <= _LINES:
            break
    return blocks
