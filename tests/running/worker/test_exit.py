"""A worker exits as any Python does, so nothing that its detector has written is lost."""

import gzip

import pytest

DETECTOR = """
import atexit, gzip

class Log:
    def __init__(self):
        self.file, self.itself = open("cycle.log", "w"), self

log, packed, late = Log(), gzip.open("packed.log", "wt"), open("late.log", "w")
atexit.register(late.write, "goodbye")

def detect(text):
    log.file.write(text)
    packed.write(text)
    return True
"""


@pytest.mark.slow
@pytest.mark.fresh
@pytest.mark.parametrize("target", ["rules:detect", "rules.py:detect"])
def test_files_that_the_detector_left_open_are_written(box, target):
    detector = {"python": target, "workers": 1}
    box.project([{"input": "seen", "expected": True}], {"recall": {"min": "100%"}}, DETECTOR, detector=detector)
    assert box.cli("run").returncode == 0
    assert ((box / "cycle.log").read_text(), (box / "late.log").read_text()) == ("seen", "goodbye")
    assert gzip.decompress((box / "packed.log").read_bytes()) == b"seen"
