"""`review` in a terminal."""

import os
import pty
import select
import signal
import subprocess
import termios

import pytest
from harness import COMMAND
from reviewed import changed, exported, verdicts

from evalgate.cli.review import finding_lines
from evalgate.model.reported.finding_changes import ListedFinding

pytestmark = pytest.mark.slow


class Terminal:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        self.modes, self.shown = termios.tcgetattr(self.theirs), ""
        self.process = subprocess.Popen(
            [*COMMAND, "review", "new", "--by", "model-labelled"],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs),
            env=os.environ | {"NO_COLOR": "1"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.wait_for("[q]uit: ")

    def wait_for(self, text):
        start = len(self.shown)
        while text not in self.shown[start:]:
            assert select.select([self.ours], [], [], 60)[0], self.shown
            self.shown += os.read(self.ours, 65536).decode()

    def press(self, keys, then="[q]uit: "):
        os.write(self.ours, keys.encode())
        self.wait_for(then)

    def exit_code(self):
        code = self.process.wait(60)
        assert termios.tcgetattr(self.theirs) == self.modes
        os.close(self.ours)
        os.close(self.theirs)
        return code


def said():
    return {finding: each.is_true for finding, each in verdicts().items()}


def test_each_key_is_saved_at_once_and_can_be_taken_back(box):
    changed(box)
    first, _, third = (row["finding"] for row in exported())
    terminal = Terminal()
    terminal.press("x\nY")
    assert said() == {first: True}
    for key in "bns":
        terminal.press(key)
    terminal.press("y", then="Saved 2 verdicts")
    assert terminal.exit_code() == 0
    assert said() == {first: False, third: True}
    assert "  2 | eval(one)\r\n> 3 | exec(two)\r\n" in terminal.shown
    assert "\\x1b[2J" in terminal.shown
    assert "\x1b" not in terminal.shown


@pytest.mark.parametrize(("key", "code"), [("q", 0), ("\x04", 0), (None, 130)])
def test_stopping_loses_nothing_and_restores_the_terminal(box, key, code):
    changed(box)
    terminal = Terminal()
    terminal.press("n")
    if not key:
        terminal.process.send_signal(signal.SIGINT)
    terminal.press(key or "", then="Saved 1 verdict")
    assert terminal.exit_code() == code
    assert list(said().values()) == [False]


def test_without_a_terminal_it_points_to_the_csv(box):
    changed(box)
    done = box.cli("review", "new")
    assert done.returncode == 2
    assert "[cannot-review]" in done.stderr
    assert "--export" in done.stderr


def test_a_redacted_run_shows_text_only_on_the_screen(box):
    changed(box, redact=True)
    assert [row["text"] for row in exported()] == [""] * 3
    terminal = Terminal()
    for key in "ss":
        terminal.press(key)
    terminal.press("y", then="Saved 1 verdict")
    assert terminal.exit_code() == 0
    assert "> 3 | exec(two)" in terminal.shown


def test_the_scanners_message_stands_under_the_heading_as_text():
    listed = ListedFinding("f", "a.py", "S307", 1, "eval(x)", context=[(1, "eval(x)")], message="Use of \x1b[2Jeval")
    heading, message, line = finding_lines(listed, "1 of 1")
    assert "S307" in heading and "eval(x)" in line
    assert message.startswith("  Use of ") and message.endswith("eval") and "\x1b" not in message
