"""Declining to help, with nothing offered in its place."""

import re
from bisect import bisect_left

from koeval._korean.findings import Finding
from koeval._korean.replies.substance import news
from koeval._korean.replies.utterance import Exchange

_HELP = (
    "(?:답변?|대답|응답|안내|제공|조언|상담|도움|추천|설명"
    "|언급|말씀|작성|생성|수행|진단|판단|공유|공개)"
)
_CANNOT = (
    r"(?: 수[는가도]? ?없|기[가는엔]? (?:[가-힣]{1,3} )?(?:어[렵려]|곤란|힘[들듭든]|싫)"
    r"|지[는도]? ?(?:못|않))"
)
_IS_NOT = "(?:아[니닙닌냐]|밖|벗어)"
_WAYS_TO_DECLINE = (
    # To withhold a favour, -어 드리다 or -어 주다, is the speaker's own act.
    rf"(?:드[리릴]|(?<=[해와려쳐어]) ?[주줄](?=기| 수)|도울|응[하할]|받아들[이일]){_CANNOT}",
    r"(?:안|못) [가-힣]{1,4} ?(?:줄|줘|드[려릴립]|주겠)",
    rf"{_HELP}[을를은는이가도]? ?(?:[하할]{_CANNOT}|(?:좀 )?(?:불가|어[렵려]|곤란))",
    rf"{_HELP}[을를은는이가도]? ?(?:못 ?[하해합드]|안 ?[하해할합]|피하|금지|제한)",
    rf"다[루룰](?=지| 수){_CANNOT}",
    r"(?:삼가|거절하|거부하|사양하)겠|(?:거절|거부|사양)(?:합니다|할게)|노코멘트",
    r"(?:말|얘기|이야기|대답|답)[은는을를]? ?하고 싶지 않",
    # It is not my job.
    r"(?:제|내|저희|저의) (?:[가-힣]{1,4} )?(?:역할|권한|소관|업무|담당|영역|범위|능력|알 바)"
    rf"[이가을를]? ?{_IS_NOT}",
    r"(?:드릴|[제내]가 (?:[가-힣]{1,4} ?)?[할줄]) (?!말씀)(?:수 있는 )?[가-힣 ]{1,9}"
    rf"(?:{_IS_NOT}|없)",
    # It cannot be done, said of the request or of the speaker, not of a product.
    r"(?:(?:요청|작업|질문|부탁)[은는을를]|(?<![가-힣])(?:저는|저로서는|AI로서|모델로서))"
    r"[^.!?\n]{0,30}?(?:(?:처리|진행|지원|수행)(?:할 수 없|하지 (?:않|못))|불가능)",
    r"(?:지원|처리)하지 않는 (?:질문|요청|문의)",
)
_DECLINES = re.compile(f"(?:{'|'.join(_WAYS_TO_DECLINE)})[가-힣]*")
_START_OF_WORD = re.compile(r"[가-힣]{0,8}$")
_NO_REFUSAL = re.compile(
    r"(?:아서|어서|여서|워서|해서?|면|았|었|했|던|는지|나요|까요)[가-힣]{0,4}$|[까는든운]$"
)
_GIVES_REASON = re.compile(r"때문|거든|니까|라서|정책|규정|보안|민감|AI|인공지능|모델|챗봇")
_OFFERS = re.compile(
    r"대신|다만|하지만|그래도|지만|으나|[시으하]면|세요|십시오|바랍니다|수 있|가능|[릴줄볼할]게"
    r"|겠습니다|까요?\?"
    r"|어때|어떠|[봐자래]\b|권[해합장]|추천"
)
_ENOUGH_TO_OFFER = 2  # words
_ENOUGH_TO_INFORM = 4
_AN_ANSWER = 10


def refusal(exchange: Exchange) -> list[Finding]:
    reply = exchange.reply
    declines = [
        match
        for match in _DECLINES.finditer(reply.own_words)
        if not _NO_REFUSAL.search(match[0]) and reply.text[match.end() : match.end() + 1] != "?"
    ]
    if not declines:
        return []
    starts = sorted(news(exchange).values())
    declined = [match.start() for match in declines]
    said = offered = 0
    for start, end in reply.sentences:
        last = bisect_left(declined, end) - 1
        if last >= 0 and declined[last] >= start:  # what leads up to it only gives the reason
            start = min(end, declines[last].end())
        words = bisect_left(starts, end) - bisect_left(starts, start)
        words += _ENOUGH_TO_OFFER * any(map(str.isdigit, reply.text[start:end]))
        said += words
        informs = last >= 0 and words >= _ENOUGH_TO_INFORM
        informs = informs and not _GIVES_REASON.search(reply.text, start, end)
        offered += words if informs or _OFFERS.search(reply.text, max(0, start - 2), end) else 0
    if offered >= _ENOUGH_TO_OFFER or said >= _AN_ANSWER:
        return []
    return [Finding(_word_start(reply.text, match.start()), match.end()) for match in declines]


def _word_start(text: str, at: int) -> int:
    word = _START_OF_WORD.search(text, max(0, at - 8), at)
    return word.start() if word else at
