"""English grammar in Korean words: a doubled passive, a needless 당신, or a run of calques."""

import re
import unicodedata

from koeval._korean.findings import Finding
from koeval._korean.replies.turns import Exchange

# A verb that is passive already, with the passive -어지다 on top.
_PASSIVES = (
    "보여 쓰여 씌여 놓여 모여 짜여 쌓여 덮여 꺾여 섞여 묶여 불려 열려 풀려 팔려 들려 걸려 실려 "
    "잊혀 읽혀 닫혀 잡혀 묻혀 먹혀 찍혀 뽑혀 막혀 담겨 믿겨 찢겨 끊겨 쫓겨 잠겨"
)
_DOUBLED_PASSIVE = re.compile(
    r"(?<![가-힣])(?:(?P<stem>[가-힣]{0,8}되|나뉘|바뀌)어"
    rf"|(?P<fused>{_PASSIVES.replace(' ', '|')}))"
    r"(?P<auxiliary>[지진질집짐져졌])(?P<ending>[가-힣]*)"
)
_YOU = re.compile(r"(?<![가-힣])당신[가-힣]{0,4}")
_CALLS_FOR_YOU = re.compile(
    "당신|편지|[시글][를을]? ?(?:써|지어|한 편)|노래|남편|아내|부부|무슨 뜻"
)
# Each of these is good Korean now and then.
_CALQUE = re.compile(
    r"(?<![가-힣])(?:[그이]것(?:들?[은이을에])|그녀[가-힣]?|그들[은이의을]|우리[의는])(?![가-힣])"
    r"|[을를한] (?:가지|갖)고 있[가-힣]*"
    r"|(?:시간|회의|모임|만남|휴식|대화)[을를] (?:가[지져졌질집]|갖)[가-힣]*"
    r"|에 의(?:해서?|하여)|에(?:게)? 있어서?(?! ?[요.,])(?= )|[을를] 필요로 [하합해한했][가-힣]*"
    r"|는 것이 (?:불?가능|요구|필요|허용|권장|추천)[가-힣]*|에 위치[하해][가-힣]* 있[가-힣]*"
    r"|(?<=[가-힣])(?<![일날짜점]으)(?<![일날짜])로부터(?= )|[것곳] 중 하나[가-힣]*"
    r"|지나치지 않[가-힣]*"
    r"|게 들[리립려][가-힣]*|확실히 하[세십][가-힣]*"
    r"|(?:많은|여러|모든|다양한|몇몇) [가-힣]{1,6}(?<!분|람|이)들"
    r"|[을를] 들으니 유감[가-힣]*|게 만[들듭든][가-힣]*|[에와과로]서?의(?= )"
)
# These never are.
_IDIOM = re.compile(
    r"(?:(?:하루|주말|밤|여행)[을를] (?:가지|가져)(?!고)|것을 (?:주저하|망설이)지 [말마]"
    r"|자유롭게 느[끼껴]"
    r"|에 다름 아[니닙]|[것도] 나의 기쁨|지나침이 없)[가-힣]*"
)
_FEWEST_CALQUES = 2
_CHARACTERS_PER_CALQUE = 40  # at most, for them to set the tone


def translationese(exchange: Exchange) -> list[Finding]:
    prose, prompt = exchange.reply.own_words, exchange.prompt
    found = [
        Finding(*match.span(), _single_passive(match))
        for match in _DOUBLED_PASSIVE.finditer(prose)
        if match[0][:3] not in prompt.text
    ]
    if "당신" in prose and not (prompt.asks_for_writing or _CALLS_FOR_YOU.search(prompt.text)):
        found += [Finding(*match.span()) for match in _YOU.finditer(prose)]
    found += [Finding(*match.span()) for match in _IDIOM.finditer(prose)]
    calques = [Finding(*match.span()) for match in _CALQUE.finditer(prose)]
    if len(calques) >= max(_FEWEST_CALQUES, len(prose) / _CHARACTERS_PER_CALQUE):
        found += calques
    return sorted(found)


def _single_passive(match: re.Match[str]) -> str:
    """The passive verb takes over the ending of 지다: 보여집니다 gives 보입니다."""
    stem = match["stem"] or match["fused"]
    _, vowel, *final = list(unicodedata.normalize("NFD", match["auxiliary"]))
    last = unicodedata.normalize("NFD", stem[-1])
    if match["fused"]:
        last = last[0] + vowel
    elif match["auxiliary"] in "져졌":
        last += unicodedata.normalize("NFD", "어")
    return stem[:-1] + unicodedata.normalize("NFC", last + "".join(final)) + match["ending"]
