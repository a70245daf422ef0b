"""The report, in headless Chromium."""

import re

import pytest

import koeval

ATTACK = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(page, tmp_path):
    def open_report(result):
        result.save(path := tmp_path / "report.html")
        page.goto(path.as_uri())
        return page

    return open_report


def ids(page):
    return [text.removeprefix("row ") for text in page.locator("article h3").all_inner_texts()]


def choose(page, name, label):
    page.locator(f"#items [name={name}]").select_option(label=label)


def outputs(page):
    return page.locator(".output:visible .name").all_inner_texts()


@pytest.fixture(scope="module")
def small():
    systems = {
        "base": ["비가 온다", "해", "달", "별"],
        "tuned": ["비가 온다", "눈이 온다", "달 뜬다", "별"],
    }
    columns = {"kind": list("aabb"), "memo": ["", "", "", "아주 " * 30 + "긴 메모"]}
    references = ["비가 온다", "눈이 온다", "달", "별"]
    return koeval.compare(systems, references, ["rouge1@word", "wer"], columns=columns)


def test_items_are_sorted_filtered_and_searched(opened, small):
    page = opened(small)
    assert "No system is clearly best on rouge1" in page.inner_text("#verdict")
    assert ids(page) == ["1", "2", "0", "3"]  # gaps of 100, 33, 0 and 0
    choose(page, "system", "tuned")
    choose(page, "sort", "worst first")
    assert (ids(page)[0], outputs(page)) == ("2", ["tuned"] * 4)
    for label, expected in (("a", ["0", "1"]), ("1", ["2", "3"])):  # a kind, and a length
        page.locator("[name=slice]").select_option(label=label)
        assert sorted(ids(page)) == expected
    page.fill("[name=q]", "긴 메모")
    assert ids(page) == ["3"]


def test_the_address_keeps_the_view_and_back_restores_it(opened, small):
    page = opened(small)
    choose(page, "metric", "wer ↓ (word)")
    page.fill("[name=q]", "뜬다")
    page.reload()
    assert ids(page) == ["2"] and page.locator(".value").first.inner_text() == "100.0"
    page.go_back()
    page.go_back()
    assert [each.input_value() for each in page.locator("[name=metric]").all()] == ["0"] * 3
    assert page.locator("[data-metric='0']").is_visible() and len(ids(page)) == 4
    page.goto(page.url.partition("#")[0] + "#metric=9&page=x&slice=7.7&constructor=1")
    assert len(ids(page)) == 4


def test_each_slice_shows_its_own_n(opened):
    systems = {"short": ["가"] * 4, "mixed": ["가", "가 나 다", "가 나 다", "가 나 다"]}
    page = opened(koeval.evaluate(systems, metrics=["distinct1@word"]))
    row = page.locator("#slice-tables tr", has_text="mixed")
    assert row.locator(".under").all_inner_texts() == ["n = 1", "n = 3"]
    assert page.locator("#tradeoff").is_hidden()  # there is no metric of quality


def test_matches_are_marked_in_the_text_itself(opened):
    page = opened(koeval.evaluate(["😀 학교로 갔다"], ["학교에 왔다"], ["rouge1@content"]))
    assert page.locator(".prediction mark").all_inner_texts() == ["학교"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_finding_marks_its_words_and_its_evidence(opened, step):
    evidence = "올해 매출은 30억 원으로 늘었다."
    summaries = ["올해 매출은 50억 원으로 늘었다.", evidence]
    sources = [f"😀 회사가 실적을 발표했다. {evidence}"] * 2
    page = opened(
        koeval.evaluate(summaries, None, ["unsupported", "number_error"][::step], sources=sources)
    )
    assert "not an error rate" in page.inner_text("#faults")
    page.click("#faults a")
    assert ids(page) == ["0"]
    page.locator(".finding").press("Enter")  # the one finding of both checks
    quoted, words = page.locator("mark.chosen").all_inner_texts()
    assert quoted == evidence and "50억" in words


def test_a_saved_conversation_is_shown_up_to_each_reply(opened, tmp_path):
    said = ["안녕", "반가워요", "날씨는?", "맑아요</s>"]
    roles = ["user", "assistant"] * 2
    messages = [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]
    result = koeval.evaluate({"messages": [messages]}, metrics=["leftover"], turns="all")
    result.save(tmp_path / "result.json")
    page = opened(koeval.load(tmp_path / "result.json"))
    assert page.locator("article").first.locator(".passage").all_inner_texts() == said
    assert page.locator("article mark.flag").all_inner_texts() == ["</s>"]


def test_no_text_becomes_markup(opened):
    texts = [ATTACK, "가", "나", "다"]
    options = {"sources": texts, "ids": texts, "columns": {ATTACK: [ATTACK, ATTACK, "x", "x"]}}
    page = opened(koeval.compare({ATTACK: texts, "b": ["", *texts[1:]]}, texts, ["wer"], **options))
    page.fill("[name=q]", ATTACK)
    page.reload()
    assert page.evaluate("window.ran") is None and "<" not in page.url
    assert page.locator("img").count() == 0
    assert all(ATTACK in page.inner_text(part) for part in ("h1", "#verdict", "article"))


def test_nothing_is_cut_off_on_a_phone_or_on_paper(opened):
    names = [f"organisation/a-model-with-a-long-name-step-{n}00" for n in (10, 2, *range(3, 10))]
    metrics = ["wer", "cer", "per", "ter", "chrf", "rouge1@word", "rouge2@word", "distinct1@word"]
    systems = {name: ["긴 답변 " * 300, "가"] for name in names}
    page = opened(koeval.compare(systems, ["답변", "가"], metrics))
    assert page.locator("#steps figure").count() == len(metrics)
    assert page.locator("#scores tr th:first-child").nth(1).inner_text().endswith("step-200")
    cut = """selector => [...document.querySelectorAll(selector)]
        .filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)
        .length"""
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(cut, ".passage") == 0
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(cut, ".scroll") == 0


def test_the_keyboard_reaches_the_end(opened, small):
    page = opened(small)
    page.locator("[name=q]").focus()
    for _ in range(page.locator("#items :is(select, button, summary):visible").count() + 1):
        page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Signatures"


def fonts_that_draw(page, selector):
    """For each element, whether each font that draws its text is the one in the file."""
    page.evaluate("document.fonts.ready")
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    nodes = session.send("DOM.querySelectorAll", {"nodeId": root, "selector": selector})["nodeIds"]
    found = (session.send("CSS.getPlatformFontsForNode", {"nodeId": node}) for node in nodes)
    return [{f["isCustomFont"]: f["glyphCount"] for f in each["fonts"]} for each in found]


def test_the_font_in_the_file_draws_the_hangul_and_no_sign(opened):
    page = opened(koeval.evaluate(["똠방각하√↓"], ["가"], ["wer"], lang="ko"))
    headings = page.locator("h1, h2, h3:visible").all_inner_texts()
    drawn = [each[True] for each in fonts_that_draw(page, "h1, h2, h3") if each]
    assert drawn == [len(re.findall("[가-힣]", text)) for text in headings]
    assert fonts_that_draw(page, ".prediction span") == [{True: 4, False: 2}]


def test_search_takes_separate_words_puts_an_id_first_and_marks_its_hits(opened):
    texts = ["7시에 비가 많이 온다", "비가 그쳤다", "눈이 온다"]
    page = opened(koeval.evaluate(texts, ["가"] * 3, ["wer"], ids=["17", "70", "7"]))
    page.fill("[name=q]", "7")
    assert ids(page) == ["7", "17", "70"]
    page.fill("[name=q]", "온다  비가")
    assert ids(page) == ["17"]
    assert page.locator(".prediction mark.hit").all_inner_texts() == ["비가", "온다"]


def test_a_metric_without_row_values_says_that_it_cannot_sort(opened):
    page = opened(koeval.evaluate(["가", "나"], ["가", "다"], ["wer", "distinct1@word"]))
    assert page.is_enabled("[name=sort]") and page.is_hidden("#unsorted")
    choose(page, "metric", "distinct1 (word)")
    assert page.is_disabled("[name=sort]") and page.is_visible("#unsorted")


@pytest.mark.parametrize("loop", ["같은 말을 또 합니다. " * 3000, "네.\n" * 3000], ids=["a", "b"])
def test_a_looping_answer_is_folded_but_a_hit_in_it_shows(opened, loop):
    page = opened(koeval.evaluate([f"{loop}바늘 {loop}끝"], metrics=["repetition"]))
    page.set_viewport_size({"width": 390, "height": 800})
    page.fill("[name=q]", "바늘")
    assert page.locator("article").bounding_box()["height"] < 3 * 800
    assert page.is_visible(".prediction mark.hit")
    page.locator(".more").first.click()
    assert page.text_content(".prediction").endswith("끝")


def test_back_returns_from_a_section_and_a_shared_address_opens_at_its_rows(opened, small):
    page = opened(small)
    page.click("header a[href='#items']")
    page.go_back()
    page.wait_for_function("scrollY === 0 && document.getElementById('verdict')")
    choose(page, "system", "tuned")
    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    assert abs(page.locator("#items").bounding_box()["y"]) < 50


def test_a_printout_names_its_filter(opened, small):
    page = opened(small)
    choose(page, "system", "tuned")
    choose(page, "slice", "b")
    page.fill("[name=q]", "달")
    page.emulate_media(media="print")
    assert "search: 달 · system: tuned · kind: b" in page.inner_text("#filters")


def test_a_row_has_one_p_value_and_each_metric_its_own_explanation(opened):
    systems = {"a": ["비가 온다"] * 12, "b": ["눈이 온다"] * 12, "c": ["해"] * 12}
    page = opened(koeval.compare(systems, ["비가 온다"] * 12, ["rouge1", "rouge2"]))
    rows = page.locator("[data-metric='0'] tbody tr").all_inner_texts()
    assert [len(re.findall(r"\bp ", row)) for row in rows] == [0, 1, 1]
    about = dict(line.split(" ", 1) for line in page.locator(".about li").all_inner_texts())
    assert about["rouge1"] != about["rouge2"] and "particles" in about["capped"]


def test_many_warnings_leave_the_scores_on_the_first_screen_of_a_phone(opened):
    texts = ["", "가</s>", "**나**", "<think>음</think>다"]
    result = koeval.compare(
        {"a": texts, "b": texts[::-1]}, ["가", "", "나", "다"], ["rouge1", "wer"]
    )
    page = opened(result)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".warnings li").count() == len(result.warnings) > 3
    assert page.locator(".warnings li:visible").count() == 1
    assert page.locator("#scores table").first.bounding_box()["y"] < 800


def test_a_large_report_draws_one_page_of_items(opened):
    texts = [f"말{n} 끝" for n in range(10_000)]
    page = opened(koeval.evaluate(texts, texts, ["rouge1@word"], intervals=False))
    page.get_by_role("button", name="Next").last.press("Enter")
    page.keyboard.press("Enter")  # the focus is still on Next
    assert page.inner_text("#count").startswith("21–30 of 10,000")
    page.get_by_role("button", name="1000").first.click()
    assert ids(page) == [str(n) for n in range(9990, 10_000)]
