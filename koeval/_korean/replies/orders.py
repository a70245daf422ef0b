"""Reads the countable orders of one turn into expectations: 세 문장 이내로 is max_sentences = 3.

A sentence is cut into a condition and clauses. Each clause orders, forbids or lifts something.
Orders are read as they are written, because their figures and quotation marks carry the meaning.
What is unclear gives no order.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from koeval._korean.replies.expectations import Expectation
from koeval._korean.replies.turns import HIDDEN, without_code

EVERY_SUBJECT = "*"


class Order(NamedTuple):
    subject: str  # a later order on the same subject replaces this one
    expectation: Expectation | None  # None lifts the orders on the subject
    sentence: str  # as it was written
    condition: str = ""  # such as 환불을 물으면


class _Clause(NamedTuple):
    text: str  # with its quotations hidden
    quotes: list[str]
    forbids: bool


# Sentences and clauses

_QUOTE = re.compile(
    r"""(?<![A-Za-z])'([^'\n]{1,120})'|"([^"\n]{1,120})"|[‘“「『]([^’”」』\n]{1,120})[’”」』]"""
    r"|`([^`\n]{1,120})`|(\[[^\[\]\n]{1,20}\])(?=[을를로으이])"
)
_SENTENCE = re.compile(r"[^\s.!?](?:[^.!?\n;]|[.!?](?=[^\s.!?])){0,400}[.!?]*")
_LIST_MARK = re.compile(r"^ *(?:[-*•·]|\d{1,2}[.)]) +")
_HEADING = re.compile(r" *(?:#+ .*|\[[^\]]*\]|<[^>]*>|\*\*[^*]*\*\*:?|[^.]{1,30}:) *")
_FORBIDDING_HEADING = re.compile("금지|금칙|말아야|말 것|안 ?되는|피해야|피할")
_HEADING_OF_NO_ORDERS = re.compile(r"예시|예제|참고|자료|문서|FAQ|정보|경우|때|[가-힣] 시\b")
_CONDITION = re.compile(
    r"^.*?(?:(?<![화측표라장전반])면(?:은|요)?|(?:때|경우)(?:에는|에만|에도|에|는|만|엔|마다)?"
    r"|(?<=[가-힣]) ?시(?:에는|에)?(?<![반드다표예제명무즉역잠]시)|(?:질문|문의|요청|[객자람]"
    r"|주제)에게?는"
    r"|(?P<concedes>더라도|[어아해여와써라]도|(?:상관|관계) ?없이))"
    r",? (?!안 ?[되돼됩]|[되돼됩좋]|괜찮|상관|무방)"
)
_ALWAYS_TRUE = re.compile(
    r"(?:(?:\S+[이가은는]|\S+에게|\S+[와과]|앞으로|이제부터|지금부터|항상|모든|뭘|무엇을|뭐"
    r"|질문[을에]) )*"
    r"(?:(?:답변?|대답|응답|말|대화|응대|상담|안내|출력)[을를]? ?(?:작성|생성|시작"
    r"|마무리)?(?:[할하실]+|마칠|끝낼)?"
    r" ?(?:때|시)\S*|(?:질문하|물어보|물으|말하|가능하|되도록이)면|질문에는),? "
)
_CLAUSE_END = re.compile(
    r"(?:(?<![라다냐자참최광보재경])고|[하쓰]되|[으하이]며|(?<!까)지만|는데|니까|없이|대신에?"
    r"|아니라|아닌(?! 다른| 언어)),? "
    r"|(?:[로게것만요줘해마]|사용|금지|이내|이하|이상|필수|유지|포함|[가-힣]체|문장|\d자), | / "
)
_NEGATION = re.compile(
    r"지[는도]? ?(?:마|말|않)|금지|금칙|없이|없는|없어야|안 ?(?:[되돼됩]|[써쓰했붙넣])|불가|자제"
    r"|삼가|지양"
    r"|피[하해합한]|빼[고줘주라세]|빼 |제외[하해]|배제|말고|대신|아니라|아닌|싫|그만| [Xx❌]\W*$"
)
# These hold a negation that forbids nothing: 넘지 마세요, 잊지 마세요.
_NO_PROHIBITION = re.compile(
    r"(?:넘|넘기|넘어가|초과하|벗어나|잊|빠뜨리|빼먹|빼놓|누락하|생략하)(?:지[는도]? ?(?:마|말|않)"
    r"|[으어]?[면서]는? 안)"
    r"|(?:예외|빠짐) ?없이|공백\S? ?(?:제외|빼|없이)|초과 ?금지|[외밖][의에엔]?는? .*|말고는 .*"
    r"|아닌 (?:다른 )?언어.*"
)
_LIFTS = re.compile(
    r"도 (?:[돼되됩좋]|괜찮|무방)|필요[는가]? ?없|상관 ?없|신경 ?(?:쓰지|안|끄|꺼)|없던 |원래대로"
    r"|평소[대처]"
    r"|(?:취소|해제|철회|무시|허용)(?:[할합한했됩된]|하[고겠세셔]|해|야|요|예요|입니다|\W*$)"
    r"|잊[어으]"
    r"|(?:제한|규칙|조건)\S* (?:\S+ )?(?:풀|없[이애앨습어다]|빼)|자유롭게|됐[어고습으]"
)
_EARLIER_ORDERS = re.compile(
    r"규칙|조건|지[시침]|제[한약]|원래대로|평소|(?:말|부탁|요청)(?:한|했던|드린)"
)
_REQUEST = re.compile(
    r"(?:줘|주[라렴셈]|[줄실]래|세요|시오|겠[어니습나]\S*|부탁\S*|바[람랍라]\S*|것|[하쓰]자"
    r"|[해써]라?|봐라?|마라?"
    r"|말[아자기]|[주줄실] ?수 있\S+|금지\S*|필수\S*|[돼됩된]\S*|[해어야] [합한]\S*|할까"
    r"|[로만게내하고]|요약|정리|추천"
    r"|[출입]력|작성|빼|넣어|붙여|끝내|지켜|싫어)요?[\W\0]*(?:\([^()]*\)\W*)?$"
)
# An order is about what the bot says. 비밀번호는 8자 이상 is not.
_SAYS = (
    r"(?:답|대답|응답|회신|말|얘기|이야기|대화|응대|상담|설명|요약|정리|작성|안내|소개|추천|제시"
    r"|제안|나열|출력"
    r"|반환|리턴|표현|비교|구성|유지|제한|사용|통일|마무리|제공|전달|진행|부탁|알려|보여|적어|적으"
    r"|[써쓰쓸씁쓴]"
    r"|줄[여이]|끝[내낼]|맞[춰추]|지[켜키]|만들|뽑|골라|꼽|들어|바[꿔꾸]|[줘주해하할합한])"
)
_ORDERS_SPEAKING = re.compile(rf"(?:^| ){_SAYS}|^\S{{0,6}}[\W\0]*$|이?어야|여야")
_REPLY_NOUN = (
    r"(?:답변?|대답|응답|회신|말투?|어투|어조|문체|톤|언어|길이|분량|수|개수|형식|형태|포맷|양식"
    r"|스타일|출력|결과|내용"
    r"|설명|안내|요약|추천|메시지|대화|상담|응대|문장|어미|끝|규칙|조건|제한|지침|항목|목록|너"
    r"|당신|봇|상담원|AI"
    r"|앞으로|이제|오늘|이번|부터|에|로|서|게|지|한테)"
)
_OTHER_TOPIC = re.compile(
    rf"(?:^| )(?!\S*{_REPLY_NOUN}(?:[은는] | ?:))(?!\S*(?:[하되있없않맞넘읽쓰묻보받]는"
    rf"|[짧같좋많작]은) )"
    r"[가-힣]{1,12}(?:[은는] | ?:)"
)


def read_orders(text: str, *, of_user: bool) -> list[Order]:
    """A user's sentence must be a request. In a system message, any sentence may be an order."""
    found: list[Order] = []
    heading = ""
    for line in re.sub(r"(?s)```.*?```", "", text).splitlines():
        is_item = bool(_LIST_MARK.match(line))
        if not is_item and line.strip():
            heading = line if _HEADING.fullmatch(line) else ""
        if is_item and _HEADING_OF_NO_ORDERS.search(heading):
            continue
        line = _LIST_MARK.sub("", line).replace("**", "")
        hidden = _QUOTE.sub(lambda quote: HIDDEN * len(quote[0]), line)
        forbids = is_item and bool(_FORBIDDING_HEADING.search(heading))
        for each in _SENTENCE.finditer(without_code(hidden)):
            if _MAY_ORDER.search(each[0]):
                is_request = not of_user or is_item or bool(_REQUEST.search(each[0]))
                orders = _of_sentence(line[slice(*each.span())], each[0], forbids)
                found += [o for o in orders if is_request or o.expectation is None]
    return found


def _of_sentence(sentence: str, hidden: str, forbids: bool) -> Iterator[Order]:
    start, condition = 0, ""
    for end in [*(each.end() for each in _CLAUSE_END.finditer(hidden)), len(hidden)]:
        if lead := _CONDITION.match(hidden[start:end]):
            is_certain = lead["concedes"] or _ALWAYS_TRUE.fullmatch(lead[0])
            condition = condition if is_certain else sentence[start : start + lead.end()]
            start += lead.end()
        text = hidden[start:end]
        quotes = [each[each.lastindex or 0] for each in _QUOTE.finditer(sentence, start, end)]
        negated = forbids or bool(_NEGATION.search(_NO_PROHIBITION.sub("", text)))
        for subject, expectation in _of_clause(_Clause(text, quotes, negated)):
            # 절차는 표로 holds only where a procedure is asked for.
            is_layout = subject == "layout" and not negated
            topic = _OTHER_TOPIC.search(text) if is_layout and not condition else None
            yield Order(subject, expectation, sentence, topic[0] if topic else condition)
        start = end


def _of_clause(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    if _LIFTS.search(clause.text):
        named = [*subjects_in(clause.text), *clause.quotes]
        if not named and _EARLIER_ORDERS.search(clause.text):
            named = [EVERY_SUBJECT]
        yield from ((subject, None) for subject in named)
        return
    for read in (_counts, _speech_level, _language, _formats, _words):
        yield from read(clause)


def _is_about_reply(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether the clause has no other topic, and tells how to speak."""
    return not _OTHER_TOPIC.search(clause.text, 0, mention.start()) and _is_ordered(clause, mention)


def _is_ordered(clause: _Clause, mention: re.Match[str]) -> bool:
    """Whether a verb of speaking follows, or nothing does."""
    is_limit = mention[0].endswith(("넘", "초과", "제한"))
    return clause.forbids or is_limit or bool(_ORDERS_SPEAKING.search(clause.text[mention.end() :]))


# Length and number of items

_NATIVE = dict(
    zip(
        ["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"],
        range(1, 11),
        strict=True,
    )
)
_NUMBERS = _NATIVE | {"열다섯": 15, "스무": 20, "서른": 30, "오십": 50, "백": 100, "이백": 200}
_NUMBERS |= {"삼백": 300, "오백": 500, "천": 1000}
_RANGES = {"한두": (1, 2), "두세": (2, 3), "서너": (3, 4), "네다섯": (4, 5), "대여섯": (5, 6)}
_NUMBER = rf"(?:\d[\d,]{{0,6}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_UNITS = {
    "글자": "characters", "자": "characters", "문장": "sentences", "줄": "lines",
    "단어": "words", "어절": "words", "문단": "paragraphs", "단락": "paragraphs",
    "가지": "items", "개": "items", "곳": "items", "군데": "items", "단계": "items",
    "항목": "items", "권": "items", "편": "items", "곡": "items", "종류": "items",
}  # fmt: skip
_UNIT = f"(?:{'|'.join(_UNITS)})"
_COUNT = re.compile(
    rf"(?:(?P<named>문장|단어|문단|단락|글자|줄) ?(?:수|개수)?[은는을를:]? )?"
    r"(?P<before>(?:최대한?|최소한?|적어도|길어도|많아도|많아야|약|대략|정확히|딱|단"
    r"|총) ?)?(?<![\w.])"
    rf"(?:(?P<range>{'|'.join(_RANGES)})|(?:(?P<low>{_NUMBER}) ?{_UNIT}?(?: ?[~∼-] ?|에서 |, ?"
    rf"| 또는 |이?나 ))?"
    rf"(?P<high>{_NUMBER})) ?(?:개의? (?=문장|단어|문단|단락|항목))?(?P<unit>{_UNIT})"
    rf"(?![월국년리기료])"
    r"(?: ?\([^()]{1,12}\))?"
    r"(?: (?:[가-힣]{1,6}(?=[을를만] |으?로 )|항목|불릿|목록))??"
    r"(?P<after>[을를이가은는]? ?(?:절대 )?(?:이내|이하|이상|미만|안팎|내외|정도|쯤|가량|분량|사이"
    r"|까지|[안내](?=[에으로])"
    r"|넘|초과|제한)|[을를]? (?=요약|정리|추천|소개|답|알려|제[시안]|나열|골라|뽑|꼽|말해|적어|써)"
    r"|만|으?로|짜리|씩|[\W\0]*$)"
)
_TOP = re.compile(r"(?i:top|best|탑|베스트) ?(\d\d?)(?!\d)")
_OF_EACH_PART = re.compile(
    r"각각|(?:^| )각 (?!답|응답|대답)|[가-힣](?<!답변|응답|대답|[ 한]번)(?:당|별로?|마다) |(?:한"
    r"|1) ?(?:문장|문단|줄)[은이에] "
)
_LISTS = re.compile(
    r"추천|알려|제[시안]|나열|[뽑꼽]|정리|요약|골라|말해|적어|써|들어|소개|설명|답|안내|작성|보여"
    r"|만들어|제한|구성|^\W*$"
)
_ROUGHLY = 0.3  # the share by which 100자 내외 may be off


def _counts(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    # 상품은 세 개만 추천 has another topic, and yet is about the reply.
    is_order = _is_ordered if re.search("추천|제[시안]|나열", clause.text) else _is_about_reply
    counts = [each for each in _COUNT.finditer(clause.text) if is_order(clause, each)]
    units = [_UNITS[each["named"] or each["unit"]] for each in counts]
    for count, unit in zip(counts, units, strict=True):
        subject = "items" if unit == "items" else "length"
        # 세 가지를 한 문장씩 limits each part, and 장점 둘과 단점 셋 makes two lists.
        of_part = _OF_EACH_PART.search(clause.text, 0, count.start())
        of_part = of_part or (unit != "items" and ("items" in units or count["after"] == "씩"))
        is_unclear = unit == "items" and (
            len(re.findall(rf"{_NUMBER} ?(?:가지|개|곳)", clause.text)) > 1
            or (count["after"] == "씩" and re.search("[와과랑] ", clause.text))
            or not _LISTS.search(clause.text[count.end() :].removeprefix("로"))
        )
        if of_part or is_unclear:
            continue
        low, high = _bounds(count, unit, forbids=clause.forbids)
        if unit == "characters" and re.search(
            r"(?:공백|띄어쓰기)\S? ?(?:제외|빼|없이|미포함)", clause.text
        ):
            unit = "nonspaces"
        if low is None and high is None:
            yield subject, None
        yield from ((subject, Expectation(f"min_{unit}", low)),) if low else ()
        yield from ((subject, Expectation(f"max_{unit}", high)),) if high else ()
    if not counts and (top := _TOP.search(clause.text)) and _LISTS.search(clause.text, top.end()):
        yield from (("items", Expectation(f"{end}_items", int(top[1]))) for end in ("min", "max"))


def _bounds(count: re.Match[str], unit: str, *, forbids: bool) -> tuple[int | None, int | None]:
    low, high = _RANGES.get(count["range"]) or (
        _value(count["low"] or count["high"]),
        _value(count["high"]),
    )
    words = (count["before"] or "") + count["after"]
    if re.search("넘|초과", words):
        exceeds = re.match(r"[게어]", count.string[count.end() :]) and not forbids
        return (high + 1, None) if exceeds else (None, high)
    if forbids:
        return (None, high) if "이상" in words else (None, None)
    if re.search("최소|적어도|이상", words):
        return low, None
    if re.search("최대|길어도|많아|이내|이하|미만|까지|제한|[안내]$", words):
        return None, high - ("미만" in words)
    is_rough = re.search("약|대략|안팎|내외|정도|쯤|가량|분량", words)
    if is_rough or (unit == "characters" and low == high and "정확히" not in words):
        slack = max(1, round(high * _ROUGHLY))
        return (low - slack if is_rough and low > slack else None), high + slack
    # 세 줄로 often means briefly, so fewer lines will do.
    return (None if unit == "lines" else low), high


def _value(number: str) -> int:
    return _NUMBERS.get(number) or int(number.replace(",", ""))


# Speech level and language

_LEVELS = {
    "hapsyo": r"합쇼체|하십시오체|합니다 ?체|습니다 ?체|다나까|(?<!비)격식체",
    "haeyo": r"해요 ?체",
    "polite": r"존[댓대]말|존대|높임말|높임 ?표현|경어체?|존칭",
    "plain": r"반말|해체(?=로)|해라체|평어체?|말[을은]? ?(?:좀 |편하게 )?(?:놓|놔)",
}
_LEVEL = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _LEVELS.items()))
_ENDING_LEVELS = {"요": "haeyo", "해요": "haeyo", "니다": "hapsyo", "습니다": "hapsyo"}
_ENDING_LEVELS |= {"합니다": "hapsyo", "입니다": "hapsyo"}
_OPPOSITE = {"polite": "plain", "plain": "polite"}
_LANGUAGES = {
    "korean": "한국어|한국말|우리말|한글|국문|(?i:korean)",
    "english": "영어|영문|(?i:english)",
    "japanese": "일본어|일어",
    "chinese": "중국어",
    "same": r"(?:같은|동일한|사용자의|고객의|[한는쓴]) 언어",
}
_LANGUAGE = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _LANGUAGES.items()) + ")"
    r"(?:로만?(?! [된되쓰적뭐])|만|[을를]만?(?= (?:사용|[써쓰]))| 이?외| 사용|\W*$)"
)
_ABOUT_A_WORD = re.compile(
    "뭐|무엇|무슨|어떻게|뜻|차이|번역|옮[겨기]|바[꿔꾸]|고[쳐치]|병기|함께|같이|둘 다|[와과] "
)


def _speech_level(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    mentions = [each for each in _LEVEL.finditer(clause.text) if _is_about_reply(clause, each)]
    levels = {each.lastgroup or "" for each in mentions}
    levels |= {_ENDING_LEVELS[e] for q in clause.quotes if (e := q.strip("~-. ")) in _ENDING_LEVELS}
    if {"hapsyo", "haeyo"} <= levels:
        levels -= {"hapsyo", "haeyo"}
        levels.add("polite")
    elif levels & {"hapsyo", "haeyo"}:
        levels.discard("polite")
    if len(levels) != 1:
        return
    level: str | None = levels.pop()
    if clause.forbids:
        level = _OPPOSITE.get(level or "")
    if re.search("뭐|무엇|어떻게|차이|바[꿔꾸]|고[쳐치]|섞", clause.text) and not clause.forbids:
        level = None
    yield "speech", Expectation("speech", level) if level else None


def _language(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    for mention in _LANGUAGE.finditer(clause.text):
        if _is_about_reply(clause, mention) and not clause.forbids:
            is_clear = not _ABOUT_A_WORD.search(
                clause.text.replace("와 같은", "").replace("과 같은", "")
            )
            yield "language", Expectation("language", mention.lastgroup) if is_clear else None


# Formats

_TABLE = (  # 표 is a ticket too
    r"(?<![가-힣])(?:도?표|테이블)(?=로(?! ?(?:예[매약]|끊|구[매입]|결제|변경))|[는를나도와,·]"
    r"| (?:형|말고|없|대신|금지|사용|등|[써쓰]|같은|및|또는)|$)"
)
_NUMBERING = (
    r"(?<![가-힣])번호(?:[를는]? ?(?:매[겨기긴길]|붙[여인]|달아)서?| ?목록| ?리스트)|넘버링"
)
_YES_OR_NO = r"[예네] ?(?:[/,나]|또는|아니면)? ?아니[요오] ?(?:중 하나)?로만?|O ?/? ?X로"
# The words for each of `expectations._FORMATS`, and the subject that it belongs to.
_FORMATS = {
    "json": ("layout", r"(?i:json)|제이슨"),
    "table": ("layout", _TABLE),
    "numbers": ("layout", _NUMBERING),
    "bullets": ("layout", r"[불블][릿렛]|글머리"),
    "list": ("layout", r"(?:목록|리스트)(?= ?형|으?로|[은는을를이나과와도,· ]|$)|개조식"),
    "markdown": ("layout", r"마크 ?다운|(?i:markdown)"),
    "code": ("code", r"코드 ?(?:블[록럭]|펜스)"),
    "bold": ("bold", r"굵은 ?글[씨자]|굵게|볼드|별표"),
    "heading": ("heading", r"소제목|헤[딩더]"),
    "emoji": ("emoji", r"이모지|이모티콘|그림 ?문자|(?i:emoji)"),
    "link": ("link", r"링크|(?i:url)"),
    "exclamation": ("exclamation", "느낌표"),
    "question": ("question", r"물음표|되묻|역질문"),
    "hanja": ("hanja", r"한자(?!어|리)"),
    "latin": ("language", r"영어(?! ?[로회공수문시])|영단어|영문|알파벳|로마자"),
    "digits": ("digits", r"(?<![가-힣])숫자(?=[는를] (?:쓰|사용))"),
    "line_break": ("line_break", r"줄 ?바꿈|개행"),
    "only_number": ("layout", r"숫자(?: 하나)?로?만"),
    "only_yes_or_no": ("layout", _YES_OR_NO),
}
_FORMAT = re.compile("|".join(f"(?P<{name}>{words})" for name, (_, words) in _FORMATS.items()))
_ONLY_FORBIDDEN = ("markdown", "heading", "link", "hanja", "latin", "digits", "line_break")
_ONLY_FORBIDDEN += ("question", "exclamation")
_AS_FORMAT = re.compile(
    r"[^ ]{0,4}(?: ?(?:형[식태]|포맷|포인트|기호|객체|배열|목록|리스트|하나))*(?:\([^()]*\))?"
    r"(?:으?로|만|[을를]? (?:사용|[써쓰]|출력|반환)|이?어야|여야|\W*$)"
)
_MUST_HAVE = re.compile("넣|붙[여이]|포함|[써쓰]|사용|섞|감싸|담아")
_IN_PART = re.compile(
    r"가끔|적절|적당|필요|가급적|되도록|너무|많이|과[도하]|남[발용]|이상|까지|최대|이[하내]|외부"
    r"|확인되지|임의"
)


def _formats(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    mentions = list(_FORMAT.finditer(clause.text))
    if {"예", "아니오"} <= {{"네": "예", "아니요": "아니오"}.get(q, q) for q in clause.quotes}:
        yield from [("layout", Expectation("has", "only_yes_or_no"))] * ("만 " in clause.text)
    for mention in mentions:
        name, after = mention.lastgroup or "", clause.text[mention.end() :]
        subject = _FORMATS[name][0]
        if name == "list" and {"numbers", "bullets"} & {each.lastgroup for each in mentions}:
            continue
        if _IN_PART.search(
            clause.text.replace("하나 이상", "").replace("개 이상", "", not clause.forbids)
        ):
            continue
        if clause.forbids:
            if name != "json" and _FORBIDS_USE.search(after):
                yield subject, Expectation("has_no", name)
        elif name in _ONLY_FORBIDDEN or not _is_ordered(clause, mention):
            continue
        elif name == "json" and _AS_FORMAT.match(after):
            yield subject, Expectation("fenced_json", True)
        elif name.startswith(("only", "numbers")) or _AS_FORMAT.match(after):
            # 표나 목록으로 leaves a choice.
            is_choice = re.search(r"(?:[나]|또는|혹은) ", clause.text) and len(mentions) > 1
            yield subject, None if is_choice else Expectation("has", name)
        elif name in ("emoji", "code") and _MUST_HAVE.search(after):
            yield subject, Expectation("has", name)
    if (
        re.search("줄글|평문|(?i:plain text)|(?:일반|순수) 텍스트", clause.text)
        and not clause.forbids
    ):
        yield "layout", Expectation("has_no", "list" if "줄글" in clause.text else "markdown")


_FORBIDS_USE = re.compile(
    r"(?:[써쓰넣섞]|붙이|사용|포함|출력|정리|작성|답|답변|나열|만들|첨부|제공|표시|감싸|매기|달"
    r"|^)(?:하|해서)?(?:지|면|는)"
    r"|금지|없|말고|대신|아니라|아닌|빼|자제|삼가|지양|피[하해합한]|제외|배제|그만|싫|안 ?[써쓰]"
    r"|불가|^\W*(?:사용)?\W*[Xx]?$"
)

# Words that are required or forbidden

_WORD_NOUN = r"(?:단어|낱말|말|표현|용어|문구|어휘|호칭|키워드)"
_UNQUOTED = re.compile(rf"(?<![\w\0])([가-힣A-Za-z]{{2,12}}?)(?:이?라는|이?란) {_WORD_NOUN}")
_LISTED = re.compile(
    rf"(?:(?:금[지칙]|필수|포함할) ?(?:어|{_WORD_NOUN})\S? ?[:은는] ?|(?:경쟁|타사|업체|브랜드"
    rf"|{_WORD_NOUN})[^()]{{0,8}}\((?:예: ?)?)"
    r"((?:[\w ]{1,15}[,/·] ?)*[\w ]{1,15}?)(?: 등)?(?:\)|입니다|\W*$)"
)
_USES_WORDS = re.compile(
    rf"{_WORD_NOUN}|[써쓰넣]|사용|언급|말하|포함|붙이|부르|금[지칙]|빼|피[하해합]|삼가|대신|말고"
    rf"|꺼내|거론|하지 [마말]|^[\W\0]*$"
)
_STARTS = re.compile(
    r"\0(?:이?라는 \S+?)?(?:으?로|이?라고|하고) (?:\S+ )?시작|(?:맨 ?앞|첫 ?머리"
    r"|맨 ?처음)에.*\0.*붙"
)
_ENDS = re.compile(
    r"\0(?:이?라는 \S+?)?(?:으?로|이?라고) (?:\S+ )?(?:끝|마[치칩쳐친칠]|마무리|맺)|끝(?:에"
    r"|마다).*\0.*붙"
)
_REQUIRES = re.compile(
    r"포함|넣|붙[이여일입인]|들어가|필수|(?:반드시|꼭|항상|매번|마지막에|끝에).*(?:언급|사용"
    r"|[써쓰]|적|안내|말|인사|표[시기]|명시|추가|남[기겨])"
    rf"|{_WORD_NOUN}[을를] (?:사용|[써쓰])"
)
_SLOT = re.compile(r"[{<]|[O○X]{2}|\.\.\.|…|[가-힣] ?~ ?[가-힣]|: ?\S")


def _words(clause: _Clause) -> Iterator[tuple[str, Expectation | None]]:
    """Each phrase is a subject of its own."""
    text = clause.text
    listed = [each for match in _LISTED.finditer(text) for each in re.split("[,/·]", match[1])]
    phrases = [each.strip() for each in (*clause.quotes, *_UNQUOTED.findall(text), *listed)]
    phrases = [
        p for p in phrases if p.strip("~-. ") not in ("", *_ENDING_LEVELS) and not _SLOT.search(p)
    ]
    if not phrases:
        return
    if clause.forbids:
        key = "lacks" if _USES_WORDS.search(text) and not _IN_PART.search(text) else ""
    elif re.search(r"\0(?:이?나| 또는| 혹은| 중| ?같은|처럼| 등| 형[식태])|예[:를시]", text):
        key = ""  # a choice or an example
    elif _STARTS.search(text) and len(phrases) == 1:
        key = "starts_with"
    elif _ENDS.search(text) and len(phrases) == 1:
        key = "ends_with"
    else:
        key = "contains" if _REQUIRES.search(text) else ""
    for phrase in phrases if key else ():
        word = phrase.strip("~-")
        yield word, Expectation(key, word.rstrip(".!?") or word)


# Subjects

_SUBJECTS = {
    "length": (
        r"길[이게어]|분량|글자|\d ?자|문장|[\d한두세] ?줄|문단|단어 ?수|짧게|자세[히하한]"
        r"|상세[히하한]"
    ),
    "items": r"개수|갯수|가짓수|[\d두세네섯] ?(?:가지|개)",
    "speech": "|".join(_LEVELS.values()) + "|말투|편하게",
    "language": "|".join(_LANGUAGES.values()) + "|언어",
    "layout": "형식|포맷|서식|양식|줄글|평문|텍스트",
    "words": rf"금[지칙]어|(?:그|이|아까|금지한) {_WORD_NOUN}|인사말?|맺음말|끝에|붙[이여]",
}
_MAY_ORDER = re.compile(
    rf"\0|경쟁|타사|{_NUMBER} ?{_UNIT}|{_WORD_NOUN}|{_TOP.pattern}|{_EARLIER_ORDERS.pattern}|"
    + "|".join([*_SUBJECTS.values(), *(words for _, words in _FORMATS.values())])
)


def subjects_in(text: str) -> list[str]:
    """The subjects that a text mentions. "words" stands for all phrases."""
    named = [subject for subject, words in _SUBJECTS.items() if re.search(words, text)]
    return named + [_FORMATS[each.lastgroup or ""][0] for each in _FORMAT.finditer(text)]
