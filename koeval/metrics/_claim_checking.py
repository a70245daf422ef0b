"""What the metrics that check claims share: the choice of a checker, and its one pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from koeval._claims.checkers import Checker, ModelChecker, RuleChecker
from koeval._claims.claims import split_claims
from koeval._claims.coverage import Covered
from koeval._claims.evidence import Case, Source
from koeval._claims.weights import fitted_weights
from koeval._judge.claims import PROMPTS_DIGEST, JudgeChecker
from koeval._korean.findings import Finding
from koeval._korean.replies.passages import Restated, bare_answer, restated
from koeval._models.stored import digest
from koeval._text.unwrapping import Wrapping
from koeval._util.errors import InputError, require_whole_number
from koeval._util.messages import _
from koeval.metrics._base import Note
from koeval.metrics._batch import Batch, Texts, readings
from koeval.metrics._judge import AsksJudge
from koeval.metrics._options import File, rare, setting


@dataclass(frozen=True, kw_only=True)
class ChecksClaims(AsksJudge):
    model: File | None = None  # "nli" for the trained checker, or any inference model
    judge: str | None = rare(None)  # a language model on the user's server
    max_source: int = rare(40_000)  # characters of a source in one prompt to the judge
    device: str | None = setting(None)

    def check(self) -> None:
        super().check()
        require_whole_number("max_source", self.max_source, 100)
        if self.judge == "" or (self.judge and self.model is not None):
            raise InputError(_("Name one checker: either model=NAME or judge=NAME."))

    def checker(self) -> Checker:
        """Equal for metrics with equal options, which then share one pass."""
        if self.judge:
            return JudgeChecker(self.endpoint(self.judge), self.max_source)
        if self.model is None:
            return RuleChecker()
        return ModelChecker.load(str(self.model), self.device)

    def checker_name(self) -> str:
        """As in the file of measured miss rates."""
        if self.judge:
            return "judge"
        return "rules" if self.model is None else str(self.model)

    def prepare(self, corpus: Callable[[], Batch]) -> str | None:
        checker = self.checker()
        if not isinstance(checker, ModelChecker):
            return None
        return f"{checker.model.loaded.name}+{checker.encoder.transformer.name}"

    def identity(self) -> dict[str, object]:
        if self.judge:
            sampling = {"temperature": self.temperature, "max_tokens": self.max_tokens}
            return sampling | {"prompts": PROMPTS_DIGEST}
        return {"model": self.state, "weights": digest(fitted_weights())}

    def claim_findings(self, batch: Batch) -> list[list[Finding] | None]:
        """For each row, a finding for each claim of its prediction, checked against its source."""
        return batch.shared(against_sources, self.checker())


def source_cases(batch: Batch) -> list[Case | None]:
    if not (changed := batch.shared(_restated)):
        return cases_of(batch, batch.predictions, batch.sources)
    texts = [changed[n].text if n in changed else t for n, t in enumerate(batch.predictions.raw)]
    return cases_of(batch, batch.texts(texts), batch.sources)


def _restated(batch: Batch) -> dict[int, Restated]:
    """By row, the answers that open with a bare yes or no, with a statement in its place."""
    bare = {
        row: opening
        for row, text in enumerate(batch.predictions.cleaned)
        if (opening := bare_answer(text)) and batch.rows[row].question
    }
    asked = batch.texts([batch.rows[row].question or "" for row in bare], Wrapping.MARKUP)
    found = map(restated, bare.values(), readings(batch, asked))
    return {row: each for row, each in zip(bare, found, strict=True) if each}


def cases_of(batch: Batch, predictions: Texts, sources: Texts) -> list[Case | None]:
    """None where the source has no words."""
    indexed: dict[str, Source] = {}
    found: list[Case | None] = []
    own = zip(readings(batch, predictions), predictions.raw, strict=True)
    for (prediction, raw), source, raw_source in zip(
        own, readings(batch, sources), sources.raw, strict=True
    ):
        if raw_source not in indexed:
            indexed[raw_source] = Source(source, raw_source)
        has_words = source.content and indexed[raw_source].snippets
        claims = split_claims(prediction, raw, source) if has_words else []
        found.append(Case(prediction, claims, indexed[raw_source]) if has_words else None)
    return found


def check_rows(
    batch: Batch, checker: Checker, cases: Sequence[Case | None]
) -> list[list[Finding] | None]:
    """`cases` has one for each row. A row without one, or without an answer, gets None."""
    answers = iter(checker.check([case for case in cases if case]))
    checked = [next(answers) if case else None for case in cases]
    batch.warn_each([each.warning if each else "" for each in checked])
    return [each.findings if each else None for each in checked]


def against_sources(batch: Batch, checker: Checker) -> list[list[Finding] | None]:
    cases = zip(batch.shared(source_cases), batch.rows, strict=True)
    found = check_rows(batch, checker, [None if row.source_is_question else c for c, row in cases])
    for row, answer in batch.shared(_restated).items():
        found[row] = (own := found[row]) and list(map(answer.in_answer, own))
    return found


def by_key_points(batch: Batch, judge: JudgeChecker) -> list[tuple[Covered, int | None]]:
    """Each row's coverage of its best reference, and that one's number. None is the source.

    A row has no value unless the judge answered for each of its references.
    """
    summaries = batch.texts([batch.predictions.raw[row] for row in batch.owner])
    of_references = cases_of(batch, summaries, batch.references)
    cases: dict[tuple[int, int | None], Case] = {
        (int(batch.owner[pair]), pair): case for pair, case in enumerate(of_references) if case
    }
    if rest := sorted(set(range(len(batch))) - {row for row, _pair in cases}):
        own = batch.shared(source_cases)
        cases |= {(row, None): c for row in rest if (c := own[row]) and batch.rows[row].passages}
    found = judge.cover([(case.prediction.text, case.source) for case in cases.values()])
    undefined = Covered(math.nan, []), None
    best: list[tuple[Covered, int | None]] = [undefined] * len(batch)
    problems = [""] * len(batch)
    for (row, pair), (covered, problem) in zip(cases, found, strict=True):
        problems[row] = problems[row] or problem
        if problems[row]:
            best[row] = undefined
        elif best[row] is undefined or covered.value > best[row][0].value:
            best[row] = covered, pair
    batch.warn_each(problems)
    return best


def note_of(batch: Batch, row: int, finding: Finding, sources: Texts) -> Note:
    """With the evidence quoted from the row's text among `sources`."""
    start, end = finding.start, finding.end
    quote = sources.unwrapped(row).quote(*finding.evidence) if finding.evidence else ""
    text = batch.predictions.cleaned[row][start:end]
    return Note(finding.kind, text, quote, start, end, confidence=finding.confidence)
