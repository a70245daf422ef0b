"""A result as Markdown, LaTeX or Jupyter's HTML, with users' text escaped for each."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from koeval._output import labels, legend, tables
from koeval._output.findings import read_findings
from koeval._output.terminal import Bold, Grid
from koeval._output.verdict import verdict
from koeval._record import Record
from koeval._util.errors import shown
from koeval._util.messages import translate

_MARKDOWN_SIGN = re.compile(r"[\\`*|<>~$&]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])")
# A paragraph may start with a system's name, which must not make it a heading or a list.
_MARKDOWN_START = re.compile(r"^([0-9]*)([-+#.)])(?=[ #])")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"Δ": r"$\Delta$", "↓": r"$\downarrow$", "×": r"$\times$", "–": "--", "*": "{*}"}
)


class Document(NamedTuple):
    opening: list[str]
    grids: list[Grid]
    notes: list[str]


def document(record: Record) -> Document:
    about = legend.explanations(record, list(record.by_key()))
    return Document(
        verdict(record, read_findings(record)),
        [*tables.grids(record), *labels.label_grids(record)],
        [*legend.legend(record), *about],
    )


def markdown(opening: Sequence[str], grids: Sequence[Grid], notes: Sequence[str]) -> str:
    def safe(text: str) -> str:
        return _MARKDOWN_SIGN.sub(lambda sign: "\\" + sign[0], text)

    def paragraph(text: str) -> str:
        return _MARKDOWN_START.sub(r"\1\\\2", safe(shown(text).strip()))

    blocks = list(map(paragraph, opening))
    for grid in grids:
        header, *rows = _cells(grid, safe, "**{}**")
        rule = ["---" if place < grid.labels else "--:" for place in range(len(header))]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows] if row))
    return "\n\n".join([*blocks, *map(paragraph, notes)]) + "\n"


def latex(opening: Sequence[str], grids: Sequence[Grid], notes: Sequence[str]) -> str:
    blocks = [shown(line).translate(_LATEX) for line in opening]
    for grid in grids:
        cells = _cells(grid, lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
        header, *rows = (" & ".join(row) + r" \\" if row else r"\midrule" for row in cells)
        columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
        start, end = rf"\begin{{tabular}}{{{columns}}}", r"\end{tabular}"
        blocks.append(
            "\n".join([start, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", end])
        )
    return "\n\n".join([*blocks, *(shown(note).translate(_LATEX) for note in notes)]) + "\n"


def html(opening: Sequence[str], grids: Sequence[Grid], notes: Sequence[str]) -> str:
    """For Jupyter, where the two classes keep MathJax away from dollar signs."""
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    parts += [f"<p>{escape(shown(line))}</p>" for line in opening]
    for grid in grids:
        parts.append("<table>")
        for number, row in enumerate(filter(None, _cells(grid, escape, "<b>{}</b>"))):
            tag = "td" if number else "th"
            sides = ["left"] * grid.labels + ["right"] * (len(row) - grid.labels)
            cells = (
                f'<{tag} style="text-align:{side};white-space:nowrap">{cell}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            parts.append(f"<tr>{''.join(cells)}</tr>")
        parts.append("</table>")
    parts += [f"<p><small>{escape(shown(note))}</small></p>" for note in notes]
    return "\n".join([*parts, "</div>"])


def _cells(grid: Grid, safe: Callable[[str], str], bold: str) -> list[list[str]]:
    def written(cell: str) -> str:
        text = safe(shown(cell).strip())
        value, space, interval = text.partition(" ")
        return bold.format(value) + space + interval if isinstance(cell, Bold) else text

    header = [re.sub("\n(.*)", r" (\1)", translate(name)) for name in grid.header]
    return [list(map(written, row)) for row in [header, *grid.rows]]
