"""The report, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import koeval

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
ATTACK = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    page = browser.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda each: each.url.startswith(("file:", "data:")) or faults.append(each))

    def open_report(result):
        result.save(path := tmp_path / "report.html")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def column(page, number):
    return page.locator(f"#row-table tbody td:nth-child({number})").all_inner_texts()


def test_rows_sort_and_search(opened):
    systems = {"base": ["비가 온다", "해", "달"], "tuned": ["비가 온다", "눈이 온다", "달 뜬다"]}
    page = opened(koeval.compare(systems, ["비가 온다", "눈이 온다", "달"], ["rouge1@word", "wer"]))
    assert column(page, 5)[:3] == ["+100.0", "-33.3", "0.0"]
    page.get_by_role("columnheader", name="rouge1@word").click()
    assert column(page, 4) == ["0.0", "66.7", *["100.0"] * 4]
    page.fill("#search", "뜬다")
    assert (column(page, 1), column(page, 2)) == (["2"], ["tuned"])
    page.select_option("#rows select.metric", "1")
    assert column(page, 4) == ["100.0"]


def test_matches_are_marked_in_the_text_itself(opened):
    page = opened(koeval.evaluate(["😀 학교로 갔다"], ["학교에 왔다"], ["rouge1@content"]))
    assert page.locator("#row-table .line:first-child mark").all_inner_texts() == ["학교"]


def test_a_flag_marks_the_offending_words(opened):
    page = opened(koeval.evaluate(["좋아요</s>", "네"], metrics=["leftover"]))
    page.select_option("#flag", "0")
    assert column(page, 1) == ["0"]
    assert page.locator("#row-table mark.flag").all_inner_texts() == ["</s>"]


def test_no_text_becomes_markup(opened):
    texts = [ATTACK, "가", "나", "다"]
    options = {"sources": texts, "ids": texts, "columns": {ATTACK: [ATTACK, ATTACK, "x", "x"]}}
    page = opened(koeval.compare({ATTACK: texts, "b": ["", *texts[1:]]}, texts, ["wer"], **options))
    assert page.evaluate("window.ran") is None
    assert page.locator("img[src=x]").count() == 0
    assert ATTACK in page.inner_text("h1") and ATTACK in page.inner_text("#row-table")


def test_hangul_has_a_font_in_the_file(opened):
    page = opened(koeval.evaluate(["똠방각하"], ["가"], ["wer"]))
    loaded = "document.fonts.load('12px \"koeval Hangul\"', '똠').then(f => f.map(x => x.status))"
    assert page.evaluate(loaded) == ["loaded"]


def test_a_large_report_draws_one_page_of_rows(opened):
    texts = [f"말{n} 끝" for n in range(20_000)]
    page = opened(koeval.evaluate(texts, texts, ["rouge1@word"], intervals=False))
    page.click("#next")
    assert page.inner_text("#count") == "26–50 of 20000"
    assert column(page, 1) == [str(n) for n in range(25, 50)]
