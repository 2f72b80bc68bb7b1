"""Reads JUnit XML by its test cases. Its counts may be missing or wrong, so they can only lower a result."""

import re
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from evalgate.model.run_records import TestOutcome
from evalgate.support import limits

_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_FAILURES = {"failure", "error", "rerunFailure", "rerunError"}
_FAILED_TRIES = {"flakyFailure", "flakyError", "rerun"}


class UnreadableJUnit(ValueError):
    """A JUnit file is missing or cannot be read. The message becomes the reason why the gate fails."""


def read_junit(path: Path) -> list[TestOutcome]:
    """Returns the outcome of each test in a JUnit file, sorted."""
    if not path.is_file():
        raise UnreadableJUnit("it wrote no JUnit file")
    if path.stat().st_size > limits.JUNIT_BYTES:
        raise UnreadableJUnit(f"its JUnit file is larger than the limit of {limits.size(limits.JUNIT_BYTES)}")
    try:
        return sorted(_outcomes(ElementTree.parse(path).getroot(), []))
    except (ElementTree.ParseError, RecursionError, LookupError, ValueError) as error:
        raise UnreadableJUnit(f"its JUnit file is not valid XML ({error})") from None


def _outcomes(suite: ElementTree.Element, nesting: list[str]) -> list[TestOutcome]:
    title = suite.get("name", "(suite)")
    own = [_of_tries([_outcome(case, nesting) for case in tries]) for tries in _tries_by_test(suite)]
    nested = []
    for element in suite:
        if element.tag in ("testsuite", "testsuites"):
            nested += _outcomes(element, [*nesting, element.get("name", "")])
    # node counts a suite within a suite as one test, so only the root's count covers what is nested.
    if suite.tag == "testsuites":
        outcomes = _within_count(own + nested, _count(suite))
    else:
        outcomes = _within_count(own, _count(suite)) + nested
    outcomes += [
        TestOutcome(title, "(outside any test)", "failed") for each in suite if each.tag in ("error", "failure")
    ]
    if any(suite.get(count, "0") != "0" for count in ("failures", "errors")) and not (
        suite.findall(".//failure") or suite.findall(".//error")
    ):
        outcomes.append(TestOutcome(title, "(counted as failed, but not listed)", "failed"))
    return outcomes


def _count(suite: ElementTree.Element) -> int | None:
    count = suite.get("tests", "").strip()
    return int(count) if count.isdecimal() else None


def _tries_by_test(suite: ElementTree.Element) -> list[list[ElementTree.Element]]:
    """Groups test cases of one name as tries of one test, unless the file shows them to be different tests."""
    cases = suite.findall("testcase")
    by_name: dict[tuple[str | None, ...], list[ElementTree.Element]] = {}
    for case in cases:
        by_name.setdefault(tuple(map(case.get, ("classname", "name", "file", "line"))), []).append(case)
    # pytest's names are unique, and its count may include subtests that it does not list.
    counts_each = (_count(suite) or 0) >= len(cases) and suite.get("name") != "pytest"
    tests = []
    for (owner, name, *_), alike in by_name.items():
        is_node, is_jest = suite.tag == "testsuites" and owner == "test", owner == name
        is_rerun = any(case.find("rerun") is not None for case in alike)
        are_different_tests = (counts_each or is_node or is_jest) and not is_rerun
        tests += [[case] for case in alike] if are_different_tests else [alike]
    return tests


def _of_tries(tries: list[TestOutcome]) -> TestOutcome:
    """Returns a test's outcome from those of its tries. pytest-rerunfailures writes a failed try as a pass."""
    if failed := [each for each in tries if each.status == "failed"]:
        return failed[0]
    return tries[-1]._replace(status="flaky") if len(tries) > 1 and tries[-1].status == "passed" else tries[-1]


def _within_count(outcomes: list[TestOutcome], count: int | None) -> list[TestOutcome]:
    """Marks as skipped the passing cases beyond the file's own count.

    Jest writes a todo as a passing case that it does not count, and the file does not say which one it is.
    """
    excess = 0 if count is None else len(outcomes) - count
    kept = []
    for outcome in reversed(outcomes):
        is_uncounted = excess > 0 and outcome.status == "passed"
        if is_uncounted:
            excess -= 1
        kept.append(outcome._replace(status="skipped") if is_uncounted else outcome)
    return kept[::-1]


def _outcome(case: ElementTree.Element, nesting: list[str]) -> TestOutcome:
    name, owner = case.get("name", ""), case.get("classname", "")
    kinds = {child.tag for child in case}
    is_todo = case.find("skipped[@type='todo']") is not None
    # node lists a file that holds no test as one passing test.
    is_empty_file = owner == "test" and bool(_SCRIPT.fullmatch(name))
    status: Literal["passed", "failed", "skipped", "flaky"]
    if kinds & _FAILURES and not is_todo:
        status = "failed"
    elif "skipped" in kinds or is_empty_file or case.get("status") == "notrun":
        status = "skipped"
    else:
        status = "flaky" if kinds & _FAILED_TRIES else "passed"
    # pytest gives a file only as the start of a dotted class name.
    module = re.sub(r"(\.Test\w*)+$", "", owner)
    if owner == "test":
        name = " > ".join([*nesting, name])
    elif module != owner:
        name = f"{owner[len(module) + 1 :]}.{name}"
    return TestOutcome(case.get("file") or module or name, name, status)
