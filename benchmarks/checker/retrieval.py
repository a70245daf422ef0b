"""Fits the weights that pick a claim's evidence, and says how often they find what decides it."""

import numpy as np
from claim_data import cases_of, examples, save_weights, sources
from scipy.optimize import minimize
from scipy.special import log_softmax

from koeval._claims.checkers import claim_cosines
from koeval._models import sentences
from koeval._models.pretrained import MULTILINGUAL_MINILM

PENALTY = 0.3


def questions(held_out: bool) -> list[tuple]:
    """Each wrong claim that quotes its source, with its cosines and the sentence of the quote."""
    quoted = [each for source in sources(held_out) for each in examples(source) if each.quote]
    cases = cases_of(quoted)
    similarities = claim_cosines(cases, sentences.load(MULTILINGUAL_MINILM))
    found = []
    for example, case, own in zip(quoted, cases, similarities, strict=True):
        text, quote = case.source.reading.text, "".join(filter(str.isalnum, example.quote))
        letters = [at for at, character in enumerate(text) if character.isalnum()]
        if case.claims and quote and (at := "".join(text[n] for n in letters).find(quote)) >= 0:
            deciding = case.source.snippet_at(letters[at + len(quote) // 2])
            found.append((example.source["medium"], case.source, case.claims[0], own[0], deciding))
    return found


def fit(asked: list[tuple]) -> dict[str, float]:
    """A softmax over each source's sentences."""
    features = [source.features(claim, own) for _, source, claim, own, _ in asked]
    tables = [np.column_stack(list(each.values())) for each in features]

    def loss(weights: np.ndarray) -> float:
        chosen = (log_softmax(x @ weights)[each[-1]] for x, each in zip(tables, asked, strict=True))
        return PENALTY * weights @ weights - sum(chosen)

    return dict(zip(features[0], minimize(loss, np.zeros(len(features[0]))).x, strict=True))


def main() -> None:
    save_weights("retrieval", fit(questions(held_out=False)))
    asked = questions(held_out=True)
    for wanted in ("written", "spoken"):
        hits = [
            deciding in source.evidence(source.relevance(claim, own))
            for medium, source, claim, own, deciding in asked
            if medium == wanted
        ]
        print(f"Held-out {wanted} sources: {np.mean(hits):.0%} of {len(hits)} claims")


if __name__ == "__main__":
    main()
