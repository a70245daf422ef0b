"""The one table of known column names. Case, spaces, hyphens and underscores do not matter."""

import functools
import re
from collections.abc import Iterable

from koeval._text.clean import clean


def _pairs(firsts: str, seconds: str) -> str:
    """Every first word joined to every second one, as in 기대 + 답변."""
    return " ".join(first + second for first in firsts.split() for second in seconds.split())


def _also_nested(names: str) -> str:
    """LangSmith and promptfoo keep a test case's fields under `inputs` and `vars`."""
    return f"{names} {_pairs('inputs. vars.', names)}"


_OUTPUTS = (
    "answer answers response reply output summary text texts translation transcript "
    "transcription 답변 응답 대답 답 답안 출력 요약 요약문 번역 번역문 문장"
)
_RESULTS = "result 결과 값"  # only after a few words: `model_result` may be a verdict
_BY_MODEL = (
    "pred predicted generated model bot chatbot assistant llm ai asr stt "
    "예측 예측된 생성 생성된 모델 시스템 챗봇 봇 자동 기계 인식"
)
_BY_PEOPLE = (
    "ref reference gold golden groundtruth gt expected target true correct ideal human "
    "reference. referenceoutputs. expected. expectedoutput. 정답 참조 기대 예상 모범 기준 사람"
)
_QUESTIONS = _also_nested(
    "question userinput query 질문 userquestion userquery usermessage 사용자질문 고객질문 질의"
)
_PROMPTS = _also_nested("instruction input prompt 입력 프롬프트")
_DOCUMENTS = _also_nested("document article articleoriginal dialogue passage")
_CONTEXTS = _also_nested("context 원문 본문 문서 대화 conversation text")
_PASSAGES = "contexts context passages passage documents document"

# Where a table has several names of one kind, the first in this table wins.
NAMES = {
    "id": "id fname uid guid sampleid rowid exampleid 아이디 번호 식별자 idx passageid customid",
    "system": "system systemname model modelname 시스템 시스템명 모델 모델명",
    "group": "group groupid docid documentid 그룹 문서id 문서번호",
    "prediction": """prediction predictions pred preds predicted hypothesis hyp candidate generated
        generation generatedtext generatedsummary predsummary predlabel predictedsummary
        predictedlabel modeloutput systemoutput ypred 예측 예측값 예측문 예측요약 예측결과 생성
        생성문 생성요약 생성결과 모델출력 모델요약 모델답변 모델응답 챗봇답변 챗봇응답 가설""",
    "reference": """reference references ref refs gold target tgt groundtruth truth expected
        goldsummary referencesummary truelabel goldlabel ytrue 정답 정답문 정답요약 참조 참조문
        참조요약 모범답안""",
    # These hold the references in a file of references, and the predictions in a submission.
    "answer": """output summary answer response reply translation transcript completion abstractive
        요약 요약문 답변 응답 출력 번역 번역문""",
    "label": "label labels 라벨 레이블",
    # Each of the next three is used only if the table has none of the plain names above.
    "likely prediction": f"{_pairs(_BY_MODEL, _OUTPUTS)} {_pairs('asr stt 인식', _RESULTS)}",
    "likely reference": f"""{_pairs(_BY_PEOPLE, _OUTPUTS)} {_pairs("expected 기대 예상", _RESULTS)}
        groundtruths generationgt ideal {_pairs("inputs. vars.", "reference expected 정답")}""",
    "likely answer": "actual " + _pairs("actual 실제 outputs.", f"{_OUTPUTS} {_RESULTS}"),
    "source": f"source sources src {_DOCUMENTS} {_QUESTIONS} {_PROMPTS} {_CONTEXTS}",
    "origin": "source sources src",  # a text, or only the name of the corpus that it is from
    "question": _QUESTIONS,
    "prompt": _PROMPTS,
    # Beside a question, these are the source.
    "passages": f"""retrievedcontexts retrievalcontext {_also_nested(_PASSAGES)} referencecontexts
        지문 문맥 본문 문서 {_pairs("retrieved outputs.", f"{_PASSAGES} contents docs chunks")}
        sourcedocuments docs chunks ctxs 컨텍스트
        {_pairs("검색 검색된 참고 근거", "문서 문단 결과")}""",
    "messages": "messages conversations",
    "history": "history chathistory",  # the messages before the question
    "system prompt": "systemprompt systemmessage 시스템프롬프트",
    "text": "line text sentence 텍스트 문장",  # the last resort for any part
}
# The kinds of column that hold a prediction or a reference.
OUTPUT = (
    "prediction", "reference", "answer", "label",
    "likely prediction", "likely reference", "likely answer",
)  # fmt: skip

_RANKS = {
    kind: {name: rank for rank, name in enumerate(dict.fromkeys(listed.split()))}
    for kind, listed in NAMES.items()
}
_IGNORED = re.compile(r"[\s_-]+")
_UNNAMED = re.compile(r"(unnamed:\d+|indexlevel\d+)?")
_MAY_BE_PREDICTIONS = re.compile(
    "^pred|^hyp|generat(?!ed(at|on)$)|^model.*(sum|out|ans|resp|text)|예측|생성[^일시]|^b$"
    "|(모델|챗봇|시스템|자동|기계|ai|llm|gpt).*(요약|답변|응답|출력|번역)"
)
_NOTE = re.compile(
    "note|comment|memo|remark|title|topic|categor|type|reason|rationale|explan|descri|feedback|"
    "error|status|url|date|비고|메모|제목|주제|분류|유형|카테고리|설명|해설|이유|사유|근거|의견|평가|"
    "결과|상태|출처|작성|담당|일시|날짜"
)


@functools.lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return _IGNORED.sub("", clean(name)).casefold()


def unnumbered(name: str) -> str:
    return plain(name).rstrip("0123456789")


def _rank(name: str, kind: str) -> int | None:
    """Outputs may be numbered: reference2 is a reference too."""
    return _RANKS[kind].get(unnumbered(name) if kind in (*OUTPUT, "text") else plain(name))


def is_a(name: str, *kinds: str) -> bool:
    return any(_rank(name, kind) is not None for kind in kinds)


def find(columns: Iterable[str], *kinds: str) -> list[str]:
    """The columns of these kinds, in the order of `NAMES`."""
    ranked = [
        (place, rank, number, column)
        for number, column in enumerate(columns)
        for place, kind in enumerate(kinds)
        if (rank := _rank(column, kind)) is not None
    ]
    return list(dict.fromkeys(column for *order, column in sorted(ranked)))


@functools.lru_cache(maxsize=1024)
def is_known(name: str) -> bool:
    return is_a(name, *NAMES)


def is_output(name: str) -> bool:
    return is_a(name, *OUTPUT)


def is_unnamed(name: str) -> bool:
    """An empty header, or what pandas calls an index that it saved."""
    return bool(_UNNAMED.fullmatch(plain(name)))


@functools.lru_cache(maxsize=256)
def is_id_like(name: str) -> bool:
    return plain(name).endswith(("id", "번호", "no", "key", "name", "index"))


def may_be_predictions(name: str) -> bool:
    """For a name that is not in the table, such as `GPT 요약`, or `B` beside `A`."""
    return bool(_MAY_BE_PREDICTIONS.search(plain(name)))


def is_note(name: str) -> bool:
    """Whether a column says something about its row, as 비고 and `title` do."""
    return is_id_like(name) or bool(_NOTE.search(plain(name)))
