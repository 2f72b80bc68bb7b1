"""Reads JUnit XML by its test cases, since the counts in it are missing or wrong."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from evalgate.model.saved import TestOutcome
from evalgate.support import limits

_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")


class UnreadableJUnit(ValueError):
    pass


def read_junit(path: Path) -> list[TestOutcome]:
    if not path.is_file():
        raise UnreadableJUnit("it wrote no JUnit file")
    if path.stat().st_size > limits.JUNIT_BYTES:
        raise UnreadableJUnit(f"its JUnit file is larger than the limit of {limits.size(limits.JUNIT_BYTES)}")
    try:
        return sorted(_outcomes(ElementTree.parse(path).getroot(), []))
    except (ElementTree.ParseError, RecursionError, LookupError, ValueError) as error:
        raise UnreadableJUnit(f"its JUnit file is not valid XML ({error})") from None


def _outcomes(suite: ElementTree.Element, nesting: list[str]) -> Iterator[TestOutcome]:
    failed_names = set()
    for element in suite:
        if element.tag in ("testsuite", "testsuites"):
            yield from _outcomes(element, [*nesting, element.get("name", "")])
        elif element.tag in ("error", "failure"):
            yield TestOutcome(suite.get("name", "(suite)"), "(outside any test)", "failed")
        elif element.tag == "testcase":
            outcome = _outcome(element, nesting)
            # pytest writes a failure and then a teardown error of one test as two cases.
            if outcome not in failed_names:
                yield outcome
            if outcome.status == "failed":
                failed_names.add(outcome)
    if any(suite.get(count, "0") != "0" for count in ("failures", "errors")) and not (
        suite.findall(".//failure") or suite.findall(".//error")
    ):
        yield TestOutcome(suite.get("name", "(suite)"), "(counted as failed, but not listed)", "failed")


def _outcome(case: ElementTree.Element, nesting: list[str]) -> TestOutcome:
    name, owner = case.get("name", ""), case.get("classname", "")
    kinds = {child.tag for child in case}
    is_todo = case.find("skipped[@type='todo']") is not None
    # node lists a file that holds no test as one passing test.
    is_empty_file = owner == "test" and bool(_SCRIPT.fullmatch(name))
    status: Literal["passed", "failed", "skipped"]
    if kinds & {"failure", "error"} and not is_todo:
        status = "failed"
    else:
        status = "skipped" if "skipped" in kinds or is_empty_file or case.get("status") == "notrun" else "passed"
    # pytest gives a file only as the start of a dotted class name.
    module = re.sub(r"(\.Test\w*)+$", "", owner)
    if owner == "test":
        name = " > ".join([*nesting, name])
    elif module != owner:
        name = f"{owner[len(module) + 1 :]}.{name}"
    return TestOutcome(case.get("file") or module or name, name, status)
