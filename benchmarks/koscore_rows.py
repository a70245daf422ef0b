"""What the benchmarks of KoScore and the checks share: scoring rows, paraphrases and contrasts."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from contrasts import EDITS
from data_sets import records

from koeval._corpus import Row
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView, Tokenizer
from koeval.metrics import Batch

VIEW = TextView(Tokenizer("morpheme"), AnalysisCache())

Pair = tuple[str, str]


class Contrast(NamedTuple):
    check: str
    reference: str
    paraphrase: str
    broken: str


def batch(rows: Sequence[dict]) -> Batch:
    return Batch(
        [
            Row("", "", row["prediction"], tuple(row.get("references", ())), row.get("source"))
            for row in rows
        ],
        VIEW,
    )


def batch_of_pairs(pairs: Sequence[Pair]) -> Batch:
    return batch([{"prediction": one, "references": [other]} for one, other in pairs])


def paraphrases(folder: Path, *, held_out: bool) -> dict[str, list[Pair]]:
    """The rules were written with the train splits in view, and not the others."""
    groups = [
        row["formal"] + row["informal"]
        for row in records(folder, "paraphrases_stylekqc")
        if row["id"].startswith("train") != held_out
    ]
    similar = records(folder, "rated_korsts_dev" if held_out else "rated_korsts_train")
    return {
        "StyleKQC": [(group[n], group[(n + 3) % 10]) for group in groups for n in range(10)],
        "KorSTS 4.5+": [
            (row["prediction"], row["references"][0]) for row in similar if row["human"] >= 4.5
        ],
    }


def contrasts(pairs: Sequence[Pair]) -> list[Contrast]:
    """Each reference with one fact broken, in every way that fits it."""
    chance = random.Random(0)
    references = VIEW.analyses(VIEW.clean(reference for _, reference in pairs))
    return [
        Contrast(check, reference.text, paraphrase, broken)
        for (paraphrase, _), reference in zip(pairs, references, strict=True)
        for check, edit in EDITS.items()
        if (broken := edit(reference, chance)) and broken != reference.text
    ]
