"""What a turn is about: its topical words, and word vectors to compare two turns by."""

import functools
import hashlib
import io
import math
import re
from importlib import resources

import numpy as np

from koeval._korean.matcher import Pattern
from koeval._korean.reading.words import weight, word_set
from koeval._korean.replies.turns import Exchange, Utterance
from koeval._util.arrays import Floats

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


def is_stock(word: str) -> bool:
    """Whether a word in dictionary form fits any conversation."""
    return word in _STOCK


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


@functools.cache
def _vector_file() -> bytes:
    """Made from Kiwi's own model by benchmarks/topic_vectors.py."""
    return resources.files(__package__).joinpath("topics.npz").read_bytes()


@functools.cache
def vectors_digest() -> str:
    return hashlib.sha256(_vector_file()).hexdigest()


@functools.cache
def word_places() -> dict[str, int]:
    """The commonest nouns and predicates in dictionary form, each with its vector's number."""
    words = np.load(io.BytesIO(_vector_file()))["words"].tobytes().decode().split()
    return {word: place for place, word in enumerate(words)}


@functools.cache
def _word_vectors() -> Floats:
    return np.asarray(np.load(io.BytesIO(_vector_file()))["vectors"])


# Small talk changes its subject freely. So both turns need a few topical words to be compared.
_FEWEST_ASKED = 2
_FEWEST_WORDS = 5
_FEWEST_NOUNS = 3
# A reply that agrees first, or says that it changes the subject, has heard the user.
_MOVES_ON = Pattern(
    "^ /IC? /S? (맞/V|그러게|그러게요|그렇/V|그치|그니까|근데|그런데|그나저나|그리고|그래도|그래서)"
)
_TELLING = 3.0  # the information of a word that two turns do not share by chance
_FOLLOW_UP = 3  # topical words: a turn with no more than this refers to earlier turns


@functools.lru_cache(maxsize=50_000)
def information(word: str) -> float:
    return weight(word.removesuffix("다") or word)


def _direction(turn: Utterance) -> Floats:
    """What a turn is about, as a vector of length 1; or 0 if none of its words is known."""
    places = word_places()
    known = [word for word in turn.once(topical) if word in places]
    vectors = _word_vectors().take([places[word] for word in known], axis=0)
    total = np.dot(list(map(information, known)), vectors)
    return np.asarray(total / (math.sqrt(total @ total) or 1))


def closeness(one: Utterance, other: Utterance) -> float:
    """A cosine, which is about 0 for turns that have nothing to do with each other."""
    return float(one.once(_direction) @ other.once(_direction))


def _stems(turn: Utterance) -> set[str]:
    """The rare words, and their first and last two syllables: 배송비 and 배송지 share 배송."""
    stems = set()
    for word in turn.once(topical):
        if information(word) >= _TELLING or (len(word) > 1 and word[-1] != "다"):
            stems.add(word)
            if len(word) > 2 and word[-1] != "다" and not word.isascii():
                stems.update((word[:2], word[-2:]))
    return stems


def context(exchange: Exchange) -> list[Utterance]:
    """The turns that a reply may be about: the prompt, and those before a short one."""
    if len(exchange.prompt.once(topical)) > _FOLLOW_UP:
        return [exchange.prompt]
    return [exchange.prompt, *exchange.earlier_prompts[:2], *exchange.earlier_replies[:1]]


def may_be_off_topic(exchange: Exchange) -> bool:
    """Whether each side has a subject, and no word ties the two together."""
    reply = exchange.reply
    words = [word for word in reply.once(topical) if not word.isascii()]
    if len(words) < _FEWEST_WORDS or sum(word[-1] != "다" for word in words) < _FEWEST_NOUNS:
        return False
    if _MOVES_ON.is_in(reply.reading):
        return False
    turns = context(exchange)
    if sum(len(turn.once(topical)) for turn in turns) < _FEWEST_ASKED:
        return False
    return all(reply.once(_stems).isdisjoint(turn.once(_stems)) for turn in turns)
