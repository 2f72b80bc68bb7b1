"""A run warns of a shell script that goes on after a failure."""

import pytest
from word_project import CASES


@pytest.mark.parametrize(
    ("flags", "script", "warns"),
    [
        ("-c", "false; true", True),
        ("-c", "false\ntrue\n", True),
        ("-ec", "true; true", False),
        ("-c", "set -eu\ntrue\ntrue", False),
        ("-c", "true &&\n  true\n", False),
        ("-c", "echo 'a; b';", False),
        ("-c", "if true; then true; fi", False),
    ],
)
def test_a_shell_that_goes_on_after_a_failure_is_warned_of(box, flags, script, warns):
    command = ["bash", flags, script]
    box.project(CASES, {"checks": {"command": command}}, "def detect(text): return text != 'z'", setup=[command])
    assert sum("without -e" in warning for warning in box.report().warnings) == (2 if warns else 0)
