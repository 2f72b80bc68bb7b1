"""The manual's examples are run as written, and its links lead somewhere."""

import re

import manual
import pytest
from harness import ROOT, search_path, tool

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md"), ROOT / "tools/README.md"]


def name_of(page):
    return str(page.relative_to(ROOT))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


def anchors_of(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("page", manual.pages(), ids=name_of)
def test_a_page_shows_what_its_commands_print(page, monkeypatch):
    monkeypatch.setattr(manual, "SEARCH_PATH", search_path())
    for program in manual.needs(page):
        tool(program)
    assert manual.refreshed(page) == page.read_text("utf-8"), f"run: python tools/manual.py {name_of(page)}"


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("README.md", ["FAILED", "PASSED"]),
        ("docs/tutorial.md", ["FAILED", "PASSED", "FAILED"]),
        ("docs/guides/scanners.md", ["FAILED"]),
        ("docs/guides/spans.md", ["FAILED"]),
        ("docs/guides/classifiers.md", ["FAILED"]),
        ("docs/guides/programs.md", ["PASSED", "PASSED", "FAILED"]),
    ],
)
def test_a_page_shows_the_verdicts_that_its_prose_describes(name, verdicts):
    # Refreshing a page would otherwise write a wrong verdict, a warning or an error into it unnoticed.
    shown = "".join(re.findall(r"(?ms)^```console$.*?^```$", (ROOT / name).read_text("utf-8")))
    assert re.findall(r"(?m)^(PASSED|FAILED)\b", shown) == verdicts
    assert re.findall(r"(?mi)^\s*(?:evalgate: )?(?:warning|error) ?[:\[(].*", shown) == []


@pytest.mark.parametrize("page", sorted(PAGES), ids=name_of)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
