import json

import pytest
from harness import errors_of, raised, said, tp_fp_fn, yes_no

pytestmark = pytest.mark.slow

FROM_STDIN = "import json, os, sys, time\ncase = json.load(sys.stdin)\n"


@pytest.mark.parametrize(
    ("output", "code", "cause"),
    [
        ("json", "print('[]'); sys.exit(3)", "exited with code 3"),
        ("json", "", "not one JSON value"),
        ("json", "print('starting'); print('[]')", "not one JSON value"),
        ("json", "while True: print('x' * 65000)", "more than the limit"),
        ("lines", "os.abort()", "killed by SIGABRT"),
        ("exit-code", "sys.exit(2)", "exited with code 2"),
        ("exit-code", "1 / 0", "uncaught exception"),
        ("sarif", "sys.exit(1)", "not SARIF"),
    ],
)
def test_a_failed_command_is_neither_clean_nor_flagged(box, output, code, cause):
    detector = {"command": box.program("tool.py", FROM_STDIN + code), "output": output}
    assert cause in errors_of(box.project(yes_no(quiet=1), detector=detector).report())["quiet0"]


def test_exit_codes_can_be_chosen(box):
    command = box.program("tool.py", FROM_STDIN + "sys.exit(0 if case['say'] else 1)")
    detector = {"command": command, "output": "exit-code", "flagged_exit": 0, "ok_exit": [1]}
    assert tp_fp_fn(box.project(yes_no(hits=2, alarms=1, quiet=4), detector=detector).report()) == (2, 1, 0)


def test_a_file_has_the_suffix_and_the_exact_input(box):
    command = box.program("tool.py", "import sys\nprint(sys.argv[1][-8:], open(sys.argv[1], 'rb').read().hex())")
    cases = [{"id": "secret-id", "input": "é\r\n", "expected": ["/case.js c3a90d0a"]}]
    detector = {"command": [*command, "{file}"], "output": "lines", "suffix": ".js"}
    assert tp_fp_fn(box.project(cases, detector=detector).report()) == (1, 0, 0)


def test_a_command_may_ignore_a_large_input_and_leave_a_child_on_its_pipes(box):
    command = box.program("tool.py", "import subprocess\nsubprocess.Popen(['sleep', '120'])\nprint('true')")
    cases = [{"input": "x" * 2**21, "expected": True}]
    assert box.project(cases, detector={"command": command, "timeout": 60}).report().passed


@pytest.mark.parametrize("kind", ["command", "stream", "scanner"])
def test_a_missing_program_gives_no_verdict(box, kind):
    detector = {kind: "no-such-tool {dir}" if kind == "scanner" else "no-such-tool"}
    error = raised(box.project(yes_no(hits=1), detector=detector).report)
    assert error.code == "program-not-runnable" and "'no-such-tool' is not a program" in str(error)


def stream(box, on_hit3="pass", start="pass", after="pass", **keys):
    code = f"""
        import json, os, sys, time
        {start}
        for line in sys.stdin:
            case = json.loads(line)["input"]
            if case["n"] == "hit3":
                {on_hit3}
            print(json.dumps(case["say"]))
            {after}
    """
    cases = [case for pair in zip(yes_no(hits=6), yes_no(quiet=6), strict=True) for case in pair]
    return box.project(cases, detector={"stream": box.program("tool.py", code), **keys})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("sys.exit(0)", "exited with code 0 before it answered"),
        ("os.abort()", "SIGABRT"),
        ("time.sleep(99)", "timed out"),
        ("print('garbage'); continue", "not an answer: 'garbage'"),
        ("print('null'); continue", "not an answer: 'null'"),
        ("os.write(1, b'false\\ntrue\\n'); continue", "more answers than it was sent cases"),
    ],
)
def test_a_fault_of_a_stream_costs_one_case_and_shifts_no_answer(box, fault, cause):
    report = stream(box, fault, timeout=2).report()
    assert list(errors_of(report)) == ["hit3"] and cause in errors_of(report)["hit3"]
    assert tp_fp_fn(report) == (5, 0, 0)


@pytest.mark.parametrize(
    "quirk",
    [{"on_hit3": "print('debug')"}, {"start": "print('Listening')"}, {"after": "break"}, {"start": "time.sleep(2)"}],
)
def test_noise_slow_loading_and_early_exits_of_a_stream_cost_nothing(box, quirk):
    report = stream(box, timeout=1.5, **quirk).report()
    assert report.passed and tp_fp_fn(report) == (6, 0, 0)


def test_answers_that_turn_out_to_be_shifted_come_back_neither_by_resume_nor_from_the_cache(box):
    code = """
        import sys, time
        print('{"level": "info", "message": "ready"}')
        for line in sys.stdin:
            time.sleep(2.5)
            print("false")
    """
    box.project(yes_no(hits=1), detector={"stream": box.program("tool.py", code)})
    for _ in range(2):
        assert "more answers than it was sent cases" in box.refusal(output="out", cache=True)
        assert not (box / "out").exists()


def test_a_stream_that_dies_before_reading_gives_no_verdict(box):
    assert "No module named 'absent'" in stream(box, start="import absent").refusal()


def test_predictions(box):
    rows = [{"id": "hit0", "findings": True, "seconds": 2, "error": None}, {"id": "hit1", "error": "no credit"}]
    box.put("p.jsonl", [*rows, {"id": "hit2"}, {"id": "hit3", "findings": 7}, {"id": "other", "findings": []}])
    cases = [*yes_no(hits=5, set="a"), said("other", True, None, set="b")]
    report = box.project(cases, detector={"predictions": "p.jsonl"}).report(where={"set": "a"})
    assert (sorted(errors_of(report)), report.runtime.mean_s) == (["hit1", "hit2", "hit3", "hit4"], 2)


@pytest.mark.parametrize(
    ("row", "code", "cause"),
    [
        ({"id": "hit9"}, "predictions-for-other-cases", "hit9"),
        ({"id": "hit0"}, "bad-predictions", "repeated"),
        ({}, "bad-predictions", "no 'id'"),
    ],
)
def test_predictions_that_do_not_fit_give_no_verdict(box, row, code, cause):
    box.put("p.jsonl", json.dumps({"id": "hit0", "findings": True}) + "\n" + json.dumps(row))
    error = raised(box.project(yes_no(hits=1), detector={"predictions": "p.jsonl"}).report)
    assert (error.code, error.place) == (code, "p.jsonl:2") and cause in str(error)


@pytest.mark.parametrize("row", [{"id": "private"}, {"id": "hit0", "findings": True, "seconds": "private"}])
def test_redact_withholds_what_a_bad_row_of_predictions_holds(box, row):
    box.put("p.jsonl", [row])
    message = box.project(yes_no(hits=1), detector={"predictions": "p.jsonl"}, redact=True).refusal()
    assert message.startswith("p.jsonl:1: ") and "private" not in message


@pytest.mark.parametrize("code", ["1 / 0", "def (:"])
@pytest.mark.parametrize("keys", [{"output": "lines", "ok_exit": [0, 1]}, {"output": "exit-code", "flagged_exit": 0}])
def test_a_crash_is_not_clean_even_where_exit_1_is(box, code, keys):
    assert (
        box.project(yes_no(quiet=1), detector={"command": box.program("tool.py", code), **keys}).report().counts.errors
        == 1
    )
