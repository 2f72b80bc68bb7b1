"""Everyday ways to a green gate that rests on something else than what was to be judged."""

from harness import gate

CASES = [{"id": word, "input": word, "expected": word != "z"} for word in "abz"]
ALL_FOUND = {"recall": {"min": "100%"}}
NO_DROP = {"recall": {"max_drop": "0%"}}
READS = "def detect(text):\n    return text in open({!r}).read().split()\n"
KEEPS = "def keep(text, finding):\n    return True\n"


def worsen(box, code=None, gates=NO_DROP, **keys):
    box.put("words", "a b")
    box.project(CASES, gates, code or READS.format("words"), **keys).commit()
    box.put("words", "a")


def test_a_ref_that_opens_todays_file_by_an_absolute_path_is_refused(box):
    worsen(box, READS.format(str(box / "words")))
    assert "comes from the current checkout" in box.refusal(baseline_ref="main")


def test_a_refs_broken_validator_is_not_replaced_by_todays(box):
    box.put("second.py", "def keep(:")
    worsen(box, gates=ALL_FOUND, validator={"python": "second:keep"})
    box.put("second.py", "def keep(text, finding):\n    raise ValueError\n")
    box.commit()
    box.put("second.py", KEEPS)
    assert "SyntaxError" in box.refusal(validator_ref="main~1")
    assert gate(box.report(validator_ref="main"), "errors").status == "fail"
