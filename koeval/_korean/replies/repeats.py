"""An earlier reply, given again."""

import re

from koeval._korean.findings import Finding
from koeval._korean.replies.substance import figures, topical
from koeval._korean.replies.utterance import NEAR_TURNS, Exchange, Utterance

_ASKS_AGAIN = re.compile(
    r"(?:다시|또|한 ?번만? ?더|재차)(?: [가-힣]{1,4}){0,2} ?"
    r"(?:말|알려|보여|보내|설명|불러|읽어|안내|얘기|이야기|적어|써|들려"
    r"|부탁|해 ?[줘주줄봐])(?![가-힣]{0,2}[했봤는])|(?:다시|한 ?번만? ?더)(?: ?한 ?번)?만?요?\W*$"
    r"|그대로 (?!예|이|인|입)|반복해|복사"
    r"|뭐라[고구]|못 (?:들었|봤|알아)|안 들[려리]|정리해|요약|모아|합쳐|[다라][고구]요?\?"
    r"|[다라]고 (?:했|하셨)|[였랬댔](?:죠|지|더라|나)"
    r"|맞(?:죠|나요|지)|까먹|잊어|놓쳤|^\W*(?:네|예|응|뭐)\?+$"
)
_SHORTEST = 10  # letters: anyone says 네, 알겠습니다 twice
_COPIED = 0.75  # of the reply
_OF_THE_EARLIER = 0.5
_REWORDED = 0.3  # what other endings and another order leave of the wording
_FEWEST_WORDS = 3
_SAME_QUESTION = 0.7


def share_in(turn: Utterance, other: Utterance) -> float:
    """How much of a turn's wording another has."""
    pairs = turn.letter_pairs
    return len(pairs & other.letter_pairs) / len(pairs) if pairs else 0.0


def repeated(exchange: Exchange) -> list[Finding]:
    reply = exchange.reply
    if len(reply.letters) < _SHORTEST:
        return []
    for back, earlier in enumerate(exchange.earlier_replies):
        if (share := share_in(reply, earlier)) < _REWORDED:
            continue
        is_copy = share >= _COPIED and share_in(earlier, reply) >= _OF_THE_EARLIER
        is_reworded = back < NEAR_TURNS and _has_same_words(reply, earlier)
        if (is_copy or is_reworded) and not _answers_anew(exchange, earlier):
            return [] if was_asked_for(exchange) else reply.whole()
    return []


def _has_same_words(one: Utterance, other: Utterance) -> bool:
    own, others = one.once(topical).keys(), other.once(topical).keys()
    return len(own & others) >= max(_FEWEST_WORDS, _COPIED * len(own | others))


def was_asked_for(exchange: Exchange) -> bool:
    """In so many words, or by putting a question again."""
    prompt = exchange.prompt
    return prompt.once(_asks_again) or (
        prompt.asks
        and any(
            share_in(prompt, other) >= _SAME_QUESTION
            and share_in(other, prompt) >= _SAME_QUESTION
            and prompt.once(figures) == other.once(figures)
            and all(noun in other.letters for noun in _nouns(prompt))
            for other in exchange.earlier_prompts
        )
    )


def _asks_again(turn: Utterance) -> bool:
    return bool(_ASKS_AGAIN.search(turn.text))


def _answers_anew(exchange: Exchange, earlier: Utterance) -> bool:
    """The same frame, around another figure or the thing that is now asked about."""
    reply = exchange.reply
    if earlier.text.endswith("?") and "?" not in reply.text:  # 예약할까요? 예약했습니다.
        return True
    return not reply.once(figures) <= earlier.once(figures) or any(
        noun in exchange.prompt.words and noun not in earlier.letters for noun in _nouns(reply)
    )


def _nouns(turn: Utterance) -> list[str]:
    return [word for word in turn.once(topical) if word[-1] != "다"]
