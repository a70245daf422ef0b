"""What must hold for every metric. A new metric is tested here by being registered."""

import dataclasses
import functools
import importlib.util
import math
import pickle
import typing
import unicodedata

import numpy as np
import pytest
from mock_judge import MockJudge
from support import RESOURCES, examples

import koeval
from koeval._text.tokenizer import MODES
from koeval.metrics import Card, RowMean, register
from koeval.metrics._options import option_types, options_of
from koeval.metrics._registry import registered, request, spec_of

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NEEDED = {
    "bertscore": {"model": MINILM, "layer": 2},
    "perplexity": {"corpus": RESOURCES / "summaries.jsonl"},
    "adversarial": {"real": RESOURCES / "summaries.jsonl"},
    "msttr": {"window": 10},
    "judge": {"rubric": "correctness", "model": "mock"},
}
# column reads no text, and test_custom_metrics.py tests it.
# bleurt needs a trained checkpoint; test_neural.py holds it to these properties with one.
BUILT_IN = [
    c
    for c in registered()
    if c.__module__.startswith("koeval") and c.card.name not in ("bleurt", "column")
]
NEURAL = [
    pytest.mark.neural,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the [neural] extra"),
]
EVERY = [
    pytest.param(
        cls(**NEEDED.get(cls.card.name, {})),
        id=cls.card.name,
        marks=NEURAL if cls.card.family == "model" else (),
    )
    for cls in BUILT_IN
]
ROWS = [*examples("summaries", "sloppy")[::5], *examples("dialog", "unstable")[4:22:3]]
ROWS.append({"prediction": "비가 와요[1].", "references": ["비"], "source": "오늘은 비가 온다."})
ROWS.append({"prediction": "", "references": ["비가 온다"], "source": "날씨는?"})


@pytest.fixture(autouse=True, scope="module")
def _a_judge():
    with MockJudge() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_BASE_URL", server.address)
        yield


def run(metric, rows=ROWS, change=str, systems=("one",), **options):
    most = 1 if metric.card.family == "label" else None
    references = [list(map(change, row["references"][:most])) for row in rows]
    predictions = {name: [change(row["prediction"]) for row in rows] for name in systems}
    call = koeval.compare if len(systems) > 1 else koeval.evaluate
    sources = [change(row["source"]) for row in rows]
    options |= {"sources": sources, "resamples": 50, "cache": False}  # both runs must do the work
    if metric.card.optional:
        columns = {"expect": {"contains": [change("비")]}, "answerable": True}
        options["columns"] = {name: [cell] * len(rows) for name, cell in columns.items()}
    return call(predictions, references, [metric], **options)


def numbers(result):
    [score] = result.scores
    rows = result.rows[score.key].tolist() if score.key in result.rows else []
    return [score.value, score.low, score.high, *rows]


@functools.cache
def usual_numbers(metric):
    return numbers(run(metric))


def close(metric, expected):
    return pytest.approx(expected, abs=1e-4 if metric.card.family == "model" else 1e-9, nan_ok=True)


@pytest.mark.parametrize("metric", EVERY)
class TestEveryMetric:
    def test_chunked_equals_whole(self, metric):
        assert numbers(run(metric, chunk_size=3)) == close(metric, usual_numbers(metric))

    def test_row_order_does_not_matter(self, metric):
        ids = list(range(len(ROWS)))
        back = numbers(run(metric, ROWS[::-1], ids=ids[::-1]))
        assert back[:3] + back[:2:-1] == close(metric, usual_numbers(metric))

    def test_decomposed_equals_composed(self, metric):
        decomposed = run(metric, change=lambda text: unicodedata.normalize("NFD", text))
        assert numbers(decomposed) == close(metric, usual_numbers(metric))

    def test_values_stay_in_range(self, metric):
        low, high = metric.card.range
        found = usual_numbers(metric)
        assert not math.isnan(found[0])
        assert all(low - 1e-9 <= each <= high + 1e-9 for each in found if not math.isnan(each))

    def test_a_system_against_its_copy_has_p_of_one(self, metric):
        _, copy = run(metric, systems=("one", "copy")).scores
        assert copy.delta == close(metric, 0)
        assert copy.p_value == 1 or (not metric.card.has_interval and math.isnan(copy.p_value))

    def test_it_pickles_and_its_spec_gives_it_back(self, metric):
        assert pickle.loads(pickle.dumps(metric)) == metric
        assert spec_of(request(spec_of(metric)).metric) == spec_of(metric)

    def test_its_card_is_whole(self, metric):
        assert metric.card.summary and metric.card.use and metric.card.limits

    def test_nothing_but_empty_text_gives_a_number_or_a_warning(self, metric):
        result = run(metric, [{"prediction": " ", "references": ["."], "source": ""}] * 2)
        assert any("empty prediction" in warning for warning in result.warnings)
        assert not math.isnan(result.scores[0].value) or "Undefined" in " ".join(result.warnings)


def other_values(hint, value):
    if typing.get_origin(hint) is typing.Literal:
        return [each for each in typing.get_args(hint) if each != value and each != "binary"]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1 if isinstance(value, int) and hint is not float else value * 0.9]
    return []


@pytest.mark.parametrize("metric", EVERY)
def test_every_option_changes_the_signature(metric):
    variants = [metric]
    for name, value in options_of(metric).items():
        for other in other_values(option_types(type(metric))[name], value):
            # No baseline ships for this layer, and a pairwise judge needs two systems.
            if (name, other) not in (("rescale", True), ("pairwise", True)):
                variants.append(dataclasses.replace(metric, **{name: other}))
    signatures = [run(each, ROWS[:2], intervals=False).scores[0].signature for each in variants]
    assert len(set(signatures)) == len(variants)


def test_the_tokenizer_shows_in_the_signature():
    settings = [
        {},
        {"particle_cap": 2},
        {"ending_cap": None},
        {"cap_by": "form"},
        {"analyzer": "mecab"},
    ]
    settings += [{"mode": mode} for mode in MODES if mode != "capped"]
    signatures = [run(koeval.metrics.Bleu(), **each).scores[0].signature for each in settings]
    assert len(set(signatures)) == len(settings)
    assert "kiwi:0.24." in signatures[0] and "kiwi_model:" in signatures[0]


@pytest.mark.parametrize("cls", [c for c in BUILT_IN if c.card.mode], ids=lambda c: c.card.name)
def test_a_token_metric_runs_in_every_mode(cls):
    result = run(cls(**NEEDED.get(cls.card.name, {})), mode=MODES, intervals=False)
    assert [score.mode for score in result.scores] == list(MODES)
    assert np.isfinite([score.value for score in result.scores]).all()


def test_a_subclass_is_not_its_parent():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Halved(koeval.metrics.RougeN):
        def formula(self, totals):
            return super().formula(totals) / 2

    result = koeval.evaluate(["가"], ["가"], ["rouge1@word", Halved(mode="word")])
    whole, half = result["rouge1@word"], result["Halved@word"]
    assert (whole.value, half.value) == (1, 0.5)
    assert "|class:Halved|" in half.signature and "class:" not in whole.signature
    twin = type("Halved", (koeval.metrics.RougeN,), {})
    with pytest.raises(koeval.InputError, match="Two metrics are called Halved"):
        koeval.evaluate(["가"], ["가"], [Halved(), twin()])


def test_users_can_register_a_metric():
    @register
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Longer(RowMean):
        card = Card(name="longer_than", summary="Share of long texts.", needs=(), mode="word")
        tokens: int = 1

        def values(self, batch):
            return batch.predictions.ids.lengths > self.tokens

    result = koeval.evaluate(
        ["가", "가 나", "가 나 다", ""], metrics=["longer_than:tokens=2", Longer()]
    )
    assert [result["longer_than:tokens=2"].value, result[Longer()].value] == [0.25, 0.5]
    with pytest.raises(koeval.InputError, match="already"):
        register(type("Other", (Longer,), {"card": Card(name="bleu", summary="")}))
