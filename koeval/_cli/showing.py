"""Prints one text's tokens, or one row's explanation."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from koeval._api import Explanation
from koeval._errors import printable, unknown
from koeval._output import terminal
from koeval._output.examples import around, evidence_label
from koeval._output.faults import kind_name
from koeval._output.grid import Grid
from koeval._output.language import Speaker
from koeval._output.legend import direction
from koeval._record import signature_fields
from koeval._saved.storage import to_json
from koeval._text.analysis import Token
from koeval._text.analyzer import AnalysisCache
from koeval._text.jamo import readable
from koeval._text.tokenizer import MODES, TextView, Tokenizer
from koeval._text.validation import checked_text
from koeval.metrics._registry import request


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


def explanation(prediction: str, spec: str, found: Explanation, format: str, lang: str) -> None:
    require_format(format)
    if format == "json":
        print(to_json(found._asdict() | {"notes": [note._asdict() for note in found.notes]}))
        return
    say, card = Speaker(lang), request(spec).metric.describe()
    parts = [[name, _rounded(value)] for name, value in found.parts.items()]
    blocks: list[terminal.Block] = [Grid([spec, _rounded(found.value)], parts)]
    if not parts:
        blocks = [f"{spec}  {_rounded(found.value)}", ""]
    rows = [[note.kind, readable(note.text), readable(note.reference)] for note in found.notes]
    table = Grid(["", say("output"), say("reference")], rows, 3)
    if card.family == "summary" or card.reports_findings or table.width > Console().width:
        label = evidence_label(card.family, say)
        for note, (kind, text, reference) in zip(found.notes, rows, strict=True):
            before, after = around(prediction, note.text, note.start)
            text = f"{before}«{text}»{after}" if before or after else text
            is_quoted = note.end > note.start or note.text in prediction  # a judge's reason is not
            lines = [(say("output") if is_quoted else say("note"), text), (label, reference)]
            blocks += [terminal.Quote(kind_name(kind, say), [one for one in lines if one[1]]), ""]
    elif rows:
        blocks.append(table)
    about = say.about(signature_fields(found.signature)["metric"], card.summary)
    notes = [f"{about} {direction(card.higher_is_better, say)}"]
    if card.family == "summary":
        notes.append(say("The check misses errors: a claim that passes may still be wrong."))
    fields = found.signature.replace("|", " | ")  # so that a line breaks between them
    terminal.show([*blocks, *map(terminal.Note, [*notes, fields])])


def _rounded(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_rounded, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
