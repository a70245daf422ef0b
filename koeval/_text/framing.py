"""Where a chat model announces its answer, or offers more help after it."""

import re

from koeval._text.markup import Span

_FIRST_SENTENCE = re.compile(r"\s*[#* \[]{0,9}([^.!?:\n]{1,90}?)[*\]]{0,3}([.!:]\**\s|\n)(\s*)")
_AGREES = re.compile(
    r"(?:(?:네|예|물론|그럼요|알겠|좋습|Sure|Certainly)(?:입?니다|습니다|이죠)?,? ?)+"
)
_SUMS_UP = r"(?:요약|정리|종합|간추|추려|줄여|설명|답변|전해|알려)"
_ANNOUNCES = re.compile(
    r"(?:(?:다음|아래)[과와] 같\w+|이렇습니다|이래요|이런 내용\w+|요약할 수 있\w+"
    rf"|{_SUMS_UP}\w? ?(?:드리겠|드립|드릴|드렸|봤|보았|보겠|볼게)\w+"
    r"|(?:요약|답변|요점|(?:내용|핵심) ?정리|(?:주요|핵심) 내용)"
    r"(?:본|문| ?(?:내용|결과|정리))?(?:입니다|이에요)?"
    rf"|{_SUMS_UP}(?:하면|하자면|한 (?:내용|것|결과)\w+)|(?i:summary(?: of .*)?))$"
)
# 재고를 정리했습니다 may be the answer itself, unless it stands apart.
_MAY_ANNOUNCE = re.compile(r"(?:요약|정리|간추)(?:했|렸|하였|하겠)(?:습니다|어요)$")
_ADDRESSES_USER = re.compile(r"(?:네, )?(?:다음은|아래는|요청하신|말씀하신|주어진|제공[해된하])")
# With a subject, a sentence says something about the world.
_SUBJECT = re.compile(
    r"(?<!내용|핵심|요약|요지|요점|결과|답변|사항|거리)(?<!같)[이가은는](?<=\w\w) "
)
_OFFER = re.compile(
    r"(?:^|(?<=[.!?] ))[^.!?\n]{0,60}(?:"
    r"(?:필요하|있으|원하|싶으|궁금하)(?:시면|시다면|면|실 경우)[^.!?\n]{0,30}"
    r"(?:(?:말씀해|말해|알려|물어봐|요청해|질문해) ?주(?:세요|십시오)|말씀하세요|물어보세요"
    r"|드(?:리겠습니다|릴게요|릴 수 있\w+))"
    r"|드릴까요|(?:궁금|알고 싶|필요)[^.!?\n]{0,15}(?:있나요|으신가요|하신가요|있으세요)"
    r"|도움이 (?:되었|되셨|됐|되)(?:기를|길|으면)[^.!?\n]{0,10}"
    r")[^\w\n]{0,8}\Z",
    re.MULTILINE,
)
_LONGEST_OFFER = 200
_MOST_SENTENCES = 3  # at either end


def framing_spans(text: str, start: int) -> list[Span]:
    """In the answer that begins at `start`. Something of it always stays."""
    first = reached = start
    end = len(text.rstrip())
    for _ in range(_MOST_SENTENCES):
        sentence = _FIRST_SENTENCE.match(text, reached, end)
        if not sentence or sentence.end() == end:
            break
        reached = sentence.end()
        if _announces(sentence):
            first = reached
        elif not _AGREES.fullmatch(sentence[1]):  # a "yes" goes only with an announcement
            break
    for _ in range(_MOST_SENTENCES):
        offer = _OFFER.search(text, max(first, end - _LONGEST_OFFER), end)
        if not offer or offer.start() <= first:
            break
        end = len(text[: offer.start()].rstrip())
    closing = [(end, len(text))] if text[end:].strip() else []
    return ([(start, first)] if first > start else []) + closing


def _announces(sentence: re.Match[str]) -> bool:
    words, closing = sentence[1], sentence[2] + sentence[3]
    addressed = bool(_ADDRESSES_USER.match(words))
    if _SUBJECT.search(words) and not addressed:
        return False
    apart = addressed or closing.count("\n") > 1 or ":" in closing or "내용" in words
    return bool(_ANNOUNCES.search(words) or (apart and _MAY_ANNOUNCE.search(words)))
