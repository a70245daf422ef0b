"""A summary's claims, each with the sentences of the source that bear on it."""

from typing import NamedTuple

from koeval._korean.comparing.copies import copied_passages
from koeval._korean.comparing.evidence import Index
from koeval._korean.reading.clauses import Clause, clauses, span_of
from koeval._korean.reading.passages import passages
from koeval._korean.reading.roots import Bag, bag_of, found_share
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set

_MOST_EVIDENCE = 3  # sentences
_HEADINGS = word_set(
    "내용 사항 요약 정리 개요 배경 목적 방법 결과 결론 핵심 요점 현황 계획 일정 전망 쟁점 과제 "
    "조치 안건 의견 반응 원인 장점 단점 기타 참고"
)
_LONGEST_HEADING = 4  # words


class Claim(NamedTuple):
    summary: Reading
    source: Index
    clause: Clause
    first: int  # after a label such as 비용:
    roots: Bag
    evidence: list[int]  # sentences of the source, the best first
    copied: bool

    @property
    def stop(self) -> int:
        return self.clause.stop

    def span(self) -> tuple[int, int]:
        return span_of(self.summary, self.clause)

    def found_in(self, *numbers: int) -> float:
        """The part of the claim that these sentences of the source hold."""
        return found_share(self.roots, *map(self.source.bags.__getitem__, numbers))

    def evidence_text(self, number: int) -> str:
        passage = self.source.passages[number]
        return self.source.reading.text[passage.start : passage.end]


def claims(summary: Reading, source: Reading) -> list[Claim]:
    index, copied = source.once(Index), copied_passages(summary, source)
    found = []
    sentences = summary.once(passages)
    for passage in sentences:
        if passage is not sentences[-1] and _is_heading(summary, passage.first, passage.stop):
            continue
        for clause in clauses(summary, passage):
            first = max(clause.first, passage.body)
            if not (roots := bag_of(summary, first, clause.stop)):
                first, roots = clause.first, bag_of(summary, clause.first, clause.stop)
            if roots:
                wanted = bag_of(summary, clause.first, first) | roots
                evidence = index.gather(wanted, _MOST_EVIDENCE)
                found.append(
                    Claim(summary, index, clause, first, roots, evidence, passage in copied)
                )
    return found


def _is_heading(summary: Reading, first: int, stop: int) -> bool:
    """주요 결정 사항 on a line of its own. 예산 확정 is a claim."""
    words = summary.content_in(first, stop)
    if not 0 < len(words) <= _LONGEST_HEADING or summary.forms[words[-1]] not in _HEADINGS:
        return False
    plain = all(summary.tags[place] in ("NNG", "MAG", "MAJ", "XPN") for place in words)
    return plain and ":" not in summary.forms[first : stop - 1] and words[-1] >= stop - 2
