"""Repetition loops, found in characters because an analyser may fold a long run into one token."""

import re

from koeval._korean.prose import HIDDEN, without_code

Span = tuple[int, int]

# The unit is short, so that each place costs little. Longer ones are found as phrases.
_RUN = re.compile(r"(.{1,24}?)\1{2,}", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+")
_LONG_RUN = 40  # characters: more than laughter or emphasis
_RULES = frozenset("-=_*#|:+~.·─━ \n" + HIDDEN)  # what tables and indentation are drawn with
_PHRASE_WORDS = 6


def loops(text: str) -> list[Span]:
    """The repeats in each loop, without the first saying."""
    prose = without_code(text)
    return _runs(prose) or _recurring_phrases(text)


def _runs(text: str) -> list[Span]:
    found = []
    for run in _RUN.finditer(text + " "):  # the space completes a last repeat
        unit, end = run[1], min(run.end(), len(text))
        times = len(run[0]) // len(unit)
        letters = sum(map(str.isalpha, unit))
        if set(unit) <= _RULES:
            looped = HIDDEN not in unit and len(run[0].strip()) >= 10 * _LONG_RUN
        elif letters >= 4 or (letters >= 2 and len(set(unit)) > 1 and times >= 5):
            looped = True
        else:
            looped = len(run[0]) >= _LONG_RUN or (letters > 0 and " " in unit and times >= 8)
        if looped:
            found.append((run.start() + len(unit), end))
    return found


def _recurring_phrases(text: str) -> list[Span]:
    """Stretches of words that are said for the third time or more. Numbering is ignored."""
    words = list(_WORD.finditer(text))
    forms = [word[0] for word in words]
    seen: dict[tuple[str, ...], int] = {}
    stretches: list[list[int]] = []
    for first, phrase in enumerate(zip(*(forms[n:] for n in range(_PHRASE_WORDS)), strict=False)):
        seen[phrase] = seen.get(phrase, 0) + 1
        if seen[phrase] >= 3:
            if stretches and first <= stretches[-1][1]:
                stretches[-1][1] = first + _PHRASE_WORDS
            else:
                stretches.append([first, first + _PHRASE_WORDS])
    # Parallel points in a long answer share phrases too. A loop is a good part of the text.
    if sum(end - first for first, end in stretches) < len(words) / 4:
        return []
    return [(words[first].start(), words[end - 1].end()) for first, end in stretches]
