"""Fits a model to a user's texts or ratings, and saves it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from koeval._corpus import ONLY_SYSTEM, Corpus, Row
from koeval._explain.agreement import ratings
from koeval._input import read_corpus, read_texts
from koeval._models import discriminator, regressor, stored
from koeval._models.language_models import KneserNey, check_ngram_options
from koeval._models.pretrained import MULTILINGUAL_MINILM
from koeval._run.engine import run
from koeval._run.settings import Settings, non_defaults, public_function
from koeval._stats.correlation import correlations
from koeval._text.analyzer import AnalysisCache
from koeval._text.clean import clean
from koeval._text.tokenizer import TextView, Tokenizer
from koeval._text.validation import checked_texts
from koeval._util.arrays import is_frame, pd
from koeval._util.errors import InputError, require_whole_number, unknown
from koeval._util.files import require_folder_of
from koeval._util.messages import _
from koeval.metrics._batch import Batch
from koeval.metrics._bertscore import PARTS, BertScore
from koeval.metrics._options import File, check_types, option_types
from koeval.metrics._registry import parse_options, split_spec

Summary = dict[str, Any]


class TrainingData(NamedTuple):
    """The input, which each kind of model reads either as texts or as rated rows."""

    texts: Callable[[], list[str]]
    corpus: Callable[[], Corpus]
    human: str
    fakes: list[str] | None


@public_function
def fit(
    spec: str,
    data: "str | os.PathLike[str] | pd.DataFrame | Iterable[str]",
    output: str | os.PathLike[str],
    *,
    human: str = "human",
    fakes: Iterable[str] | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | os.PathLike[str] | None = None,
    unwrap: bool = True,
) -> Summary:
    """Fit a model to your own texts or ratings, and save it.

    Args:
        spec: "ngram", "adversarial", "baseline" or "bleurt", with options as in a metric's spec.
        data: A path, a data frame or a list of texts. bleurt needs rows with ratings.
        output: Where to save the model.
        human: The column of ratings.
        fakes: For "adversarial", generated texts to tell from those in `data`.

    The other arguments are those of `Tokenizer`.

    Returns:
        What was measured on the way, by name.

    Example:
        koeval.fit("ngram:order=3", "corpus.txt", "ngram.json")
    """
    tokenizer = non_defaults(fit, locals(), option_types(Tokenizer))
    given: Any = data
    is_table = isinstance(data, str | os.PathLike) or is_frame(data)
    if isinstance(data, str | os.PathLike) and _is_same_file(data, output):
        raise InputError(_("Writing {output} would replace the input.", output=output))
    training = TrainingData(
        texts=lambda: read_texts(given) if is_table else checked_texts(data, "data"),
        corpus=lambda: read_corpus({ONLY_SYSTEM: given}),
        human=human,
        fakes=None if fakes is None else checked_texts(fakes, "fakes"),
    )
    return fit_data(spec, training, Path(output), tokenizer)


def _is_same_file(one: File, other: File) -> bool:
    try:
        return Path(one).samefile(other)
    except OSError:
        return False


def fit_data(spec: str, data: TrainingData, output: Path, tokenizer: dict[str, Any]) -> Summary:
    name, mode, written = split_spec(spec)
    if (cls := _KINDS.get(name.lower())) is None:
        raise unknown(_("kind of model"), name, _KINDS)
    if mode is not None and cls is not _Ngram:
        raise InputError(_("{name} takes no mode.", name=name))
    if data.fakes is not None and cls is not _Adversarial:
        raise InputError(_("{name} takes no fakes.", name=name))
    options, for_tokenizer = parse_options(written, cls)
    kind = cls(**options)
    check_types(kind)
    require_folder_of(output)
    view = TextView(Tokenizer(mode or "morpheme", **tokenizer | for_tokenizer), AnalysisCache())
    return {"warnings": [], **kind.fit(data, Batch([], view), output), "saved": str(output)}


@dataclass(frozen=True)
class _Ngram:
    order: int = 3
    discount: float = 0.75

    def fit(self, data: TrainingData, batch: Batch, output: Path) -> Summary:
        check_ngram_options(self.order, self.discount)
        if output.suffix != ".json":
            raise InputError(_("An n-gram model's name must end in .json."))
        texts = batch.texts(data.texts()).forms
        model = KneserNey.fit(texts, self.order, self.discount, batch.tokenization())
        stored.write(output, "ngram", model.content())
        return {"texts": len(texts), "tokens": sum(map(len, texts)), "mode": batch.mode}


@dataclass(frozen=True)
class _Adversarial:
    seed: int = 0

    def fit(self, data: TrainingData, batch: Batch, output: Path) -> Summary:
        real = data.texts()
        model = discriminator.fit(
            real,
            data.fakes,
            lambda texts: batch.texts(texts).analyses,
            batch.tokenization(),
            self.seed,
        )
        stored.write(output, "adversarial", model.content())
        return {"texts": len(real), **model.controls}


@dataclass(frozen=True)
class _Baseline:
    model: File = BertScore.model
    layer: int | None = None
    pairs: int = 5000
    seed: int = 0

    def fit(self, data: TrainingData, batch: Batch, output: Path) -> Summary:
        require_whole_number("pairs", self.pairs, 2)
        require_whole_number("seed", self.seed, 0)
        texts = sorted({text for each in data.texts() if (text := clean(each).strip())})
        if len(texts) < 2:
            raise InputError(_("A baseline needs two different texts or more."))
        ring = [texts[n] for n in np.random.default_rng(self.seed).permutation(len(texts))]
        ring = ring[: self.pairs]
        rows = [Row(ONLY_SYSTEM, str(n), text, (ring[n - 1],)) for n, text in enumerate(ring)]
        measured = run(
            Corpus(rows), Settings(metrics=[BertScore(model=self.model, layer=self.layer)])
        )
        [job], [score] = measured.jobs, measured.by_system.values()
        means = dict(zip(PARTS, [score.value, *score.parts.values()], strict=True))
        state = job.metric.state
        content = {"model": state.model, "layer": state.layer, "pairs": len(rows), **means}
        stored.write(output, "baseline", content)
        warnings = [
            _("{count:,} pairs {problem}.", count=len(each.rows), problem=each.text)
            for each in measured.problems
        ]
        return content | {"warnings": warnings}


@dataclass(frozen=True)
class _Bleurt:
    model: File = MULTILINGUAL_MINILM
    epochs: int = 2
    learning_rate: float = 1e-4
    batch_size: int = 16
    holdout: float = 0.1
    seed: int = 0

    def fit(self, data: TrainingData, batch: Batch, output: Path) -> Summary:
        self._check(output)
        rows = list(data.corpus().rows)
        human = ratings(rows, data.human)
        low, high = float(np.nanmin(human)), float(np.nanmax(human))
        if low == high:
            raise InputError(_("Every rating is {low:g}, so there is nothing to learn.", low=low))
        rated = [
            (row, (h - low) / (high - low))
            for row, h in zip(rows, human, strict=True)
            if not np.isnan(h) and row.references
        ]
        if not rated:
            raise InputError(_("No row has both a rating and a reference, which bleurt needs."))
        units = sorted({row.group or row.id for row, _rating in rated})
        order = np.random.default_rng(self.seed).permutation(len(units))
        held = {units[place] for place in order[: int(self.holdout * len(units))]}
        training, testing = (
            _pairs([each for each in rated if ((each[0].group or each[0].id) in held) == is_held])
            for is_held in (False, True)
        )
        settings = {
            name: getattr(self, name) for name in ("epochs", "learning_rate", "batch_size", "seed")
        }
        model, cut = regressor.train(str(self.model), *training, **settings)
        summary = {
            "base": model.name,
            "pairs": len(training[0]),
            "ratings": [low, high],
            **settings,
        }
        if held:
            spearman = correlations(regressor.predict(model, testing[0])[0], testing[1])[1]
            summary |= {"held_out_pairs": len(testing[0]), "held_out_spearman": spearman}
        regressor.save(model, output, summary)
        warnings = []
        if unrated := len(rows) - len(rated):
            warnings.append(
                _("{count:,} rows have no rating or no reference, and are left out.", count=unrated)
            )
        if cut:
            warnings.append(_("{count:,} pairs were truncated.", count=cut))
        return summary | {"warnings": warnings}

    def _check(self, output: Path) -> None:
        require_whole_number("epochs", self.epochs, 1, 1000)
        require_whole_number("batch_size", self.batch_size, 1)
        require_whole_number("seed", self.seed, 0)
        if not (0 <= self.holdout < 1 and 0 < self.learning_rate < 1):
            raise InputError(
                _("holdout must be from 0 to below 1, and learning_rate between 0 and 1.")
            )
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise InputError(
                _("{output} exists already. Name a new or empty folder.", output=output)
            )


def _pairs(rated: list[tuple[Row, float]]) -> tuple[list[tuple[str, str]], np.ndarray]:
    pairs = [
        (clean(each), clean(row.prediction)) for row, _rating in rated for each in row.references
    ]
    return pairs, np.array([rating for row, rating in rated for _each in row.references])


_KINDS: dict[str, type[_Ngram | _Adversarial | _Baseline | _Bleurt]] = {
    "bleurt": _Bleurt,
    "ngram": _Ngram,
    "adversarial": _Adversarial,
    "baseline": _Baseline,
}
