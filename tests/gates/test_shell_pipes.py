import pytest
from harness import yes_no

from evalgate.gates.spec_warnings import shell_warnings
from evalgate.spec.load import load_spec, spec_from_values

PIPE = ["sh", "-ec", "a | b"]


def warned_of(command):
    values = {"corpus": "c.jsonl", "detector": {"python": "a:b"}, "gates": {"g": {"command": command}}}
    return [warning.code for warning in shell_warnings(spec_from_values(values, "gates"))]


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
def test_only_a_pipe_without_pipefail_is_warned_of(command, warns):
    assert ("pipe-without-pipefail" in warned_of(command)) == warns


@pytest.mark.parametrize(
    ("script", "warns"),
    [
        ("lint; tests", True),
        ("if [ -f env ]; then . ./env; fi; lint; tests", True),
        ("if true; then lint; tests; fi", True),
        ("if [ -d x ]; then cd x; fi; false; echo exit", True),
        ("tests; exit 0", True),
        ("for each in a b; do check $each; done", True),
        ("if [ -f a ]\nthen\n  lint\nelse\n  tests\nfi", False),
        ("set -u -e; lint; tests", False),
        ("set -o errexit; lint; tests", False),
        ("lint && tests", False),
    ],
)
def test_several_commands_need_errexit(script, warns):
    assert warned_of(["bash", "-c", script]) == ["script-without-errexit"] * warns


def test_each_place_of_a_command_is_named(box):
    box.project(gates={"g": {"command": PIPE}}, detector={"command": PIPE}, validator={"command": PIPE}, setup=[PIPE])
    owners = [warning.text.partition(" has ")[0] for warning in shell_warnings(load_spec(box / "gates.yaml"))]
    assert owners == ["A 'setup' command", "The detector", "The validator", "The gate 'g'"]


def test_the_advice_for_a_bare_pipe_is_pipefail(box):
    assert "[bash, -o, pipefail, -ec," in box.project(yes_no(hits=1), {"g": {"command": "a | b"}}).refusal()
