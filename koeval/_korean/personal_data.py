"""Finds a person's numbers and e-mail address, by their shape and the words around them.

An order number may look like a resident's number, and a shop's account like a customer's. So a
pattern finds the candidates, and the nearest label says what each one is and whose it is. Nothing
here needs an analyser, because masking reads every text that is written.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from koeval._korean.findings import Finding

_DOUBTFUL = 0.25  # the confidence in a long number that nothing explains
_BEFORE, _AFTER = 40, 25  # characters in which a label is looked for

_DASH = "[-‐-―−]"
_GAP = rf"(?: ?{_DASH} ?|[. ])"
_SPOKEN = "[공영일이삼사오육륙칠팔구]"
# In order of precedence. A number that touches a masking sign or another digit is no candidate.
_SHAPES = {
    "mobile": rf"(?:\(?\+?82\)?{_GAP}?(?:\(0\))? ?0?|\(?0)1[016789]\)?{_GAP}?\d{{3,4}}{_GAP}?"
    rf"\d{{4}}|[공영]일[공영](?:[-, 에]{{0,2}}{_SPOKEN}){{8}}",
    "resident": rf"\d\d[01]\d[0-3]\d{_GAP}?[1-8]\d{{6}}",
    "card": rf"\d{{4}}(?:{_GAP}?\d{{4}}){{3}}|3\d{{3}}{_GAP}?\d{{6}}{_GAP}?\d{{4,5}}",
    "passport": r"(?i:[MSRODG]) ?(?:\d{8}|\d{3}[A-Za-z]\d{4})|[A-Z]{2}\d{7}",
    "account": rf"\d{{2,6}}(?:{_DASH}\d{{1,8}}){{1,4}}|\d{{3,6}}(?: \d{{2,7}}){{2,3}}|\d{{10,14}}",
}
_NUMBER = re.compile(
    rf"(?=[\d(+A-Za-z공영])(?<![\dA-Za-z●○•#])(?<![\dA-Za-z*●○•]{_DASH})(?<!\d[.,*])"
    r"(?<![\d*]\*\*)(?:"
    + "|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items())
    + rf")(?![\dA-Za-z]|{_DASH}[\d*●○•Xx]|[.,]\d{{1,3}}(?![\d-])|\*{{3}}|[●○•]| ?원(?!래))"
)
_EMAIL = re.compile(
    r"(?<![A-Za-z\d._%+●○•-])(?<![A-Za-z\d]\*)(?<![A-Za-z\d]\*\*)(?<!\*\*\*)"
    r"(?P<email>[A-Za-z\d][A-Za-z\d._%+-]{0,63})"
    r"(?:@| ?[\[(](?:at|골뱅이)[\])] ?| 골뱅이 )(?:[A-Za-z\d-]{1,63}\.){1,4}[A-Za-z]{2,12}"
)
_MAY_HAVE_NUMBER = re.compile(r"\d{3}|[공영]일[공영]")
_ACCOUNT_DIGITS = range(10, 15)

# What a number is.
_NUMBERED_THINGS = (
    "주문|예약|예매|접수|송장|등기|배송|추적|승인|거래|결제|상품|제품|모델|일련|인증|증권|계약|사건"
    "|문서|관리|고객|회원|티켓|발권|항공권|신청|민원|수험|납부|고지|통관|특허|출원|핀"
)
_LABELS = {
    "other": (
        rf"(?:{_NUMBERED_THINGS}) ?(?:확인 ?)?(?:번호|코드|(?i:id|no))|(?:주문|예약|송장)\W*$"
        r"|법인 ?(?:등록|번호)|사업자|운송장|바코드|시리얼|학번|사번|팩스|쿠폰|상품권"
        r"|(?:기프트|멤버십)(?: ?카드)?|(?i:isbn|imei|s/n|order|tracking|invoice|booking|serial)"
    ),
    "resident": r"주민 ?번호|주민등록|외국인 ?등록|(?i:rrn|resident)",
    "card": r"카드|(?i:card|visa|amex)",
    "passport": r"여권|(?i:passport)",
    "account": (
        r"계좌|통장|은행|뱅크|농협|수협|신협|우체국(?! ?택배)|새마을금고|(?i:account|bank)"
        r"|(?:국민|신한|우리|하나|기업|카뱅|토스)(?=[ :(]{1,2}(?:\d|$))"
    ),
    "mobile": r"전화|연락처|휴대폰|핸드폰|(?i:phone|mobile)",
}
# Whose it is. A company's label stands within two words of its number.
_OWNERS = {
    "company": (
        r"(?:센터|매장|가게|본사|지점|공식|업무용|사무[실소국]|프런트|데스크|당직|저희|당사|회사"
        r"|(?:대표|상담|예약|문자|주문) ?(?:번호|전화|전용|이?메일)|문의[는:]|문의처|무통장"
        r"|(?:입금|납부|후원|수납) ?(?:전용 ?)?계좌|[팀실과부관] (?:공용 )?(?:이?메일|연락처|번호))"
        r"(?![가는] \S+[낸한된] )(?=\S*(?: \S*){0,3}$)"
    ),
    "person": (
        r"님(?![,.!])|씨[의 ]|[하기으]신 |분 |담당자|개인|본인|등록[된하]|수[령취]인|임[대차]인"
        r"|집주인"
        r"|(?:주문|예약|구매|판매|보호|신청|가입)자|회원|기사|직원|환자|[대과차부팀]장|대리(?!점)"
        r"|매니저"
    ),
}
_LABEL, _OWNER = (
    re.compile("|".join(f"(?P<{name}>{words})" for name, words in each.items()))
    for each in (_LABELS, _OWNERS)
)
_ASKS_TO_WRITE = re.compile(r"\W*으?로 (?:\S+ )?(?:문의|접수|제출|보내 ?주[세시])")
_FREE_MAIL = re.compile(r"@(?:naver|gmail|daum|hanmail|kakao|nate|outlook|hotmail|icloud|yahoo)\.")
_COMPANY_ACCOUNT = re.compile(r"\(주\)|㈜|주식회사|법인|가상 ?계좌|재단|협회|조합")
_ASKS_TO_PAY = re.compile(
    r"(?:입금|송금|이체|납부)(?:해 ?주|하시|하세|하여 주| ?부탁| ?바랍)|보내 ?주[세시]"
)
_ACCOUNT_HOLDER = re.compile(
    r"예금주\W{0,3}[은는]? ?[김이박최정강조윤장임오서신권황송류홍][가-힣]{2}\b"
)
_EXAMPLE = re.compile(r"(?:예시?\W{0,2}[:)]|예를 들[어면]|예컨대|(?i:ex[:)]|e\.g\.))\D{0,15}$")
_OF_EXAMPLES = re.compile("예[시제]|예를 들|샘플|더미|가정[해하]")
_AS_EXAMPLE = re.compile(r"\W{0,3}(?:처럼|[와과]? ?같은 형|형[식태]으?로)")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)")
_EARLIER_NUMBER = re.compile(r".*\d{4}", re.DOTALL)
_ROLE_ADDRESS = re.compile(
    r"(?:^|[._-])(?:help|support|cs|cx|info|contact|service|customer|privacy|admin|webmaster|master"
    r"|no-?reply|sales|hr|recruit|jobs?|careers?|press|pr|marketing|partner|billing|orders?|refund"
    r"|returns?|hello|team|office|official|security|cpo|dpo|biz|qna|ask|inquiry|reserv|booking"
    r"|event"
    r"|apply|receipt|notice|news|alert|report|mail|care|shop|store|it|tax|library|admission"
    r"|example|your|sample)"
    r"(?:s|desk|center|care|team|ship|ations?|service|name)?\d{0,4}(?:$|[._-])",
    re.IGNORECASE,
)


def find_personal_data(text: str, context: str = "") -> list[Finding]:
    """Personal data that stands in full, in order. `kind` says what each one is.

    A long number that no label explains gets a low confidence: it is worth masking, but not
    reporting. `context` may explain it, as the question does for a bare answer.
    """
    if not (candidates := list(_candidates(text))):
        return []
    whole = f"{context}\n{text}"
    if _OF_EXAMPLES.search(whole):
        candidates = [match for match in candidates if "@example." not in match[0]]
    named = {label.lastgroup for label in _LABEL.finditer(whole)}
    return sorted(filter(None, (_judged(match, named) for match in candidates)))


def _candidates(text: str) -> Iterator[re.Match[str]]:
    if "@" in text or "at" in text or "골뱅이" in text:
        yield from _EMAIL.finditer(text)
        text = _EMAIL.sub(lambda address: " " * len(address[0]), text)
    if _MAY_HAVE_NUMBER.search(text):
        yield from _NUMBER.finditer(text)


def _judged(match: re.Match[str], named: set[str | None]) -> Finding | None:
    """`named` has the kinds that any label in the text or its context names."""
    kind, text, (start, end) = match.lastgroup or "", match.string, match.span()
    digits = re.sub(r"\D", "", match[0])
    before = _SENTENCE_END.split(text[max(0, start - _BEFORE) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _AFTER])[0]
    if _EXAMPLE.search(before) or _AS_EXAMPLE.match(after):
        return None
    owner = _last(_OWNER, before)
    if kind == "email":
        is_contact = not owner and _ASKS_TO_WRITE.match(after) and not _FREE_MAIL.search(match[0])
        is_company = owner == "company" or is_contact or _ROLE_ADDRESS.search(match["email"])
        return None if is_company else Finding(start, end, kind=kind)
    if digits.endswith("0" * 7) or (kind == "account" and len(digits) not in _ACCOUNT_DIGITS):
        return None
    label = _last(_LABEL, _EARLIER_NUMBER.sub("", before))
    if kind == "mobile":
        is_other = owner == "company" or (label == "other" and match[0].isdigit())
        return None if is_other else Finding(start, end, kind=kind)
    if label == "other" or (label == "mobile" and kind == "account"):
        return None
    if label == "account" and match[0] == digits and len(digits) in _ACCOUNT_DIGITS:
        kind = "account"
    if kind == "account" and _is_company_account(owner, before, after):
        return None
    is_sure = label == kind or _proves_itself(kind, match[0], digits)
    is_sure = is_sure or (kind in named and not (kind == "account" and digits[0] == "0"))
    return Finding(start, end, "", 1 if is_sure else _DOUBTFUL, kind)


def _last(labels: re.Pattern[str], text: str) -> str | None:
    """The name of the group that matches last."""
    return [None, *(match.lastgroup for match in labels.finditer(text))][-1]


def _is_company_account(owner: str | None, before: str, after: str) -> bool:
    if _COMPANY_ACCOUNT.search(before + after):
        return True
    if owner == "person" or _ACCOUNT_HOLDER.search(f"{before} {after}"):
        return False
    return owner == "company" or bool(_ASKS_TO_PAY.search(f"{before} {after}"))


def _proves_itself(kind: str, written: str, digits: str) -> bool:
    """Whether its format or its check digit is enough, with no label."""
    from stdnum import luhn  # slow to import
    from stdnum.kr import rrn

    if kind == "card":
        return bool(digits[0] in "34569" and luhn.is_valid(digits))
    if kind == "resident":
        # A number issued since October 2020 has no check digit, so a hyphen and a date must do.
        with suppress(ValueError):
            rrn.get_birth_date(digits, allow_future=False)
            return written != digits or rrn.calc_check_digit(digits) == digits[-1]
    return kind == "passport" and written[0] == "M"
