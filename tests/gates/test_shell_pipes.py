import pytest
from harness import yes_no

from evalgate.gates.spec_warnings import shell_warnings
from evalgate.spec.load import load_spec

PIPE = ["sh", "-ec", "a | b"]


@pytest.mark.parametrize(
    ("command", "warns"),
    [
        (PIPE, True),
        (["/bin/sh", "-e", "-c", "a|b"], True),
        (["env", "X=1", "bash", "--norc", "-o", "errexit", "-lc", "a |& b"], True),
        (["bash", "-c", "a | b; set -o pipefail"], True),
        (["bash", "-c", "# set -o pipefail\na | b"], True),
        (["bash", "-o", "pipefail", "-c", "set +o pipefail; a | b"], True),
        (["bash", "-c", 'echo "$(a | b)"'], True),
        ("sh -c 'a | b'", True),
        (["bash", "-o", "pipefail", "-ec", "a | b"], False),
        (["bash", "-euo", "pipefail", "-c", "a | b"], False),
        (["bash", "-c", "set -euo pipefail\na | b"], False),
        (["sh", "-c", "a || b"], False),
        (["sh", "-c", "grep 'a|b' \"c|d\" e\\|f"], False),
        (["sh", "-c", "case $1 in a|b) c;; esac"], False),
        (["grep", "-c", "a|b"], False),
    ],
)
def test_only_a_pipe_without_pipefail_is_warned_of(box, command, warns):
    box.project(yes_no(hits=1), {"g": {"command": command}})
    assert bool(shell_warnings(load_spec(box / "gates.yaml"))) == warns


def test_each_place_of_a_command_is_named(box):
    box.project(gates={"g": {"command": PIPE}}, detector={"command": PIPE}, validator={"command": PIPE}, setup=[PIPE])
    owners = [warning.text.partition(" has ")[0] for warning in shell_warnings(load_spec(box / "gates.yaml"))]
    assert owners == ["A 'setup' command", "The detector", "The validator", "The gate 'g'"]


def test_the_advice_for_a_bare_pipe_is_pipefail(box):
    assert "[bash, -o, pipefail, -ec," in box.project(yes_no(hits=1), {"g": {"command": "a | b"}}).refusal()
