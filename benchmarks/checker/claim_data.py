"""The model-written claims, their split by source, and their evidence."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from koeval._claims.evidence import Case
from koeval._claims.weights import WEIGHTS_FILE, fitted_weights
from koeval._corpus import Row
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval._text.unwrapping import EVERYTHING
from koeval.metrics import Batch
from koeval.metrics._claim_checking import source_cases

DATA = Path(os.environ.get("KOEVAL_CLAIMS", Path(__file__).parents[1] / "data" / "claims"))
GENRES = Path(__file__).parents[1] / "data" / "genres.jsonl"
HELD_OUT_EVERY = 7
VIEW = TextView(Tokenizer("morpheme"), AnalysisCache(), EVERYTHING)


class Example(NamedTuple):
    """One sentence of a summary, or its wrong twin."""

    source: dict
    style: str
    line: int  # twins share it
    text: str
    kind: str  # of its error, or "supported"
    quote: str


def number_of(source: dict) -> int:
    return int(re.sub(r"\D", "", source["id"]))


def is_short(source: dict) -> bool:
    """Short sources drill swapped speakers, parallel clauses and invented details."""
    return source["id"].startswith(("short", "dialogue"))


def sources(held_out: bool | None = None) -> list[dict]:
    """In an order that mixes the genres. Held-out sources are never trained on."""
    found = (each for path in sorted(DATA.glob("*.jsonl")) for each in records(path))
    found = sorted(found, key=lambda each: number_of(each) / (4 if is_short(each) else 1))
    return [each for each in found if held_out in (None, number_of(each) % HELD_OUT_EVERY == 3)]


def examples(source: dict) -> list[Example]:
    lines = [(each["style"], line) for each in source["summaries"] for line in each["lines"]]
    return [
        Example(
            source,
            style,
            number,
            each["text"],
            each.get("kind", "supported"),
            each.get("quote", ""),
        )
        for number, (style, line) in enumerate(lines)
        if line.get("claim", True)
        for each in (line, *line.get("wrong", ()))
    ]


def summaries(source: dict) -> list[dict]:
    """The source's faithful summaries, and each again with one of its wrong twins put in."""
    found = []
    for summary in source["summaries"]:
        lines = [line["text"] for line in summary["lines"]]
        row = {key: source[key] for key in ("id", "medium", "source")}
        found.append(
            row | {"system": summary["style"], "prediction": "\n".join(lines), "errors": []}
        )
        for number, line in enumerate(summary["lines"]):
            for twin in line.get("wrong", ()):
                text = "\n".join([*lines[:number], twin["text"], *lines[number + 1 :]])
                errors = [{"span": twin["text"], "kind": twin["kind"]}]
                found.append(row | {"system": "unfaithful", "prediction": text, "errors": errors})
    return found


def lies_on_an_error(row: dict, start: int, end: int) -> bool:
    """`start` and `end` are places in the unwrapped summary."""
    summary = VIEW.unwrapped(row["prediction"])
    start, end = summary.in_given(start, end)
    places = ((summary.given.find(each["span"]), len(each["span"])) for each in row["errors"] or ())
    return any(0 <= at < end and start < at + length for at, length in places)


def records(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def batch(predictions: list[str], sources: list[str], references: list[str] | None = None) -> Batch:
    given = zip(predictions, references or [None] * len(sources), sources, strict=True)
    rows = (
        Row("", str(number), prediction, (reference,) if reference else (), source)
        for number, (prediction, reference, source) in enumerate(given)
    )
    return Batch(list(rows), VIEW)


def cases_of(own: list[Example]) -> list[Case]:
    """Each with at most one claim, because a label is of the whole line."""
    cases = source_cases(
        batch([each.text for each in own], [each.source["source"] for each in own])
    )
    for case in filter(lambda case: len(case.claims) > 1, cases):
        case.claims[:] = [
            case.claims[0]._replace(
                end=case.claims[-1].end,
                text=" ".join(claim.text for claim in case.claims),
                roots={root: w for claim in case.claims for root, w in claim.roots.items()},
            )
        ]
    return cases


def save_weights(name: str, weights: dict[str, float]) -> None:
    fitted_weights()[name] = {key: round(float(value), 3) for key, value in weights.items()}
    WEIGHTS_FILE.write_text(json.dumps(fitted_weights(), indent=2) + "\n")
    print(name, fitted_weights()[name])
