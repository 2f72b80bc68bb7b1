"""The HTML report and the page of `history`, in a real Chromium."""

import csv
import json
from pathlib import Path

import pytest
from harness import ROOT, SOME_CASES, echoed, from_ci_extra, said, tool, yes_no
from msgspec.structs import replace

import evalgate
from evalgate.judging import page_cases
from evalgate.model.reported.finding_changes import ListedFinding, ReviewStatus
from evalgate.model.reported.history import History, PastGate, PastRun, Trend
from evalgate.reports.history_page import render_history_page

pytestmark = pytest.mark.tool

PHONE = {"width": 375, "height": 667}
HOSTILE = "</script><!--<img src=x onerror=alert(1)> &amp; #a=b \x1b[2J\u202e ##[error]x\r\n::error::y \0"
FLIPPING = [{"id": "a", "input": "win a prize", "expected": True}, {"id": "b", "input": "hi", "expected": False}]
INVARIANCE = {"invariance": {"under": ["uppercase"], "max": "0%"}}


@pytest.fixture(scope="module")
def browser():
    with from_ci_extra("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium", "google-chrome"))


@pytest.fixture(scope="module")
def window(browser):
    """A window that a blank tab keeps open, since a new tab costs half as much as a new window."""
    context = browser.new_context()
    context.new_page()
    return context


@pytest.fixture
def opened(window, tmp_path):
    """Opens a page, which must raise no error or dialog, and ask for no other file."""
    events = []

    def open_page(html, viewport=None, color_scheme=None):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page = window.new_page()
        if viewport:
            page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: events.append(error))
        page.on("dialog", lambda dialog: events.append(dialog))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or events.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in window.pages[1:]:
        page.evaluate("localStorage.clear()")
        page.close()
    assert events == []


def html_of(cases, gates=SOME_CASES, detect=lambda case: case["say"], verbose=False, **keys):
    return evalgate.evaluate(detect, cases, gates, **keys).render("html", verbose=verbose)


def ids(page):
    return page.locator("#rows summary b").all_inner_texts()


def marked(page, kind):
    return "".join(page.locator(f"#rows .input mark.{kind}").all_text_contents())


def is_in_view(locator):
    """Says whether all of an element can be seen, in the window and in every box that scrolls."""
    return locator.evaluate(
        """(element) => new Promise((done) => requestAnimationFrame(() => setTimeout(() =>
            new IntersectionObserver(([seen]) => done(seen.intersectionRatio > 0.98)).observe(element))))"""
    )


def span(label, start, end):
    return {"label": label, "start": start, "end": end}


@pytest.fixture
def changed(box):
    """A rule that looked for `win` now looks for `free`."""
    texts = {"lost": ("win now", True), "gained": ("free gift", True), "old": ("cash", True), "quiet": ("hi", False)}
    texts |= {"late": ("x" * 300 + "\nI am free, I got out", False), "short": ("free time", False)}
    cases = [
        {"id": name, "input": text, "expected": expected, "tags": {"size": "long"} if name == "late" else {}}
        for name, (text, expected) in texts.items()
    ]
    gates = {"corpus_size": {"min": 1}, "recall": {"min": "90%"}, "broken_cases": {"max": 0}}
    box.project(cases, code="def detect(text):\n    return 'win' in text\n").report(output="before")
    box.project(cases, gates, "def detect(text):\n    return 'free' in text\n", known_failures={"old": "No rule yet."})
    return evalgate.run(workers=1, baseline="before").render("html")


def test_filters_search_and_history(opened, changed):
    page = opened(changed)
    counts = ["all 6", "failures 4", "broken 3", "fixed 1", "new 3", "known 1"]
    assert page.locator("#groups button").all_inner_texts() == counts and "--verbose" not in changed
    assert page.locator(".case.known b").all_inner_texts() == ["old"]
    page.click("text=Show the fixed cases")
    assert ids(page) == ["gained"]
    page.click("#groups >> text=broken")
    assert sorted(ids(page)) == ["late", "lost", "short"]
    page.select_option("#outcome", "false_alarm")
    for text, found in (("FREE", ["late", "short"]), ("expected", []), ("long", ["late"]), ("got", ["late"])):
        page.fill("#search", text)
        assert ids(page) == found
    page.click("#strata >> text=size=(none)")
    assert page.inner_text("#shown") == "5"
    for step in (page.go_back, page.reload):
        step()
        assert ids(page) == ["late"]
        assert (page.input_value("#search"), page.input_value("#outcome")) == ("got", "false_alarm")
    for cell, found in enumerate((["gained"], ["lost", "old"], ["late", "short"], ["quiet"])):
        page.locator("#confusion a").nth(cell).click()
        assert ids(page) == found


def test_print_has_the_text_the_filter_and_every_column(opened, changed):
    page = opened(changed, viewport={"width": 700, "height": 900})
    page.evaluate("addEventListener('beforeprint', () => { window.paper = printed.textContent })")
    page.pdf()
    paper = page.evaluate("paper")
    assert "Only failures are printed. 4 of 6" in paper and "I got out" in paper and "free gift" not in paper
    page.fill("#search", "gift")
    page.emulate_media(media="print")
    page.wait_for_selector("#printed .case")
    assert "Filter: search “gift”. 1 of 6" in page.inner_text("body") and "free gift" in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_the_first_screen_of_a_dark_phone(opened, changed):
    page = opened(changed, viewport=PHONE, color_scheme="dark")
    assert page.inner_text("#verdict").startswith("FAILED") and "recall, broken_cases" in page.inner_text("#verdict")
    assert "evalgate explain" in page.inner_text("#next") and is_in_view(page.locator("#next a"))
    assert page.locator(".gate .status").all_inner_texts()[:3] == ["FAIL", "FAIL", "PASS"]
    assert page.locator(".gate").nth(1).bounding_box()["y"] < PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert "more columns" in page.inner_text("#strata .more-sign:visible")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 28)"


def test_every_span_is_marked_by_code_points(opened):
    text = "😀😀 Ann Lee\r\nof New York, a b c d"
    expected = [span("PER", 3, 10), span("LOC", 15, 23), *(span("X", at, at + 1) for at in (25, 27, 29, 31))]
    cases = [{"id": "a", "input": text, "expected": expected}]
    page = opened(html_of(cases, detect=lambda _: [span("PER", 3, 10), span("ORG", 7, 18)]))
    page.click("summary")
    assert page.locator("#rows .line").all_text_contents() == text.split("\r\n")
    assert [marked(page, kind) for kind in ("matched", "missed", "false")] == ["Ann Lee", "New Yorkabcd", "Leeof New"]


@pytest.mark.parametrize(
    ("value", "expected", "answer", "missed", "false"),
    [
        ("one\ntwo\nthree", [{"label": "r", "line": 2}], [{"label": "r", "line": 3}], "two", "three"),
        (["in", "New", "York"], [span("LOC", 3, 11)], [span("LOC", 0, 2)], "New York", "in"),
        ("a b c", False, [span("x", 0, 1), span("x", 4, 5)], "", "ac"),
    ],
)
def test_lines_tokens_and_flags_are_marked(opened, value, expected, answer, missed, false):
    page = opened(html_of([{"id": "a", "input": value, "expected": expected}], detect=lambda _: answer))
    page.click("summary")
    assert (marked(page, "missed"), marked(page, "false")) == (missed, false)


def test_a_class_a_confusion_and_a_label_lead_to_their_cases(opened):
    pairs = {"a": ("cat", "cat"), "b": ("cat", "dog"), "c": ("owl", "cat"), "d": ("dog", "dog")}
    cases = [said(name, [expected], got) for name, (expected, got) in pairs.items()]
    for html in (html_of(cases, task="classification"), evalgate.render(echoed(cases, task="classification"), "html")):
        page = opened(html)
        page.locator("#classes .wrong a").last.click()
        assert ids(page) == ["c"]
        page.click("section:has(h2:text('Weakest classes')) a:text('cat')")
        assert ids(page)[:2] == ["b", "c"] and "d" not in ids(page)
    page = opened(html_of([said("a", ["x", "y"], ["x"]), said("b", [], ["y"]), said("c", ["x"], ["x"])]))
    page.click("section:has(h2:text-is('Labels')) a:text('y')")
    assert sorted(ids(page)) == ["a", "b"]


def test_the_curve_shows_the_gates_and_what_would_pass(opened, box):
    scores = [(0.9, True), (0.8, True), (0.4, True), (0.383, True), (0.3, False), (0.1, False)]
    cases = [said(f"c{at}", expected, [{"score": score}]) for at, (score, expected) in enumerate(scores)]
    gates = {"recall": {"min": "90%"}, "precision": {"min": "90%"}}
    report = box.project(cases, gates, detector={"python": "rules:detect", "threshold": 0.5}).report()
    page = opened(evalgate.render(report, "html"))
    assert page.locator("#curve .limit").count() == 2
    assert "0.383" in page.locator("#curve .pass text").all_text_contents()
    assert page.text_content("#curve .now.fail text") == "now 0.5"
    corner = page.locator("#curve .passing").bounding_box()["x"]
    now, passing = (page.locator(f"#curve .{each} circle").first.bounding_box()["x"] for each in ("now", "pass"))
    assert now < corner < passing


def test_ten_thousand_failures_fit_in_3_mb(opened):
    cases = [{"id": f"message-{at}", "input": f"{at} " + "word " * 30, "expected": at % 20 > 0} for at in range(10_000)]
    html = html_of(cases, detect=lambda text: int(text.split()[0]) % 20 == 0)
    assert len(html.encode()) < 3_000_000
    page = opened(html)
    page.select_option("#outcome", "false_alarm")
    assert (page.inner_text("#shown"), len(ids(page))) == ("500", 200)
    page.click("#more")
    assert len(set(ids(page))) == 400


@pytest.mark.parametrize(("limit", "value"), [("MOST_TO_REVIEW", 10), ("MOST_CHARACTERS", 300)])
def test_a_limit_keeps_every_kind_and_is_stated(opened, monkeypatch, limit, value):
    monkeypatch.setattr(page_cases, limit, value)
    cases = yes_no(misses=50, alarms=2)
    page = opened(html_of(cases))
    assert {"alarm0", "alarm1"} < set(ids(page))
    assert f"missed by the detector, {len(ids(page)) - 2} of 50. With --verbose" in page.inner_text("#limits")
    page = opened(html_of(cases, verbose=True))
    assert (len(ids(page)), page.inner_text("#limits")) == (52, "")


def test_a_limit_on_a_run_without_failures_counts_only_cases(opened, monkeypatch):
    monkeypatch.setattr(page_cases, "_SMALL_PAGE_CASES", 3)
    assert "holds 3 of 9 cases," in opened(html_of(yes_no(hits=9))).inner_text("#limits")


def test_a_cut_input_is_stated(opened, monkeypatch):
    monkeypatch.setattr(page_cases, "LONGEST_INPUT", 4)
    page = opened(html_of([{"id": "a", "input": "0123456789", "expected": True}], detect=lambda _: False))
    page.click("summary")
    assert "The last 6 characters are left out" in page.inner_text("#rows") and "too long" in page.inner_text("#limits")


def test_long_tables_need_no_verbose_and_the_json_does_not_grow():
    run = evalgate.evaluate(lambda case: [], [said(f"c{at}", [f"l{at}", "x"], []) for at in range(400)], SOME_CASES)
    assert "--verbose" not in run.render("html") and "And 101 more" in run.render("html")
    assert "review" not in json.loads(run.render("json"))["cases"][0]


def test_text_stays_text(opened):
    cases = [
        {"id": HOSTILE, "input": HOSTILE, "expected": [span(HOSTILE, 0, 30)], "note": HOSTILE, "tags": {"t": HOSTILE}},
        {"id": "other", "input": "", "expected": []},
    ]
    page = opened(html_of(cases, {HOSTILE: {"metric": "recall", "min": "9%"}}, lambda _: []), viewport=PHONE)
    page.locator("#strata a", has_text="onerror").click()
    page.click("summary")
    assert marked(page, "missed") == HOSTILE[:30] and "\u202e" not in page.inner_text("body")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_run_of_the_first_release_as_a_plain_report(opened):
    page = opened(evalgate.render(evalgate.analyze(ROOT / "tests/saved/format-1"), "html"))
    dot, threshold = (page.locator(f".gate {part}").first.bounding_box()["x"] for part in ("circle", ".threshold"))
    assert page.inner_text("#verdict").startswith("PASS") and dot > threshold
    page.select_option("#outcome", "error")
    assert ids(page) == ["crash"] and "--verbose" not in page.content()


def test_a_binary_file_is_described_and_its_description_is_not_searched(opened, box):
    box.put("files/positive/a.bin", b"\xff\x00\xfe")
    box.project(code="def detect(data):\n    return False\n", corpus={"path": "files", "layout": "files"})
    page = opened(evalgate.run(workers=1).render("html"))
    page.click("summary")
    assert page.inner_text(".input") == "(a binary file of 3 bytes)"
    page.fill("#search", "bytes")
    assert ids(page) == []


def test_a_ranking_has_its_own_outcomes(opened):
    cases = [said("low", ["a"], ["b", "a"]), said("none", ["a"], ["b"]), said("top", ["a"], ["a"])]
    page = opened(html_of(cases, {"mrr": {"min": "90%"}}))
    page.select_option("#outcome", "ranked_lower")
    assert ids(page) == ["low"]


def test_a_gate_on_coverage_leads_to_the_uncovered_characters(opened):
    text = "word " * 2000 + "Ann Lee Smith"
    cases = [
        {"id": "part", "input": text, "expected": [span("PER", 10_000, 10_013)]},
        {"id": "whole", "input": "Bob", "expected": [span("PER", 0, 3)]},
    ]

    def detect(text):
        return [span("PER", max(0, text.find("Ann")), max(0, text.find("Ann")) + 3)]

    html = html_of(cases, {"cover_recall": {"min": "100%"}}, detect, scoring={"match": "overlap"})
    page = opened(html, viewport=PHONE)
    page.click(".gate.fail a")
    assert ids(page) == ["part"] and page.inner_text(".case.fail .status") == "not fully covered"
    page.click("summary")
    assert marked(page, "uncovered") == "Lee Smith" and is_in_view(page.locator(".input mark.uncovered"))


def test_a_flipped_case_is_not_shown_as_correct(opened):
    page = opened(html_of(FLIPPING, INVARIANCE, lambda text: "win" in text))
    page.click("#next a")
    assert ids(page) == ["a"] and page.inner_text(".case.fail .status") == "flipped"
    page.click("summary")
    assert "upper" in page.inner_text(".flip")


def test_a_phone_shows_the_figures_that_miss_a_gate_and_confusions_in_pairs(opened):
    card, fee, cash = (f"{name}_payment_was_not_recognised_by_the_customer" for name in ("card", "fee", "cash"))
    answers = [(card, fee, "de"), (card, fee, "de"), (fee, card, "fr"), (cash, cash, "en"), (fee, fee, "fr")]
    cases = [
        said(f"c{at}", [expected], got) | {"tags": {"language": language * 20}}
        for at, (expected, got, language) in enumerate(answers)
    ]
    gates = {"accuracy": {"min": "90%", "each": "language"}, "f1": {"min": "90%", "each": "label"}}
    page = opened(html_of(cases, gates, task="classification"), viewport=PHONE)
    assert page.locator("#strata tr:has(.misses) a").all_inner_texts() == [
        f"language={'de' * 20}",
        f"language={'fr' * 20}",
    ]
    assert page.locator("section:has(h2:text('Weakest classes')) tr:has(.misses) a").all_inner_texts() == [card, fee]
    assert page.locator("#pairs td.r").all_inner_texts() == ["3"]
    for box in (cell.bounding_box() for cell in page.locator(".misses, #pairs td").all()):
        assert box["x"] + box["width"] <= PHONE["width"]
    page.locator("#pairs a").first.click()
    assert sorted(ids(page)) == ["c0", "c1", "c2"]
    page.locator("#pairs a").last.click()
    assert ids(page) == ["c2"]


def test_slices_are_sorted_by_the_gate_that_failed(opened):
    answers = [(True, True, "noisy"), (False, True, "noisy"), (True, True, "shy"), (True, False, "shy")]
    cases = [said(f"c{at}", *pair) | {"tags": {"t": tag}} for at, (*pair, tag) in enumerate(answers)]
    for first, passing, failing in (("t=noisy", "recall", "precision"), ("t=shy", "precision", "recall")):
        page = opened(html_of(cases, {passing: {"min": "10%"}, failing: {"min": "90%"}}))
        assert page.locator("#strata a").first.inner_text() == first == page.inner_text("#strata tr:has(.misses) a")
        assert page.locator("#strata .misses").all_inner_texts() == ["50.0%"]


def test_focus_back_search_and_the_filter_for_false_positives(opened):
    cases = [said("mixed", ["x"], ["x", "y"]), said("alarm", [], ["y"]), said("lost", ["x"], [])]
    cases += [said(f"fine-{at}", ["x"], ["x"]) for at in range(300)]
    page = opened(html_of(cases))
    page.click("#more")
    row, link = page.locator("summary").nth(250), page.locator("section:has(h2:text-is('Labels')) a:text('y')")
    row.click()
    page.wait_for_selector("[open] .body")
    link.focus()
    where = (
        "[scrollY, list.scrollTop, document.activeElement.textContent, document.querySelector('[open] b')?.textContent]"
    )
    before = page.evaluate(where)
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "cases" and sorted(ids(page)) == ["alarm", "mixed"]
    page.go_back()
    assert page.evaluate(where) == before and all(before)
    page.select_option("#outcome", "false_alarm")
    assert sorted(ids(page)) == ["alarm", "mixed"]
    page.click("#clear")
    page.fill("#search", "  299   FINE ")
    assert ids(page) == ["fine-299"]


@pytest.mark.parametrize("redact", [False, True])
def test_a_flipped_case_shows_its_changed_input_unless_redacted(opened, box, redact):
    box.project(FLIPPING, INVARIANCE, "def detect(text):\n    return 'win' in text\n", redact=redact)
    html = evalgate.run(workers=1).render("html")
    page = opened(html)
    page.click(".gate.fail a")
    page.click("summary")
    assert page.locator(".flip .input").all_inner_texts() == ([] if redact else ["WIN A PRIZE"])
    assert ("prize" in html.lower()) is not redact


def test_no_limit_removes_a_case_that_a_gate_names(opened, monkeypatch):
    monkeypatch.setattr(page_cases, "MOST_TO_REVIEW", 3)
    page = opened(html_of(yes_no(misses=20, alarms=20), {"recall": {"min": "90%"}}))
    page.click(".gate.fail a")
    assert len(ids(page)) == 20


def to_review(*texts):
    queue = [
        ListedFinding(
            f"f{n}",
            text,
            text,
            2,
            text,
            "added",
            context=[(1, "above"), (2, text), (3, "x" * 300)],
            message=f"Says {text}",
        )
        for n, text in enumerate(texts)
    ]
    review = ReviewStatus(len(queue), 0, 0, 0, queue)
    return evalgate.render(replace(echoed(yes_no(hits=2, misses=1)), review=review), "html")


def saved_verdicts(page):
    with page.expect_download() as download:
        page.click("#review-save")
    path = Path(download.value.suggested_filename).resolve()
    download.value.save_as(path)
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_review_by_keys_and_clicks_survives_a_reload(opened, box):
    page = opened(to_review("=1+1", HOSTILE, ' @a,"b"', "last"), viewport=PHONE)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.keyboard.press("y")
    page.fill("#search", "")
    page.keyboard.press("n")
    assert page.inner_text("#review-count").startswith("0 of 4") and page.is_disabled("#review-save")
    page.click("#review-start")
    assert is_in_view(page.locator("#review .pointed")) and is_in_view(page.locator("[data-key=b]"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for key in ("Control+y", "y", "y", "b"):
        page.keyboard.press(key)
    assert "</script><!--<img" in page.inner_text("#review .pointed")
    assert "Says " + HOSTILE[:18] in page.inner_text("#review")
    page.fill("#review-reason", "-not so")
    page.click("[data-key=n]")
    page.reload()
    assert page.inner_text("#review-count") == "2 of 4 marked: 1 true, 1 false"
    page.click("[data-key=y]")
    for key in "sy":
        page.keyboard.press(key)
    assert "skipped 1" in page.inner_text("#review-finding")
    rows = saved_verdicts(page)
    assert list(rows[0]) == ["finding", "case", "label", "line", "text", "change", "verdict", "reason"]
    assert [(row["finding"], row["verdict"], row["reason"]) for row in rows] == [
        ("f0", "true", ""),
        ("f1", "false", "'-not so"),
        ("f2", "true", ""),
    ]
    assert (rows[0]["text"], rows[2]["case"]) == ("'=1+1", '\' @a,"b"') and "\x1b" not in rows[1]["text"]


def test_a_review_without_storage_says_so_and_still_saves(opened, box):
    page = opened(to_review("one"))
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    page.click("[data-key=n]")
    assert page.is_visible("#review-unkept") and saved_verdicts(page)[0]["verdict"] == "false"


@pytest.mark.slow
def test_the_csv_of_a_review_in_the_page_imports(opened, box):
    cases = [{"id": "quiet.py", "input": "pass\n"}]
    cases += [{"id": "-a.py", "input": "x = 1\n=load(one)\nexec(two)\nload(three)\n"}]
    gates = {name: {"max": 0} for name in ("unreviewed_changes", "new_false_findings", "lost_findings")}

    def finding(word, gates):
        found = f"[{{'label': {word!r}, 'line': n}} for n, x in enumerate(text.splitlines(), 1) if {word!r} in x]"
        code = f"def detect(text):\n    return {found}\n"
        box.project(cases, gates, code, corpus={"path": "cases.jsonl", "unlabelled": True})

    finding("exec", {"errors": {"max": 0}})
    box.report(output="old")
    finding("load", gates)
    page = opened(evalgate.run(workers=1, baseline="old", output="new").render("html"))
    assert ids(page) == ["-a.py", "quiet.py"] and "expected" not in page.inner_text("#rows")
    page.click("#review-start")
    assert "x = 1" in page.inner_text("#review .input")
    for _ in range(3):
        page.keyboard.press("n" if "three" in page.inner_text("#review .pointed") else "y")
    assert len(saved_verdicts(page)) == 3
    assert box.cli("review", "new", "--import", "verdicts.csv", "--by", "me").returncode == 0
    judged = json.loads(box.cli("report", "new", "--spec", "gates.yaml", "--format", "json").stdout)
    assert [gate["value"] for gate in judged["gates"] if gate["name"] in gates] == [0, 1, 1]


def test_the_history_has_a_chart_with_its_threshold_for_each_gate(opened):
    names, runs = ["recall", HOSTILE], []
    for value, status in ((0.9, "pass"), (0.6, "fail")):
        gates = dict.fromkeys(names, PastGate(status=status, value=value, min=0.8, scale="rate"))
        origin = {"commit": status * 10, "subject": HOSTILE, "started": "2026-01-02T03:04:05Z"}
        runs.append(PastRun(folder="", state=status, gates=gates, **origin))
    ends = {"first": 0.9, "last": 0.6, "failing_since": runs[1].commit, "failing_run": runs[1]}
    trends = [Trend(spec=HOSTILE, gate=name, direction="worse", runs=[0, 1], **ends) for name in names]
    page = opened(render_history_page(History(runs, {}, trends)), viewport=PHONE)
    assert page.locator(".chart").count() == 2
    for chart in page.locator(".chart").all():
        passed, limit, failed = (chart.locator(part).bounding_box() for part in (".pass", ".limit", ".fail"))
        assert passed["y"] < limit["y"] < failed["y"] and limit["width"] > PHONE["width"] / 2
        assert chart.locator(".limit").evaluate("line => getComputedStyle(line).stroke") != "none"
    assert page.locator("img").count() == 0 and "<img src=x" in page.locator("h3").last.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator(".past tbody tr").first.bounding_box()["height"] < 45
