"""Filler in place of an answer: phrases that fit any question, and next to nothing besides."""

import re
from bisect import bisect_left

from koeval._korean.replies.substance import answers_yes_or_no, gives_figure, news, topical
from koeval._korean.replies.utterance import Exchange, Finding, Span

_FILLERS = (
    # It depends.
    r"(?:따라|마다|별로)(?: [가-힣]{1,6}){0,2} (?:다[르를릅른]|달라|차이)|제각각|천차만별"
    r"|그때그때|케바케|나름[이입]"
    r"|정답[은이]? (?:따로 )?없|(?:딱 잘라|한마디로|일률적으로|단정)"
    r"|(?:수|경우|때)도 있고 [^.]{1,30}(?:수|경우|때)도|[기게] 마련"
    # There is much to it.
    r"|(?:여러|다양한|많은)(?: 가지)? ?(?:요[인소]|방법|측면|이유|원인|의견|관점|경우|상황|선택"
    r"|변수|조건|종류|옵션)"
    r"|여러 가지[가로]|다양[하합해]|장단점|복합적|(?:중요|복잡)(?!하[지진])[하합해한]|빼놓을 수 없"
    r"|(?:좋은|어려운|흥미로운|훌륭한) (?:질문|문제|주제|고민)|많은 분들?[이께]"
    # See to it yourself.
    r"|(?:잘|신중[히하]게?|꼼꼼[히하]게?|충분히|천천히|미리(?:미리)?|종합적으로|곰곰이) (?:한번 )?"
    r"(?:생각|고[려민]|알아[보봐]|판단|결정|선택|따져|살펴|검토|확인|찾아|비교|준비|골라|고르)"
    r"|(?:본인|자신|자기|각자|상황|필요|취향)(?:에게?|한테|의 [가-힣]{1,4}에) (?:가장 |잘 )?맞"
    r"|알맞[은게]|적절[한히]|알아서"
    r"|[하보] ?다 보면|마음 ?가는 대로|(?:원하|편하)시?[는신] 대로|어떻게든|잘 ?될 [거겁]"
    r"|꾸준[히한]|현명[한하]|때가 되면|차근차근"
    r"|(?:관련|내부|해당) (?:규정|절차|기준|정책|안내|자료)|참고(?:해|하시)"
)
# These adorn real answers too, so one alone proves nothing.
_FLOURISHES = (
    # It is ever so.
    r"(?<![가-힣])(?:늘|항상|언제나|누구(?:에게)?나|무엇보다|참)(?= )|[는은] 법이|소중[하합해]"
    r"|정해[지집져]"
    # We care.
    r"|도움이 (?:되었|되셨|됐|되[길기])|궁금하[셨시](?:군|겠|죠)|응원|[길를] 바[랍라랄래]"
    r"|(?:즐거운|좋은|행복한) [가-힣]{1,4} (?:되|보내)"
    r"|최선을 다|노력하겠|소중한 (?:의견|문의)"
    r"|만족[을스][가-힣]* (?:위해|드[리릴]|[가-힣]+[이가] [되됩될])|좋은 결과"
)
_FILLER = re.compile(f"(?:{_FILLERS}|(?P<flourish>{_FLOURISHES}))[가-힣]*")
_SHRUG = re.compile(
    r"(?<![가-힣])(?<![가-힣]지도 )(?:모르겠|모[릅른]|몰라|모르[죠네는]|알 수[가는]? 없)"
    r"(?!지만|서)[가-힣]*"
)
_AN_ESSAY = 14  # words, even if they are all the user's, as in a summary


def evasion(exchange: Exchange) -> list[Finding]:
    reply, prompt = exchange.reply, exchange.prompt
    if not reply.text.strip():
        return [Finding(0, 0)]
    if not prompt.asks:
        return []
    fillers = list(_FILLER.finditer(reply.own_words))
    shrugs = list(_SHRUG.finditer(reply.own_words))
    if len(fillers) == 1 and fillers[0]["flourish"]:
        fillers = []
    if not (fillers or shrugs) or gives_figure(exchange) or len(reply.once(topical)) > _AN_ESSAY:
        return []
    said = news(exchange)
    # Asking for what an answer depends on is a step towards one.
    if "?" in reply.text or any(word.isascii() for word in said):
        return []
    if answers_yes_or_no(exchange):
        return []
    found = sorted(Finding(*match.span()) for match in fillers + shrugs)
    substance = sum(_counts_for(start, fillers, reply.sentences) for start in said.values())
    return found if substance <= len(fillers) - 0.5 * (len(fillers) == 1) else []


def _counts_for(start: int, fillers: list[re.Match[str]], sentences: list[Span]) -> float:
    """A word says half as much if its sentence is a commonplace."""
    if any(filler.start() <= start < filler.end() for filler in fillers):
        return 0
    opening, end = sentences[max(0, bisect_left(sentences, (start + 1, 0)) - 1)]
    return 0.5 if any(opening <= filler.start() < end for filler in fillers) else 1
