"""The usual names of columns. Letter case, spaces, hyphens and underscores do not count."""

import functools
import re

from koeval._input.layout import LINE
from koeval._text.clean import clean

ID = [
    "id", "fname", "uid", "guid", "sampleid", "rowid", "exampleid", "아이디", "번호", "식별자",
    "idx", "passageid", "customid",
]  # fmt: skip
SYSTEM = ["system", "systemname", "model", "modelname", "시스템", "시스템명", "모델", "모델명"]
GROUP = ["group", "groupid", "docid", "documentid", "그룹", "문서id", "문서번호"]
ORIGIN = ["source", "sources", "src"]  # a text, or only the name of the corpus that it is from
QUESTION = ["question", "userinput", "query", "질문"]
PROMPT = ["instruction", "input", "prompt", "입력", "프롬프트"]
SOURCE = [
    *ORIGIN, "document", "article", "articleoriginal", "dialogue", "passage", *QUESTION, *PROMPT,
    "context", "원문", "본문", "문서", "대화", "conversation", "text",
]  # fmt: skip
# Beside a question, the first of these is the source.
CONTEXTS = [
    "retrievedcontexts", "retrievalcontext", "contexts", "context", "passages", "passage",
    "documents", "document", "referencecontexts", "지문", "문맥", "본문", "문서",
]  # fmt: skip
MESSAGES = ["messages", "conversations"]
EARLIER = ["history", "chathistory"]  # the messages before the question
PREDICTION = [
    "prediction", "predictions", "pred", "preds", "predicted", "hypothesis", "hyp", "candidate",
    "generated", "generation", "generatedtext", "generatedsummary", "predsummary", "predlabel",
    "predictedsummary", "predictedlabel", "modeloutput", "systemoutput", "ypred", "예측",
    "예측값", "예측문", "예측요약", "예측결과", "생성", "생성문", "생성요약", "생성결과",
    "모델출력", "모델요약", "모델답변", "모델응답", "챗봇답변", "챗봇응답", "가설",
]  # fmt: skip
REFERENCE = [
    "reference", "references", "ref", "refs", "gold", "target", "tgt", "groundtruth", "truth",
    "expected", "goldsummary", "referencesummary", "truelabel", "goldlabel", "ytrue", "정답",
    "정답문", "정답요약", "참조", "참조문", "참조요약", "모범답안",
]  # fmt: skip
LABEL = ["label", "labels", "라벨", "레이블"]
# These hold references in a file of references, and predictions in a submission.
EITHER = [
    "output", "summary", "answer", "response", "reply", "translation", "transcript", "completion",
    "abstractive", *LABEL, "요약", "요약문", "답변", "응답", "출력", "번역", "번역문",
]  # fmt: skip
LAST_RESORT = [LINE, "text", "sentence", "텍스트", "문장"]

_PREDICTION_HINT = re.compile(
    "^pred|^hyp|generat|^model.*(sum|out|ans|resp|text)|예측|생성[^일시]"
    "|(모델|챗봇|시스템|자동|기계|ai|llm|gpt).*(요약|답변|응답|출력|번역)"
)
_IGNORED = re.compile(r"[\s_-]+")
_UNNAMED = re.compile(r"(unnamed:\d+|indexlevel\d+)?")


@functools.lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return _IGNORED.sub("", clean(name)).casefold()


def unnumbered(name: str) -> str:
    """reference2 is a reference too."""
    return plain(name).rstrip("0123456789")


def is_unnamed(name: str) -> bool:
    """An empty header, or what pandas calls an index that it saved."""
    return bool(_UNNAMED.fullmatch(plain(name)))


def hints_at_predictions(name: str) -> bool:
    return bool(_PREDICTION_HINT.search(plain(name)))


@functools.lru_cache(maxsize=256)
def is_id_like(name: str) -> bool:
    return plain(name).endswith(("id", "번호", "no", "key", "name", "index"))


def would_take_a_part(name: str) -> bool:
    """Whether a column of this name would compete with one that has its part already."""
    parts = (*SYSTEM, *SOURCE, *CONTEXTS, *MESSAGES)
    return unnumbered(name) in (*PREDICTION, *REFERENCE) or plain(name) in parts


def is_text_column(name: str) -> bool:
    return unnumbered(name) in (*PREDICTION, *REFERENCE, *EITHER)


def is_known(name: str) -> bool:
    others = (*ID, *SYSTEM, *GROUP, *SOURCE, *CONTEXTS, *MESSAGES, *LAST_RESORT)
    return is_text_column(name) or plain(name) in others
