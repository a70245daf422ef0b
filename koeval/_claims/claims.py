"""Splits a summary or an answer into claims: one for each sentence or bullet."""

import re
from bisect import bisect_left
from typing import NamedTuple

from koeval._claims.rewriting import rewritten, row_key
from koeval._korean.comparing.checks import copied_sentences
from koeval._korean.reading.quantities import Quantity, quantities
from koeval._korean.reading.sentences import Sentence, sentences
from koeval._korean.reading.text import Reading, letters
from koeval._korean.reading.words import Bag, bag_of, word_set
from koeval._korean.replies.passages import claimless_sentences, end_of_facts

_MARKED_HEADING = re.compile(
    r"^ *(?:#+ .*|(?:(?:\d+[.)]|[-*•]) )?\*\*[^*\n]+\*\*:?|\[[^\]\n]+\]) *$"
    r"|^.*(?=\n *\|[ :]*-{3})",  # the first row of a table
    re.MULTILINE,
)
_NUMBERING = re.compile(r"^[\s#*]*\d+[.)] ")
_UNITS_IN_HEADINGS = ("", "년", "월", "일", "분기", "차", "가지")
_HEADING_NOUNS = word_set(
    "내용 사항 요약 정리 개요 배경 목적 방법 결과 결론 핵심 요점 현황 계획 일정 전망 쟁점 과제 "
    "조치 안건 의견 반응 원인 장점 단점 기타 참고"
)
_LONGEST_HEADING = 4  # words
_NOTE_OF_SOURCE = re.compile(
    r"[(\[※] ?(?:출처|근거|참고|참조)(?: ?(?:문서|자료))? ?:[^()\[\]\n]*[)\]]?"
    r"|(?:^|(?<=\. ))(?:출처|(?:근거|참고|참조) ?(?:문서|자료)) ?:.*|\([^()\n]{1,40} (?:참고"
    r"|참조)\)",
    re.M,
)


class Claim(NamedTuple):
    """A sentence of a prediction, from `start` to `end`."""

    start: int
    end: int
    text: str  # rewritten for an inference model
    roots: Bag
    copied: bool  # it stands in the source word for word, so it needs no check


def split_claims(prediction: Reading, raw: str, source: Reading) -> list[Claim]:
    """`raw` is the prediction as it was given, which still has its Markdown."""
    own = prediction.once(sentences)
    copied = copied_sentences(prediction, source)
    headings = set(map(_heading_key, _MARKED_HEADING.findall(raw)))
    notes = _notes_of_source(prediction)
    claimless = prediction.once(claimless_sentences)
    found = []
    for sentence in own:
        start = sentence.start
        end = end_of_facts(prediction, sentence) if sentence in claimless else sentence.end
        for note_start, note_end in notes:
            end = min(end, note_start) if note_start < end <= note_end + 1 else end
        roots = bag_of(
            prediction, sentence.first, min(sentence.stop, prediction.place(end - 1) + 1)
        )
        is_heading = sentence is not own[-1] and _is_heading(prediction, sentence, headings)
        if roots and start < end and not is_heading:
            is_copy = sentence in copied and _keeps_its_label(prediction, sentence, source)
            found.append(Claim(start, end, rewritten(prediction, start, end), roots, is_copy))
    return found


def _notes_of_source(prediction: Reading) -> list[tuple[int, int]]:
    """(출처: 규정 12쪽) is one. (참고: 출시는 8월이다) is a sentence, so it is checked."""
    spans = (note.span() for note in _NOTE_OF_SOURCE.finditer(prediction.text))
    return [
        (start, end)
        for start, end in spans
        if "EF" not in prediction.tags[prediction.place(start) : prediction.place(end - 1) + 1]
    ]


def _keeps_its_label(prediction: Reading, sentence: Sentence, source: Reading) -> bool:
    """성인: 5,000원 is no copy of 어린이: 5,000원. A label such as 요약: adds nothing."""
    label = prediction.content_in(sentence.first, sentence.body)
    if all(prediction.forms[place] in _HEADING_NOUNS for place in label):
        return True
    whole = prediction.text[sentence.start : sentence.end].lower()
    return "".join(filter(str.isalnum, whole)) in source.once(letters)


def _heading_key(line: str) -> str:
    return row_key(_NUMBERING.sub("", line))


def _is_heading(prediction: Reading, sentence: Sentence, marked: set[str]) -> bool:
    """주요 결정 사항 and **3분기 실적** are headings. 예산 확정 and **예산 5억 원** are claims."""
    first, stop = sentence.first, sentence.stop
    tags = prediction.tags[first:stop]
    is_label = sentence.body == stop  # it ends in a colon
    if "EF" in tags or (not is_label and any(map(prediction.marks_subject, range(first, stop)))):
        return False
    if is_label or _heading_key(prediction.text[sentence.start : sentence.end]) in marked:
        figures = figures_in(prediction, sentence.start, sentence.end)
        return all(each.unit in _UNITS_IN_HEADINGS for each in figures)
    words = prediction.content_in(first, stop)
    return (
        0 < len(words) <= _LONGEST_HEADING
        and sentence.body == first
        and prediction.forms[words[-1]] in _HEADING_NOUNS
        and all(prediction.tags[place] in ("NNG", "MAG", "MAJ", "XPN") for place in words)
    )


def figures_in(reading: Reading, start: int, end: int) -> list[Quantity]:
    found = reading.once(quantities)
    first, stop = (bisect_left(found, at, key=lambda each: each.start) for at in (start, end))
    return [each for each in found[first:stop] if each.certain and not each.is_article]
