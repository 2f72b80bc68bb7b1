import os
import sys

import pytest
from harness import said, yes_no

VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
CODE = f"""
    import json, os, sys
    def detect(_):
        return ",".join(os.environ.get(name, "-") for name in {VARIABLES})
    if __name__ == "__main__":
        for _ in sys.stdin:
            print(json.dumps(detect(_)), flush=True)
"""
KINDS = [{"python": "rules:detect"}, *({kind: [sys.executable, "rules.py"]} for kind in ("command", "stream"))]


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr("evalgate.running.pool.capacity.usable_cores", lambda: 8)
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


def threads_seen(box, detector, cases=4, **flags):
    box.project([said(f"c{number}", "x", None) for number in range(cases)], code=CODE, detector=detector)
    return set(box.report(**{"workers": None} | flags).by_label) - {"x"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: next(iter(kind)))
def test_workers_share_the_cores_unless_the_user_says_otherwise(box, kind, monkeypatch):
    assert threads_seen(box, kind | {"workers": 2}) == {"4,4,4"}
    assert threads_seen(box, kind | {"workers": 2, "env": {"OMP_NUM_THREADS": 3}}) == {"3,-,4"}
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert threads_seen(box, kind | {"workers": 2}) == {"5,-,4"}
    assert threads_seen(box, kind | {"threads": 6, "env": {"RAYON_NUM_THREADS": 7}}) == {"6,6,7"}


def test_the_flag_overrides_workers_and_few_cases_get_more_cores(box):
    assert threads_seen(box, KINDS[0] | {"workers": 2}, workers=1) == {"8,8,8"}
    assert threads_seen(box, KINDS[0], cases=2) == {"4,4,4"}


@pytest.mark.parametrize(("keys", "loads"), [({"workers": 1}, 1), ({"threads": 4}, 2)])
def test_the_keys_decide_how_many_workers_load(box, keys, loads):
    code = "import os, time\nprint(os.getpid(), file=open('loads', 'a'))\ndef detect(_):\n"
    code += f"    while len(open('loads').readlines()) < {loads}: time.sleep(0.01)\n    return True\n"
    box.project(yes_no(hits=40), code=code, detector=KINDS[0] | keys).report(workers=None)
    assert len(box.words("loads")) == loads


def test_workers_is_in_neither_the_fingerprint_nor_the_cache_key(box):
    first = box.project(yes_no(hits=5)).report(cache=True)
    second = box.project(detector=KINDS[0] | {"workers": 3}).report(cache=True)
    assert (second.provenance.fingerprint, second.provenance.cached_answers) == (first.provenance.fingerprint, 5)


def test_a_scanner_gets_its_threads_and_predictions_take_none(box):
    scanner = box.program("scan.py", "import os, sys\nsys.exit('threads: ' + os.environ['OMP_NUM_THREADS'])")
    box.project(yes_no(hits=1), detector={"scanner": [*scanner, "{dir}"], "threads": 3})
    assert "threads: 3" in box.refusal()
    assert "'workers' does not apply" in box.project(detector={"predictions": os.devnull, "workers": 2}).refusal()


@pytest.mark.slow
def test_a_second_worker_joins_where_the_first_is_held_up(box):
    code = """
        import os, time
        print(os.getpid(), file=open("loads", "a"))
        def detect(case):
            while case["n"] == "hit0" and len(open("loads").readlines()) < 2:
                time.sleep(0.02)
            return True
    """
    detector = {"python": "rules:detect", "timeout": 60}
    assert box.project(yes_no(hits=9), code=code, detector=detector).report(workers=2).passed


@pytest.mark.slow
def test_the_first_worker_gets_a_moment_to_answer_a_small_corpus_alone(box, monkeypatch):
    monkeypatch.setattr("evalgate.running.pool.pool._ALONE_SECONDS", 600)
    code = "import time\nprint('loaded', file=open('loads', 'a'))\ndef detect(_):\n    time.sleep(0.1)\n    return True"
    assert box.project(yes_no(hits=4), code=code).report(workers=2).passed
    assert box.words("loads") == ["loaded"]
