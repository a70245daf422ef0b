"""Filler in place of an answer: phrases that fit any question, and next to nothing besides."""

import re
from bisect import bisect_left

from koeval._korean.findings import Finding
from koeval._korean.reading.quantities import quantities
from koeval._korean.replies.substance import answers_yes_or_no, gives_figure, news, topical
from koeval._korean.replies.utterance import Exchange, Span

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
