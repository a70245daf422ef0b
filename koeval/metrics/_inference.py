"""What the metrics that can use an inference model share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from koeval._korean.summaries.claims import Claim
from koeval._korean.summaries.verdicts import Inference
from koeval._korean.summaries.wording import hypothesis, premise
from koeval._models import inference
from koeval.metrics._base import Metric
from koeval.metrics._batch import Batch
from koeval.metrics._options import File, setting


@dataclass(frozen=True, kw_only=True)
class MayInfer(Metric):
    model: File | None = None  # "nli" for the usual one, or any such model's name or folder
    device: str | None = setting(None)

    def prepare(self, corpus: Callable[[], Batch]) -> str | None:
        return None if self.model is None else inference.load(self.model, self.device).name

    def identity(self) -> dict[str, object]:
        return {"model": self.state}


def inferences(
    batch: Batch, claims: Sequence[Sequence[Claim]], model: File | None, device: str | None
) -> list[list[Inference | None]]:
    """For each text's claims. A copied claim needs none, and no pair is read twice."""
    if model is None:
        return [[None] * len(own) for own in claims]
    pairs = [[None if c.copied else (premise(c), hypothesis(c)) for c in own] for own in claims]
    known = batch.shared(_none_yet, model)
    new = [pair for own in pairs for pair in own if pair and pair not in known]
    known.update(inference.infer(inference.load(model, device), new))
    return [[Inference(*known[pair]) if pair else None for pair in own] for own in pairs]


def _none_yet(batch: Batch, model: File) -> dict[inference.Pair, tuple[float, float]]:
    return {}
