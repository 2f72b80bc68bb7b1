import signal
import sys

import pytest
from harness import SOME_CASES, errors_of, eventually, gate, is_running, yes_no

FAULTS = [
    ("raise KeyError('gone')", "KeyError: 'gone'"),
    ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    ("sys.exit(0)", "SystemExit"),
    ("os._exit(0)", "its process exited with code 0"),
    ("ctypes.string_at(0)", "its process was killed by SIGSEGV"),
    ("return 7", "threshold"),
    ("return True, 0.9", "(True, 0.9) is not"),
    ("return {'error': 'busy', 'message': 'try later'}", "reports an error"),
    ("return iter(str, None)", "yielded more than the limit"),
    ("return ''", "unreadable answer"),
    ("return [{'score': float('nan')}]", "not a finite number"),
    ("return [{'start': 5, 'end': 2}]", "ends before it starts"),
    ("return ['\\ud800']", "UnicodeEncodeError"),
    ("return (1 / 0 for _ in 'x')", "ZeroDivisionError"),
    ("return [{'message': 'x' * 2**27}]", "larger than the limit"),
]
HANGS = [
    ("signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(99)", "timed out after 1.5 s"),
    ("re.match('(x+)+y', 'x' * 99)", "timed out after 1.5 s"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("faults", "timeout"), [(FAULTS, 60), (HANGS, 1.5)], ids=["faults", "hangs"])
def test_a_fault_costs_one_case_and_is_saved_with_its_cause_and_stderr(box, faults, timeout):
    faulty = {f"quiet{6 * number + 3}": each for number, each in enumerate(faults)}
    code = "import ctypes, os, re, signal, sys, time\ndef detect(case):\n"
    for name, (fault, _) in faulty.items():
        code += f"    if case['n'] == '{name}':\n        print('last words of {name}.')\n        {fault}\n"
    code += "    return case['say']\n"
    detector = {"python": "rules:detect", "timeout": timeout}
    report = box.project(yes_no(hits=99, quiet=99), code=code, detector=detector).report(output="out", workers=2)
    errors, saved = errors_of(report), (box / "out/answers/1.detector.jsonl").read_text()
    assert errors.keys() == faulty.keys()
    for name, (fault, cause) in faulty.items():
        assert cause in errors[name] and f"last words of {name}." in saved, fault
    assert (report.verdict, report.counts.case_level.tp, report.counts.case_level.tn) == ("fail", 99, 99 - len(faults))


@pytest.mark.slow
def test_crashes_make_no_case_run_more_than_twice(box):
    code = """
        import os
        def detect(case):
            with open("calls", "a") as calls:
                calls.write(case["n"] + "\\n")
            if case["n"].endswith("7"):
                os._exit(3)
            return True
    """
    assert box.project(yes_no(hits=100), code=code).report().counts.errors == 10
    calls = box.words("calls")
    assert max(map(calls.count, calls)) <= 2


@pytest.mark.slow
def test_loading_is_not_timed_but_has_its_own_limit(box):
    code = "import time\ntime.sleep(2)\ndef detect(case):\n    return True\n"
    assert box.project(yes_no(hits=2), code=code, detector={"python": "rules:detect", "timeout": 1}).report().passed
    box.project(code=code, detector={"python": "rules:detect", "load_timeout": 0.5})
    error = box.raised()
    assert error.code == "worker-load-timeout" and "'load_timeout'" in error.fix


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import missing_package", "No module named 'missing_package'"),
        ("def detect(:", "SyntaxError"),
        ("def detcet(case): ...", "has no 'detect'. Did you mean 'detcet'?"),
        ("import os; os._exit(0)", "exited with code 0 while loading"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_detector_that_cannot_start_gives_no_verdict_and_frees_the_folder(box, code, message):
    assert message in box.project(yes_no(hits=3), code=code).refusal(output="out")
    assert not (box / "out").exists()


def test_an_error_keeps_its_parts_on_the_way_from_a_worker_and_each_is_masked(box, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-secret")
    code = """
        import os, evalgate
        key = os.environ["KEY"]
        print("log", key)
        raise evalgate.EvalgateError(f"no {key}.", code="own", place="a:1", detail=f"Got {key}\\ud800.", fix="Log in.")
    """
    box.project(yes_no(hits=1), code=code, detector={"python": "rules:detect", "env": {"KEY": "${TOKEN}"}})
    assert box.raised().parts() == {
        "code": "own",
        "place": "a:1",
        "cause": "the detector cannot run: no ${TOKEN}.",
        "detail": "Got ${TOKEN}\\ud800.",
        "fix": "Log in.",
        "output": "\n  | log ${TOKEN}",
    }


def test_a_broken_validator_is_found_before_the_detector_runs(box):
    code = "def detect(case):\n    open('ran', 'w')\n"
    assert "has no 'confirm'" in box.project(yes_no(hits=3), code=code, validator={"python": "rules:confirm"}).refusal()
    assert not (box / "ran").exists()


def test_a_project_file_cannot_shadow_what_a_worker_imports(box):
    box.put("msgspec.py", "raise SystemExit")
    assert box.project(yes_no(hits=1)).report().passed


LINGERS = """
    import os, re, subprocess, sys
    def detect(case):
        child = subprocess.Popen(["sleep", "120"], start_new_session=sys.platform == "linux")
        with open("pids", "w") as pids:
            pids.write(f"{os.getpid()} {child.pid}")
        return case["say"] or re.match("(x+)+y", "x" * 99)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_no_process_outlives_a_stopped_run(box, stop, code):
    with box.project(yes_no(misses=1), code=LINGERS).launch("run") as run:
        pids = eventually(lambda: box.words("pids"))
        run.send_signal(stop)
        assert run.wait(30) == code
        assert stop == signal.SIGKILL or "--resume" in run.stderr.read()
    assert eventually(lambda: not any(map(is_running, pids)), seconds=10)


@pytest.mark.slow
def test_no_process_outlives_a_finished_run(box):
    daemon = "import subprocess; print(subprocess.Popen(['sleep', '120']).pid, file=open('daemons', 'a'))"
    gates = SOME_CASES | {"lint": {"command": [sys.executable, "-c", daemon]}}
    report = box.project(yes_no(hits=1), gates, LINGERS, setup=[[sys.executable, "-c", daemon]]).report()
    assert gate(report, "lint").status == "pass" and len(box.words("daemons")) == 2
    assert eventually(lambda: not any(map(is_running, box.words("pids") + box.words("daemons"))), seconds=10)


def test_a_failed_setup_shows_its_output(box):
    setup = [box.program("build.py", "print('no compiler'); raise SystemExit(4)")]
    error = box.project(yes_no(hits=1), setup=setup).raised()
    assert error.code == "setup-failed" and "exited with code 4.\n  | no compiler" in str(error)
    assert "no compiler" not in str(error.redacted())


@pytest.mark.slow
def test_slow_cases_after_quick_ones_are_shared_out(box):
    code = """
        import os, time
        def detect(case):
            if not case["say"]:
                print(os.getpid(), file=open("slow", "a"))
                time.sleep(0.3 if len(set(open("slow"))) < 2 else 0)
            return case["say"]
    """
    box.project(yes_no(hits=3000, quiet=60) + yes_no(hits=3000, prefix="late"), code=code).report(workers=2)
    assert len(set(box.words("slow"))) == 2


def test_an_empty_folder_that_was_given_is_left_in_place(box):
    (box / "out").mkdir()
    box.project(yes_no(hits=1), code="1 / 0").refusal(output="out")
    assert list((box / "out").iterdir()) == []
