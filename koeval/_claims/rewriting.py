"""Rewrites claims and evidence into the one spelling that an inference model reads best.

The model cannot tell that 오천팔백만 is 5,800만, who 제가 is, or which column a cell is in.
"""

import re
import unicodedata
from bisect import bisect_left
from itertools import pairwise

from koeval._korean.reading.numerals import WHOLE_WORDS, numeral_at
from koeval._korean.reading.quantities import quantities
from koeval._korean.reading.text import Reading
from koeval._text.clean import LEFTOVER

Edit = tuple[int, int, str]  # a start, an end, and the text that takes their place

_FIRST_PERSON = re.compile(r"(?<!\S)(?:[제내]가|[저나][는도]|난|저한테|나한테)(?!\w)")
_MASK = re.compile(r"#Person([1-6])#(?: ?([은는이가을를와과의]|에게|한테)(?!\w))?")
# The model hardly tells #Person1# from #Person2#. These end in a vowel, so one particle fits all.
_NAMES = ("철수", "영희", "민호", "수지", "태우", "나래")
_AFTER_VOWEL = {"은": "는", "이": "가", "을": "를", "과": "와"}
_AFTER_CONSONANT = {"가": "이", "는": "은"}
_POWERS = (("조", 10**12), ("억", 10**8), ("만", 10**4), ("", 1))
_NOT_PLAIN_DIGITS = re.compile(r"[^\d.]")
_LARGE = re.compile(r"(?<![\d.,-])[1-9](?:\d{0,2}(?:,\d{3}){1,4}|\d{4,14})(?![\d.-])")
_RULE = re.compile(r"[ |:]*-{2,}[ :]*\|")  # under the first row of a Markdown table
_AMOUNT_OR_SENTENCE = re.compile(r"\d,\d{3}(?!\d)|(?:니다|[.?!])$")
_LONGEST_COLUMN_NAME = 30  # characters
_IN_KEY = re.compile(r"[^\W_]|[.-](?=\d)")


def rewritten(reading: Reading, start: int, end: int, speaker: str = "") -> str:
    """A stretch of the text, with its figures in digits and its speaker named."""
    numerals = reading.once(_numerals)
    edits = numerals[bisect_left(numerals, (start,)) : bisect_left(numerals, (end,))]
    if speaker:
        edits += [
            (*pronoun.span(), _with_particle(speaker, pronoun[0][1:] or "는"))
            for pronoun in _FIRST_PERSON.finditer(reading.text, start, end)
            if reading.tags[reading.place(pronoun.start())] == "NP"
        ]
    pieces = []
    for edit_start, edit_end, replacement in sorted(edits):
        pieces += [reading.text[start:edit_start], replacement]
        start = edit_end
    # The model would take a [SEP] in the text for the end of the evidence.
    return with_names(LEFTOVER.sub(" ", "".join([*pieces, reading.text[start:end]])))


def with_names(text: str) -> str:
    def name(mask: re.Match[str]) -> str:
        return _NAMES[int(mask[1]) - 1] + _AFTER_VOWEL.get(mask[2], mask[2] or "")

    return _MASK.sub(name, text)


def _with_particle(name: str, particle: str) -> str:
    ends_in_consonant = "가" <= name[-1] <= "힣" and (ord(name[-1]) - ord("가")) % 28
    return name + (_AFTER_CONSONANT.get(particle, particle) if ends_in_consonant else particle)


def _numerals(reading: Reading) -> list[Edit]:
    edits, text = [], reading.text
    for each in reading.once(quantities):
        value, end = numeral_at(reading, each.start)
        is_figure = (
            each.certain
            and not each.is_article
            and (each.unit or value >= 10)
            and each.unit != "째"
        )
        is_whole_word = text[each.start : each.end] in WHOLE_WORDS  # 이틀 is not 2틀
        is_plain = value < 10_000 and not _NOT_PLAIN_DIGITS.search(text, each.start, end)
        if is_figure and not is_whole_word and not is_plain and value:
            spaced = bool(each.unit) and text.startswith(f" {each.unit}", end)
            edits.append((each.start, end + spaced, _in_digits(value)))
    return edits


def _in_digits(value: float) -> str:
    """350000000 is 3억 5000만."""
    if value % 1:
        return f"{value:.12g}"
    groups = []
    for name, power in _POWERS:
        count, value = divmod(value, power)
        groups += [f"{count:.0f}{name}"] if count else []
    return " ".join(groups)


def table_rows(text: str) -> dict[str, str]:
    """Each row of a table with its column names beside its cells, keyed by `row_key`."""
    rows = {}
    header: list[str] = []
    for line, following in pairwise([*text.splitlines(), ""]):
        cells = _cells(line)
        if _RULE.match(following):
            header = [cell[:_LONGEST_COLUMN_NAME] for cell in cells]
        elif _RULE.match(line):
            continue
        elif header and len(cells) == len(header):
            named = ", ".join(
                f"{name} {cell}" for name, cell in zip(header, cells, strict=True) if cell
            )
            rows[row_key(line)] = _LARGE.sub(_without_commas, named)
        else:
            header = cells if _names_columns(line, cells) else []
    return rows


def _names_columns(line: str, cells: list[str]) -> bool:
    """With no rule under it, a line may also be a key and its value, or a speaker's turn."""
    if any(len(cell) > _LONGEST_COLUMN_NAME for cell in cells):
        return False
    return not _AMOUNT_OR_SENTENCE.search(line) if len(cells) > 2 else "".join(cells).isalpha()


def _without_commas(number: re.Match[str]) -> str:
    return _in_digits(int(number[0].replace(",", "")))


def row_key(line: str) -> str:
    """What is left of a line whether or not its tabs and markup were cleaned away."""
    return "".join(_IN_KEY.findall(unicodedata.normalize("NFKC", line)))


def _cells(line: str) -> list[str]:
    """Commas make a table only where there are several, and none has a space after it."""
    line = line.replace("**", "").strip(" ").removeprefix("|").removesuffix("|")
    is_prose = line.count(",") < 2 or ", " in line or line.endswith(".")
    cell_break = next((mark for mark in ("|\t" if is_prose else "|\t,") if mark in line), None)
    return [cell.strip() for cell in line.split(cell_break)] if cell_break else []
