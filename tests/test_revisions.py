"""A metric's numbers may change only when its revision does.

tests/scores/ holds each metric's values on fixed texts. After a change that moves them, raise
`revision` on the metric's card, or `REVISION` in koeval/_text/__init__.py, and record them:

    python tests/test_revisions.py [METRIC...]

These values come from koeval itself. They show change, and the other tests show what is right.
"""

import functools
import json
import math
import sys
import warnings
from pathlib import Path

import pytest

import koeval
from koeval import _text
from koeval._text.clean import clean
from koeval._text.tokenizer import MODES
from koeval._text.unwrapping import EVERYTHING, unwrapped
from koeval.metrics._registry import registered

FOLDER = Path(__file__).parent / "scores"
TEXT_PIPELINE = "_text"
CORPUS = FOLDER / "texts" / "corpus.txt"
# The specs to record, where the metric's name alone is not enough.
SPECS = {
    "adversarial": [f"adversarial:real={CORPUS}"],
    "answer_f1": ["answer_f1", "answer_f1:rule=korquad"],
    "bleu": ["bleu", "bleu2:level=sentence,references=mean"],
    "cer": ["cer", "cer:ignore_spaces=true"],
    "chrf": ["chrf", "chrf++"],
    "exact_match": ["exact_match", "exact_match:rule=korquad"],
    "msttr": ["msttr:window=10"],
    "perplexity": [f"perplexity:corpus={CORPUS}"],
    "rougeN": ["rouge1", "rouge2:references=mean"],
}
# These need system messages, passages or other columns.
OF_BOTS = (
    "abstained", "abstention_error", "citation_error", "context_recall", "contradiction",
    "expectation_error", "instruction_error", "personal_data",
)  # fmt: skip
METRICS = {
    cls.card.name: cls.card
    for cls in registered()
    if cls.__module__.startswith("koeval.")
    and cls.card.family != "model"
    and cls.card.name not in ("judge", "column")
}


def texts(name):
    return FOLDER / "texts" / ("bots.jsonl" if name in OF_BOTS else "common.jsonl")


@functools.cache
def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@functools.cache
def scored(path):
    """One run for all the metrics that share a file, so that each text is analysed once."""
    rows = rows_of(path)
    fields = ("prediction", "references", "source", "history")
    others = dict.fromkeys(name for row in rows for name in row if name not in fields)
    names = [name for name in METRICS if texts(name) == path]
    found = {}
    for are_labels in (False, True):
        chosen = [name for name in names if METRICS[name].reads_labels == are_labels]
        if not chosen:
            continue
        references = [row.get("references", [])[: 1 if are_labels else None] for row in rows]
        result = koeval.evaluate(
            [row["prediction"] for row in rows],
            [each or None for each in references] if any(references) else None,
            [spec for name in chosen for spec in SPECS.get(name, [name])],
            sources=[row["source"] for row in rows],
            histories=[row.get("history", []) for row in rows],
            columns={name: [row.get(name) for row in rows] for name in others},
            intervals=False,
        )
        table = result.rows
        for spec in result:
            values = [result[spec].value, *table.get(spec, [])]
            found[spec] = [None if math.isnan(each) else round(each, 6) for each in values]
    return found


def today(name):
    """For a metric: each spec's score, then its rows' values. For the pipeline: the tokens."""
    if name == TEXT_PIPELINE:
        lines = [row["prediction"] for row in rows_of(texts(name))][-16:]
        tokenizers = {mode: koeval.Tokenizer(mode) for mode in MODES}
        tokens = {mode: [" ".join(each(t)) for t in lines] for mode, each in tokenizers.items()}
        return {"unwrapped": [unwrapped(clean(t), EVERYTHING).text for t in lines], **tokens}
    values = scored(texts(name))
    return {
        spec.replace(str(CORPUS), CORPUS.name): values[spec] for spec in SPECS.get(name, [name])
    }


def revision(name):
    return _text.REVISION if name == TEXT_PIPELINE else METRICS[name].revision


def stored(name):
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"revision": 0}


def has_moved(name):
    then, now = stored(name), today(name)
    return any(now[key] != pytest.approx(then[key], abs=2e-6) for key in now.keys() & then.keys())


def advice(name):
    where = (
        "REVISION in koeval/_text/__init__.py" if name == TEXT_PIPELINE else "its card's revision"
    )
    return f"The output of {name} has changed. If that is meant, raise {where}."


@pytest.mark.parametrize("name", [TEXT_PIPELINE, *METRICS])
def test_numbers_move_only_with_a_revision(name):
    command = "Then run: python tests/test_revisions.py"
    assert not has_moved(name), f"{advice(name)} {command}"
    assert stored(name)["revision"] == revision(name), f"{name} is not recorded. {command}"
    assert today(name).keys() <= stored(name).keys(), f"{name} has a new spec. {command}"


def record(names):
    """Returns the names that were refused. A new text revision lets every metric move."""
    text_is_new = revision(TEXT_PIPELINE) > stored(TEXT_PIPELINE)["revision"]
    refused = []
    for name in names if names and not text_is_new else [TEXT_PIPELINE, *METRICS]:
        then, now = stored(name), {"revision": revision(name), **today(name)}
        is_new = now["revision"] > then["revision"]
        if has_moved(name) and not (is_new or text_is_new):
            refused.append(name)
        elif has_moved(name) or is_new or now.keys() != then.keys():
            lines = [
                f'"{key}": {json.dumps(each, ensure_ascii=False)}' for key, each in now.items()
            ]
            text = "{\n" + ",\n".join(lines) + "\n}\n"
            (FOLDER / f"{name}.json").write_text(text, encoding="utf-8")
            print(f"Recorded {name}, revision {now['revision']}.")
    return refused


if __name__ == "__main__":
    warnings.simplefilter("ignore", koeval.ScoreWarning)
    sys.exit("\n".join(map(advice, record(sys.argv[1:]))) or 0)
