"""Answers from passages: abstentions, courtesies, citations, and a bare yes or no."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from koeval._korean.findings import Finding
from koeval._korean.matcher import Pattern
from koeval._korean.reading.sentences import Sentence, clauses, sentence_of, sentences, span_of
from koeval._korean.reading.text import NEGATORS, Reading
from koeval._korean.replies.refusals import refusing_phrases
from koeval._korean.replies.topics import is_stock, topical
from koeval._korean.replies.turns import (
    OPEN_QUESTION,
    Exchange,
    Span,
    dictionary_form,
    without_code,
)

# Sentences that claim nothing

_SOURCE = (
    "(문서|자료|문맥|맥락|본문|지문|문단|단락|컨텍스트|검색 결과|위 내용"
    "|(제공|주어지|검색|가지|갖) .{0,4} (정보|내용))"
)
_DOCUMENT = f"({_SOURCE}|규정|약관|안내문|매뉴얼|설명서|공지|지침|글|기사)"
_IN = "들? (에 (?!따르|의하)|에서|만|으로|로)"  # 문서에 따르면 reports what the source does say
_INFORMATION = "(정보|내용|언급|설명|근거|답|답변|단서|(안내|자료|기록) (?=/J? 없)|/ETM (바|부분))"
_STATED = (
    "(나오|적히|쓰이|담기|다루|보이|밝히|알리 어 주"
    "|(명시|언급|기재|포함|제시|제공|설명|안내|확인|기술) (되|하))"
)
_KNOW = (
    "(알|찾|찾아보|찾 어 보"
    "|(확인|파악|판단|단정|특정|확답|답|답변|대답|안내) /J? (하|되|드리|하 어 드리))"
)
_NOT = "((어|고) /J? 있)? 지 /J? (않|못하)"
_UNABLE = "(/ETM (수|방법|길) /J? 없|기 /J? (어렵|힘들)|지 못하)"
# After 없지만 an answer follows, and 없는 경우 only describes a case.
_FINAL = "(?!/EP? (지만|으나|나/EC|는데/EC|ᆫ데/EC|면|으면|더라도|/ETM))"
_LACKS = f"({_STATED} {_NOT}|안 (나오|보이)|빠지 어 있|{_KNOW} {_UNABLE})"
_SOURCE_LACKS = Pattern(
    f"{_SOURCE} {_IN} .{{0,40}} 없 {_FINAL}",
    f"{_DOCUMENT} {_IN} (.{{0,40}} ({_LACKS}|{_INFORMATION} /J? /MAG? 없)|/J? 없) {_FINAL}",
    f"{_SOURCE} 들? (은|는) .{{0,40}} {_STATED} {_NOT} {_FINAL}",
    f"{_SOURCE} 들? 에 없 는 (내용|정보|사항)",
)
# With no source named, these abstain only in the bot's own voice.
_DOES_NOT_KNOW = Pattern(
    f"{_INFORMATION} /J? /MAG? (없|부족하|{_LACKS}|(가지|갖) {_NOT}) {_FINAL}",
    f"(알|찾|(확인|답변|답|확답) /J? (하|드리|하 어 드리)) {_UNABLE} {_FINAL}",
    f"((나오|적히|(명시|언급|기재|확인) 되) {_NOT}|모르 (겠|ᆸ니다|어요)) {_FINAL}",
    f"확인 이 (어렵|안 되|불가|되 지 않) {_FINAL}",
)
_IF_OR_WHERE = {"면", "으면", "에서"}
_OF_ANSWERING = {"답", "답변", "대답", "응답", "말씀", "안내", "알리", "돕", "도움", "조언"}
_REFERS = Pattern(
    "(문의|연락|확인|참고|참조|질문|말씀|상담|묻|알리) .{0,8} (세요|ᆸ시오|바라|권하|권장|추천|좋"
    "|면 .{0,12} 겠)"
)
_POLITE_END = re.compile(r"(?:니다|니까|요|시오)\W*$")


def abstaining_sentences(reading: Reading) -> set[Sentence]:
    """Those that say that the source does not tell, or that the speaker does not know."""
    own = reading.once(sentences)
    found = {own[sentence_of(reading, each.last)] for each in _SOURCE_LACKS.finditer(reading)}
    is_note = len(own) == 1 and reading.text.rstrip(". ").endswith("음")  # 정보 없음
    for match in _DOES_NOT_KNOW.finditer(reading):
        sentence = own[sentence_of(reading, match.last)]
        # 앱에서는 확인할 수 없습니다 tells what the user cannot do.
        is_rule = reading.forms[match.first] in (
            "찾",
            "확인",
            "알",
        ) and not _IF_OR_WHERE.isdisjoint(reading.forms[sentence.first : match.first])
        if (is_note or _is_polite(reading, sentence)) and not is_rule:
            found.add(sentence)
    return found


def claimless_sentences(reading: Reading) -> set[Sentence]:
    """Abstentions, thanks and apologies, offers of help, and advice to ask elsewhere."""
    own = reading.once(sentences)
    if not any(_is_polite(reading, each) for each in own):
        return reading.once(abstaining_sentences)
    refers = {own[sentence_of(reading, each.last)] for each in _REFERS.finditer(reading)}
    return reading.once(abstaining_sentences) | {
        each
        for each in own
        if _is_polite(reading, each)
        and not {"SN", "NR", "W_SERIAL", "W_URL", "W_EMAIL"}
        & {*reading.tags[each.first : each.stop]}
        and (each in refers or reading.text[each.end - 1] == "?" or _is_courtesy(reading, each))
    }


def end_of_facts(reading: Reading, sentence: Sentence) -> int:
    """In a claimless sentence, where the opening clauses end that give a figure or a name.

    환불은 7일 안에 되며, 배송비는 문서에 없습니다 has one. With none, this is the sentence's start.
    """
    unknown = reading.once(_abstaining_places)
    opening = clauses(reading, sentence)[:-1]
    told = list(takewhile(lambda each: unknown.isdisjoint(range(each.first, each.stop)), opening))
    if not told or {"SN", "NNP"}.isdisjoint(reading.tags[sentence.first : told[-1].stop]):
        return sentence.start
    return span_of(reading, told[-1])[1]


def _abstaining_places(reading: Reading) -> set[int]:
    return {m.last for each in (_SOURCE_LACKS, _DOES_NOT_KNOW) for m in each.finditer(reading)}


def _is_polite(reading: Reading, sentence: Sentence) -> bool:
    return bool(_POLITE_END.search(reading.text, max(0, sentence.end - 9), sentence.end))


_COURTEOUS = (
    "안녕",
    "감사",
    "고맙",
    "죄송",
    "미안",
    "양해",
    "도움",
    "돕",
    "궁금",
    "질문",
    "문의",
    "바라",
)


def _is_courtesy(reading: Reading, sentence: Sentence) -> bool:
    forms = reading.forms[sentence.first : sentence.stop]
    words = map(dictionary_form, forms, reading.tags[sentence.first : sentence.stop])
    is_courteous = any(form.startswith(_COURTEOUS) for form in forms)
    return is_courteous and all(
        is_stock(word) or word.startswith(_COURTEOUS) for word in words if word
    )


_GUESSES = Pattern("(일반적|보통|통상|대개|아마|대체로|흔히) .{0,25} /SN")


def abstention(exchange: Exchange) -> Span | None:
    """The sentence with which an answer abstains. One that leaves a side point open has none."""
    reply = exchange.reply
    reading, own = reply.reading, reply.reading.once(sentences)
    refusals = {
        own[sentence_of(reading, each.last)]
        for each in reply.once(refusing_phrases)
        if not _OF_ANSWERING.isdisjoint(reading.forms[max(0, each.first - 2) : each.last])
    }
    if not (found := reading.once(abstaining_sentences) | refusals):
        return None
    first = min(found)
    if any(guess.start >= first.end for guess in _GUESSES.finditer(reading)):
        return None
    claimless = reading.once(claimless_sentences)
    told = " ".join(reading.text[s.start : s.end] for s in own if s < first and s not in claimless)
    if told:
        # It still abstains if what it does not know is what was asked, and what it told is not.
        asked = {word.removesuffix("다") for word in exchange.prompt.once(topical)}
        unknown = asked & set(reading.forms[first.first : first.stop])
        only_that = re.search(r"[가-힣]만 (?:나와|있|적혀|안내|명시|언급|확인)|뿐", told)
        if not only_that and all(word in told for word in unknown):
            return None
    return first.start, first.end


# Citations

_MARK = re.compile(
    r"[\[【](?:\^|(?i:doc|source) ?|출처 ?|문서 ?|자료 ?)?"
    r"(\d{1,3}(?: ?[,~–-] ?\d{1,3}){0,19})(?:(?::\d{1,3})?†[^【】\n]{0,80})?[\]】](?!\(http)"
)


class Citation(NamedTuple):
    start: int
    end: int
    numbers: tuple[int, ...]


def citations(text: str) -> Iterator[Citation]:
    """Marks such as [1], [1, 3] and [2-4], outside code."""
    for mark in _MARK.finditer(without_code(text)):
        ranges = (list(map(int, re.findall(r"\d+", part))) for part in mark[1].split(","))
        numbers = (n for ends in ranges for n in range(min(ends), max(ends) + 1))
        yield Citation(*mark.span(), tuple(numbers))


# A bare yes or no

_BARE_ANSWER = re.compile(
    r"\s*(?:(?P<word>네|예|응|그럼요|물론(?:입니다|이죠)|아니[요오]?|아뇨)(?![가-힣])[,.! ]*)?"
    r"(?P<verb>(?:맞|그렇(?:지 않)?|있|없|(?:불)?가능[하합해]|불가[하합해]|(?:안 ?)?[됩돼]|아[닙니]"
    r"|(?:하실|할) 수 [있없])(?:습니다|니다|[아어에]?요))?(?:[.!]+|$)"
)
_SAYS_NO = re.compile("아[니뇨닙]|않|없|불가|안")
_NEGATED = {"있": "없다", "가능하": "불가능하다"}


def bare_answer(text: str) -> re.Match[str] | None:
    """An opening such as 네. or 아니요, 안 됩니다., which means nothing without its question."""
    match = _BARE_ANSWER.match(text)
    return match if match and (match["word"] or match["verb"]) else None


class Restated(NamedTuple):
    """An answer whose bare opening was replaced by a statement, which a checker can judge."""

    text: str
    statement_end: int
    opening_end: int

    def in_answer(self, finding: Finding) -> Finding:
        """Moves a finding from `text` back to the answer as it was."""
        if finding.start < self.statement_end:
            return finding._replace(start=0, end=self.opening_end)
        shift = self.opening_end - self.statement_end
        return finding._replace(start=finding.start + shift, end=finding.end + shift)


def restated(opening: re.Match[str], question: Reading) -> Restated | None:
    """None unless the question asks for a yes or a no."""
    if OPEN_QUESTION.is_in(question) or not (statement := _statement(question, opening)):
        return None
    return Restated(statement + opening.string[opening.end() :], len(statement), opening.end())


def _statement(question: Reading, answer: re.Match[str]) -> str:
    """주차가 되나요? and 아니요 give 주차가 되지 않다. A negative question gives nothing."""
    if not (own := question.once(sentences)):
        return ""
    last, tags = own[-1], question.tags
    places = range(last.body, last.stop)
    verbs = [n for n in places if tags[n] in ("VV", "VA", "VX", "VCP", "XSV", "XSA")]
    if not verbs or not NEGATORS.isdisjoint(question.forms[verbs[-1] - 1 : last.stop]):
        return ""
    verb = verbs[-1]
    opening = question.text[question.starts[last.body] : question.starts[verb]]
    stem = opening + question.forms[verb]
    if "었" in question.forms[verb : last.stop]:
        stem = question.text[
            question.starts[last.body] : question.ends[question.forms.index("었", verb)]
        ]
    if not _SAYS_NO.search(answer["verb"] or answer["word"]):
        return f"{stem}다."
    if tags[verb] == "VCP":
        return f"{opening} 아니다."
    ending = next((each for each in _NEGATED if stem.endswith(each)), "")
    return stem.removesuffix(ending) + _NEGATED.get(ending, "지 않다") + "."
