import pytest
from harness import said, tp_fp_fn, yes_no

pytestmark = pytest.mark.slow

COUNTS = """
    def detect(case):
        print(case["n"], file=open("calls", "a"))
        import helper
        return helper.answer(case)
"""


def project(box, cases, **keys):
    box.put("helper.py", "def answer(case):\n    return case['say']\n")
    return box.project(cases, code=COUNTS, **keys)


def test_only_new_cases_and_errors_run_again(box):
    cases = [*yes_no(hits=2), said("junk", True, None)]
    project(box, cases).report(cache=True)
    box.put("cases.jsonl", [*yes_no(quiet=1), *cases])
    report = box.report(cache=True)
    assert box.words("calls")[3:] == ["quiet0", "junk"]
    assert report.provenance.cached_answers == 2 and "2 of 4 answers" in report.caveats[0]
    assert report.digest == box.report().digest and "file helper.py" in report.provenance.fingerprint


def test_a_module_that_is_imported_late_is_part_of_the_key(box):
    project(box, yes_no(hits=2)).report(cache=True)
    box.put("helper.py", "def answer(case):\n    return not case['say']\n")
    assert tp_fp_fn(box.report(cache=True)) == (0, 0, 2)


def test_sources_and_named_files_are_part_of_the_key(box):
    command = box.program("tool.py", "print(open('words.txt').read(), open('rules.txt').read(), sep='\\n')")
    box.project(
        [said("c", [], None)], detector={"command": [*command, "--x=rules.txt"], "output": "lines", "sources": "w*"}
    )
    seen = []
    for words, rules in ("ab", "ab", "cb", "cd"):
        box.put("words.txt", words)
        box.put("rules.txt", rules)
        report = box.report(cache=True)
        seen.append((report.cases[0].got, report.provenance.cached_answers))
    assert seen == [("a, b", 0), ("a, b", 1), ("c, b", 0), ("c, d", 0)]


def test_a_new_validator_does_not_pay_for_the_detector_again(box):
    project(box, yes_no(hits=2), validator={"python": "checks:confirm"})
    for verdict, counts in ((True, (2, 0, 0)), (False, (0, 0, 2))):
        box.put("checks.py", f"def confirm(case, found):\n    return {verdict}\n")
        assert tp_fp_fn(box.report(cache=True)) == counts
    assert len(box.words("calls")) == 2


def test_determinism_never_reads_the_cache(box):
    project(box, yes_no(hits=1)).report(cache=True)
    report = project(box, None, gates={"determinism": {"runs": 2}}).report(cache=True)
    assert len(box.words("calls")) == 3 and "cache was not used" in " ".join(report.warnings)


def test_concurrent_runs_share_one_cache(box):
    project(box, yes_no(hits=500, quiet=500))
    runs = [box.launch("run", "--cache") for _ in range(3)]
    assert [(run.communicate()[1] == "", run.returncode) for run in runs] == [(True, 0)] * 3
    assert box.report(cache=True).provenance.cached_answers == 1000


def test_a_damaged_cache_says_how_to_cure_it(box):
    box.put(".evalgate/cache.sqlite", "not a database, " * 100)
    assert "Delete this folder" in project(box, yes_no(hits=1)).refusal(cache=True)
