"""Honour given to a thing (커피 나오셨습니다), or by the speaker to itself (제가 하셨습니다).

The listener's body, mind, family and belongings may take it (간접높임), so only goods, money and
the steps of a service count as things.
"""

import re

from koeval._korean.findings import Finding
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set
from koeval._korean.replies.turns import HIDDEN, Exchange

_THINGS = word_set(
    "상품 제품 물건 물품 메뉴 음료 음식 커피 아메리카노 라테 라떼 주스 케이크 피자 치킨 버거 세트 "
    "모델 기기 부품 배터리 사이즈 색상 컬러 재고 수량 옵션 기능 서비스 이벤트 행사 혜택 쿠폰 "
    "포인트 마일리지 영수증 티켓 카드 택배 소포 우편물 서류 처방전 약 파일 화면 버튼 앱 시스템 "
    "오류 객실 좌석 자리 매장 지점 창구 화장실 엘리베이터 주차장 출구 입구 버스 열차 기차 비행기 "
    "항공편 가격 금액 요금 비용 잔액 총액 합계 값 금리 이자 이율 환율 한도 거스름돈 잔돈 데이터 "
    "용량 기간 주문 결제 배송 배달 출고 입고 발송 환불 반품 교환 취소 변경 예약 접수 신청 처리 "
    "적용 적립 할인 발급 승인 입금 출금 이체 송금 충전 포장 주차 수리 설치 개통 해지 조회 품절 "
    "매진 마감 만료 완료 청구 부과 차감 포함 제공 소요 진행 종료 연장 갱신 준비 사용 이용 체크인 "
    "체크아웃 조식 결과 진료 검사 영업 운영 상담 공연 디자인 색감 소재 원단 보험 대출 날씨 수업 "
    "강의 공유 단말 번호 인터넷 회선 신호 계좌 통장 적금 예금 노선 무료 유료 별도 이쪽 저쪽 오른쪽 "
    "왼쪽"
)
_THING_ENDINGS = ("료", "금", "액", "품", "권", "비", "제")
_PEOPLE_ALL_THE_SAME = word_set("동료 지금 방금 조금 형제 어제 이제 언제 문제 준비 아비 선비")
_UNITS = word_set("원 달러 퍼센트 % 포인트 개 층 시 호 호실 장 잔 기가 gb")
_WHAT_THINGS_DO = word_set(
    "나오 나가 들어가 들어오 오르 내리 올라가 내려가 떨어지 빠지 걸리 붙 남 끝나 열리 닫히 바뀌 "
    "쌓이 뜨 되 안되 도착 발생 시작 출발 나 끊기 적히 만료 마감"
)
# What the listener feels about a thing, or how it suits them.
_FEELINGS = word_set(
    "좋 싫 필요 궁금 괜찮 편 편안 불편 어떻 어렵 힘들 맞 많 급 바쁘 부담 걱정 번거롭 낫 안녕 아깝 "
    "그렇"
)
# Of the listener, these ask what they have or can do: 쿠폰 있으세요? 방문 가능하시면.
_ONLY_IN_STATEMENTS = word_set("있 없 가능 불가능 되 안되 크 작 남 같 다르")
_SPEAKER = word_set("저 제 저희 나 내")
_HONORIFIC_VERBS = {"계시": "있다", "드시": "먹다", "잡수시": "먹다", "주무시": "자다"}
_HONOURING = word_set("시 으시 세요 으세요").union(_HONORIFIC_VERBS)
_NEVER_PRESENT = _THINGS | word_set("말씀 사항 문의 질문 점 것 거 일 시간")  # so 있다, not 계시다
_ENDINGS = ("EF", "EC", "ETM", "ETN")
_AFTERWARDS = word_set("뒤 후 다음 적 결과 대로 예정 것 거 계획")
_REACH = 14  # morphemes from a subject to its predicate

_SET_PHRASES = {
    re.compile(r"[가-힣]{1,8}실게요"): "-세요",  # a promise, which only a speaker can make
    re.compile(
        r"(?<![가-힣])(?:저|저희)(?:에게|한테) (?:\S+ )?여[쭤쭈]\w*(?:세요|시면)"
    ): "물어보다",
    re.compile(r"(?<![가-힣])(?:저|저희)께(?:서는?)?(?![가-힣])"): "",
    re.compile(r"(?<![가-힣])(?:제|저의) (?:성함|존함|연세|생신)[가-힣]*"): "",
}
_MAY_HAVE_PHRASE = re.compile("실게|여[쭤쭈]|께|[성존]함|연세|생신")


def misplaced_honour(exchange: Exchange) -> list[Finding]:
    prose, reading = exchange.reply.own_words, exchange.reply.reading
    found = []
    if _MAY_HAVE_PHRASE.search(prose):
        for phrase, better in _SET_PHRASES.items():
            found += [Finding(*match.span(), better) for match in phrase.finditer(prose)]
    if not reading.vocabulary.isdisjoint(_HONOURING):
        for place, form in enumerate(reading.forms):
            honours = form in _HONOURING and reading.tags[place][0] in "EV"
            if honours and prose[reading.ends[place] - 1] != HIDDEN:
                found += _judged(reading, place)
    return sorted(found)


def _judged(reading: Reading, honour: int) -> list[Finding]:
    tags = reading.tags
    verb = last_verb = honour - (tags[honour][0] == "E")
    ending = next((n for n in range(honour, len(tags))[:4] if tags[n] in _ENDINGS), honour)
    while verb > 2 and tags[verb] == "VX" and tags[verb - 1] == "EC":  # 완료되어 있으십니다
        verb -= 2
    head = verb - 1 if verb and tags[verb] in ("XSV", "XSA", "VCP") else verb
    subject = _subject(reading, head)
    if subject is not None and reading.forms[subject] in _SPEAKER and tags[subject] == "NP":
        wrong = _is_speakers_act(reading, subject, verb, ending)
    else:
        wrong = _is_things_act(reading, subject, head, verb, ending)
    if not wrong:
        return []
    start, end = reading.span(head, ending)
    start -= len(re.split(r"[^\w,]", reading.text[max(0, start - 20) : start])[-1])
    stem = reading.text[start : reading.starts[last_verb]] + reading.forms[last_verb]
    return [Finding(start, end, _HONORIFIC_VERBS.get(stem, stem + "다"))]


def _subject(reading: Reading, predicate: int) -> int | None:
    """The nearest noun of the clause with 이/가 or 은/는, or else with no particle."""
    tags, forms = reading.tags, reading.forms
    bare = None
    for place in reversed(range(max(0, predicate - _REACH), predicate)):
        tag, following = tags[place], tags[place + 1]
        if tag in ("EF", "SF", "ETN") or (
            tag == "EC" and following != "VX" and forms[place] != "게"
        ):
            break
        if reading.sentence(place) != reading.sentence(predicate):
            break
        if forms[place] in ("님", "께서", "분") and tags[place - 1] != "SN":
            return place
        marked = following in ("JKS", "JKC", "JX") and forms[place + 1] not in ("부터", "까지")
        if marked and (tag[0] == "N" or tag == "XSN"):
            return place - (tag == "XSN")
        if bare is None and tag == "NNG" and (place + 1 == predicate or following[0] in "MS"):
            bare = place
    return bare


def _is_speakers_act(reading: Reading, subject: int, verb: int, ending: int) -> bool:
    tag, form = reading.tags[ending], reading.forms[ending]
    if tag == "ETM":  # in 제가 말씀하신 상품을 찾았습니다 it is the listener who spoke
        is_humble = reading.forms[verb] == "드리"
        return is_humble or not _AFTERWARDS.isdisjoint(reading.forms[ending + 1 : ending + 2])
    if tag == "EC":
        return form in ("고", "어서", "어", "는데", "지만") and reading.tags[subject + 1] == "JKS"
    if not _states(reading, ending):
        return False
    may_order = form.endswith(("세요", "어요", "오", "죠")) and reading.forms[ending - 1] != "었"
    return not may_order or reading.tags[subject + 1] == "JKS" or reading.tags[verb] == "VCP"


def _is_things_act(reading: Reading, subject: int | None, head: int, verb: int, end: int) -> bool:
    forms, tags = reading.forms, reading.tags
    states = _states(reading, end)
    of_thing = subject is not None and _is_thing(forms[subject])
    if subject is not None and forms[subject] in ("님", "께서", "분") and tags[verb] != "XSV":
        return False
    if tags[verb] == "VCP":
        is_amount = forms[head] in _UNITS and tags[head - 1] in ("SN", "NR", "MM")
        return states and (is_amount or of_thing or _is_thing(forms[head]))
    if tags[verb] == "XSV" and forms[verb] == "되":  # the passive of what is done to a thing
        return (_is_thing(forms[head]) and forms[head] != "준비") or (of_thing and states)
    if forms[head] in ("가능", "불가능"):
        return states
    if forms[head] == "계시":
        return subject is not None and forms[subject] in _NEVER_PRESENT
    if forms[head] in _ONLY_IN_STATEMENTS:
        return of_thing and states
    # With 은/는 the noun may be no subject, and -세요 an order: 매장은 2층으로 올라가세요.
    may_order = forms[end].endswith(("세요", "오", "면")) and tags[verb] in ("VV", "XSV")
    may_order = may_order or (forms[head] in ("시작", "출발") and forms[end] != "ᆸ니다")
    may_order = may_order or forms[end + 1 : end + 2] == ("수",)
    if subject is None or not of_thing or (may_order and tags[subject + 1] != "JKS"):
        return False
    if tags[verb] in ("VA", "XSA"):
        return states and forms[head].removesuffix("하") not in _FEELINGS
    return forms[head] in _WHAT_THINGS_DO


def _is_thing(noun: str) -> bool:
    return noun in _THINGS or (
        len(noun) > 2 and noun.endswith(_THING_ENDINGS) and noun not in _PEOPLE_ALL_THE_SAME
    )


def _states(reading: Reading, ending: int) -> bool:
    """Whether a sentence ends here, and informs: it neither asks nor reacts to the listener."""
    end = reading.span(ending, ending)[1]
    if reading.tags[ending] not in ("EF", "EC") or reading.text[end : end + 1] == "?":
        return False
    return reading.text.endswith(("니다", "세요", "어요", "셔요", "예요"), 0, end)
