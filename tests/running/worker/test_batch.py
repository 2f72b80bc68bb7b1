import pytest
from harness import echoed, errors_of, gate, said, tp_fp_fn, yes_no

import evalgate

pytestmark = pytest.mark.slow

CODE = """
    import os, time
    def detect(cases):
        names = [case["n"] for case in cases]
        os.write(os.open("calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT), (",".join(names) + " ").encode())
        if "hit7" in names:
            {fault}
        return [case["say"] for case in cases]
    def confirm(case, found):
        return case["n"] != "hit1"
"""
SOUND = CODE.format(fault="pass")


def batched(size=5, **keys):
    return {"python": "rules:detect", "batch": size} | keys


def calls(box):
    return [call.split(",") for call in box.words("calls")]


def test_batches_are_whole_and_the_same_on_any_number_of_workers(box):
    cases = yes_no(hits=200, misses=3, quiet=200)
    names = [case["id"] for case in cases]
    for workers in (1, 3):
        box.put("calls", "")
        report = box.project(cases, code=SOUND, detector=batched(7)).report(workers=workers)
        assert sorted(calls(box)) == sorted(names[start : start + 7] for start in range(0, len(names), 7))
        assert report.digest == echoed(cases).digest and not any("batch" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("raise ValueError('no')", "ValueError: no"),
        ("del cases[names.index('hit7')]", "it gave 0 answers for 1 input"),
        ("return iter(lambda: True, 0)", "it gave more than 1 for 1 input"),
        ("os._exit(3)", "its process exited"),
        ("time.sleep(600)", "timed out after 2 s"),
        ("len(cases) > 1 and 1 / 0 or os._exit(3)", "its process exited"),
    ],
    ids=["exception", "too few", "endless", "crash", "hang", "exception, then a crash"],
)
def test_a_fault_costs_one_case_and_one_batch_is_asked_again(box, fault, error):
    cases = yes_no(hits=12, quiet=48)
    report = box.project(cases, code=CODE.format(fault=fault), detector=batched(timeout=2)).report()
    assert list(errors_of(report)) == ["hit7"] and error in errors_of(report)["hit7"]
    assert tp_fp_fn(report) == (11, 0, 0)
    assert {call[0] for call in calls(box) if len(call) == 1} == {f"hit{number}" for number in range(5, 10)}
    assert all(len(call) in (1, 5) for call in calls(box))
    assert any(warning.startswith("A batch failed") for warning in report.warnings)


def test_a_failed_batch_quotes_no_case_in_a_redacted_run(box):
    code = CODE.format(fault="assert len(cases) == 1, cases")
    report = box.project([*yes_no(hits=8), said("x", False, "private")], code=code, detector=batched(), redact=True)
    report = report.report(output="out")
    assert (
        not errors_of(report)
        and "A batch failed, so its cases were asked one by one: AssertionError." in report.warnings
    )
    assert not any(b"'say'" in file.read_bytes() for file in (box / "out").rglob("*.json*"))


def test_batches_work_with_the_cache_shards_a_validator_and_invariance(box):
    cases = yes_no(hits=12, quiet=12)
    keys = {"code": SOUND, "detector": batched(), "validator": {"python": "rules:confirm"}}
    gates = {"invariance": {"under": ["rules:louder"], "max": "0%"}}
    keys["code"] += "    def louder(text):\n        return text.replace('quiet', 'QUIET')\n"
    box.project(cases[:20], **keys).report(cache=True)
    box.put("calls", "")
    whole = box.project(cases, gates, **keys).report(cache=True)
    assert list(map(len, calls(box))) == [4, 5, 5, 2] and tp_fp_fn(whole) == (11, 0, 1) and whole.passed
    shards = [evalgate.run(shard=(number, 2), output=f"shard{number}").folder for number in (1, 2)]
    assert evalgate.merge(*shards, output="merged").report.digest == whole.digest


def test_a_stopped_run_is_resumed_in_batches(box):
    cases = yes_no(hits=12, quiet=48)
    box.project(cases, code=CODE.format(fault="raise ValueError"), detector=batched())
    assert "--fail-fast" in box.refusal(fail_fast=True, output="out")
    report = box.report(resume="out")
    assert list(errors_of(report)) == ["hit7"] and report.digest == box.report().digest
    assert max(map(len, calls(box))) == 5


def test_each_member_of_a_list_has_its_own_batch_or_none(box):
    code = """
        def sized(cases, name): return [f"{name}{len(cases)}" for _ in cases]
        def single(case): return case["n"]
    """
    members = [{"batch": 4, "options": {"name": "a"}}, {"python": "rules:single"}]
    members.append({"batch": 2, "options": {"name": "b"}})
    cases = [said(f"c{number}", ["a4", f"c{number}", "b2"], None, kind="all") for number in range(8)]
    detector = {"python": "rules:sized", "by": "kind", "variants": {"all": members}}
    assert tp_fp_fn(box.project(cases, code=code, detector=detector).report()) == (24, 0, 0)


def test_binary_files_come_as_a_list_of_bytes(box):
    for number, kind in enumerate(("positive", "negative")):
        box.put(f"cases/{kind}/image.png", b"\x89PNG\0\xff" + bytes([number]))
    code = "def detect(images):\n    return [len(images) == 2 and image[-1] == 0 for image in images]\n"
    box.project(code=code, corpus={"path": "cases", "layout": "files"}, detector=batched())
    assert tp_fp_fn(box.report()) == (1, 0, 0)


@pytest.mark.parametrize(("answer", "passes"), [("case['say']", True), ("len(cases) == 4", False)])
def test_determinism_shows_answers_that_depend_on_neighbours(box, answer, passes):
    code = f"def detect(cases):\n    return [{answer} for case in cases]\n"
    box.project(yes_no(hits=4, quiet=4), {"determinism": {"runs": 2}}, code, detector=batched(4))
    assert (gate(box.report(), "determinism").status == "pass") == passes


def test_latency_is_a_share_of_the_batch_and_a_gate_on_it_is_told_so(box):
    code = "import time\ndef detect(cases):\n    time.sleep(0.2)\n    return [True] * len(cases)\n"
    report = box.project(yes_no(hits=1000), {"p95_latency": {"max": 0.1}}, code, detector=batched(1000)).report()
    assert report.passed and gate(report, "p95_latency").value >= 0.0002
    assert any("share of its batch's time" in warning for warning in report.warnings)


def test_only_a_python_detector_takes_batches(box):
    assert "'batch' is for a detector" in box.project(yes_no(hits=1), validator=batched()).refusal()
    assert "'batch' does not apply" in box.project(detector={"command": "cat", "batch": 2}).refusal()


def test_a_generator_may_fill_one_list_again_and_again(box):
    code = """
        def detect(cases):
            found = []
            for case in cases:
                found[:] = case["say"]
                yield found
    """
    cases = [said(label, [label], [label]) for label in "abc"]
    assert tp_fp_fn(box.project(cases, code=code, detector=batched()).report()) == (3, 0, 0)
