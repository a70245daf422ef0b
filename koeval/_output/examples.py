"""A few findings for the terminal, each beside its evidence."""

import re

from koeval._output import faults, standings
from koeval._output.faults import Finding
from koeval._output.language import Speaker
from koeval._output.terminal import Block, Quote
from koeval._record import Record
from koeval._text.clean import clean

_AROUND = 22  # characters on each side of the flagged words
_LONGEST = 110
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n")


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
        blocks.append(Quote(f"{place}: {faults.kind_name(each.kind, say)}", lines))
    return blocks


def evidence_label(family: str | None, say: Speaker) -> str:
    """The summary metrics quote the source; a check gives the words that it expected."""
    return say("source") if family == "summary" else say("expected")


def _chosen(record: Record, wrong: list[Finding]) -> list[Finding]:
    """One of each kind, in the most flagged system first. Those that quote most come first."""
    counts = faults.fault_counts(wrong)
    keys, order = list(record.by_key()), standings.display_order(record)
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


def around(prediction: str, words: str, start: int) -> tuple[str, str]:
    """The rest of their sentence, before and after the words of a finding."""
    text = clean(prediction)
    if not words or not text.startswith(words, start):
        return "", ""
    rest = text[start + len(words) :]
    after = (
        "" if _SENTENCE_BREAK.match(text, start + len(words)) else _SENTENCE_BREAK.split(rest)[0]
    )
    return _SENTENCE_BREAK.split(text[:start])[-1], after


def _cut(text: str, length: int = _LONGEST) -> str:
    return text if len(text) <= length else text[:length] + "…"
