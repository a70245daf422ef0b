"""Findings as people read them: each fault once, under a plain name."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from koeval._record import NOTES_SUFFIX, Record, signature_fields
from koeval._text.clean import clean
from koeval._util.messages import _, translate

MISSING = "missing"
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n")
_MEANING_CHECKS = (
    "meaning_error", "number_error", "negation_flip", "name_error", "role_swap", "antonym",
)  # fmt: skip
KINDS = {
    "meaning_error": _("meaning changed"),
    "number_error": _("wrong number"),
    "negation_flip": _("negation reversed"),
    "name_error": _("wrong name"),
    "role_swap": _("roles swapped"),
    "antonym": _("opposite meaning"),
    "wrong_speaker": _("wrong speaker"),
    "misplaced": _("detail in the wrong place"),
    "not_yet_so": _("plan told as fact"),
    "too_general": _("overgeneralized"),
    "wrong_cause": _("wrong cause"),
    "not_found": _("not in the source"),
    "scrambled": _("words out of order"),
    "contradicted": _("contradicted"),
    MISSING: _("point left out"),
    "supported": _("supported"),
    "unclear": _("cannot tell"),
    "personal_data": _("personal data"),
    "expectation_error": _("expectation not met"),
    "contradiction": _("contradiction"),
    "instruction_error": _("instruction broken"),
    "abstention_error": _("wrongly answered or abstained"),
    "citation_error": _("wrong citation"),
    "abstained": _("abstention"),
    "particle_error": _("wrong particle"),
    "template_residue": _("unfilled template"),
    "honorific_error": _("wrong honorific"),
    "translationese": _("reads like a translation"),
    "refusal": _("refusal"),
    "evasive": _("evasive"),
    "off_topic": _("off topic"),
    "repeated_turn": _("earlier reply repeated"),
    "speech_shift": _("shift of speech level"),
    "mixed_speech": _("mixed speech levels"),
    "repetition": _("repetition"),
    "foreign_script": _("foreign script"),
    "leftover": _("leftover token"),
    "echo": _("prompt echoed"),
    # The steps of an alignment and other notes, which `koeval explain` shows.
    "match": _("match"),
    "stem": _("stem"),
    "synonym": _("synonym"),
    "extra": _("extra"),
    "missed": _("missed"),
    "substitute": _("substitute"),
    "insert": _("insert"),
    "delete": _("delete"),
    "shift": _("shift"),
    "copied": _("copied"),
    "speech_level": _("speech level"),
    "passed": _("passed"),
    "failed": _("failed"),
}

# These come first, in this order, however few rows have them. Others go by their number of rows.
GRAVEST = (
    "personal_data",
    "expectation_error",
    "contradiction",
    "instruction_error",
    "abstention_error",
    "citation_error",
    "refusal",
    "template_residue",
)


class RowFinding(NamedTuple):
    """A line of the table of findings."""

    system: str
    id: str
    metric: str
    kind: str
    text: str
    reference: str
    start: int
    end: int
    is_fault: bool  # False for a note, such as a speech level or a judge's reason

    @property
    def is_wrong(self) -> bool:
        """Every summary leaves something out, so an omission is not an error."""
        return self.is_fault and self.kind != MISSING


def kind_name(kind: str) -> str:
    return KINDS.get(kind, kind.replace("_", " "))


def read_findings(record: Record) -> list[RowFinding]:
    """A fault that several metrics find is listed once, under the first of them."""
    flags = {score.key for score in record.scores if score.higher_is_better is False}
    # On a document most of the meaning checks' flags are false. The claim checker has weighed them.
    names = {score.key: signature_fields(score.signature)["metric"] for score in record.scores}
    if "unsupported" in names.values():
        flags = {key for key in flags if names[key] not in _MEANING_CHECKS}
    found: list[RowFinding] = []
    seen: dict[tuple[str, str, str], list[RowFinding]] = {}
    stored = (RowFinding._make((*c, c[2] in flags or c[3] == MISSING)) for c in _stored(record))
    for new in sorted(stored, key=lambda each: not each.is_fault):  # so that no note hides a fault
        new = new._replace(text=translate(new.text), reference=translate(new.reference))
        earlier = seen.setdefault((new.system, new.id, new.kind), [])
        if not any(_repeats(new, old) for old in earlier):
            earlier.append(new)
            found.append(new)
    return found


def _stored(record: Record) -> Iterator[tuple[Any, ...]]:
    if record.found_nothing:
        return
    if "findings" in record.table_names:
        table = record.table("findings")
        yield from zip(*(table[name].tolist() for name in RowFinding._fields[:-1]), strict=True)
    elif "marks" in record.table_names:
        # Release 0.1.0 stored only the spans, and a line of notes for each row.
        rows, marks = record.table("rows"), record.table("marks")
        for key, scores in record.by_key().items():
            score = scores[0]
            if key + NOTES_SUFFIX not in rows or score.higher_is_better is not False:
                continue
            kind = signature_fields(score.signature)["metric"]
            for place in (rows[key] > 0).to_numpy().nonzero()[0].tolist():
                row, text = rows.iloc[place], marks["prediction"].iloc[place]
                spans = [each[:2] for each in marks["flags"].iloc[place] if each[2] == key]
                notes = row[key + NOTES_SUFFIX]
                for start, end in spans or [(0, 0)]:
                    words = text[start:end]
                    expected = re.search(f"{re.escape(words)} ≠ ([^;]*)", notes)
                    found = (words, expected[1] if expected else "") if spans else (notes, "")
                    yield row["system"], row["id"], key, kind, *found, start, end


def _repeats(new: RowFinding, old: RowFinding) -> bool:
    overlaps = new.start < old.end and old.start < new.end
    is_same = (new.text, new.reference, new.start) == (old.text, old.reference, old.start)
    return old.is_fault and new.metric != old.metric and (overlaps or is_same)


def fault_counts(found: list[RowFinding]) -> dict[str, Counter[str]]:
    """By system, the number of rows with each kind of fault. An omission is not counted."""
    counts: dict[str, Counter[str]] = {}
    rows = dict.fromkeys((each.system, each.kind, each.id) for each in found if each.is_wrong)
    for system, kind, _id in rows:
        counts.setdefault(system, Counter())[kind] += 1
    return counts


def gravity(kind: str) -> int:
    """A sort key that puts the gravest kind of fault first."""
    return GRAVEST.index(kind) if kind in GRAVEST else len(GRAVEST)


def evidence_label(family: str | None) -> str:
    """The summary metrics quote the source; a check gives the words that it expected."""
    return _("source") if family == "summary" else _("expected")


def around(prediction: str, words: str, start: int) -> tuple[str, str]:
    """The text before and after a finding's words, within their sentence."""
    text = clean(prediction)
    if not words or not text.startswith(words, start):
        return "", ""
    rest = text[start + len(words) :]
    after = (
        "" if _SENTENCE_BREAK.match(text, start + len(words)) else _SENTENCE_BREAK.split(rest)[0]
    )
    return _SENTENCE_BREAK.split(text[:start])[-1], after
