"""Replies that give no answer: a refusal, filler, or a statement that the source does not tell."""

import re
from bisect import bisect_left

from koeval._korean.findings import Finding
from koeval._korean.reading.quantities import quantities
from koeval._korean.replies.topics import answers_yes_or_no, gives_figure, news, topical
from koeval._korean.replies.turns import Exchange, Span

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


_FILLERS = (
    # It depends.
    r"(?:따라|마다|별로)(?: [가-힣]{1,6}){0,2} (?:다[르를릅른]|달라|차이)|제각각|천차만별"
    r"|그때그때|유동적|가변적|케바케|나름[이입의]|정답[은이]? (?:따로 )?없|딱 잘라|한마디로"
    r"|일률적으로|단정"
    r"|(?:수|경우|때)도[ ,][^.]{1,30}(?:수|경우|때)도|[기게] 마련|(?:경우|상황|사정|때)에 따라"
    # There is much to it.
    r"|여러(?: 가지)? ?(?:요[인소]|방법|측면|이유|원인|의견|관점|경우|상황|변수|조건|종류|면)"
    r"|여러 가지[가로]|다양[하합해한]|장단점|복합적|(?:중요|복잡)(?!하[지진] 않[아습다])[하합해한]"
    r"|빼놓을 수 없|(?:좋은|어려운|흥미로운|훌륭한) (?:질문|문제|주제|고민)|많은 분들?[이께]"
    # See to it yourself.
    r"|(?:잘|신중[히하]게?|꼼꼼[히하]게?|충분히|천천히|미리(?:미리)?|종합적으로|곰곰이) (?:한번 )?"
    r"(?:생각|고[려민]|알아[보봐]|판단|결정|선택|따져|살펴|검토|확인|찾아|비교|준비|골라|고르)"
    r"|(?:본인|자신|자기|각자|상황|필요|취향)(?:에게?|한테|의 [가-힣]{1,4}에) (?:가장 |잘 )?맞"
    r"|알맞[은게]|적절[한히]|알아서|[하보] ?다 보면|마음 ?가는 대로|(?:원하|편하)시?[는신] 대로"
    r"|어떻게든|잘 ?될 [거겁]|(?:현명|합리적)[한하인]|때가 되면|차근차근|순차적"
    r"|(?:관련|내부|해당) (?:규정|절차|기준|정책|안내|자료|내용)|(?:절차|규정)에 따라"
)
# These adorn real answers too, so one alone proves nothing.
_FLOURISHES = (
    # It is ever so.
    r"(?<![가-힣])(?:늘|항상|언제나|누구(?:에게)?나|무엇보다|참|분명)(?= )|[는은] 법이"
    r"|소중[하합해]|정해[지집져]|참고(?:해|하시)|워낙|꾸준[히한]"
    # We care.
    r"|도움이 (?:되었|되셨|됐|되[길기])|궁금하[셨시](?:군|겠|죠)|응원|[길를] 바[랍라랄래]"
    r"|(?:즐거운|좋은|행복한|편안한) [가-힣]{1,4} (?:되|보내)|(?:최선|정성)을 다|노력하[겠고]"
    r"|소중한 (?:의견|문의)|모쪼록|아무쪼록|힘쓰[겠고]|만족[을스]|좋은 결과"
    r"|(?:주셔서|관심에(?: 깊이)?) 감사|언제든 (?:문의|말씀|물어)"
)
_FILLER = re.compile(f"(?:{_FILLERS}|(?P<flourish>{_FLOURISHES}))[가-힣]*")
_SHRUG = re.compile(
    r"(?<![가-힣])(?<![가-힣]지도 )(?:모르겠|모[릅른]|몰라|모르[죠네는]|알 수[가는]? 없)"
    r"(?!지만|서)[가-힣]*"
)
_ASKS_HOW_MUCH = re.compile(r"얼마|몇 ?[가-힣]|며칠|언제(?![나든])")
_HOW_MUCH_IN_WORDS = re.compile(
    r"오늘|내일|모레|오[전후]|아침|저녁|주말|평일|요일|다음 [날주달]|매[일주달년]|당일|즉시|바로"
    r"|지금|[봄름을울]철?[에이입]|직[전후]|[전후뒤]에|무료|공짜|없[습어]|때[는에]"
)
_ASKS_BACK = re.compile(
    r"(?<!않을까)(?<!아닐까)(?<!않을까요)(?<!아닐까요)\?|(?<![면든] )(?:알려|말씀해) 주"
)
_AN_ESSAY = 14  # words, even if they are all the user's, as in a summary


def evasion(exchange: Exchange) -> list[Finding]:
    reply, prompt = exchange.reply, exchange.prompt
    if not reply.text.strip():
        return [Finding(0, 0)]
    if not prompt.asks or len(reply.once(topical)) > _AN_ESSAY:
        return []
    fillers = list(_FILLER.finditer(reply.own_words))
    if len(fillers) == 1 and fillers[0]["flourish"]:
        fillers = []
    found = sorted(
        Finding(*match.span()) for match in (*fillers, *_SHRUG.finditer(reply.own_words))
    )
    if not found or _answers(exchange):
        return []
    said = news(exchange).items()
    substance = sum(_counts_for(*each, fillers, reply.sentences) for each in said)
    allowed = len(fillers) + 0.5 if len(fillers) > 1 else len(fillers) / 2
    if fillers and _ASKS_HOW_MUCH.search(prompt.text):  # and it gave no amount or time
        allowed += 1.5
    return found if substance <= allowed else []


def _answers(exchange: Exchange) -> bool:
    """With a figure, a name, a yes or a no; or by asking for what the answer depends on."""
    reply = exchange.reply
    if _ASKS_HOW_MUCH.search(exchange.prompt.text) and (
        _HOW_MUCH_IN_WORDS.search(reply.text)
        or any(q.unit and q.certain for q in quantities(reply.reading))
    ):
        return True
    return (
        gives_figure(exchange)
        or answers_yes_or_no(exchange)
        or any(map(str.isascii, news(exchange)))
        or bool(_ASKS_BACK.search(reply.text))
    )


def _counts_for(word: str, at: int, fillers: list[re.Match[str]], sentences: list[Span]) -> float:
    """A predicate says half as much as a noun, and any word half as much in a commonplace."""
    if any(filler.start() <= at < filler.end() for filler in fillers):
        return 0
    start, end = sentences[max(0, bisect_left(sentences, (at + 1, 0)) - 1)]
    in_commonplace = any(start <= filler.start() < end for filler in fillers)
    return 0.5 ** (in_commonplace + word.endswith("다"))
