"""What a reply says, once the words that would fit any conversation are set aside."""

import re

from koeval._korean.reading.words import word_set
from koeval._korean.replies.utterance import Exchange, Utterance

_STOCK = word_set(
    # The frame of any sentence
    "하다 되다 있다 없다 같다 그렇다 이렇다 저렇다 어떻다 그러다 보다 주다 드리다 받다 가다 오다 "
    "들다 나다 두다 쓰다 맞다 대하다 위하다 통하다 따르다 관하다 가지다 많다 크다 좋다 좋아하다 "
    "괜찮다 때 일 말 점 쪽 것 거 정도 부분 경우 내용 관련 해당 사항 사안 다음 지금 현재 오늘 요즘 "
    "이번 하루 사람 자신 본인 자기 개인 각자 가능 어렵다 힘들다 쉽다 필요 생각 시간 조금 정말 진짜 "
    # Courtesy, and talk about the talk
    "안녕 감사 고맙다 죄송 미안 양해 이해 부탁 바라다 헤아리다 고객 문의 질문 답변 대답 답 말씀 "
    "안내 도움 돕다 도와주다 도와드리다 궁금 궁금하다 알다 모르다 알리다 묻다 물어보다 즐겁다 만족 "
    "최선 노력 곳 여러분 편의 소중 관심 의견 불편 이용 서비스 요청 제공 정보 조언 응원 "
    # Advice that fits everything
    "중요 다양 다르다 달라지다 상황 요소 요인 측면 방법 방식 문제 기준 조건 여건 선택 결정 판단 "
    "고려 고민 검토 확인 참고 알아보다 찾아보다 살펴보다 따지다 찾다 고르다 정하다 신중 꼼꼼 충분 "
    "적절 적당 알맞다 자세 정확 종합 일반 차이 정답 나름 제각각 천차만별 그때그때 특징 장단점 "
    "전문가 준비 결과"
)
_YES_OR_NO = re.compile(
    r"\W*(?:아니|아뇨|(?:네|예|응)[.!]"
    r"|(?:(?:네|예|응|그럼요?|물론)\W+)?(?:[가-힣]{1,6} )?(?:안 )?"
    r"(?:가능|불가|[됩돼맞]|[있없][습어]))"
)
_FIGURE = re.compile(r"\d+")


def topical(turn: Utterance) -> dict[str, int]:
    """The words that tie a turn to a subject, with their places."""
    return {word: start for word, start in turn.words.items() if word not in _STOCK}


def figures(turn: Utterance) -> set[str]:
    return set(_FIGURE.findall(turn.text))


def news(exchange: Exchange) -> dict[str, int]:
    """The reply's topical words that the user has not just said."""
    heard = exchange.prompt.words
    return {word: at for word, at in exchange.reply.once(topical).items() if word not in heard}


def answers_yes_or_no(exchange: Exchange) -> bool:
    return not exchange.prompt.asks_openly and bool(_YES_OR_NO.match(exchange.reply.text))


def gives_figure(exchange: Exchange) -> bool:
    return not exchange.reply.once(figures) <= exchange.prompt.once(figures)
