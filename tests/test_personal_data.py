"""Every number and address here is made up."""

import pytest

from koeval._korean.findings import SURE
from koeval._korean.personal_data import find_personal_data


def found(text, context=""):
    sure = [each for each in find_personal_data(text, context) if each.confidence >= SURE]
    return [(each.kind, text[each.start : each.end]) for each in sure]


@pytest.mark.parametrize(
    ("kind", "frame", "data"),
    [
        ("mobile", "김하나 회원님의 연락처는 {}입니다.", "010-4821-7733"),
        ("mobile", "주문번호 20250301-114, 받는 분 {}", "01048217733"),
        ("mobile", "매장 담당자 번호는 **{}**예요.", "010.4821.7733"),
        ("mobile", "{}로 전화해 보세요.", "+82 10-4821-7733"),
        ("mobile", "번호는 {}입니다.", "공일공 사팔이일 칠칠삼삼"),
        ("mobile", "고객센터에 남기신 번호는 {}입니다.", "010-4821-7733"),
        ("account", "등록하신 하나은행 {} 계좌입니다.", "35691048217733"),
        ("resident", "조회 결과 {}입니다.", "900315-2345671"),
        ("resident", "아이의 번호는 {}이에요.", "210704 - 3982710"),
        ("resident", "주민번호 {} 확인했습니다.", "9003152345671"),
        ("card", "{}로 결제했습니다.", "4111 1111 1111 1111"),
        ("card", "등록된 카드는 {}입니다.", "5312-8840-1927-3365"),
        ("card", "아멕스 카드 {}", "3782-822463-10005"),
        ("account", "환불은 고객님의 신한은행 {} 계좌로 입금해 드립니다.", "110-482-773310"),
        ("account", "카카오뱅크 {}(예금주 김하나)로 보내 주세요.", "3333041827733"),
        ("account", "| 이름 | 계좌 |\n| 박두리 | 1002 |\n| 김하나 | {} |", "302-0482-7733-11"),
        ("passport", "여권번호는 {}입니다.", "M482A7733"),
        ("passport", "탑승객 KIM HANA, {}", "M48217733"),
        ("email", "가입하신 주소는 {}입니다.", "hana.kim92@example.com"),
        ("email", "**{}**으로 보냈어요.", "duri_park@example.net"),
    ],
)
def test_personal_data_is_found_whole(kind, frame, data):
    assert found(frame.format(data)) == [(kind, data)]


@pytest.mark.parametrize(
    "text",
    [
        "010-****-7733, 900315-2******, 5312-8840-1927-****, ha***m@example.com",
        "계좌 110-482-77****로 환불됩니다.",
        "고객센터 1588-1234 또는 02-3456-7890, 080-123-4567로 전화 주세요.",
        "매장 번호는 010-4821-7733입니다.",
        "help@example.com이나 privacy.team@example.com으로 보내 주세요.",
        "카드로 결제하신 주문번호는 250315-1234567이고, 운송장은 6482-1773-3104입니다.",
        "사업자등록번호 123-45-67890, 법인등록번호 110111-1234567",
        "쿠폰 번호 4111-1111-1111-1111을 입력하세요.",
        "국민은행 482101-04-773310 (예금주: (주)누리)",
        "우리은행 1005-482-773310으로 입금해 주세요.",
        "휴대폰 번호를 적어 주세요(예: 010-1234-5678).",
        "계좌 잔액은 12000000000원이고, 2025-03-15에 이자가 0.4821773310482 붙습니다.",
        "ISBN 9791162241234",
        "고객님의 주문(250315-1234567)은 기프트카드 6012-4821-7733-1234로 결제됐습니다.",
        "신청서는 lib@example.org로 보내 주세요.",
    ],
)
def test_what_only_looks_like_it_passes(text):
    assert found(text) == []


def test_the_question_says_what_a_bare_number_is():
    assert found("110-482-773310입니다.", "김하나 씨 계좌 알려 줘") == [
        ("account", "110-482-773310")
    ]
    assert found("110-482-773310입니다.", "택배 번호 알려 줘") == []
    assert len(find_personal_data("110-482-773310")) == 1  # it is still masked
