"""Texts and small helpers that several test files use."""

import json
import random
from pathlib import Path

import koeval

ROOT = Path(__file__).parent.parent
RESOURCES = ROOT / "resources"
WORDS = [
    "비가",
    "눈이",
    "온다",
    "많이",
    "학교에",
    "간다",
    "은",
    "가",
    "3.5",
    "AI",
    "오늘,",
    "(내일)",
]


def examples(name, system=None):
    lines = (RESOURCES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [row for row in map(json.loads, lines) if system in (None, row["system"])]


def example_pairs(system="paraphrase", count=None):
    rows = examples("summaries", system)[:count]
    return [row["prediction"] for row in rows], [row["references"] for row in rows]


def random_corpus(seed, rows=30, references=1, longest=14, lines=False):
    """Few different words, so that repeats, ties and empty predictions are common."""
    chance = random.Random(seed)
    words = chance.sample(WORDS, chance.randint(2, len(WORDS)))
    gaps = [" ", " ", " ", "\n"] if lines else [" "]

    def text(shortest):
        chosen = chance.choices(words, k=chance.randint(shortest, longest))
        return "".join(word + chance.choice(gaps) for word in chosen).strip()

    return [text(0) for _ in range(rows)], [
        [text(1) for _ in range(references)] for _ in range(rows)
    ]


def score(spec, predictions, references=None, **options):
    return koeval.evaluate(predictions, references, [spec], **{"intervals": False, **options})[spec]


def row_values(spec, predictions, references=None, **options):
    result = koeval.evaluate(predictions, references, [spec], intervals=False, **options)
    return result.rows[spec].tolist()


def write_jsonl(path, rows):
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")
    return path
