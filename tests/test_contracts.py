"""What a run promises to a metric that a user writes."""

import copy
import pickle
from dataclasses import dataclass, replace

import pytest

import koeval
from koeval.metrics import Card, Note, RowMean, register, secret, setting

CALLS = []


@register
@dataclass(frozen=True, kw_only=True)
class Paid(RowMean):
    card = Card(name="paid", summary="Counts its calls.")

    scale: float = 1
    workers: int = setting(1)
    key: str | None = secret()

    def values(self, batch):
        return [self.scale] * len(batch.shared(ask))

    def notes(self, batch):
        return [[Note("reason", text)] for text in batch.shared(ask)]


def ask(batch):
    CALLS.extend(batch.predictions.cleaned)
    return batch.predictions.cleaned


def test_saving_copying_and_explaining_score_nothing_again(tmp_path):
    CALLS.clear()
    result = koeval.evaluate(["가", "나"], ["가", "다"], ["paid", "rouge1@word"])
    for suffix in ("json", "html", "xlsx"):
        result.save(tmp_path / f"result.{suffix}")
    copy.deepcopy(result)
    assert koeval.explain("라", "마", "paid").notes == [Note("reason", "라")]
    assert CALLS == ["가", "나", "라"]


def test_a_floor_that_may_be_costly_is_measured_when_asked_for():
    result = koeval.evaluate(["가", "나"], ["가", "다"], ["paid:scale=0.5"])
    assert result.chance_floors()["floor"].tolist() == [0.5]


def test_only_options_are_in_the_signature():
    metrics = [Paid(), Paid(workers=8), "paid:workers=2", Paid(key="sesame"), Paid(scale=0.5)]
    signatures = [koeval.evaluate(["가"], ["가"], [each]).scores[0].signature for each in metrics]
    assert len(set(signatures[:4])) == 1 and signatures[4] != signatures[0]


def test_a_secret_is_kept_nowhere():
    metric = Paid(key="sesame")
    result = koeval.evaluate(["가"], ["가"], [metric])
    assert replace(metric, scale=2).key == "sesame"
    assert b"sesame" not in pickle.dumps((metric, repr(metric), result))
    with pytest.raises(koeval.InputError, match="secret") as error:
        koeval.evaluate(["가"], ["가"], ["paid:key=sesame"])
    assert "sesame" not in str(error.value)


@pytest.mark.parametrize(
    "facts", [{"needs": ("source",)}, {"range": (1, 0)}, {"findings": "yes"}, {"unwraps": "all"}]
)
def test_a_card_is_checked_when_it_is_made(facts):
    with pytest.raises(koeval.InputError):
        Card(name="mine", summary="", **facts)


def test_a_card_takes_phrases_and_families():
    card = Card(name="mine", summary="", family="check", needs=("references or sources",))
    assert card.needs == ("references or sources",)
    assert card.reads_sources and card.reports_findings and not card.has_floor
    assert replace(card, family="overlap", needs=("references",)).has_floor
