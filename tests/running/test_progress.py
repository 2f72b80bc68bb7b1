import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest
from harness import COMMAND, yes_no

from evalgate.running.progress import Pace


def test_neither_resumed_nor_cached_answers_nor_loading_set_the_pace():
    pace = Pace(total=10_100, done=5000)
    pace.advance(5000)
    assert [pace.seconds_left(second) for second in range(1, 11)] == [None] * 10
    for second in range(11, 31):
        pace.advance(2)
        left = pace.seconds_left(second)
    assert left == pytest.approx(30)


@pytest.mark.slow
def test_a_terminal_shows_the_time_left(box):
    code = """
        import os, time
        def detect(_):
            time.sleep(0 if os.path.exists("../seen") else 0.05)
            return True
    """
    box.project(yes_no(hits=1000), code=code)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen([*COMMAND, "run"], stdout=subprocess.DEVNULL, stderr=theirs), suppress(OSError):
        os.close(theirs)
        while data := os.read(ours, 4096):
            shown += data
            if b" left" in shown:
                box.put("../seen", "")
    os.close(ours)
    assert re.search(rb"detector: .* \d+/1,000 cases, \d\d:\d\d, \d\d:\d\d left", shown)
