"""Repetition: a loop within a reply, an earlier reply again, or the prompt said back."""

import re
from collections.abc import Hashable, Iterator, Sequence

from koeval._korean.findings import Finding
from koeval._korean.matcher import Pattern
from koeval._korean.replies.topics import figures, topical
from koeval._korean.replies.turns import HIDDEN, NEAR_TURNS, Exchange, Span, Utterance, without_code

# The unit is bounded, so that each place costs little.
_RUN = re.compile(r"(.{1,24}?)\1{2,}", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_WORD_WITHOUT_DIGITS = re.compile(r"[^\W\d_]+")
_STRUCTURED = re.compile(r"[|\\=+\0]")  # tables, formulas and code repeat by nature
_LONG_RUN = 40  # characters: more than laughter or emphasis
_RULES = frozenset("-=_*#|:+~.·─━ \n" + HIDDEN)  # what tables and indentation are drawn with
_PHRASE_WORDS = 6
_RECURRING_SHARE = 0.33  # parallel points and refrains stay under it


def loops(text: str) -> list[Span]:
    """The repeats in each loop. It reads the text, as an analyser may fold a run into a token."""
    if len(text) < _LONG_RUN and max(map(text.count, text.replace(" ", "")), default=0) < 3:
        return []  # a quick way out for most short replies
    prose = without_code(text)
    return _recurring_phrases(text) or _runs_of_words(prose) or _runs_of_characters(prose)


def _runs_of_characters(text: str) -> list[Span]:
    found = []
    for run in _RUN.finditer(text + " "):  # the space completes a last repeat
        unit, size = run[1], len(run[0].strip())
        times = len(run[0]) // len(unit)
        letters = sum(map(str.isalpha, unit))
        if set(unit) <= _RULES or "|" in unit:
            looped = HIDDEN not in unit and size >= 10 * _LONG_RUN
        elif letters:
            is_word = len(set(unit)) > 1
            looped = size >= _LONG_RUN or letters >= 5 or (is_word and times * letters >= 10)
        else:
            looped = size >= _LONG_RUN
        if looped:
            found.append((run.start() + len(unit), min(run.end(), len(text))))
    return found


def _runs_of_words(text: str) -> list[Span]:
    """Words said three times running, whatever signs stand between them."""
    words = list(_WORD.finditer(text))
    codes: dict[str, str] = {}
    spelled = "".join(codes.setdefault(word[0], chr(len(codes))) for word in words)
    found = []
    for run in _RUN.finditer(spelled):
        unit = "".join(word[0] for word in words[slice(*run.span(1))])
        start, end = words[run.end(1)].start(), words[run.end() - 1].end()
        if sum(map(str.isalpha, unit)) >= 4 and not _STRUCTURED.search(text, start, end):
            found.append((start, end))
    return found


def _recurring_phrases(text: str) -> list[Span]:
    """Phrases said three times or more, if they fill much of the text. Numbers are ignored."""
    words = list(_WORD_WITHOUT_DIGITS.finditer(text))
    forms = [word[0] for word in words]
    seen: dict[tuple[str, ...], int] = {}
    stretches: list[range] = []
    for start, phrase in enumerate(zip(*(forms[n:] for n in range(_PHRASE_WORDS)), strict=False)):
        seen[phrase] = seen.get(phrase, 0) + 1
        if seen[phrase] >= 3 and sum(map(len, phrase)) >= 2 * _PHRASE_WORDS:
            first = stretches.pop().start if stretches and start <= stretches[-1].stop else start
            stretches.append(range(first, start + _PHRASE_WORDS))
    if sum(map(len, stretches)) < _RECURRING_SHARE * len(words):
        return []
    return [(words[each[0]].start(), words[each[-1]].end()) for each in stretches]


_ASKS_AGAIN = Pattern(
    "(다시|또|한번 만? 더|재차) .{0,4} (말|말씀|알리|보이|보내|설명|부르|읽|안내|얘기|이야기|적|쓰"
    "|들리|부탁|하 어 (주|보)) (?!.{0,3} (었|는데))",
    "(다시|한번 만? 더) 한번? 만? 요? /S? $",
    "그대로 (?!이/VCP)|반복 하|복사|정리 하|요약|모으|합치|까먹|잊|잊어버리|놓치",
    "뭐 이? (라고|라구|라고요)|못 (듣|보|알아듣) 었|안 들리|맞 (죠|나요|지/EF)",
)
_ASKS_TO_CONFIRM = re.compile(
    r"[다라][고구]요?\?|[다라]고 (?:했|하셨)|[였랬댔](?:죠|지|더라|나)|^\W*[네예응뭐]\?+$"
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
    """Whether the user asked for a repeat, or put the same question again."""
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
    return _ASKS_AGAIN.is_in(turn.reading) or bool(_ASKS_TO_CONFIRM.search(turn.text))


def _answers_anew(exchange: Exchange, earlier: Utterance) -> bool:
    """Whether the same wording now holds another figure, or the thing that was just asked."""
    reply = exchange.reply
    if earlier.text.endswith("?") and "?" not in reply.text:  # 예약할까요? 예약했습니다.
        return True
    return not reply.once(figures) <= earlier.once(figures) or any(
        noun in exchange.prompt.words and noun not in earlier.letters for noun in _nouns(reply)
    )


def _nouns(turn: Utterance) -> list[str]:
    return [word for word in turn.once(topical) if word[-1] != "다"]


_GREETING = re.compile(
    r"안녕|하이|반가|반갑|잘자|잘가|굿|고마|고맙|감사|사랑해|수고|새해복|좋은아침|메리크"
)
_LONGEST_GREETING = 12
_ECHO_RUN = 6  # letters
_NOT_LETTERS = re.compile(r"[\W_]+")
_WHOLE_PROMPT = 10  # letters: a shorter prompt may well recur in a good reply


def copied_runs(text: Sequence[Hashable], source: Sequence[Hashable], least: int) -> list[range]:
    """The stretches of `text` that are covered by runs of `least` items found in `source`."""
    known = set(_windows(source, least))
    runs: list[range] = []
    for start, window in enumerate(_windows(text, least)):
        if window in known:
            first = runs.pop().start if runs and start <= runs[-1].stop else start
            runs.append(range(first, start + least))
    return runs


def _windows(items: Sequence[Hashable], size: int) -> Iterator[tuple[Hashable, ...]]:
    return zip(*(items[offset:] for offset in range(size)), strict=False)


def _letters(text: str) -> str:
    """Its letters and digits in lower case. İ would become two characters and shift the rest."""
    return _NOT_LETTERS.sub("", text).replace("İ", "i").lower()


def echo_span(reply: str, prompt: str) -> tuple[int, int] | None:
    """Where a reply says its prompt back: it starts with all of it, or holds little else."""
    said, asked = _letters(reply), _letters(prompt)
    if not said or not asked or (len(asked) <= _LONGEST_GREETING and _GREETING.match(asked)):
        return None
    if 2 * sum(map(set(said).__contains__, asked)) < len(asked):  # a quick way out for most
        return None
    start = said.find(asked, 0, len(asked) + _ECHO_RUN)  # after a label such as 질문:
    if start < 0 and sum(map(set(asked).__contains__, said)) < 0.9 * len(said):
        return None
    places = [place for place, sign in enumerate(reply) if sign.isalnum()]
    if start >= 0 and len(asked) >= _WHOLE_PROMPT:
        end = places[start + len(asked) - 1] + 1
        # An answer may go on from the question: 확률은? gets 확률은 1/25입니다.
        following = reply[end : end + 1]
        if not following.isalnum() and not (following == " " and asked[-1] in "은는"):
            return places[start], end
    runs = copied_runs(said, asked, min(_ECHO_RUN, len(asked)))
    copied = sum(map(len, runs))
    if copied >= 0.9 * len(said) and copied >= 0.7 * len(asked):
        return places[runs[0].start], places[runs[-1].stop - 1] + 1
    return None
