"""Other tests run commands in forks, which have every module imported. Here each command must import its own."""

import pytest
from harness import yes_no

from evalgate import run
from evalgate.cli.commands import evalgate

pytestmark = [pytest.mark.slow, pytest.mark.fresh]

# The arguments of each command, and its exit code.
CALLS = {
    "accept": (["reports/a", "miss0", "--reason", "later"], 0),
    "check": ([], 0),
    "comment": (["reports/a"], 2),
    "compare": (["reports/a", "reports/a"], 0),
    "explain": (["reports/a", "miss0"], 0),
    "history": ([], 0),
    "init": (["new"], 0),
    "merge": (["reports/1", "reports/2", "--output", "whole"], 0),
    "record": (["reports/a"], 0),
    "report": (["reports/a", "--format", "html"], 0),
    "review": (["reports/a", "--export", "sheet.csv"], 0),
    "run": (["--baseline-ref", "main", "--cache"], 0),
    "schema": ([], 0),
    "signoff": (["reports/a", "--accept", "--reason", "fine", "--by", "me"], 0),
    "verify": (["reports/a"], 0),
}


@pytest.mark.parametrize("command", evalgate.commands)
def test_a_command_works_in_a_new_python(box, command):
    box.put(".gitignore", "reports/\n")
    box.project(yes_no(hits=2, misses=1)).commit()
    box.report(output="reports/a")
    if command == "merge":
        for part in (1, 2):
            run(shard=(part, 2), output=f"reports/{part}", workers=1)
    arguments, code = CALLS[command]
    done = box.cli(command, *arguments)
    assert done.returncode == code and "[internal-error]" not in done.stderr, done.stderr


def test_a_small_run_imports_no_feature_that_it_does_not_use(box):
    done = box.project(yes_no(hits=2, quiet=2)).cli("run", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "evalgate.runs.plan" in imported
    unused = ("detectors.llm.kind", "runs.baseline", "runs.other_corpus", "store.known_failures", "reports.page")
    assert imported.isdisjoint(["jsonschema", *(f"evalgate.{name}" for name in unused)])
