"""Findings as people read them: each fault once, under a plain name."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from koeval._output.language import Speaker
from koeval._output.ranking import behind, best_first
from koeval._record import NOTES_SUFFIX, Record, signature_fields
from koeval._text.clean import clean

MISSING = "missing"
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n")
KINDS = {
    "meaning_error": "meaning changed",
    "number_error": "wrong number",
    "negation_flip": "negation reversed",
    "name_error": "wrong name",
    "role_swap": "roles swapped",
    "antonym": "opposite meaning",
    "wrong_speaker": "wrong speaker",
    "misplaced": "detail in the wrong place",
    "not_yet_so": "plan told as fact",
    "too_general": "overgeneralized",
    "wrong_cause": "wrong cause",
    "not_found": "not in the source",
    "scrambled": "words out of order",
    "contradicted": "contradicted",
    MISSING: "point left out",
    "supported": "supported",
    "unclear": "cannot tell",
    "particle_error": "wrong particle",
    "template_residue": "unfilled template",
    "honorific_error": "wrong honorific",
    "translationese": "reads like a translation",
    "refusal": "refusal",
    "evasive": "evasive",
    "off_topic": "off topic",
    "repeated_turn": "earlier reply repeated",
    "speech_shift": "shift of speech level",
    "mixed_speech": "mixed speech levels",
    "repetition": "repetition",
    "foreign_script": "foreign script",
    "leftover": "leftover token",
    "echo": "prompt echoed",
}


class Finding(NamedTuple):
    system: str
    id: str
    metric: str
    kind: str
    text: str
    reference: str
    start: int
    end: int
    is_fault: bool  # and not a mere note, such as a speech level or a judge's reason

    @property
    def is_wrong(self) -> bool:
        return self.is_fault and self.kind != MISSING


def kind_name(kind: str, say: Speaker) -> str:
    return say(KINDS[kind]) if kind in KINDS else kind.replace("_", " ")


def read_findings(record: Record) -> list[Finding]:
    """Where several checks find one fault, the first metric's finding stands for all."""
    flags = {score.key for score in record.scores if score.higher_is_better is False}
    found: list[Finding] = []
    seen: dict[tuple[str, str, str], list[Finding]] = {}
    for cells in _stored(record):
        new = Finding._make((*cells, cells[2] in flags or cells[3] == MISSING))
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
        yield from zip(*(table[name].tolist() for name in Finding._fields[:-1]), strict=True)
    elif (
        "marks" in record.table_names
    ):  # the first release kept only the places and a line of notes
        rows, marks = record.table("rows"), record.table("marks")
        for key, (score, *_) in record.by_key().items():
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


def _repeats(new: Finding, old: Finding) -> bool:
    overlaps = new.start < old.end and old.start < new.end
    is_same = (new.text, new.reference, new.start) == (old.text, old.reference, old.start)
    return new.is_fault and new.metric != old.metric and (overlaps or is_same)


def fault_counts(found: list[Finding]) -> dict[str, Counter[str]]:
    """By system, the number of rows with each kind of fault."""
    counts: dict[str, Counter[str]] = {}
    for system, kind, _ in dict.fromkeys((f.system, f.kind, f.id) for f in found if f.is_fault):
        counts.setdefault(system, Counter())[kind] += 1
    return counts


def commonest(record: Record, found: list[Finding]) -> dict[str, tuple[str, int]]:
    """By system, a kind and its rows.

    Every summary leaves something out. That counts only where it costs a system more coverage,
    against the best, than the share of its rows that have other faults.
    """
    wrong = Counter(system for system, _ in {f[:2] for f in found if f.is_wrong})
    keys = {each.metric for each in found if each.kind == MISSING}
    omitting = {
        score.system
        for key, scores in record.by_key().items()
        for score in scores
        if key in keys
        and score.system in behind(scores)
        and (best_first(scores)[0].value - score.value) * score.n > wrong[score.system]
    }
    chosen = {}
    for system, counts in fault_counts(found).items():
        kinds = [each for each in counts.most_common() if each[0] != MISSING or system in omitting]
        if kinds:
            chosen[system] = kinds[0]
    return chosen


def evidence_label(family: str | None, say: Speaker) -> str:
    """The summary metrics quote the source; a check gives the words that it expected."""
    return say("source") if family == "summary" else say("expected")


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
