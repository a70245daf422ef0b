"""Whether two spellings are one name."""

import functools
import re

from rapidfuzz.distance import LCSseq, Levenshtein

from koeval._korean.reading.rarity import is_common
from koeval._text.jamo import spell

_OTHER_NAMES = (
    "한국 대한민국 남한 우리나라 국내 韓 방한 korea, "
    "미국 미합중국 아메리카 美 방미 us usa, 중국 中 china, 일본 日 japan, "
    "북한 북측 北, 영국 잉글랜드 英 uk, 호주 오스트레일리아, 오스트리아, 독일 獨, "
    "터키 튀르키예, 대만 타이완, 태국 타이, 인도 인디아, 베이징 북경, 상하이 상해, "
    "도쿄 동경, 유엔 국제연합 un, 유럽 유럽연합 eu, 로스앤젤레스 엘에이 la, "
    "크리스마스 성탄절, 엘지 lg, 에스케이 sk, 케이티 kt, 케이비에스 kbs, "
    "엠비시 mbc, 에스비에스 sbs"
)
ALIASES = {alias: names[0] for names in map(str.split, _OTHER_NAMES.split(",")) for alias in names}

# Consonants, in classes that survive transliteration. Vowels and h seldom do.
_SOUNDS = {
    letter: group[0]
    for group in ("kcgqxㄱㄲㅋ", "tdㄷㄸㅌ", "pbfvㅂㅃㅍ", "szjㅅㅆㅈㅉㅊ", "mㅁ", "nㄴ", "lrㄹ")
    for letter in group
}
_SOFT = re.compile(r"[cg](?=[eiy])|ch|th\b")
_SILENT = re.compile(r"r(?![aeiouy])|ng|gh")
_DOUBLED = re.compile(r"(.)\1+")
SURNAMES = "김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민나"
_ALIKE = 0.75


def same_name(one: str, other: str) -> bool:
    """카바노, 캐버노 and Kavanaugh are one name, as are 카톡 and 카카오톡."""
    short, long = sorted((one, other), key=len)
    if one.isascii() != other.isascii():
        return Levenshtein.normalized_similarity(_sound(one), _sound(other)) >= _ALIKE
    if one.isascii():
        return one.replace(".", "") == other.replace(".", "")
    if len(short) <= 3 and len(long) >= 4 and short[0] == long[0]:
        return LCSseq.similarity(short, long) == len(short)
    if all(is_common(name) or name in ALIASES for name in (one, other)):
        return False
    if len(long) <= 2 or (len(short) == len(long) == 3 and short[0] in SURNAMES):
        # A Korean name has one spelling: 민수 is not 민서.
        return spell(one).replace("ㅐ", "ㅔ") == spell(other).replace("ㅐ", "ㅔ")
    return (len(_sound(one)) > 1 and _sound(one) == _sound(other)) or (
        Levenshtein.normalized_similarity(spell(one), spell(other)) >= _ALIKE
    )


@functools.lru_cache(maxsize=10_000)
def _sound(name: str) -> str:
    heard = _SOFT.sub("s", _SILENT.sub("", name))
    return _DOUBLED.sub(r"\1", "".join(_SOUNDS.get(letter, "") for letter in spell(heard)))
