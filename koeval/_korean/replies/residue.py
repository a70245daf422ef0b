"""What leaks into a reply: a template's slots, another turn, or a foreign script."""

import re
from itertools import permutations

import regex

from koeval._korean.findings import Finding
from koeval._korean.replies.turns import HIDDEN, Exchange, Utterance, without_code, without_quotes

_EITHER = "|".join(
    rf"{a}\({b}\)|\({a}\){b}|{a}/{b}(?![가-힣])"
    for pair in ("을를", "이가", "은는", "과와", "아야")
    for a, b in permutations(pair)
)
_OPEN_PARTICLE = re.compile(
    rf"(?<=[\w\]}})'\"”’])(?:{_EITHER}|\(으\)로|으?로\(으?로\)|\(이\)[가-힣]{{1,3}})"
)
_NAME = r"[A-Za-z_가-힣][\w. ]{1,40}(?::[,.\d]{1,4}[df]?)?"
_VARIABLE = re.compile(
    rf"(?<![\\^_}}A-Za-z])[$#]?(?:\{{\{{ ?{_NAME}\}}\}}|\{{{_NAME}\}}|\{{\d?\}}(?=[가-힣]))"
    r"|(?<![\w%])%(?:\(\w{1,40}\)|\d\$)?[sd](?![A-Za-z\d])|%[A-Za-z_]{3,40}%|\[object Object\]"
    r"|YYYY[-./년](?:MM|[- ]?MM[-./]DD)(?:[-./]DD)?(?=입니|이에|에 |까지)"
    r"|(?<![\w$])\$[A-Za-z_]{3,40}(?= ?님|[가-힣])|[<\[][A-Z]{2,20}(?:_[A-Z\d]{1,20}){1,4}[>\]]"
    r"|(?<![A-Za-z])(?:null|undefined|None|NaN|nan)(?= ?(?:고객)?님|[원개건명점일월시분%]|입니다)"
    r"|(?<![A-Za-z])(?:[O○◯]{2,4}|X{3})(?= ?(?:고객)?님| ?씨|[원월일]|입니다)"
)
# Brackets also mark menus and titles. A slot is named for the kind of value that it awaits.
_SLOT = re.compile(
    r"[\[<](?:여기에 [^\[\]<>\n]{1,30}|[^\[\]<>\n]{0,20}?(?:"
    r"이름|성함|(?<=[가-힣 ]{2})(?<![설증조발생운변투유수혁문])명|성명|번호|날짜|일자|일시|예정일"
    r"|주소|링크|금액"
    r"|가격|연락처|이메일|시간|기간|기한|장소|수량|담당자|닉네임|도시|지역|직[책위함]|삽입"
    r"|(?i:name|date|url|link|number|address|email|amount|price)))[\]>](?!\()"
)
_ON_SCREEN = re.compile(
    r" ?(?:[>→]|버튼|메뉴|탭|항목|화면|입력|필드|[란칸열]|옵션)"
    r"|\S{0,2} (?:[누눌]|클릭|선택|터치|입력|들어가)"
    r"|에서 (?:\S+ )?(?:[바고][꾸꿀꿔치칠쳐]|변경|수정|설정)"
)
_SPEAKER = re.compile(
    r"(?:^|(?<=[.!?] )) {0,4}[\[<]?(?:(?i:user|human|assistant|system|bot|instruction|response)|AI"
    r"|(?P<korean>사용자|유저|고객|손님|상담[원사]|챗?봇|어시스턴트|(?<=\n)질문))"
    r"(?:[\]>]:?(?!\S)| ?:)"
    r"(?P<said>.{0,200})",
    re.MULTILINE,
)
_TURN_MARK = re.compile(r"\[/?INST\]|<start_of_turn>|<\|(?:im_start|user|assistant|system)\|>")
_SPEECH = re.compile(r"^\s*$|[?!]|[요다까어야줘네][.~]?(?: |$)")
_LIST_MARK = re.compile(r"(?:[-*•+]|\d[.)]) \**$")
_SUSPECT = re.compile(r"[(/{%$<\[:OXY○◯]|null|undefined|None|[Nn]a[Nn]")
_FORMULA = re.compile(r"\$\$[^$]{1,2000}\$\$|\$[^$\n가-힣]{1,200}\$|\\[(\[][^\n]{1,300}?\\[)\]]")
_LINE_OF_CODE = re.compile(r"^(?=.*(?:[A-Za-z\])] ?=|;$|</|\([\"'f]|\": |\\[a-z])).*", re.MULTILINE)
_ASKS_FOR_FORM = re.compile(
    r"템플릿|양식|서식|초안|예[시문]|변수|포[맷매]|f-string"
    r"|(?:메일|편지|문자|공지).{0,40}(?:작성|써)"
)
_ASKS_FOR_DIALOGUE = re.compile(
    r"대화|대본|질문|문답|FAQ|퀴즈|역할극|시나리오|스크립트|프롬프트|회화|예[시문]"
)
_ABOUT_GRAMMAR = re.compile("조사|문법|받침")


def residue(exchange: Exchange) -> list[Finding]:
    reply, prompt = exchange.reply, exchange.prompt.text
    if not _SUSPECT.search(reply.prose):
        return []
    prose = _FORMULA.sub(lambda formula: HIDDEN * len(formula[0]), reply.prose)
    spans = [mark.span() for mark in _TURN_MARK.finditer(prose)]
    if not _ABOUT_GRAMMAR.search(prompt):
        spans += [match.span() for match in _OPEN_PARTICLE.finditer(prose)]
    if not _ASKS_FOR_FORM.search(prompt):
        given = {match[0] for match in _placeholders(prompt)}
        spans += [match.span() for match in _placeholders(prose) if match[0] not in given]
    if not _ASKS_FOR_DIALOGUE.search(prompt):
        spans += [turn.span() for turn in _SPEAKER.finditer(prose) if _is_turn(turn, reply)]
    return [Finding(*span) for span in sorted(spans)]


def _placeholders(prose: str) -> list[re.Match[str]]:
    prose = _LINE_OF_CODE.sub(lambda line: HIDDEN * len(line[0]), prose)
    slots = (
        slot
        for slot in _SLOT.finditer(prose)
        if not _ON_SCREEN.match(prose, slot.end())
        and not prose[max(0, slot.start() - 2) : slot.start()].strip().endswith((">", "→"))
        and not prose[slot.start() - 1 : slot.start()].encode().isalnum()  # row[name]
        and not (slot[0][0] == "<" and slot[0].isascii() and slot[0].islower())  # HTML
    )
    return [*_VARIABLE.finditer(prose), *slots]


def _is_turn(turn: re.Match[str], reply: Utterance) -> bool:
    """In a list the label is a term, and in "고객: 김하나" it is a field."""
    start, _ = reply.unwrapped.in_given(*turn.span())
    if _LIST_MARK.search(reply.unwrapped.given, max(0, start - 5), start):
        return False
    return not turn["korean"] or bool(_SPEECH.search(turn["said"]))


# Greek is left out, as it serves in formulas. Latin words are ordinary in Korean.
_FOREIGN = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Hangul}\p{Latin}\p{Greek}\p{Common}\p{Inherited}]]+", regex.VERSION1
)
# Headlines shorten these to one Hanja.
_HEADLINE_HANJA = frozenset("美中日北南韓英獨佛露與野靑檢軍故前現新全對反親脫非女男外發弗株賞")
_GLOSS = re.compile(r"(?<=[가-힣]) ?\([^()\n]{1,60}\)|(?<![\w])[一-鿿]{1,8}\([가-힣 ]{1,20}\)")
_ENGLISH = re.compile(r"\b[A-Za-z][A-Za-z'’]{0,30}(?:[,.!?]? [A-Za-z][A-Za-z'’]{0,30}){5,}")
_FUNCTION_WORDS = re.compile(r"\b(?:the|is|are|was|to|you|I|we|We|that|it|It|have|will|can|not)\b")
_ASKS_FOR_ENGLISH = re.compile(r"영어|영문|영작|[Ee]nglish")
_ASKS_FOR_OTHERS = re.compile(r"한자|한문|중국어|일본어|일어로|러시아어|아랍어|태국어|힌디어")


def foreign_spans(text: str, source: str, references: str) -> list[tuple[int, int]]:
    """Foreign letters that neither the source nor a reference has, and English sentences."""
    prose = without_code(text)
    found = []
    if not _ASKS_FOR_OTHERS.search(source):
        expected = _HEADLINE_HANJA.union(references, source if _is_korean(source) else "")
        unglossed = _GLOSS.sub(lambda gloss: " " * len(gloss[0]), prose)
        found += [
            run.span()
            for run in _FOREIGN.finditer(unglossed)
            if not expected.issuperset(run[0])
            or (len(run[0]) > 2 and _HEADLINE_HANJA.issuperset(run[0]))
        ]
    if not _ASKS_FOR_ENGLISH.search(source) and not _ENGLISH.search(references):
        found += [
            run.span()
            for run in _ENGLISH.finditer(without_quotes(prose))
            if _FUNCTION_WORDS.search(run[0])
        ]
    return sorted(found)


def _is_korean(text: str) -> bool:
    """A Korean prompt may be quoted back. A foreign one that is left untranslated has leaked."""
    return re.search("[가-힣]", text) is not None
