"""Whether two turns are about the same thing, by the words that they share and by word vectors."""

import functools
import math
import re

import numpy as np

from koeval._arrays import Floats
from koeval._korean.reading.words import weight
from koeval._korean.replies import lexicon
from koeval._korean.replies.substance import topical
from koeval._korean.replies.utterance import Exchange, Utterance

# Small talk moves on freely and in few words. It takes a subject on each side to be off it.
_FEWEST_ASKED = 2
_FEWEST_WORDS = 5
_FEWEST_NOUNS = 3
# A reply that agrees first, or says that it changes the subject, has heard the user.
_MOVES_ON = re.compile(
    r"(?<![가-힣])(?:맞아|맞죠|그러게|그렇[죠군구]|그치|그니까|근데|그런데|그나저나|그리고"
    r"|그래[도서])"
)
_OPENING = 12  # characters
_TELLING = 3.0  # the weight of a word that two turns do not share by chance
_FOLLOW_UP = 3  # words, in a turn that leans on the turns before it


@functools.lru_cache(maxsize=50_000)
def information(word: str) -> float:
    return weight(word.removesuffix("다") or word)


def _direction(turn: Utterance) -> Floats:
    """What a turn is about, as a vector of length 1; or 0 if none of its words is known."""
    places = lexicon.places()
    known = [word for word in turn.once(topical) if word in places]
    vectors = lexicon.vectors().take([places[word] for word in known], axis=0)
    total = np.dot(list(map(information, known)), vectors)
    return np.asarray(total / (math.sqrt(total @ total) or 1))


def closeness(one: Utterance, other: Utterance) -> float:
    """A cosine, which is about 0 for turns that have nothing to do with each other."""
    return float(one.once(_direction) @ other.once(_direction))


def _stems(turn: Utterance) -> set[str]:
    """Of the telling words. 배송비 and 배송지 share one."""
    stems = set()
    for word in turn.once(topical):
        if information(word) >= _TELLING or (len(word) > 1 and word[-1] != "다"):
            stems.add(word)
            if len(word) > 2 and word[-1] != "다" and not word.isascii():
                stems.update((word[:2], word[-2:]))
    return stems


def context(exchange: Exchange) -> list[Utterance]:
    """The turns that a reply may be about: the prompt, and those that a short one leans on."""
    if len(exchange.prompt.once(topical)) > _FOLLOW_UP:
        return [exchange.prompt]
    return [exchange.prompt, *exchange.earlier_prompts[:2], *exchange.earlier_replies[:1]]


def may_be_off_topic(exchange: Exchange) -> bool:
    """Whether each side has a subject, and no word ties the two together."""
    reply = exchange.reply
    words = [word for word in reply.once(topical) if not word.isascii()]
    if len(words) < _FEWEST_WORDS or sum(word[-1] != "다" for word in words) < _FEWEST_NOUNS:
        return False
    if _MOVES_ON.search(reply.text, 0, _OPENING):
        return False
    turns = context(exchange)
    if sum(len(turn.once(topical)) for turn in turns) < _FEWEST_ASKED:
        return False
    return all(reply.once(_stems).isdisjoint(turn.once(_stems)) for turn in turns)
