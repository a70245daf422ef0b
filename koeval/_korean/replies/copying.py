"""What a text takes word for word from its source."""

import re
from collections.abc import Hashable, Iterator, Sequence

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
    """One for each letter or digit. İ alone is longer in lower case."""
    return _NOT_LETTERS.sub("", text).replace("İ", "i").lower()


def echo_span(reply: str, prompt: str) -> tuple[int, int] | None:
    """Where a reply says its prompt back: it starts with all of it, or holds little else."""
    said, asked = _letters(reply), _letters(prompt)
    if not said or not asked or (len(asked) <= _LONGEST_GREETING and _GREETING.match(asked)):
        return None
    if 2 * sum(map(set(said).__contains__, asked)) < len(asked):  # a quick way out for most
        return None
    places = [place for place, sign in enumerate(reply) if sign.isalnum()]
    start = said.find(asked, 0, len(asked) + _ECHO_RUN)  # after a label such as 질문:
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
