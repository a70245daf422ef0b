"""Arbitrary Unicode gives a result or an InputError, and nothing else."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koeval
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import MODES, TextView
from koeval.metrics._registry import registered, request, usual_names


def made_of(*pieces):
    any_character = st.integers(0, 0x10FFFF).map(chr)  # lone surrogates too
    return st.lists(st.sampled_from(pieces) | any_character | st.characters(), max_size=25).map(
        "".join
    )


TEXTS = made_of(
    "학교에",
    "갔다",
    "않",
    " ",
    "\n",
    ".",
    "#Person1#",
    "#",
    "-3",
    "1,000",
    "만",
    "İ",
    "ᄀ",
    "ㅋ",
    "a",
    "\u200d",
    "👩",
    "\x00",
    "</s>",
)
SPECS = made_of(
    "bleu", "rouge", "entropy", "1", "@", "word", ":", ",", "=", "order", "base", "nan", "none", "²"
)
NAMES = [
    "id",
    "prediction",
    "reference",
    "references",
    "system",
    "source",
    "output",
    "data",
    "abstractive",
    "doc_id",
]
TABLES = made_of(*NAMES, ",", ",", "\t", "\n", "\n", "\r", '"', "비", "['", "']", "\\")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=10,
)
MODEL_FREE = [
    usual_names(cls)[0]
    for cls in registered()
    if cls.card.family not in ("model", "fluency", "custom") and cls.__module__.startswith("koeval")
]


@pytest.mark.parametrize("analyzer", ["kiwi", "mecab"])
@given(TEXTS)
def test_tokens_lie_in_the_text_and_hold_no_line_break(analyzer, text):
    for mode in (*MODES, "ko-mecab", "dacon"):
        tokenizer = koeval.Tokenizer(mode, analyzer=analyzer)
        view = TextView(tokenizer, AnalysisCache())
        [cleaned] = view.clean([text])
        [tokens] = view.tokens([cleaned])
        assert [token.form for token in tokens] == tokenizer(text) == tokenizer(cleaned)
        assert all(
            0 <= t.start <= t.end <= len(cleaned) and t.form and "\n" not in t.form for t in tokens
        )


@settings(max_examples=60)
@given(TEXTS, TEXTS, TEXTS)
def test_every_model_free_metric_scores_any_text(prediction, reference, source):
    result = koeval.evaluate(
        [prediction], [reference], MODEL_FREE, sources=[source], intervals=False
    )
    assert len(result) == len(MODEL_FREE)


@settings(max_examples=1000)
@given(SPECS)
def test_specs(spec):
    with suppress(koeval.InputError):
        assert request(spec).spec == spec


def read(path, content):
    path.write_bytes(
        content if isinstance(content, bytes) else content.encode("utf-8", "surrogatepass")
    )
    with suppress(koeval.InputError):
        assert all(isinstance(text, str) for text in koeval.read(path)["prediction"])
    with suppress(koeval.InputError):
        assert len(koeval.read(path, references=path))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "jsonl", "xlsx", "parquet"])
@given(st.binary() | TABLES | TABLES.map("id,prediction,references\n".__add__))
def test_readers(tmp_path, suffix, content):
    read(tmp_path / f"a.{suffix}", content)


@settings(max_examples=400)
@given(st.lists(st.dictionaries(st.sampled_from(NAMES), VALUES) | VALUES, min_size=1, max_size=3))
def test_json_of_any_shape(tmp_path, values):
    read(tmp_path / "a.json", "\n".join(map(json.dumps, values)))
