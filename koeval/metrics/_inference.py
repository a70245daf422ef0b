"""What the metrics that can use an inference model share."""

from dataclasses import dataclass

from koeval.metrics._base import Metric
from koeval.metrics._options import File, setting


@dataclass(frozen=True, kw_only=True)
class MayInfer(Metric):
    model: File | None = None  # "nli" for the usual one, or any such model's name or folder
    device: str | None = setting(None)
