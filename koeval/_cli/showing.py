"""Prints one text's tokens, or one row's explanation."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from koeval._api import Explanation
from koeval._errors import printable, unknown
from koeval._output import terminal
from koeval._output.grid import Grid
from koeval._output.storage import to_json
from koeval._text.analyzer import AnalysisCache
from koeval._text.checks import checked_text
from koeval._text.jamo import readable
from koeval._text.surface import Token
from koeval._text.tokenizer import MODES, TextView, Tokenizer


def require_format(format: str, *others: str) -> None:
    if format not in ("table", "json", *others):
        raise unknown("format", format, ("table", "json", *others))


def tokens(text: str, modes: list[str] | None, options: dict[str, Any], format: str) -> None:
    require_format(format)
    cache = AnalysisCache()
    by_mode = {}
    for mode in modes or MODES:
        view = TextView(Tokenizer(mode, **options), cache)
        cleaned = view.clean([checked_text(text, "The text")])
        [by_mode[mode]] = view.tokens(cleaned, dropped=mode == "capped")
    if format == "json":
        kept = {mode: [t.form for t in found if t.kept] for mode, found in by_mode.items()}
        dropped = [token.form for token in by_mode.get("capped", ()) if not token.kept]
        print(to_json({"tokens": kept, "dropped_by_cap": dropped}))
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for mode, found in by_mode.items():
        table.add_row(mode, Text(" ").join(map(_shown, found)))
    console = Console()
    console.print(table)
    if "capped" in by_mode:
        console.print(Text("\n(Parentheses) mark what the cap dropped.", "dim"))


def _shown(token: Token) -> Text:
    form = printable(readable(token.form) if token.tag else token.form)
    return Text(form) if token.kept else Text(f"({form})", "dim red")


def explanation(spec: str, found: Explanation, format: str) -> None:
    require_format(format)
    if format == "json":
        print(to_json(found._asdict() | {"notes": [note._asdict() for note in found.notes]}))
        return
    parts = [[name, _rounded(value)] for name, value in found.parts.items()]
    grids = [Grid([spec, _rounded(found.value)], parts)]
    if found.notes:
        rows = [[note.kind, readable(note.text), readable(note.reference)] for note in found.notes]
        grids.append(Grid(["", "prediction", "reference"], rows, 3))
    terminal.show(Console(), grids, [found.signature])


def _rounded(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_rounded, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
