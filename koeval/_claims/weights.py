"""The numbers that the scripts in benchmarks/checker/ fit and measure."""

import functools
import json
import math
from collections.abc import Mapping
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
MEASURED_FILE = Path(__file__).with_name("measured.json")


@functools.cache
def fitted_weights() -> dict[str, dict[str, float]]:
    """For each small model, the weight of each feature."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


@functools.cache
def measured() -> dict[str, dict[str, float]]:
    """For each checker, how it did on a blind set."""
    return dict(json.loads(MEASURED_FILE.read_bytes()))


def probability(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    """Logistic regression. A feature without a weight does not count."""
    total = weights["bias"] + sum(weights.get(name, 0) * x for name, x in features.items())
    return (1 + math.tanh(total / 2)) / 2
