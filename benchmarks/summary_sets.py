"""What the benchmarks of summaries share: the labelled sets, their folds and their claims."""

import argparse
import zlib
from pathlib import Path

from data_sets import parser, records

from koeval._corpus import Row
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval._text.unwrapping import EVERYTHING
from koeval.metrics import Batch

OWN_DATA = Path(__file__).parent / "data"
FOLDS = 5
DIALOGUES = "dialogsum"
VIEW = TextView(Tokenizer("morpheme"), AnalysisCache(), EVERYTHING)


def arguments(description: str | None) -> argparse.Namespace:
    options = parser(description)
    options.add_argument("--model", help="an inference model, or nli; slow on a CPU")
    return options.parse_args()


def labelled_sets(folder: Path) -> dict[str, list[dict]]:
    """Each row has `errors`, with their spans, and is named by what kind of summary it is."""
    summaries = {row["id"]: row for row in records(folder, "summaries_dialogsum")}
    dialogues = [
        {**summaries[row["id"]], **row, "system": "free" if row["faithful"] else "unfaithful"}
        for row in records(folder, "labels_dialogsum")
        if row["faithful"] is not None
    ]
    sets = {name: records(folder, f"contrast_summaries_{name}") for name in ("news", "work")}
    return sets | {"genres": records(OWN_DATA, "genres"), DIALOGUES: dialogues}


def unseen_set() -> list[dict]:
    return records(OWN_DATA, "unseen")


def fold(row: dict) -> int:
    """By source."""
    return zlib.crc32(row["id"].encode()) % FOLDS


def batch(rows: list[dict], *, references: bool = False) -> Batch:
    given = [
        (r["prediction"], tuple(r["references"]) if references else (), r["source"]) for r in rows
    ]
    return Batch([Row("", str(n), *each) for n, each in enumerate(given)], VIEW)


def lies_on_an_error(row: dict, start: int, end: int) -> bool:
    """`start` and `end` are places in the unwrapped summary."""
    summary = VIEW.unwrapped(row["prediction"])
    start, end = summary.in_given(start, end)
    places = ((summary.given.find(each["span"]), len(each["span"])) for each in row["errors"] or ())
    return any(0 <= at < end and start < at + length for at, length in places)
