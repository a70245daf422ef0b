"""Splits a summary or an answer into claims: one for each sentence or bullet."""

import re
from typing import NamedTuple

from koeval._claims.rewriting import rewritten, row_key
from koeval._korean.comparing.checks import copied_sentences
from koeval._korean.reading.sentences import Sentence, sentences
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import Bag, bag_of, word_set
from koeval._korean.replies.passages import claimless_sentences

_MARKED_HEADING = re.compile(r"^ *(?:#+ .*|\*\*[^*\n]+\*\*:?|\[[^\]\n]+\]) *$", re.MULTILINE)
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
    headings = set(map(row_key, _MARKED_HEADING.findall(raw)))
    notes = [note.span() for note in _NOTE_OF_SOURCE.finditer(prediction.text)]
    claimless = prediction.once(claimless_sentences)
    found = []
    for sentence in own:
        start, end = sentence.start, sentence.end
        for note_start, note_end in notes:
            end = min(end, note_start) if note_start < end <= note_end + 1 else end
        roots = bag_of(
            prediction, sentence.first, min(sentence.stop, prediction.place(end - 1) + 1)
        )
        is_heading = sentence is not own[-1] and _is_heading(prediction, sentence, headings)
        if roots and not is_heading and sentence not in claimless:
            text = rewritten(prediction, start, end)
            found.append(Claim(start, end, text, roots, sentence in copied))
    return found


def _is_heading(prediction: Reading, sentence: Sentence, marked: set[str]) -> bool:
    """주요 결정 사항 on a line of its own is a heading. 예산 확정 is a claim."""
    first, stop = sentence.first, sentence.stop
    tags = prediction.tags[first:stop]
    if "EF" in tags or "SN" in tags:
        return False
    if sentence.body == stop or row_key(prediction.text[sentence.start : sentence.end]) in marked:
        return True
    words = prediction.content_in(first, stop)
    return (
        0 < len(words) <= _LONGEST_HEADING
        and sentence.body == first
        and prediction.forms[words[-1]] in _HEADING_NOUNS
        and all(prediction.tags[place] in ("NNG", "MAG", "MAJ", "XPN") for place in words)
    )
