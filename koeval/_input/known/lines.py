"""Text files whose lines hold more than the text: transcripts with ids, and fairseq's log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from koeval._errors import InputError, first_few, shortened
from koeval._input.layout import LINE, Layout, Records, Table

_SIGNS = r"_./:#+=@\\-"
_ID = rf"[A-Za-z0-9][A-Za-z0-9{_SIGNS}]{{0,200}}|\w{{1,50}}_[\w{_SIGNS}]{{0,150}}[0-9]"
_DATE_OR_TIME = re.compile(r"[0-9]{4}([-./][0-9]{1,2}){2}\.?|[0-9]{1,2}(:[0-9]{2})+")
# No word of a sentence looks like spk1_a, spk1-utt2, utt07 or 0001; GPT-4 and A380 are words.
_SURELY_AN_ID = re.compile(
    r"_.*[0-9]|[0-9].*_|[0-9].*[A-Za-z].*[0-9]|[A-Za-z]0[0-9]|(?<![0-9.:])0[0-9]{2}|[0-9]-[0-9]{3}"
    r"|[A-Za-z][0-9]+-[0-9]"
)
_MANY_LINES = 10
_FAIRSEQ = re.compile(r"([STHD])-([0-9]+)(?:\t(.*))?")
_FAIRSEQ_OUTPUT = re.compile(r"[HD]-[0-9]+\t(-?[0-9.e+-]+|-inf|nan)(\t|$)")


@dataclass(frozen=True)
class Transcript:
    """Lines that each have an utterance's id and its text."""

    pattern: re.Pattern[str]
    shape: str  # as a message shows it
    suffix: str | None = None

    def candidates(self, lines: Sequence[str]) -> list[re.Match[str]]:
        """The lines that could have ids, if nearly all could. The others are then faults."""
        found = [match for match in map(self.pattern.fullmatch, lines) if match]
        found = [each for each in found if re.search("[0-9_]", each["id"])]
        are_different = 2 * len({each["id"] for each in found}) > len(found)
        has_texts = any(each["text"] for each in found)
        return found if 3 * len(found) >= 2 * len(lines) and are_different and has_texts else []

    def fits(self, table: Table, lines: list[str], layout: Layout) -> bool:
        if self.suffix and table.name.endswith(self.suffix) and self.pattern.fullmatch(lines[0]):
            return True
        if not (found := self.candidates(lines)):
            return False
        ids = [each["id"] for each in found]
        if layout.id == "id" or all("\t" in (each["gap"] or "\t") for each in found):
            return len(found) == len(lines) or _are_ids(ids)
        return _are_ids(ids)

    def records(self, table: Table, layout: Layout) -> Records:
        for where, record in table.records:
            if not (line := record[LINE].strip()):
                continue
            if not (match := self.pattern.fullmatch(line)):
                raise InputError(
                    f"{table.name}, {where} is not {self.shape!r}, as other lines are: "
                    f"{shortened(line)}. To read whole lines, give --prediction-column {LINE}."
                )
            yield where, {"id": match["id"], LINE: (match["text"] or "").strip()}


KALDI = Transcript(re.compile(rf"(?P<id>{_ID})(?:(?P<gap>\s+::\s*|\s+)(?P<text>.*))?"), "id text")
SCLITE = Transcript(re.compile(rf"(?P<text>.*?)(?P<gap>\s?)\((?P<id>{_ID})\)"), "text (id)", ".trn")


def _are_ids(ids: Sequence[str]) -> bool:
    if any(map(_DATE_OR_TIME.match, ids)):
        return False
    if len(ids) == 1:  # H2O2 and 010-1234-5678 may begin one sentence, but not every one
        return bool(re.search("[A-Za-z_].*[0-9]{3}", ids[0]) and _SURELY_AN_ID.search(ids[0]))
    if all(map(_SURELY_AN_ID.search, ids)):
        return True
    stems = {re.sub("[0-9]+", "", each) for each in ids}
    if not all(re.match("[A-Za-z]", each) for each in ids):
        return False
    is_series = len(stems) == 1 and len(set(ids)) > (1 if ids[0].islower() else 2)  # utt1, utt2
    return is_series or len(set(ids)) >= _MANY_LINES


def doubts(table: Table, lines: Sequence[str]) -> list[str]:
    """For a file of plain lines that might have ids after all."""
    found = KALDI.candidates(lines) or SCLITE.candidates(lines)
    if not found or len(found) < len(lines) or (len(found) == 1 and not found[0]["id"].islower()):
        return []
    return [
        f"{table.name}: each line has a word such as {first_few([m['id'] for m in found[:3]])}, "
        "which is scored as text. If these are ids, give --id-column id."
    ]


def is_fairseq(table: Table, lines: list[str], layout: Layout) -> bool:
    return any(map(_FAIRSEQ_OUTPUT.match, lines))


def fairseq(table: Table, layout: Layout) -> Records:
    """The best hypothesis of each sentence, detokenized (D) if it was, in the input's order."""
    sentences: list[tuple[int, str, dict[str, str]]] = []
    for where, record in table.records:
        if match := _FAIRSEQ.fullmatch(record[LINE]):
            kind, number, text = match[1], int(match[2]), match[3] or ""
            if not sentences or sentences[-1][0] != number or kind == "S":
                sentences.append((number, where, {}))
            sentences[-1][2].setdefault(kind, text.partition("\t")[2] if kind in "HD" else text)
    columns = {"S": "source", "T": "reference", "H": "prediction", "D": "prediction"}
    for number, where, texts in sorted(sentences, key=lambda each: each[0]):
        yield where, {"id": number, **{columns[k]: texts[k] for k in columns if k in texts}}
