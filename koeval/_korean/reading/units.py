"""The units that numerals count in."""

from koeval._korean.reading.numerals import table
from koeval._korean.reading.words import word_set

# For each kind of quantity, its units and their sizes. Units of one kind convert.
_KINDS = {
    "time": "초=1 분=60 시간=3600 일,박=86400 주,주일=604800",
    "months": "개월,달=1 년,해,살,세,주년=12",
    "month": "월=1",
    "clock": "시=1",
    "length": "mm,㎜,밀리미터=.001 cm,㎝,센티,센티미터=.01 m,미터=1 km,㎞,킬로미터=1e3 "
    "인치=.0254 피트=.3048 야드=.9144 마일=1609.344",
    "area": "㎡,제곱미터=1 평=3.3058 헥타르,ha=1e4",
    "mass": "mg,㎎,밀리그램=.001 g,그램=1 kg,㎏,킬로그램=1e3 t,톤=1e6",
    "volume": "ml,㎖,밀리리터=.001 l,ℓ,리터=1",
    "share": "%,퍼센트,프로=1 할=10",
    "people": "명,사람,인=1",
    "times": "번,회,차례,차=1",
    "multiple": "배=1",
    "won": "원=1",
    "dollar": "달러,불,$=1",
    "euro": "유로,€=1",
    "yen": "엔=1",
}
UNITS = {
    unit: (kind, size) for kind, units in _KINDS.items() for unit, size in table(units).items()
}
# A conversion from or to one of these is never exact.
NOT_METRIC = word_set("인치 피트 야드 마일 평")
# These say that a word is a numeral, but are too interchangeable to tell quantities apart.
COUNTERS = word_set(
    "개 곳 군데 가지 마리 권 대 채 장 잔 병 건 층 점 위 등 도 호 편 벌 째 번째 ℃ 학년 단계 "
    "세기 분기 킬로 키로 종 척 골 표 파운드 가구 세대"
)
OF_ANY_KIND = word_set("째 번째 킬로 키로 파운드")
WHOLE_WORDS = {
    word: (value, unit)
    for unit, words in {
        "일": "하루=1 이틀=2 사흘=3 나흘=4 닷새=5 엿새=6 열흘=10 보름=15",
        "월": "유월=6 시월=10",
        "%": "절반=50",
        "시": "정오=12 자정=12",
        "년": "반년=.5",
    }.items()
    for word, value in table(words).items()
}
CURRENCY_SIGNS = {"$": "달러", "€": "유로", "₩": "원", "£": "파운드"}
