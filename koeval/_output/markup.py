"""Tables as Markdown, LaTeX and HTML, with users' text escaped for each."""

import re
from collections.abc import Callable, Sequence
from html import escape

from koeval._errors import printable
from koeval._output.grid import Grid

_MARKDOWN_SIGN = re.compile(r"[\\`*|<>~$&]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[])")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"Δ": r"$\Delta$", "↓": r"$\downarrow$", "×": r"$\times$", "–": "--", "*": "{*}"}
)


def markdown(grids: Sequence[Grid], notes: Sequence[str] = ()) -> str:
    def safe(text: str) -> str:
        return _MARKDOWN_SIGN.sub(lambda sign: "\\" + sign[0], text)

    blocks = []
    for grid in grids:
        header, *rows = _cells(grid, safe)
        rule = ["---" if place < grid.labels else "--:" for place in range(len(header))]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows] if row))
    return "\n\n".join([*blocks, *(safe(printable(note)) for note in notes)]) + "\n"


def latex(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    blocks = []
    for grid in grids:
        cells = _cells(grid, lambda text: text.translate(_LATEX))
        header, *rows = (" & ".join(row) + r" \\" if row else r"\midrule" for row in cells)
        columns = "l" * grid.labels + "r" * (len(grid.header) - grid.labels)
        start, end = rf"\begin{{tabular}}{{{columns}}}", r"\end{tabular}"
        blocks.append(
            "\n".join([start, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", end])
        )
    return "\n\n".join([*blocks, *(printable(note).translate(_LATEX) for note in notes)]) + "\n"


def html(grids: Sequence[Grid], notes: Sequence[str]) -> str:
    """For Jupyter, where the two classes keep MathJax away from dollar signs."""
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    for grid in grids:
        parts.append("<table>")
        for number, row in enumerate(filter(None, _cells(grid, escape))):
            tag = "td" if number else "th"
            sides = ["left"] * grid.labels + ["right"] * (len(row) - grid.labels)
            cells = (
                f'<{tag} style="text-align:{side};white-space:nowrap">{cell}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            parts.append(f"<tr>{''.join(cells)}</tr>")
        parts.append("</table>")
    parts += [f"<p><small>{escape(printable(note))}</small></p>" for note in notes]
    return "\n".join([*parts, "</div>"])


def _cells(grid: Grid, safe: Callable[[str], str]) -> list[list[str]]:
    header = [re.sub("\n(.*)", r" (\1)", name) for name in grid.header]
    return [[safe(printable(cell).strip()) for cell in row] for row in [header, *grid.rows]]
