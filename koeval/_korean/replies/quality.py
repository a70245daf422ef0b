"""The features of a reply in its context, and the formula of `reply_score`."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from operator import and_
from typing import NamedTuple

import numpy as np

from koeval._korean.matcher import Pattern
from koeval._korean.reading.text import NEGATORS
from koeval._korean.replies import topics
from koeval._korean.replies.repetition import was_asked_for
from koeval._korean.replies.topics import answers_yes_or_no, gives_figure, news, topical
from koeval._korean.replies.turns import NEAR_TURNS, Exchange, Utterance
from koeval._util.arrays import Floats


class Features(NamedTuple):
    """Each is from 0 to 1. None grows with length, or with phrases that fit any conversation."""

    relevance: float  # how close the reply is to the user's subject
    follow_up: float  # asks something about that subject
    missed: float  # grows with the user's words that it does not take up
    generic: float  # nothing ties it to this turn: no word, subject, figure, yes or no
    recycled: float  # the share of its wording that an earlier reply has
    stale: float  # the share of its words that go back to earlier turns
    denial: float  # is in the negative, and offers nothing instead
    dodge: float  # meets a question with a question
    padding: float  # the share of sentences that add no word, two of them aside
    meaning: float = 0  # as relevance, by a sentence encoder
    said_before: float = 0  # as recycled, by a sentence encoder


class Weights(NamedTuple):
    bias: float
    features: Features


# From benchmarks/fit_reply_score.py.
WEIGHTS = Weights(
    bias=0.33,
    features=Features(
        relevance=0.4,
        follow_up=0.59,
        missed=-0.35,
        generic=-0.3,
        recycled=-0.69,
        stale=-0.52,
        denial=-0.3,
        dodge=-0.46,
        padding=-1.0,
    ),
)
WEIGHTS_WITH_MODEL = Weights(
    bias=0.43,
    features=Features(
        relevance=0.4,
        follow_up=0.61,
        missed=-0.36,
        generic=-0.3,
        recycled=-0.51,
        stale=-0.4,
        denial=-0.3,
        dodge=-0.49,
        padding=-1.0,
        meaning=0.06,
        said_before=-0.37,
    ),
)
FLAGGED = 0.5  # what is left of the score of a reply that fails its turn. Not fitted.

_BY_CHANCE = 0.4  # the relevance that a stock reply may reach in small talk
_HALFWAY_MISSED = 10  # in information
_FEWEST_PAIRS = 12  # of letters, for a share of them to mean much
_FEW = 0.3  # of them, which any two replies may share
_COURTESIES = 2  # sentences
_PARROTED = 0.5  # of the information in the user's turn
_LONGEST_SMALL_TALK = 150  # characters
_OF_A_TASK = Pattern(
    "고객|문의|주문|배송|환불|교환|예약|결제|신청|접수|조회|안내|요금|계좌|회원|상담|가능|방법"
    "|드리/V",
    "(알리|설명 하|작성 하|정리 하|확인 하) 어 주|/SN (원|시|일|개|건)",
)
_DENIALS = NEGATORS - {"말", "없이"} | {"모르"}
_ME_TOO = Pattern("(저/NP|나/NP) 도")
_ADVISES = re.compile(r"[시으하]면|세요(?!\?)|십시오|대신")


def reply_score(features: Floats, flagged: Floats, weights: Weights) -> Floats:
    """From one row of `Features` for each reply."""
    merit = weights.bias + features @ np.array(weights.features)
    return np.asarray(FLAGGED**flagged / (1 + np.exp(-merit)))


def features(exchange: Exchange) -> Features:
    reply, prompt, earlier_prompts, earlier_replies = exchange
    said, new = reply.once(topical), news(exchange)
    parrots, is_concrete = only_parrots(exchange), _is_concrete(exchange)
    relevance = 0 if parrots else max(0, topics.closeness(reply, prompt))
    taken_up = 0 if parrots else _taken_up(exchange)
    missed = max(0, prompt.once(_all_information) - taken_up)
    near = [*earlier_prompts[: NEAR_TURNS - 1], *earlier_replies[:NEAR_TURNS]]
    heard = {word for turn in near for word in new.keys() & turn.words.keys()}
    old = _information(filter(heard.__contains__, new))
    adding = _sentences_with(said.values(), reply)
    ends = (reply.text[end - 1] for _, end in reply.sentences)
    questions = [end == "?" for end in ends]
    recycled = _recycled(reply, earlier_replies)
    denies = not _DENIALS.isdisjoint(reply.reading.vocabulary)
    return Features(
        relevance=relevance,
        follow_up=relevance * any(map(and_, questions, adding)),
        missed=missed / (missed + _HALFWAY_MISSED),
        generic=0 if is_concrete or taken_up else max(0, 1 - relevance / _BY_CHANCE),
        recycled=0 if recycled > _FEW and was_asked_for(exchange) else recycled,
        stale=old / (_information(said) + 1),
        denial=denies and not is_concrete and not _ADVISES.search(reply.text),
        dodge=any(questions[:1]) and prompt.asks,
        padding=max(0, adding.count(False) - _COURTESIES) / max(1, len(adding)),
    )


def is_small_talk(exchange: Exchange) -> bool:
    """Whether it is like the talk that the weights were fitted to: short, with no task in it."""
    reply, prompt = exchange.reply, exchange.prompt
    is_short = max(len(reply.text), len(prompt.text)) <= _LONGEST_SMALL_TALK
    return is_short and not any(_OF_A_TASK.is_in(turn.reading) for turn in (prompt, reply))


def only_parrots(exchange: Exchange) -> bool:
    """Whether it only says the user's words back. Such a reply would seem the most relevant."""
    reply, prompt = exchange.reply, exchange.prompt
    asks_for_more = reply.asks_openly and not prompt.asks_openly
    if news(exchange) or asks_for_more or _is_concrete(exchange):
        return False
    if _ME_TOO.is_in(reply.reading) and not _ME_TOO.is_in(prompt.reading):
        return False
    return _taken_up(exchange) > _PARROTED * prompt.once(_all_information)


def _is_concrete(exchange: Exchange) -> bool:
    """It gives a figure, or a plain yes or no to a question that asks for one."""
    is_plain = len(exchange.reply.sentences) == 1 and exchange.prompt.asks
    return gives_figure(exchange) or (is_plain and answers_yes_or_no(exchange))


def _information(words: Iterable[str]) -> float:
    return sum(map(topics.information, words))


def _all_information(turn: Utterance) -> float:
    return _information(turn.words)


def _taken_up(exchange: Exchange) -> float:
    return _information(filter(exchange.prompt.words.__contains__, exchange.reply.words))


def _sentences_with(starts: Iterable[int], turn: Utterance) -> list[bool]:
    ordered = sorted(starts)
    return [bisect_left(ordered, low) < bisect_left(ordered, high) for low, high in turn.sentences]


def _recycled(reply: Utterance, earlier: Iterable[Utterance]) -> float:
    """The share is of the shorter of two replies, so that padding does not hide a repeat."""
    own, most = reply.letter_pairs, 0.0
    for turn in earlier:
        if shared := len(own & turn.letter_pairs):
            most = max(most, shared / max(_FEWEST_PAIRS, min(len(own), len(turn.letter_pairs))))
    return most
