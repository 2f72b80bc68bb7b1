"""A scan of real code: the template for a diff, and many files of one name."""

import pytest
from harness import codes

from evalgate.commands.init import init

pytestmark = pytest.mark.slow


def test_the_diff_template_passes_and_shows_the_change_that_it_suggests(box):
    init(box / ".", "diff")
    report = box.report()
    assert report.passed and not codes(report)
    box.commit()
    box.put("scanner.py", (box / "scanner.py").read_text().replace('CALLS = ["eval"', 'CALLS = ["input", "eval"'))
    report = box.report(baseline_ref="HEAD")
    assert report.passed and [(found.case, found.line) for found in report.finding_changes.added] == [
        ("code/console.py", 2)
    ]


def test_files_of_one_name_keep_their_own_findings(box):
    init(box / ".", "diff")
    for number in range(120):
        box.put(f"code/p{number}/__init__.py", "")
    box.commit()
    box.put("code/p7/__init__.py", "\ninput()\n")
    box.put(
        "scanner.py",
        (box / "scanner.py").read_text().replace('CALLS = ["eval", "exec"', 'CALLS = ["eval", "exec", "input"'),
    )
    added = box.report(baseline_ref="HEAD").finding_changes.added
    assert {(found.case, found.line) for found in added} == {("code/console.py", 2), ("code/p7/__init__.py", 2)}
