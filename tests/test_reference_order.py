"""The order in which a row lists its references changes nothing, in any metric."""

import dataclasses
import math

import pytest
from support import random_corpus, score
from test_registry import EVERY, close

import koeval
from koeval.metrics._options import option_types

# Each row's references tie in some metric, although their lengths or their errors differ.
TIES = [
    ("비가 온다", ["비가 그친다", "비가 온다 오늘 많이"]),
    ("비가 많이 온다 오늘", ["비가 많이", "비가 많이 온다 오늘 내일 학교에 눈이 간다"]),
    ("비가 온다", ["비가", "비가 그친다", "눈이 온다", "비가 온다 많이"]),
    ("", ["눈이 온다", "학교에 간다 오늘 많이"]),
    ("사과 3개를 샀다", ["사과 4개를 샀다", "사과 3개를 팔았다", "사과 5개를 샀다"]),
    ("경찰이 도둑을 잡았다", ["도둑이 경찰을 잡았다", "경찰을 도둑이 잡았다"]),
    ("민수가 왔다", ["민수가 안 왔다", "민수가 또 왔다"]),
]


def leaves(value):
    if isinstance(value, dict):
        return [leaf for key in sorted(value) for leaf in (key, *leaves(value[key]))]
    is_many = isinstance(value, list | tuple)
    return [leaf for each in value for leaf in leaves(each)] if is_many else [value]


def takes_several(card):
    return card.reads_references and not card.reads_labels


@pytest.mark.parametrize("metric", [each for each in EVERY if takes_several(each.values[0].card)])
def test_the_order_of_references_changes_nothing(metric):
    rows = TIES + list(zip(*random_corpus(0, rows=12, references=3, longest=4), strict=True))
    predictions = [prediction for prediction, _ in rows]
    # A check compares with the source if there is one, and would not read the references.
    sources = predictions if "sources" in metric.card.needs else None
    variants = [metric]
    if "level" in option_types(type(metric)):
        variants.append(dataclasses.replace(metric, level="sentence", references="mean"))

    def outcome(variant, reorder):
        references = [reorder(each) for _, each in rows]
        result = koeval.evaluate(predictions, references, [variant], sources=sources, resamples=20)
        [found] = result.scores
        cells = result.rows.select_dtypes("number").to_numpy().tolist()
        return leaves([found.value, found.low, found.high, dict(found.parts), cells])

    for variant in variants:
        expected = close(metric, outcome(variant, list))
        assert outcome(variant, lambda each: each[::-1]) == expected
        assert outcome(variant, lambda each: each[1:] + each[:1]) == expected


def test_a_tie_goes_to_the_shorter_reference():
    found = score("wer", ["비가 온다", "눈"], [["비가 온다 오늘 많이", "비가 그친다"], ["해"]])
    assert math.isclose(found.value, (1 + 1) / (2 + 1))
