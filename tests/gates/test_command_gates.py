import sys

import pytest
from harness import gate, tool, yes_no

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "suite", "--junitxml={junit}"]


def judged(box, command, **settings):
    report = box.project(yes_no(hits=1), {"g": {"command": command, **settings}}).report(only=["g"])
    return gate(report, "g"), report


@pytest.mark.slow
def test_a_real_suite_is_counted_by_module(box):
    box.put("suite/test_a.py", "import pytest\nclass TestX:\n    def test_1(self): ...\ndef test_2(): pytest.skip()\n")
    box.put("suite/test_b.py", "def test_1(): ...\n")
    result, report = judged(box, PYTEST, runs=2, min_tests=2)
    assert (result.status, result.detail) == ("pass", "2 of 3 tests passed in 2 modules, 1 skipped, the same in 2 runs")
    assert [(each.module, each.passed, each.skipped) for each in report.tests] == [
        ("suite.test_a", 1, 1),
        ("suite.test_b", 1, 0),
    ]
    assert judged(box, PYTEST, min_tests=3)[0].detail == "2 tests passed, needs 3"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "detail"),
    [
        ("def test_1(): pytest.skip()", "0 tests passed"),
        ("def test_1(): assert 0", "1 of 1 test failed: test_1"),
        ("@pytest.mark.parametrize('x', [os.getpid()])\ndef test_1(x): ...", "run 2 differs from run 1 in test_1["),
        ("def test_1(): os._exit(0)", "it wrote no JUnit file"),
    ],
)
def test_a_suite_that_proves_nothing_fails(box, suite, detail):
    box.put("suite/test_a.py", f"import os, pytest\n{suite}\n")
    result, _ = judged(box, PYTEST, runs=2)
    assert result.status == "fail" and detail in result.detail


@pytest.mark.tool
def test_node_with_a_file_that_holds_no_test_fails(box):
    box.put("a.test.js", "")
    command = [tool("node"), "--test", "--test-reporter=junit", "--test-reporter-destination={junit}", "a.test.js"]
    assert judged(box, command)[0].status == "fail"
    box.put("a.test.js", "require('node:test')('adds', () => {})")
    assert judged(box, command)[0].value == 1


@pytest.mark.parametrize(
    ("xml", "code"),
    [
        ('<testsuite><testcase name="a"/></testsuite>', 1),
        ('<testsuite errors="1"><testcase name="a"/></testsuite>', 0),
        ('<testsuites><testsuite><testcase name="a"/><error/></testsuite></testsuites>', 0),
        ('<testsuite><testcase name="a"/>', 0),
    ],
)
def test_both_the_exit_code_and_the_file_must_be_good(box, xml, code):
    command = box.program("t.py", f"import sys\nopen(sys.argv[1], 'w').write({xml!r})\nsys.exit({code})")
    assert judged(box, [*command, "{junit}"])[0].status == "fail"


def test_a_failed_command_shows_the_end_of_its_output(box):
    command = box.program("lint.py", "import sys\nprint('x\\n' * 99999, flush=True)\nsys.exit('a.py:3: unused')")
    result, report = judged(box, command)
    assert result.detail == "exited with code 1" and result.output.endswith("x\na.py:3: unused")
    assert report.counts.cases == 0, "--only with a command needs no detector"


@pytest.mark.slow
def test_a_command_that_hangs_or_is_missing_fails(box):
    assert judged(box, "sleep 99", timeout=0.3)[0].detail == "timed out after 0.3 s"
    assert "could not start 'no-such-linter'" in judged(box, "no-such-linter")[0].detail


@pytest.mark.parametrize("arguments", ["-m mistyped", "-c 1/0"])
def test_a_crash_that_a_shell_hides_fails(box, arguments):
    assert judged(box, ["sh", "-c", f"'{sys.executable}' {arguments} | cat"])[0].status == "fail"


def judged_xml(box, xml, **settings):
    command = box.program("t.py", f"import sys\nopen(sys.argv[1], 'w').write({xml!r})")
    return judged(box, [*command, "{junit}"], **settings)[0]


def case(inside="", name="t", owner="a"):
    return f'<testcase classname="{owner}" name="{name}">{inside}</testcase>'


@pytest.mark.parametrize(
    "xml",
    [
        f'<testsuite tests="1">{case() * 3}</testsuite>',
        f'<testsuite name="pytest" tests="5">{case() * 3}</testsuite>',
        f'<testsuite tests="2">{case("<rerun/>")}{case()}</testsuite>',
        f'<testsuite tests="1">{case("<flakyFailure/>")}</testsuite>',
        f"<testsuite>{case('<flakyError/>')}</testsuite>",
    ],
)
def test_a_flaky_test_is_one_test_is_named_and_fails_runs(box, xml):
    once, twice = judged_xml(box, xml), judged_xml(box, xml, runs=2)
    assert (once.status, once.value, twice.status) == ("pass", 1, "fail")
    assert once.detail.endswith("only on a retry: t") and twice.detail.endswith("only on a retry: t")


@pytest.mark.parametrize(
    ("xml", "status", "passed"),
    [
        (f'<testsuite tests="2">{case() * 2}</testsuite>', "pass", 2),
        (f"<testsuites>{case(owner='test') * 2}</testsuites>", "pass", 2),
        (f'<testsuite tests="1">{case("<failure/>")}{case()}</testsuite>', "fail", 0),
        (f'<testsuite tests="0">{case()}</testsuite>', "fail", 0),
        (f'<testsuite tests="1">{case("<skipped/>")}{case(name="todo")}</testsuite>', "fail", 0),
        (f'<testsuite tests="2">{case(owner="t") * 2}{case(name="todo", owner="todo")}</testsuite>', "pass", 2),
    ],
    ids=["vitest-twins", "node-twins", "failed-twin", "todo", "todo-and-skipped", "jest-twins-and-todo"],
)
def test_twins_and_todos_are_counted_as_the_runner_counts_them(box, xml, status, passed):
    result = judged_xml(box, xml, runs=2)
    assert (result.status, result.value) == (status, passed)
