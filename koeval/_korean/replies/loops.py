"""Repetition loops, found in the text itself, as an analyser may fold a long run into one token."""

import re

from koeval._korean.replies.prose import HIDDEN, without_code

Span = tuple[int, int]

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
    """The repeats in each loop."""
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
    """Phrases said for the third time or more, if they fill much of the text. Numbers aside."""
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
