"""Saves a sample as an Excel workbook, a CSV file or a page to label in a browser."""

import hashlib
from contextlib import suppress
from pathlib import Path

from koeval._labels.reading import GUIDE, TEXTS, read_sheets
from koeval._labels.sampling import Sample
from koeval._output import spreadsheets
from koeval._output.font import embedded_font
from koeval._saved.storage import to_json
from koeval._util.errors import InputError
from koeval._util.files import replacing, write_text
from koeval._util.messages import _, language, translate

SHEET_SUFFIXES = (".xlsx", ".csv", ".html")

_WIDTHS = {"conversation": 60, "source": 70, "references": 40, "prediction": 50, GUIDE: 32}
_PROMPT_CHARACTERS = 255  # Excel's limit


def save_sample(sample: Sample, path: Path) -> None:
    suffix = spreadsheets.suffix_of(path, SHEET_SUFFIXES)
    if suffix == ".csv":
        spreadsheets.save_table(sample.table, path)
    elif suffix == ".html":
        write_text(path, _page(sample))
    else:
        with replacing(path) as draft:
            _write_workbook(sample, draft)


def require_no_labels(path: Path) -> None:
    """Refuses to write over someone's work."""
    sheets = []
    with suppress(InputError):  # then it is no sheet
        sheets = read_sheets(path) if path.is_file() else []
    if any(sheet.is_filled(column) for sheet in sheets for column in sheet.other_columns()):
        raise InputError(_("{path} holds labels. Choose another name, or use --add-to.", path=path))


def _write_workbook(sample: Sample, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    rows = spreadsheets.excel_rows("labels", sample.table, instead=".html")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"
    letters = {name: get_column_letter(place) for place, name in enumerate(rows[0], 1)}
    for name, letter in letters.items():
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, max(12, len(name) + 4))
    sheet.column_dimensions[letters["system"]].hidden = True
    header = {name: spreadsheets.excel_cell(sheet, name) for name in rows[0]}
    for question in sample.questions:
        letter, text = letters[question.heading], question.in_full()
        header[question.heading].comment = Comment(text, "koeval", height=200, width=400)
        # The list only offers answers: other spellings of a label may be typed too.
        choices = ",".join(question.choices or "10")
        menu = DataValidation("list", formula1=f'"{choices}"', allow_blank=True)
        menu.prompt, menu.showInputMessage = text[:_PROMPT_CHARACTERS], True
        menu.add(f"{letter}2:{letter}{len(rows)}")
        sheet.data_validations.append(menu)
    for cell in header.values():
        cell.font = Font(bold=True)
    sheet.append(list(header.values()))
    for row in rows[1:]:
        cells = [spreadsheets.excel_cell(sheet, value) for value in row]
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
        sheet.append(cells)
    book.save(path)


def _page(sample: Sample) -> str:
    import jinja2
    from markupsafe import Markup

    questions = [
        {
            "heading": question.heading,
            "text": translate(question.text),
            "choices": [[name, translate(text)] for name, text in question.choices.items()],
        }
        for question in sample.questions
    ]
    lines = sample.table.to_dict("records")
    # The browser keeps the labels under this name, so that no other sheet gets them.
    named = sample.table.drop(columns=GUIDE).to_dict("list")
    name = hashlib.sha256(to_json(named).encode()).hexdigest()
    data = to_json({"name": name, "lines": lines, "questions": questions})
    loader = jinja2.PackageLoader("koeval._labels")
    environment = jinja2.Environment(loader=loader, autoescape=True, finalize=translate)
    page = environment.get_template("sheet.html").render(
        _=_,
        lang=language.get(),
        shown=[name for name in TEXTS if name in sample.table],
        data=Markup(data.replace("<", "\\u003c")),  # so that no text can close the script
    )
    return page.replace("FONT_DATA", embedded_font(page), 1)
