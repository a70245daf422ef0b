"""Tests whether a number was calculated from the evidence's: a sum, a difference or a ratio."""

import datetime
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

from koeval._korean.comparing.mentions import (
    QUANTITY,
    Index,
    Mention,
    Mentions,
    closeness,
    context_of,
)
from koeval._korean.reading.quantities import Quantity, quantities
from koeval._korean.reading.sentences import sentence_of, speakers
from koeval._korean.reading.text import Reading

_TOP_SENTENCES = 3  # operands come from the best sentences and their neighbours
_MAX_SENTENCES = 30  # or from so many first sentences, if there is no rival
_MAX_OPERANDS = 12
_OUT_OF_ERROR = 0.051  # 열 명 중 여덟 명 is 75% to 85%
_CONTEXT_GAP = (
    0.35  # if one operand's context is this much closer, the number replaces that operand
)
_SAME_CONTEXT = 0.8
_LONGEST_LIST = 7
_TOTAL = re.compile(r"(?:총|모두|합[계쳐치]\S*|도합|전체|통틀어|전부) ?(?:약 )?$")
# A difference needs such a word. 200원으로 올랐다 gives the result, and 200원 올랐다 the change.
_DIFFERENCE = re.compile(
    r"보다|대비|차이?|나머지|남[았은는아]|[더덜] |늘|줄|오[르른름]|올[라랐리린려렸]|내[리린려렸]"
    r"|[증감][가소액축]"
    r"|인[상하]|상승|하락|떨어|연[기장]|단축|미[루룬룸뤄뤘]|늦|앞[서섰선당]|빠[르른]|뺀|빼|제외|[높낮]|불참|만에"
    r"|동안|간[ ,]|전[ ,에]|[후뒤]|절[감약]|아[끼낄껴]|할인|[많적]|걸[리려렸린]|추가|격차|포인트|%p"
)
_EACH = re.compile(r"당 |씩|각각")
_OUT_OF = re.compile(r" ?(?:중에?|가운데|에|당) ")
_RESULT = re.compile(r"으?로|까지")
_NEXT_YEAR = {"지난해": -1, "작년": -1, "전년": -1, "재작년": -2, "내년": 1, "이듬해": 1}
_MONEY = ("won", "dollar", "euro", "yen")
_DAY = 86400


def is_derived(
    mention: Mention, figures: Mentions, evidence: Reading, rival: Mention | None
) -> bool:
    """`figures` are the evidence's numbers. Without a `rival`, more of them are tried."""
    claimed: Quantity = mention.value
    index, text = evidence.once(Index), mention.reading.text
    best = index.search(context_of(mention), _TOP_SENTENCES)
    widely = rival is None
    if rival and rival.reading is evidence:
        best.insert(0, sentence_of(evidence, rival.first))
    numbers = [*best, *(near for number in best for near in index.around(number))]
    if widely or not best:
        numbers += range(min(_MAX_SENTENCES, len(index.bags)))
    near = (each for n in dict.fromkeys(numbers) for each in figures.in_sentence(QUANTITY, n))
    used = [each for each in near if not each.value.is_article or each.value.unit == "명"][
        : _MAX_OPERANDS * (1 + widely)
    ]
    if share := _out_of(claimed, mention.reading):
        shares = [each.value.value / 100 for each in used if each.value.kind == "share"]
        if any(abs(each - share) < _OUT_OF_ERROR for each in [*shares, *_ratios(used)]):
            return True
    if rival and _only_replaces(mention, rival, used):
        return False
    if claimed.unit == "세기":
        return any(e.value.is_year and e.value.value // 100 + 1 == claimed.value for e in used)
    if claimed.is_moment:
        return any(claimed.value == each for each in _derived_dates(claimed, used, evidence))
    if claimed.kind in ("share", "multiple"):  # a ratio may be rounded without 약
        ratios = (100 * each if claimed.kind == "share" else each for each in _ratios(used))
        step = claimed.value * min(claimed.precision, 1 / max(claimed.value, 1)) / 2
        if any(
            abs(each - claimed.value) <= step or claimed.admits(each, claimed.value)
            for each in ratios
        ):
            return True
    amounts = [*_sums(mention, used), *_products(claimed, used)]
    if _EACH.search(text, max(0, claimed.start - 8), claimed.end + 2):
        wholes = [each.value.amount for each in used if _same_kind(claimed, each.value)]
        amounts += [whole / count for whole in wholes for count in range(2, _LONGEST_LIST)]
    if _DIFFERENCE.search(text, max(0, claimed.start - 15), claimed.end + 15) and not (
        _RESULT.match(text, claimed.end) and "차" not in text[claimed.end : claimed.end + 3]
    ):
        amounts += _differences(claimed, [each.value for each in used])
    if claimed.kind in ("", "people", "times") and claimed.value <= _LONGEST_LIST:
        amounts += _list_lengths(index, best[:1], used, claimed)
    return any(claimed.admits(each, claimed.amount) for each in amounts)


def _only_replaces(mention: Mention, rival: Mention, used: list[Mention]) -> bool:
    """30%가 찬성했다 has the context of 70%가 찬성했다, so it is an error and not 100% - 70%."""
    near = closeness(mention, rival)
    others = (each for each in used if each != rival and each.value.measures_as(rival.value))
    alone = all(near - closeness(mention, each) >= _CONTEXT_GAP for each in others)
    return near >= _SAME_CONTEXT and alone and not _is_total(mention)


def _is_total(mention: Mention) -> bool:
    start = mention.value.start
    return bool(_TOTAL.search(mention.reading.text, max(0, start - 8), start))


def _out_of(claimed: Quantity, reading: Reading) -> float | None:
    """The share that 열 명 중 여덟 명 gives, for either of its numbers."""
    found = reading.once(quantities)
    at = bisect_left(found, claimed.start, key=lambda each: each.start)
    for whole, part in pairwise(found[max(0, at - 2) : at + 2]):
        alike = part.unit in (whole.unit, "") and 0 < part.value < whole.value <= 100
        if alike and _OUT_OF.fullmatch(reading.text, whole.end, part.start):
            return part.value / whole.value
    return None


def _same_kind(claimed: Quantity, other: Quantity) -> bool:
    return claimed.kind == other.kind and not other.is_moment


def _sums(mention: Mention, used: list[Mention]) -> Iterator[float]:
    claimed = mention.value
    parts = [each for each in used if _same_kind(claimed, each.value)]
    in_order = sorted(parts, key=lambda each: each.first)
    runs = [in_order[n : n + size] for size in (3, 4, 5) for n in range(len(parts) - size + 1)]
    repeated = [
        [each] * n
        for each in parts
        if _EACH.match(each.reading.text, each.value.end)
        for n in (2, 3)
    ]
    for chosen in [*repeated, *map(list, combinations(in_order, 2)), *runs]:
        first = chosen[0]
        if first.reading.text.startswith(("에서", "~"), first.value.end):  # 3만에서 6만으로
            continue
        if claimed.admits(amount := sum(each.value.amount for each in chosen), claimed.amount):
            near = [closeness(mention, each) for each in chosen]
            yield from (
                [amount] if _is_total(mention) or max(near) - min(near) < _CONTEXT_GAP else ()
            )


def _differences(claimed: Quantity, used: list[Quantity]) -> Iterator[float]:
    for one, other in combinations(used, 2):
        if one.is_year and other.is_year and claimed.kind == "months":
            yield abs(one.amount - other.amount)
        elif one.unit == other.unit == "월" and claimed.kind == "months":
            yield from (abs(one.value - other.value) + counted for counted in (0, 1))
        elif one.unit == other.unit == "시" and claimed.kind == "time":
            yield 3600 * ((other.value - one.value) % 12)
        elif one.unit == other.unit == "일" and claimed.kind == "time":
            days = abs(_day_of_year(other, one) - _day_of_year(one, other))
            yield from (_DAY * (days + counted) for counted in (0, 1))
        elif _same_kind(claimed, one) and _same_kind(claimed, other):
            yield abs(one.amount - other.amount)


def _day_of_year(day: Quantity, other: Quantity) -> float:
    month = min(max(day.month or other.month, 1), 12)
    return datetime.date(2001, month, 1).toordinal() + day.value


def _ratios(used: list[Mention]) -> Iterator[float]:
    counted = [each for each in used if not each.value.is_moment and each.value.value > 0]
    yield from (each.value.value - 1 for each in counted if each.value.kind == "multiple")
    for share in (each.value.value / 100 for each in counted if each.value.kind == "share"):
        yield from (1 + share, 1 - share)
    for one, other in permutations(counted, 2):
        apart = sentence_of(one.reading, one.first) - sentence_of(other.reading, other.first)
        if one.value.kind == other.value.kind and abs(apart) <= 1:
            part, whole = one.value.amount, other.value.amount
            yield from (part / whole, abs(part / whole - 1))
            if not apart and one.value.kind in ("", "people"):
                yield part / (part + whole)


def _products(claimed: Quantity, used: list[Mention]) -> Iterator[float]:
    for one, other in permutations((each.value for each in used), 2):
        if _same_kind(claimed, one) and other.kind == "share":
            share = other.value / 100
            yield from (one.amount * each for each in (share, 1 - share))
        elif _same_kind(claimed, one) and other.kind != one.kind and not other.is_moment:
            # A unit price times a count.
            yield from [one.amount * other.value] if claimed.kind in _MONEY else ()


def _derived_dates(claimed: Quantity, used: list[Mention], evidence: Reading) -> Iterator[float]:
    """The months of a quarter, or a year before or after a given one."""
    for quarter in (
        each.value for each in used if (each.value.unit, claimed.unit) == ("분기", "월")
    ):
        yield from (3 * quarter.value - 2, 3 * quarter.value)
    for one in (each.value for each in used if each.value.measures_as(claimed)):
        if one.is_year:
            yield from (
                one.value + n for word, n in _NEXT_YEAR.items() if word in evidence.vocabulary
            )
        for other in (each.value for each in used if not each.value.is_moment):
            if one.is_year and other.unit == "년":
                yield from (one.value + other.value, one.value - other.value)


def _list_lengths(
    index: Index, best: list[int], used: list[Mention], claimed: Quantity
) -> Iterator[float]:
    """Counts of the items that a sentence lists, unless the evidence gives a count."""
    if any(each.value.measures_as(claimed) and not each.value.is_article for each in used):
        return
    reading = index.reading
    if claimed.kind == "people":
        yield len(reading.once(speakers))
    for sentence in map(index.sentences.__getitem__, best):
        places = range(sentence.body, sentence.stop)
        separators = sum(
            reading.tags[p] in ("SP", "JC") or reading.forms[p] == "및" for p in places
        )
        yield from range(2, separators + 2)
