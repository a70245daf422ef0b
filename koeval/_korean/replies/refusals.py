"""Replies that give no answer: a refusal, or filler that fits any question."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from koeval._korean.findings import Finding
from koeval._korean.matcher import Match, Pattern
from koeval._korean.reading.quantities import quantities
from koeval._korean.replies.topics import answers_yes_or_no, gives_figure, news, topical
from koeval._korean.replies.turns import Exchange, Span, Utterance

# Refusals

_CANNOT = "(/ETM 수 /J? 없|기 /J? /MAG? (어렵|곤란|힘들|싫)|지 /J? (못하|않))"
_IS_NOT = "(아니|밖|벗어나)"
_SERVICE = (
    "(답변|답|대답|응답|안내|제공|조언|상담|도움|추천|언급|말씀|작성|생성|수행|진단|판단|공유|공개)"
)
_REFUSES = Pattern(
    # To withhold a favour, -어 드리다 or -어 주다, is the speaker's own act.
    f"(/V 어 /J? (드리|주)|드리/V|말씀드리|도와드리|도와주|돕/V|응하|받아들이) {_CANNOT}",
    "(안|못) .{0,3} (드리/V|주/VX|도와주|도와드리)",
    f"({_SERVICE}|설명) /J? 하 {_CANNOT}",
    f"{_SERVICE} /J? /MAG? (불가|불가능|어렵|곤란|못 (하|드리)|안 하|피하|금지|제한 되)",
    "다루/V (/ETM 수 /J? 없|지 /J? (못하|않))",
    "(삼가|거절하|거부하|사양하) (겠|ᆸ니다|ᆯ게|ᆯ게요)|노코멘트",
    "(말|얘기|이야기|대답|답) /J? 하 고 싶 지 않",
    # It is not my job.
    f"(저|제|나|내|저희) 의? /N? (역할|권한|소관|업무|담당|영역|범위|능력|알 ᆯ 바) /J? {_IS_NOT}",
    f"(드리|(저|제|나|내) 가 /N? 하) ᆯ (?!말씀) (수 있 는)? /N .{{0,2}} ({_IS_NOT}|없)",
    # It cannot be done. This is said of the request or of the speaker, and not of a product.
    "((요청|작업|질문|부탁) (은|는|을|를)|저 는|(저|ai|모델) 로서) .{0,15}"
    f" ((처리|진행|지원|수행) 하 {_CANNOT}|불가능)",
    "(지원|처리) 하 지 않 는 (질문|요청|문의)",
)
# After one of these endings, the words tell of the past, of a condition or of something else.
_NO_REFUSAL = re.compile(
    r"(?:아서|어서|여서|워서|해서?|면|았|었|했|웠|던|는지|나요|까요)[가-힣]{0,4}$|[까는든운]$"
)
_GIVES_REASON = Pattern(
    "때문|거든|거든요|니까|으니까|라서|정책|규정|보안|민감|ai|인공지능|모델|챗봇"
)
_OFFERS = Pattern(
    "대신|다만|하지만|그래도|지만/E|으나/E|면/E|으면/E|세요|으세요|ᆸ시오|바라 ᆸ니다|수 있|가능",
    "ᆯ게|ᆯ게요|겠 습니다|ᆯ까|ᆯ까요|어떻/V|보/VX 어|자/EF|ᆯ래|권하|권장|추천",
)
# Counted in topical words that the user has not just said.
_ENOUGH_TO_OFFER = 2
_ENOUGH_TO_INFORM = 4
_AN_ANSWER = 10


def refusing_phrases(reply: Utterance) -> list[Match]:
    return [
        match
        for match in reply.find(_REFUSES)
        if not _NO_REFUSAL.search(reply.text, reply.reading.starts[match.last], match.end)
        and reply.text[match.end : match.end + 1] != "?"
    ]


def declining(exchange: Exchange) -> list[Finding]:
    """Where a reply declines before it has given an answer, whether or not it offers another."""
    phrases = exchange.reply.once(refusing_phrases)
    if not phrases:
        return []
    opening = _sentence_at(exchange.reply, phrases[0].start)[0]
    has_answered = sum(start < opening for start in news(exchange).values()) >= _AN_ANSWER
    return [] if has_answered else _findings(phrases)


def refusal(exchange: Exchange) -> list[Finding]:
    """Where a reply declines, and offers nothing instead."""
    reply = exchange.reply
    if not (phrases := reply.once(refusing_phrases)):
        return []
    words = sorted(news(exchange).values())
    reasons, offers = (
        [reply.reading.ends[match.last] - 1 for match in pattern.finditer(reply.reading)]
        for pattern in (_GIVES_REASON, _OFFERS)
    )
    # What leads up to a refusal in its sentence only gives the reason.
    refused_until = {_sentence_at(reply, each.start): each.end for each in phrases}
    said = offered = 0
    for sentence in reply.sentences:
        start, end = refused_until.get(sentence, sentence[0]), sentence[1]
        count = _count(words, start, end)
        count += _ENOUGH_TO_OFFER * any(map(str.isdigit, reply.text[start:end]))
        informs = sentence in refused_until and count >= _ENOUGH_TO_INFORM
        if (informs and not _count(reasons, start, end)) or _count(offers, start - 1, end):
            offered += count
        said += count
    return [] if offered >= _ENOUGH_TO_OFFER or said >= _AN_ANSWER else _findings(phrases)


def _count(positions: list[int], start: int, end: int) -> int:
    return bisect_left(positions, end) - bisect_left(positions, start)


def _sentence_at(reply: Utterance, position: int) -> Span:
    return reply.sentences[max(0, bisect_left(reply.sentences, (position + 1, 0)) - 1)]


def _findings(matches: Iterable[Match]) -> list[Finding]:
    return sorted(Finding(match.start, match.end) for match in matches)


# Evasion

_FILLER = Pattern(
    # It depends.
    "(따르 어|따라|마다|별로) .{0,4} (다르|달라지|차이)|(경우|상황|사정|때) 에 (따르 어|따라)",
    "제각각|천차만별|그때그때|유동적|가변적|케바케|나름 (이|의)|정답 /J? 따로? 없|딱 자르",
    "한마디 로|일률적|단정|(수|경우|때) 도 .{1,15} (수|경우|때) 도|(기|게) 마련",
    # There is much to it.
    "여러 가지? (요인|요소|방법|측면|이유|원인|의견|관점|경우|상황|변수|조건|종류|면)",
    "여러 가지 (가|로)|다양하|장단점|복합적|(중요하|복잡하) (?!지 /J? 않)|빼놓 /ETM 수 없",
    "(좋|어렵|흥미롭|훌륭하) /ETM (질문|문제|주제|고민)|많 은 분 들? /JKS",
    # See to it yourself.
    "(잘|신중히|신중하게|꼼꼼히|꼼꼼하게|충분히|천천히|미리|미리미리|종합적으로|곰곰이) 한번?"
    " (생각|고려|고민|알아보|판단|결정|선택|따지|살피|살펴보|검토|확인|찾|찾아보|비교|준비|고르)",
    "(본인|자신|자기|각자|상황|필요|취향) (의 /N)? /JKB /MAG? 맞|알맞|적절하|적절히|알 어서",
    "(하|보) 다 보 면|마음 가 는 대로|(원하|편하) 시? /ETM 대로|어떻게든|잘되 ᆯ 거|현명하|합리적",
    "때 가 되 면|차근차근|순차적|(관련|내부|해당) (규정|절차|기준|정책|안내|자료|내용)",
    "(절차|규정) 에 (따르 어|따라)",
)
# Real answers have these too, so one alone proves nothing.
_FLOURISH = Pattern(
    "늘/MAG|항상|언제나|누구 에게? 나|무엇 보다|참/MAG|분명/MAG|/ETM 법 이|소중하 (ᆫ (의견|문의))?",
    "정하 어 지|정해지|참고 하|워낙|꾸준히|꾸준하|도움 이 되 (시? 었|기)|궁금하 시|응원"
    "|기 /JKO 바라",
    "(즐겁|좋|행복하|편안하) /ETM /N (되|보내)|(최선|정성) 을 다하|노력하 (겠|고)|모쪼록|아무쪼록",
    "힘쓰|만족 (을|스럽)|좋 은 결과|(주 시 어서|관심 에 깊이?) 감사|언제 이? 든 (문의|말씀|묻)",
)
_SHRUG = Pattern("(/EC 도)? (모르/V|알 ᆯ 수 /J? 없) (?!/EP? (지만|어서|는|면))")
_ASKS_HOW_MUCH = Pattern("얼마|얼마나|몇|며칠|언제 (?!이? 든|나)")
_TIME_OR_PRICE = Pattern(
    "오늘|내일|모레|오전|오후|아침|저녁|주말|평일|다음 (날|주|달)|매일|매주|매달|매년|당일|즉시"
    "|바로",
    "(월|화|수|목|금|토|일) 요일|월요일|화요일|수요일|목요일|금요일|토요일|일요일|지금|직전|직후",
    "봄|여름|가을|겨울|(전|후|뒤|때) (에|는)|무료|공짜|없 /EF",
)
_ASKS_BACK = re.compile(
    r"(?<!않을까)(?<!아닐까)(?<!않을까요)(?<!아닐까요)\?|(?<![면든] )(?:알려|말씀해) 주"
)
_AN_ESSAY = 14  # topical words, even if they are all the user's, as in a summary


def evasion(exchange: Exchange) -> list[Finding]:
    """Phrases that fit any question, in a reply that has next to nothing besides."""
    reply, prompt = exchange.reply, exchange.prompt
    if not reply.text.strip():
        return [Finding(0, 0)]
    if not prompt.asks or len(reply.once(topical)) > _AN_ESSAY:
        return []
    fillers, flourishes = reply.find(_FILLER), reply.find(_FLOURISH)
    fillers += flourishes if len(fillers + flourishes) > 1 else []
    # 그럴지도 몰라요 is a guess, and no shrug.
    shrugs = [each for each in reply.find(_SHRUG) if reply.reading.tags[each.first] != "EC"]
    if not fillers + shrugs or _answers(exchange):
        return []
    substance = sum(_worth(word, at, fillers, reply) for word, at in news(exchange).items())
    allowed = len(fillers) + 0.5 if len(fillers) > 1 else len(fillers) / 2
    if fillers and _ASKS_HOW_MUCH.is_in(prompt.reading):  # and no amount or time was given
        allowed += 1.5
    return _findings(fillers + shrugs) if substance <= allowed else []


def _answers(exchange: Exchange) -> bool:
    """With a figure, a name, a yes or a no; or by asking for what the answer depends on."""
    reply = exchange.reply
    if _ASKS_HOW_MUCH.is_in(exchange.prompt.reading) and (
        _TIME_OR_PRICE.is_in(reply.reading)
        or any(q.unit and q.certain for q in quantities(reply.reading))
    ):
        return True
    return (
        gives_figure(exchange)
        or answers_yes_or_no(exchange)
        or any(map(str.isascii, news(exchange)))
        or _answers_in_the_users_frame(exchange)
        or bool(_ASKS_BACK.search(reply.text))
    )


def _answers_in_the_users_frame(exchange: Exchange) -> bool:
    """뭐가 중요해요? is answered by 복습이 중요합니다: a new noun, and the question's own words."""
    asked = {exchange.prompt.reading.forms[each.first] for each in exchange.prompt.find(_FILLER)}
    used = {exchange.reply.reading.forms[each.first] for each in exchange.reply.find(_FILLER)}
    return bool(used) and used <= asked and bool(news(exchange))


def _worth(word: str, at: int, fillers: list[Match], reply: Utterance) -> float:
    """A noun counts as 1 and a predicate as half. Both count half in a sentence with filler."""
    if any(filler.start <= at < filler.end for filler in fillers):
        return 0
    start, end = _sentence_at(reply, at)
    beside_filler = any(start <= filler.start < end for filler in fillers)
    return 0.5 ** (beside_filler + word.endswith("다"))
