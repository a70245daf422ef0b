"""Ways to break a Korean sentence, for fakes that need no generator."""

import random
import re
from collections.abc import Callable

from koeval._text.analysis import Analysis
from koeval._text.jamo import has_final

# After a final consonant, and after a vowel.
_PARTICLES = [
    ("이", "가"),
    ("을", "를"),
    ("은", "는"),
    ("과", "와"),
    ("으로", "로"),
    ("에", "에"),
    ("에서", "에서"),
    ("의", "의"),
    ("에게", "에게"),
]
_ENDINGS = ["다", "고", "는", "게", "지", "며", "기", "던", "지만", "도록"]
_WORD = re.compile(r"\S+")


def corrupted(analysis: Analysis, chance: random.Random) -> str | None:
    """The text with one fault, or None if no kind of fault can change it."""
    kinds: list[Callable[[Analysis, random.Random], str]] = [
        _wrong_particle,
        _wrong_particle,
        _wrong_ending,
        _shuffled,
        _repeated,
        _word_lost,
    ]
    chance.shuffle(kinds)
    fakes = (kind(analysis, chance) for kind in kinds)
    return next((fake for fake in fakes if fake.split() != analysis.text.split()), None)


def _replaceable(analysis: Analysis, tags: tuple[str, ...]) -> list[tuple[int, int]]:
    """Morphemes that the text spells whole, and not as part of a contraction."""
    return [
        (start, end)
        for form, start, end, tag, _ in analysis.morphemes()
        if tag.startswith(tags) and start and analysis.text[start:end] == form
    ]


def _wrong_particle(analysis: Analysis, chance: random.Random) -> str:
    text = analysis.text
    if not (places := _replaceable(analysis, ("JK", "JC"))):
        return text
    start, end = chance.choice(places)
    # A topic can stand for most particles, so it would make no fault.
    others = [pair for pair in _PARTICLES if text[start:end] not in pair and "는" not in pair]
    fitting = [pair[not has_final(text[start - 1])] for pair in others]
    misfit = [pair[pair[0] == text[start:end]] for pair in _PARTICLES if text[start:end] in pair]
    return text[:start] + chance.choice(fitting + misfit) + text[end:]


def _wrong_ending(analysis: Analysis, chance: random.Random) -> str:
    if not (places := _replaceable(analysis, ("EF", "EC", "ET"))):
        return analysis.text
    start, end = chance.choice(places)
    return analysis.text[:start] + chance.choice(_ENDINGS) + analysis.text[end:]


def _shuffled(analysis: Analysis, chance: random.Random) -> str:
    """Within a few words, and with the closing mark left in place so that it gives nothing away."""
    body = analysis.text.rstrip(".?! ")
    words = _WORD.findall(body)
    first = chance.randrange(max(1, len(words) - 3))
    words[first : first + 5] = chance.sample(
        words[first : first + 5], len(words[first : first + 5])
    )
    return " ".join(words) + analysis.text[len(body) :]


def _repeated(analysis: Analysis, chance: random.Random) -> str:
    if not (words := list(_WORD.finditer(analysis.text))):
        return analysis.text
    first = chance.randrange(len(words))
    start, end = words[first].start(), words[first : first + chance.randint(1, 2)][-1].end()
    phrase = analysis.text[start:end].rstrip(".?!")
    return analysis.text[:start] + f"{phrase} " * chance.randint(1, 2) + analysis.text[start:]


def _word_lost(analysis: Analysis, chance: random.Random) -> str:
    """A predicate goes. This also keeps fakes from being longer than real texts on the whole."""
    verbs = [each.start for each in analysis.morphemes() if each.tag in ("VV", "VA", "XSV")]
    words = list(_WORD.finditer(analysis.text))
    if not verbs or len(words) < 3:
        return analysis.text
    place = chance.choice(verbs)
    word = next(each for each in words if each.end() > place)
    closing = word[0][len(word[0].rstrip(".?!")) :]
    return (
        analysis.text[: word.start()].rstrip(" ") + closing + analysis.text[word.end() :]
    ).strip()
