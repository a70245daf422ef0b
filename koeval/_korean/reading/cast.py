"""The speakers of a dialogue, and the names that they go by."""

import re
from typing import NamedTuple

from koeval._korean.reading.numerals import any_of
from koeval._korean.reading.passages import passages, speakers, words_of
from koeval._korean.reading.text import Reading

_NAME = r"(?:(?:Mrs?|Ms|Miss|Dr)\.? ?)?([A-Z][a-z]+|[가-힣]{2,3}(?= ?씨))(?: [A-Z][a-z]+)?"
_CALLING = re.compile(rf"(?:^|[,.!?] |안녕\w* |야 ){_NAME}(?: ?(?:씨|님|선생님|양))?(?=[,.!?]|$)")
_CALLING_FIRST = re.compile(r"([가-힣]{2,4}), ")
_INTRODUCING = re.compile(
    rf"(?:저는|나는|난|전|이름은) (?:\S+ )?{_NAME} ?(?:입니다|이?에요|예요|이?라고|이?야)"
)
_KOREAN_NAME = re.compile(r"[가-힣]{3}(?= |\(|$)")
_TITLE = r"(?: ?(?:씨|님|선생님?|[가-힣]{1,2}장님?|대리님?|의원|교수님?|박사님?))?"
_PARTICLES = "은|는|이?가|이?는|이|도|의|께서는?|에게는?|한테|와|과|:"
_MOST_SPEAKERS = 200


class Cast(NamedTuple):
    speakers: list[str]
    by_name: dict[str, str]
    mention: re.Pattern[str]  # a name, and the particle after it

    def listener(self, speaker: str) -> str | None:
        """Known only where there are two."""
        return self.speakers[self.speakers[0] == speaker] if len(self.speakers) == 2 else None


def cast(source: Reading) -> Cast | None:
    if not 0 < len(labels := source.once(speakers)) <= _MOST_SPEAKERS:
        return None
    by_name: dict[str, str] = {}
    for label in labels:
        if name := _KOREAN_NAME.match(label):  # 김민수 is called 민수 too
            by_name |= {name[0]: label, name[0][1:]: label}
    for passage in source.once(passages) if len(labels) == 2 else ():
        if passage.label in labels and len(by_name) < _MOST_SPEAKERS:
            words, listener = words_of(source, passage), labels[labels[0] == passage.label]
            by_name.update((name[1], passage.label) for name in _INTRODUCING.finditer(words))
            called = [name[1] for name in _CALLING.finditer(words)]
            if (first := _CALLING_FIRST.match(words)) and source.tags[passage.body] == "NNP":
                called.append(first[1])
            for each in called:
                by_name.setdefault(each, listener)
    by_name |= {label: label for label in labels}
    mention = re.compile(rf"(?<!\w)({any_of(by_name)}){_TITLE} ?({_PARTICLES})(?!\w)")
    return Cast(labels, by_name, mention)
