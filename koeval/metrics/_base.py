"""The two contracts of a metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from koeval._arrays import Floats, Ints
from koeval.metrics._batch import Batch
from koeval.metrics._card import Card as Card
from koeval.metrics._options import check_types, secrets_of


class Note(NamedTuple):
    """One finding in a row. `start` and `end` place `text` in the cleaned prediction, if at all."""

    kind: str
    text: str
    reference: str = ""
    start: int = 0
    end: int = 0


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A frozen dataclass. Its fields are its options, unless made with `setting` or `secret`."""

    card: ClassVar[Card]

    mode: str | None = None
    state: Any = field(default=None, compare=False, repr=False)  # what `prepare` found; no option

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
        """The one global step, such as loading a model. What it returns becomes `state`.

        `corpus()` gives all rows as one batch; a stream is held in memory if it is called.
        """
        return None

    def identity(self) -> Mapping[str, object]:
        """What the signature must say besides the options, or in place of one."""
        return {}

    def remark(self, parts: Mapping[str, Any]) -> str:
        """What a table must say beside the score for it to mean anything."""
        return ""

    def notes(self, batch: Batch) -> Sequence[Sequence[Note]]:
        """For each row, the findings behind its score. `batch.shared` spares working twice."""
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
        """A function that scores any choice of rows, numbered through the chunks.

        It is given them in the order of their ids.
        """
