"""Shifts between 존댓말 and 반말, within a reply and from one reply to the next."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from koeval._korean.findings import Finding
from koeval._korean.replies.speech import Ending, own_endings
from koeval._korean.replies.utterance import NEAR_TURNS, Exchange, Utterance

_ABOUT_SPEECH = re.compile(
    r"반말|존[댓대]|높임|경어|말투"
    r"|말(?:씀)?[을은]? ?(?:좀 )?(?:놓|놔|낮[추춰]|높[이여]|편하게|편히|까|트)"
    r"|편하게 (?:말|얘기|이야기|대[해하]|해)|친구처럼|(?:정중|공손)[하히]|예의|격식"
)
_NEW_PARAGRAPH = re.compile(r"\n *\n")
_QUOTE = 8  # characters
_CUT_OFF = 300  # characters: a text this long that stops with no mark has run out of tokens


def mixed(exchange: Exchange) -> list[Finding]:
    """The endings on the rarer side, polite or plain."""
    reply, prompt = exchange.reply, exchange.prompt
    own = reply.once(own_endings)
    if len({each.polite for each in own}) < 2 or prompt.once(_is_about_speech):
        return []
    own = _in_own_voice(own, reply, prompt)
    polite = _is_polite(own)
    return [Finding(each.start, each.end) for each in own if each.polite != polite]


def shifted(exchange: Exchange) -> list[Finding]:
    """As `mixed`, or the endings of a reply that leaves the side which the speaker had kept."""
    reply, prompt = exchange.reply, exchange.prompt
    sides = [side for turn in exchange.earlier_replies[:NEAR_TURNS] for side in turn.once(_side)]
    own = reply.once(own_endings)
    strays = [each for each in own if each.polite != sides[0]] if sides else []
    if not strays or prompt.once(_is_about_speech) or prompt.asks_for_writing:
        return mixed(exchange)
    agreed = any(turn.once(_is_about_speech) for turn in exchange.earlier_prompts[:NEAR_TURNS])
    # Coming back after a slip is no second fault.
    is_return = not agreed and len(sides) > 1 and sides.count(sides[0]) == 1
    if is_return or _is_polite(own) == sides[0]:
        return mixed(exchange)
    own = _in_own_voice(own, reply, prompt)
    return [Finding(each.start, each.end) for each in own if each.polite != sides[0]]


def _is_about_speech(turn: Utterance) -> bool:
    return bool(_ABOUT_SPEECH.search(turn.text))


def _side(turn: Utterance) -> list[bool]:
    """Whether it is polite; or nothing, if no ending tells."""
    own = turn.once(own_endings)
    return [_is_polite(own)] if own else []


def _is_polite(endings: Sequence[Ending]) -> bool:
    return 2 * sum(each.polite for each in endings) >= len(endings)


def _in_own_voice(endings: list[Ending], reply: Utterance, prompt: Utterance) -> list[Ending]:
    """Without what the reply takes from the prompt, or sets apart as a text of its own."""
    text, quotable = reply.text, prompt.once(_stretches)
    endings = [
        each
        for each in endings
        if text[max(0, each.end - _QUOTE) : each.end] not in quotable
        and not (each.end == len(text) > _CUT_OFF and not each.polite)
    ]
    breaks = [gap.end() for gap in _NEW_PARAGRAPH.finditer(text)]
    paragraphs: dict[int, list[Ending]] = {}
    for each in endings:
        paragraphs.setdefault(bisect_right(breaks, each.start), []).append(each)
    if len(paragraphs) < 2:
        return endings
    # An example, an exercise or a story stands in paragraphs of its own, in the style of books.
    return [
        each
        for paragraph in paragraphs.values()
        if any(each.polite for each in paragraph)
        or not (prompt.asks_for_writing or any(each.level == "written" for each in paragraph))
        for each in paragraph
    ]


def _stretches(turn: Utterance) -> set[str]:
    """What a reply may quote. It may also open with a few words that the turn puts in quotes."""
    text = turn.text
    cited = (text[quote.end() : quote.end() + _QUOTE] for quote in re.finditer("['\"“‘]", text))
    openings = {part[:size] for part in cited for size in range(3, _QUOTE)}
    return openings | {text[start : start + _QUOTE] for start in range(len(text) - _QUOTE + 1)}
