"""The checkers: claims and their source go in, and one finding for each claim comes out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from koeval._claims.claims import Claim
from koeval._claims.evidence import Case
from koeval._claims.rules import NOT_FOUND, rule_findings
from koeval._claims.weights import fitted_weights, probability
from koeval._korean.findings import SURE, Finding
from koeval._korean.reading.words import found_share
from koeval._models import inference, sentences
from koeval._models.encoder import unit_length
from koeval._models.inference import Inference, InferenceModel
from koeval._models.pretrained import MULTILINGUAL_MINILM
from koeval._models.sentences import SentenceEncoder
from koeval._util.arrays import Floats
from koeval._util.messages import _

TRAINED = "nli"  # as a model's name
SUPPORTED = "supported"
UNCLEAR = "unclear"  # no error was found, and no support either
CONTRADICTED = "contradicted"

_MOSTLY_FOUND = 0.5  # of a claim's words, in its best sentence
_POINTS_AT_WORDS = 0.3  # a rule this confident says which words of a wrong claim are wrong


class Checked(NamedTuple):
    """A checker's answer to one case."""

    findings: list[Finding] | None  # one for each claim; None if the checker could not tell
    warning: str = ""  # a message that completes "3 of 120 rows …"


class Checker(Protocol):
    """A claim that passes gets the kind `SUPPORTED` or `UNCLEAR`. Any other kind is an error.

    Either way, the finding's confidence is the probability that the claim is wrong.
    """

    def check(self, cases: Sequence[Case]) -> list[Checked]: ...


def is_error(finding: Finding) -> bool:
    return finding.kind not in (SUPPORTED, UNCLEAR)


def faithfulness(findings: Sequence[Finding]) -> float:
    """The worst claim counts for half, so that one error shows among many right claims."""
    if not findings:
        return math.nan
    doubts = [each.confidence for each in findings]
    return 1 - (max(doubts) + sum(doubts) / len(doubts)) / 2


@dataclass(frozen=True)
class RuleChecker:
    """Needs no download, and flags only what it is sure of."""

    def check(self, cases: Sequence[Case]) -> list[Checked]:
        return [
            Checked([self._finding(case, *each) for each in zip(case.claims, found, strict=True)])
            for case, found in zip(cases, map(rule_findings, cases), strict=True)
        ]

    def _finding(self, case: Case, claim: Claim, by_rule: dict[str, Finding]) -> Finding:
        best = int(case.source.relevance(claim).argmax())
        evidence = case.source.span(best)
        # In a few sentences, words seldom match by chance, and a rule is as sure as it says.
        trust = fitted_weights()["trust_in_rules"] if case.source.reading.is_long else {}
        found = [
            each._replace(confidence=each.confidence * trust.get(rule, 1))
            for rule, each in by_rule.items()
        ]
        worst = max(found, key=lambda each: each.confidence, default=None)
        if worst and worst.confidence >= SURE:
            return _with_evidence(case, worst, evidence)
        is_found = found_share(claim.roots, case.source.bags[best]) >= _MOSTLY_FOUND
        kind = SUPPORTED if claim.copied or is_found else UNCLEAR
        return Finding(claim.start, claim.end, "", worst.confidence if worst else 0, kind, evidence)


class Assessment(NamedTuple):
    """All that is known of a claim before it is weighed."""

    evidence: list[int]  # sentences of the source, the best first
    inference: Inference | None  # a copied claim needs none
    by_rule: dict[str, Finding]

    def features(self) -> dict[str, float]:
        assert self.inference
        entailment, neutral, contradiction = self.inference[:3]
        return {
            "no_support": float(np.logaddexp(neutral, contradiction)) - entailment,
            "contradiction": contradiction - entailment,
            "wrong_token": self.inference.wrong_token,
            **{rule: each.confidence for rule, each in self.by_rule.items()},
        }


@dataclass(frozen=True)
class ModelChecker:
    """An inference model reads each claim beside its evidence."""

    model: InferenceModel
    encoder: SentenceEncoder  # helps to find evidence that is worded otherwise
    is_trained: bool  # koeval's own model, whose weights also count the rules

    @classmethod
    def load(cls, name: str, device: str | None) -> "ModelChecker":
        model = inference.load_trained(device) if name == TRAINED else inference.load(name, device)
        return cls(model, sentences.load(MULTILINGUAL_MINILM, device=device), name == TRAINED)

    def check(self, cases: Sequence[Case]) -> list[Checked]:
        return list(map(self._checked, cases, self.assess(cases)))

    def assess(self, cases: Sequence[Case]) -> list[list[Assessment]]:
        evidence = find_evidence(cases, self.encoder)
        pairs = [
            [
                None if claim.copied else (case.source.premise(numbers), claim.text)
                for claim, numbers in zip(case.claims, own, strict=True)
            ]
            for case, own in zip(cases, evidence, strict=True)
        ]
        inferred = self.model.infer([pair for own in pairs for pair in own if pair])
        return [
            [
                Assessment(numbers, inferred[pair] if pair else None, by_rule)
                for numbers, pair, by_rule in zip(own, own_pairs, rule_findings(case), strict=True)
            ]
            for case, own, own_pairs in zip(cases, evidence, pairs, strict=True)
        ]

    def centralities(self, cases: Sequence[Case]) -> list[float]:
        """For each case, the highest cosine between a claim and the source as a whole."""
        vectors = _vectors(self.encoder, cases)
        found = []
        for case in cases:
            whole = np.sum([len(s.text) * vectors[s.text] for s in case.source.snippets], axis=0)
            cosines = (float(vectors[c.text] @ unit_length(whole[None])[0]) for c in case.claims)
            found.append(max([0.0, *cosines]))
        return found

    def _checked(self, case: Case, assessed: list[Assessment]) -> Checked:
        findings = [self._finding(case, *each) for each in zip(case.claims, assessed, strict=True)]
        if not any(each.inference and each.inference.truncated for each in assessed):
            return Checked(findings)
        warning = _(
            "have a claim that, with its evidence, is over the model's {tokens:,} tokens, and was "
            "truncated",
            tokens=self.model.loaded.positions,
        )
        return Checked(findings, warning)

    def _finding(self, case: Case, claim: Claim, assessed: Assessment) -> Finding:
        evidence = case.source.span(assessed.evidence[0])
        if assessed.inference is None:
            return Finding(claim.start, claim.end, "", 0, SUPPORTED, evidence)
        weights = fitted_weights()["trained" if self.is_trained else "plain"]
        confidence = probability(weights, assessed.features())
        if confidence < weights["threshold"]:
            kind = SUPPORTED if confidence < weights["threshold"] / 2 else UNCLEAR
            return Finding(claim.start, claim.end, "", confidence, kind, evidence)
        counted = (each for rule, each in assessed.by_rule.items() if rule in weights)
        pointed = max(counted, key=lambda each: each.confidence, default=None)
        if pointed and pointed.confidence >= _POINTS_AT_WORDS:
            return _with_evidence(case, pointed._replace(confidence=confidence), evidence)
        is_absent = assessed.inference.neutral > assessed.inference.contradiction
        kind = NOT_FOUND if is_absent else CONTRADICTED
        return Finding(claim.start, claim.end, "", confidence, kind, evidence)


def find_evidence(cases: Sequence[Case], encoder: SentenceEncoder) -> list[list[list[int]]]:
    """For each claim of each case, the numbers of its sentences in the source."""
    return [
        [case.source.evidence(each) for each in map(case.source.relevance, case.claims, own)]
        for case, own in zip(cases, claim_cosines(cases, encoder), strict=True)
    ]


def claim_cosines(cases: Sequence[Case], encoder: SentenceEncoder) -> Iterator[list[Floats]]:
    """For each claim of each case, its cosine with each sentence of the source."""
    vectors = _vectors(encoder, cases)
    for case in cases:
        of_source = np.array([vectors[each.text] for each in case.source.snippets])
        yield [of_source @ vectors[claim.text] for claim in case.claims]


def _vectors(encoder: SentenceEncoder, cases: Sequence[Case]) -> dict[str, Floats]:
    texts = [each.text for case in cases for each in case.claims]
    texts += [each.text for source in {case.source for case in cases} for each in source.snippets]
    encoded = encoder.encode(sorted(set(texts)), "")
    return {text: np.asarray(unit_length(vector[None])[0]) for text, vector, _cut in encoded}


def _with_evidence(case: Case, finding: Finding, default: tuple[int, int]) -> Finding:
    """A rule points at words of the source. A reader needs their whole sentence."""
    if finding.evidence is None:
        return finding._replace(evidence=default)
    return finding._replace(evidence=case.source.span(case.source.snippet_at(finding.evidence[0])))
