"""The base classes of all metrics, and the card that describes one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from koeval._util.arrays import Floats, Ints, divide
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _, as_message
from koeval.metrics._batch import Batch
from koeval.metrics._options import check_types, secrets_of


class Need(str, Enum):
    """What a metric cannot run without. A card takes a member or its string value."""

    REFERENCES = "references"
    SOURCES = "sources"
    EITHER = "references or sources"
    PROMPTS = "sources or a conversation"
    MODEL = "a model"

    def __str__(self) -> str:
        return str(self.value)


# Each need as a message names it.
NEEDS: dict[str, str] = {
    Need.REFERENCES: _("references"),
    Need.SOURCES: _("sources"),
    Need.EITHER: _("references or sources"),
    Need.PROMPTS: _("sources or a conversation"),
    Need.MODEL: _("a model"),
}
_BY_PHRASE = {need.value: need for need in Need} | {"sources or references": Need.EITHER}


@dataclass(frozen=True, kw_only=True)
class Card:
    """A metric's description and properties. `koeval metrics` prints it.

    If `chance_floor`, `findings` or `moves_with_size` is None, the family decides it.
    """

    name: str
    summary: str
    use: str = ""
    limits: str = ""
    revision: int = 1  # raise it when the metric's numbers change; saved texts are then rescored
    family: str = "overlap"  # the heading under which it is listed
    needs: tuple[str, ...] = (Need.REFERENCES,)
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool | None = True
    percent: bool = True  # tables show it times 100
    mode: str | None = "capped"  # the default; None if the metric has units of its own
    unit: str = "text"  # those units, shown in place of a mode
    analysed: bool = False  # reads morphemes in every mode, so the signature names the analyser
    has_interval: bool = True
    undefined_when: str = _("there is nothing to count")
    numbered: bool = False  # a number after the name is the option `order`
    aliases: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    # True also means that the metric is cheap, so a saved result always includes its floor.
    chance_floor: bool | None = None
    findings: bool | None = None  # its notes go into the rows and the report
    moves_with_size: bool | None = None
    strict: bool = False  # any row that newly fails makes a gate fail, with no statistical test
    optional: bool = False  # a task leaves it out if no row has a value
    # How much of a chat model's wrapping is taken off. "usual" depends on the mode and the task.
    unwraps: Literal["usual", "nothing", "markup", "everything"] = "usual"

    def __post_init__(self) -> None:
        for name in ("summary", "use", "limits", "undefined_when"):
            object.__setattr__(self, name, as_message(getattr(self, name)))
        needs = [self.needs] if isinstance(self.needs, str) else self.needs
        for need in needs:
            if need not in _BY_PHRASE:
                raise unknown(_("need of {name}", name=self.name), need, map(str, Need))
        object.__setattr__(self, "needs", tuple(_BY_PHRASE[need] for need in needs))
        if self.unwraps not in (choices := ("usual", "nothing", "markup", "everything")):
            raise unknown(_("value of unwraps"), self.unwraps, choices)
        if len(self.range) != 2 or not self.range[0] < self.range[1]:
            raise InputError(
                _(
                    "The range of {name} is (low, high), not {range}.",
                    name=self.name,
                    range=self.range,
                )
            )
        for name in ("higher_is_better", "chance_floor", "findings", "moves_with_size"):
            if (fact := getattr(self, name)) not in (True, False, None):
                raise InputError(
                    _(
                        "{name} must be True, False or None, not {fact}.",
                        name=name,
                        fact=shortened(fact),
                    )
                )

    @property
    def reads_references(self) -> bool:
        return Need.REFERENCES in self.needs or Need.EITHER in self.needs

    @property
    def reads_sources(self) -> bool:
        return Need.SOURCES in self.needs or Need.EITHER in self.needs

    @property
    def reads_prompts(self) -> bool:
        return Need.PROMPTS in self.needs

    @property
    def reads_labels(self) -> bool:
        return self.family == "label"

    @property
    def has_floor(self) -> bool:
        usual = self.family in ("overlap", "meaning") and Need.REFERENCES in self.needs
        return usual if self.chance_floor is None else self.chance_floor

    @property
    def reports_findings(self) -> bool:
        return self.family == "check" if self.findings is None else self.findings

    @property
    def needs_equal_sizes(self) -> bool:
        return self.family == "diversity" if self.moves_with_size is None else self.moves_with_size


class _NoteFields(NamedTuple):
    kind: str
    text: str
    reference: str = ""
    start: int = 0
    end: int = 0


class Note(_NoteFields):
    """One finding in a row. `start` and `end` are the offsets of `text` in the cleaned prediction.

    `confidence` is the probability that a claim is wrong, if a claim checker gave one. It is not
    in the tuple, so a note unpacks into five values.
    """

    confidence: float = math.nan

    def __new__(
        cls,
        kind: str,
        text: str,
        reference: str = "",
        start: int = 0,
        end: int = 0,
        *,
        confidence: float = math.nan,
    ) -> "Note":
        note = super().__new__(cls, kind, text, reference, start, end)
        note.confidence = confidence
        return note


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A frozen dataclass. Its fields are its options, unless made with `setting` or `secret`."""

    card: ClassVar[Card]

    mode: str | None = None
    state: Any = field(default=None, compare=False, repr=False)  # what `prepare` returned

    def __post_init__(self) -> None:
        check_types(self)
        self.check()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(secrets_of(type(self)))

    def check(self) -> None:  # noqa: B027 - optional
        """Raise InputError for options of the right type that make no sense."""

    def describe(self) -> Card:
        """The card, which options may change."""
        return self.card

    def prepare(self, corpus: Callable[[], Batch]) -> Any:
        """Runs once before scoring, for example to load a model. Its result becomes `state`.

        `corpus()` gives all rows as one batch; a stream is held in memory if it is called.
        """
        return None

    def identity(self) -> Mapping[str, object]:
        """More fields for the signature, such as a model's digest. They may replace options."""
        return {}

    def remark(self, parts: Mapping[str, Any]) -> str:
        """A sentence that tables print beside the score, such as its controls."""
        return ""

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        """For each row, the findings behind its score. `batch.shared` avoids repeated work."""
        return [()] * len(batch)


@dataclass(frozen=True, kw_only=True)
class Additive(Metric):
    """Rows become an N x K array, and a formula turns the sum of any rows into their score."""

    @abstractmethod
    def statistics(self, batch: Batch) -> Floats: ...

    @abstractmethod
    def formula(self, totals: Floats) -> Floats:
        """From (B, K) sums to B scores."""

    def row_values(self, statistics: Floats) -> Floats:
        return self.formula(statistics)

    def parts(self, totals: Floats) -> dict[str, Any]:
        """Details of the score, from K sums."""
        return {}


class Measurement(NamedTuple):
    value: float
    parts: Mapping[str, Any] = {}
    row_values: Floats | None = None
    warnings: Sequence[str] = ()
    pieces: Floats | None = None  # if the score is a mean over stretches of text: their values


Scorer = Callable[[Ints], Measurement]


@dataclass(frozen=True, kw_only=True)
class SetMetric(Metric):
    """A function of the features of all rows together."""

    @abstractmethod
    def features(self, batch: Batch) -> Any:
        """What the score needs of a chunk. It must pickle, and not refer to the batch."""

    @abstractmethod
    def scorer(self, chunks: list[Any]) -> Scorer:
        """A function that scores any row indexes. They run through all chunks, sorted by id."""


@dataclass(frozen=True, kw_only=True)
class RowMean(Additive):
    """The mean of a value that each row has. Rows where it is NaN are left out, with a warning."""

    # A yes-or-no metric may have a part "confidence", from 0 to 1. It is kept with the rows, and
    # narrows the interval of a score that labels correct.
    part_names: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def values(self, batch: Batch) -> Floats:
        """One value for each row. With `part_names`, a further column for each part."""

    def statistics(self, batch: Batch) -> Floats:
        values = np.asarray(self.values(batch), dtype=float).reshape(len(batch), -1)
        defined = ~np.isnan(values[:, 0])
        return np.column_stack([np.where(defined[:, None], values, 0), defined])

    def formula(self, totals: Floats) -> Floats:
        return divide(totals[:, 0], totals[:, -1])

    def parts(self, totals: Floats) -> dict[str, Any]:
        return dict(zip(self.part_names, divide(totals[1:-1], totals[-1]).tolist(), strict=True))


@dataclass(frozen=True, kw_only=True)
class PairMean(RowMean):
    """Scores each reference separately, and takes a row's best value or their mean."""

    references: Literal["best", "mean"] = "best"

    @abstractmethod
    def pair_values(self, batch: Batch) -> Floats:
        """As `values`, with one row for each reference. Higher is better."""

    def values(self, batch: Batch) -> Floats:
        return over_references(batch, self.pair_values(batch), self.references)


def over_references(batch: Batch, pair_values: Floats, rule: str) -> Floats:
    values = np.asarray(pair_values, dtype=float).reshape(len(batch.owner), -1)
    if rule == "mean":
        return sum_by_row(batch, values) / batch.reference_counts[:, None]
    return values[best_pairs(batch, values[:, 0])]


def best_pairs(batch: Batch, merit: Floats) -> Ints:
    """Each row's pair of highest merit. NaN comes last.

    A tie goes to the shortest reference, and then to the first by code point, so that the order
    of the references does not matter.
    """
    if (batch.reference_counts == 1).all():
        return first_pairs(batch)
    return np.lexsort((batch.shared(_reference_ranks), -merit, batch.owner))[first_pairs(batch)]


def _reference_ranks(batch: Batch) -> Ints:
    keys = [(len(text), text) for text in batch.references.cleaned]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def first_pairs(batch: Batch) -> Ints:
    return np.cumsum(batch.reference_counts) - batch.reference_counts


def sum_by_row(batch: Batch, pair_values: Floats) -> Floats:
    return np.add.reduceat(pair_values, first_pairs(batch), axis=0)


@dataclass(frozen=True, kw_only=True)
class Pooled(Additive):
    """A score from counts that are summed over the corpus, as BLEU and WER are.

    With `references=mean`, the corpus is scored against all first references, then all second
    ones, and so on. The result is their mean, weighted by the rows that have such a reference.

    With `level=sentence`, the score is the mean of the rows' own values.
    """

    references: Literal["standard", "mean"] = "standard"
    level: Literal["corpus", "sentence"] = "corpus"

    @property
    @abstractmethod
    def width(self) -> int:
        """How many counts a pair has."""

    @abstractmethod
    def pair_counts(self, batch: Batch) -> Floats: ...

    @abstractmethod
    def score(self, counts: Floats) -> Floats:
        """From (B, width) summed counts to B scores."""

    @abstractmethod
    def count_parts(self, counts: Floats) -> dict[str, Any]: ...

    def row_counts(self, batch: Batch) -> Floats:
        """The standard rule for several references: here, to take the best."""
        counts = self.pair_counts(batch)
        return counts[best_pairs(batch, self.merit(counts))]

    def merit(self, counts: Floats) -> Floats:
        return self.score(counts) * (1 if self.card.higher_is_better else -1)

    def statistics(self, batch: Batch) -> Floats:
        by_mean = self.references == "mean"
        counts = self._slots(batch) if by_mean else self.row_counts(batch)
        if self.level == "corpus":
            return counts
        values = self._corpus_score(counts)
        return np.column_stack([np.nan_to_num(values), ~np.isnan(values)])

    def formula(self, totals: Floats) -> Floats:
        if self.level == "sentence":
            return divide(totals[:, 0], totals[:, 1])
        return self._corpus_score(totals)

    def parts(self, totals: Floats) -> dict[str, Any]:
        if self.level == "sentence":
            return {}
        if self.references == "mean":
            totals = totals.reshape(-1, self.width + 1)[:, :-1].sum(axis=0)
        return self.count_parts(totals)

    def _slots(self, batch: Batch) -> Floats:
        """For each row, the counts and the weight of its first reference, its second, ..."""
        counts = batch.reference_counts
        slots = np.zeros((len(batch), counts.max(), self.width + 1))
        slot = np.arange(len(batch.owner)) - first_pairs(batch)[batch.owner]
        weights = 1 / counts[batch.owner]
        slots[batch.owner, slot] = np.column_stack([self.pair_counts(batch), weights])
        return slots.reshape(len(batch), -1)

    def _corpus_score(self, totals: Floats) -> Floats:
        if self.references != "mean":
            return self.score(totals)
        slots = totals.reshape(-1, self.width + 1)
        scores = self.score(slots[:, :-1]).reshape(len(totals), -1)
        weights = slots[:, -1].reshape(len(totals), -1)
        weighted = np.where(weights > 1e-9, scores * weights, 0)
        return divide(weighted.sum(axis=1), weights.sum(axis=1))
