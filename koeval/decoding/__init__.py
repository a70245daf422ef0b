"""Greedy, beam, exhaustive and sampled decoding of any next-token model.

A model is a function. It takes the tokens generated so far, an integer array of shape
(prefixes, length), and returns natural log-probabilities of shape (prefixes, vocabulary). The
first call has length 0: a prompt or a source text belongs inside the function.
"""

from koeval.decoding._sampling import sample
from koeval.decoding._search import Hypothesis, beam_search, exhaustive_search, greedy
from koeval.decoding._transformers import from_transformers

__all__ = [
    "Hypothesis",
    "beam_search",
    "exhaustive_search",
    "from_transformers",
    "greedy",
    "sample",
]
