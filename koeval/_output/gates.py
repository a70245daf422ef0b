"""What the gates found, as lines for the terminal and as JUnit XML."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from koeval._record import NOTES_SUFFIX, Cases, GateResult, Record, failing
from koeval._util.errors import first_few, printable, shortened
from koeval._util.messages import _, join, translate

_ROWS_SHOWN = 10  # for each metric; JSON and JUnit have them all
_NOTE_WIDTH = 80
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}  # besides what `printable` escapes


def gate_lines(record: Record) -> Iterator[str]:
    """The differences from the saved result, and then each failure, or that all passed."""
    for cases in record.cases:
        yield from _case_lines(cases)
        own = [each for each in record.gates if each.system == cases.system and each.metric]
        tested = [each for each in own if each.gate == "fail_if_worse"]
        unchanged = [each for each in tested if each.delta == 0 and not each.newly_failing]
        for result in tested:
            if result not in unchanged:
                yield from ("  " + line for line in _metric_lines(result, _ROWS_SHOWN))
        if unchanged:
            yield "  " + _("Unchanged: {names}.", names=", ".join(r.metric for r in unchanged))
    failures = [each.failure for each in record.gates if not each.passed]
    yield from (_("Failed: {reason}", reason=failure) for failure in failures)
    if record.gates and not failures:
        yield _("All gates passed.")


def _case_lines(cases: Cases) -> Iterator[str]:
    yield _(
        "{system} against the saved result, on {count:,} shared cases:",
        system=cases.system,
        count=cases.shared,
    )
    for label, ids in (
        (_("Added cases"), cases.added),
        (_("Removed cases"), cases.removed),
        (_("Cases whose input changed"), cases.changed),
    ):
        if ids:
            yield "  " + label + f" ({len(ids):,}): " + first_few(ids)


def _metric_lines(result: GateResult, most_rows: int | None = None) -> Iterator[str]:
    if not math.isnan(result.limit):
        yield _(
            "{key}: {value:.6g}, against the limit {limit:g}",
            key=result.metric,
            value=result.value,
            limit=result.limit,
        )
        return
    test = "" if math.isnan(result.p_value) else f", p {result.p_value:.2g}"
    change = "" if math.isnan(result.delta) else f" ({result.delta:+.3g}{test})"
    yield f"{result.metric}: {result.baseline:.4g} → {result.value:.4g}{change}"
    shown = result.newly_failing[:most_rows]
    for row in shown:
        note = f": {shortened(row.note, _NOTE_WIDTH)}" if row.note else ""
        yield "  " + _("newly failing: {id}", id=shortened(row.id)) + note
    if more := len(result.newly_failing) - len(shown):
        yield "  " + _("newly failing: {count:,} more rows", count=more)


class _Case(NamedTuple):
    suite: str
    name: str
    failures: list[str]
    details: list[str]


def junit(record: Record) -> str:
    """A suite for the gates, and one for each system with a case for each row."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    def safe(text: str) -> str:
        return printable(translate(text)).translate(_NOT_XML)

    root = Element("testsuites", name="koeval")
    suites: dict[str, Element] = {}
    for case in [*_gate_cases(record), *_row_cases(record)]:
        if (suite := safe(case.suite)) not in suites:
            suites[suite] = SubElement(root, "testsuite", name=suite)
        element = SubElement(suites[suite], "testcase", classname=suite, name=safe(case.name))
        if case.failures:
            body = SubElement(element, "failure", message=safe(join("; ", case.failures)))
        else:
            body = SubElement(element, "system-out")
        body.text = "\n".join(map(safe, case.details))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
        element.set("errors", "0")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _gate_cases(record: Record) -> Iterator[_Case]:
    for result in record.gates:
        name = f"{result.system}: --{result.gate.replace('_', '-')} {result.metric}".strip()
        details = list(_metric_lines(result)) if result.metric else []
        yield _Case("gates", name, [] if result.passed else [result.failure], details)


def _row_cases(record: Record) -> Iterator[_Case]:
    rows = record.table("rows")
    scores = {key: of_key[0] for key, of_key in record.by_key().items() if key in rows}
    failed = {key: failing(score, rows[key].to_numpy(float)) for key, score in scores.items()}
    for place, row in enumerate(rows.to_dict("records")):
        notes = {key: row.get(key + NOTES_SUFFIX) for key in scores if failed[key][place]}
        failures = [f"{key}: {note}" if note else key for key, note in notes.items()]
        values = ", ".join(f"{key} {row[key]:.4g}" for key in scores if not math.isnan(row[key]))
        details = [row["prediction"], values] if failures else [values]
        yield _Case(f"rows.{row['system']}", row["id"], failures, details)
