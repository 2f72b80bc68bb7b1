"""Ways in which a hurried team got a green that it had not earned."""

import pytest
from harness import echoed, errors_of, gate, refusal, said, yes_no

import evalgate

BOTH = {"precision": {"min": "90%"}, "recall": {"min": "90%"}}


@pytest.mark.parametrize("body", [{"message": "Rate limit"}, {"p": None}, [{"label": None, "error": "timeout"}]])
def test_an_answer_that_lacks_its_score_or_label_is_no_hit(body):
    cases = [said("down", True, body), said("hit", True, {"p": 0.9}), said("quiet", False, {"p": 0.1})]
    report = echoed(cases, BOTH, threshold=0.5, detector_fields={"score": "p"})
    assert (list(errors_of(report)), gate(report, "recall").value) == (["down"], 0.5)


def test_a_validator_that_answers_a_complaint_for_its_score_keeps_nothing(box):
    box.put("judge.py", "def check(case, finding):\n    return {'message': 'Rate limit'}\n")
    validator = {"python": "judge:check", "threshold": 0.5, "fields": {"score": "p"}}
    assert list(errors_of(box.project(yes_no(hits=1, quiet=1), BOTH, validator=validator).report())) == ["hit0"]


@pytest.mark.parametrize(
    ("answer", "sign"),
    [
        ([{"label": "x", "valid": False}], "valid: false"),
        ({"label": "toxic", "flagged": False}, "flagged: false"),
        ([{"is_spam": False, "score": 0.01}], "is_spam: false"),
        ({"label": "x", "error": "timeout"}, "an 'error'"),
        ("No.", "a label such as 'no'"),
        ("Error: rate limit", "a label such as 'error'"),
        ("null", "a label such as 'null'"),
        ({"label": "0"}, "a label such as '0'"),
        ('{"flagged": false}', "JSON as a label"),
    ],
)
def test_a_hit_that_reads_as_a_no_gets_a_caveat(answer, sign):
    (caveat,) = echoed([said("odd", True, answer), *yes_no(hits=1, quiet=1)], BOTH).caveats
    assert sign in caveat and "1 case (odd)" in caveat


def test_a_validator_that_returns_the_finding_marked_invalid_gets_a_caveat(box):
    box.put("judge.py", "def check(case, finding):\n    return {**finding, 'valid': False}\n")
    box.project([said("a", ["x"], ["x"]), said("b", [], [])], BOTH, validator={"python": "judge:check"})
    assert "valid: false" in box.report().caveats[0]


@pytest.mark.parametrize(
    ("expected", "answer", "keys"),
    [
        (True, "no-eval", {}),
        (True, {"label": "key", "verified": False, "error": None}, {}),
        (["error"], "error", {}),
        ("error", "error", {"positive": "error"}),
        (["x"], [{"label": "y", "valid": False}, "x"], {"task": "ranking"}),
    ],
)
def test_an_ordinary_hit_gets_no_caveat(expected, answer, keys):
    report = echoed([said("a", expected, answer)], {"recall": {"min": "90%"}}, **keys)
    assert (report.passed, report.caveats) == (True, [])


@pytest.mark.parametrize("metric", ["false_positives", "false_negatives", "duplicate_findings"])
def test_no_mistakes_among_no_labelled_cases_is_no_pass(metric):
    cases = [{"input": {"say": True}, "label": False}]
    result = echoed(cases, {metric: {"max": 0}}, unlabelled=True).gates[0]
    assert (result.status, result.value) == ("fail", None)


def test_no_false_positives_in_a_stratum_of_errors_is_no_pass():
    cases = [*yes_no(hits=1, quiet=1, language="py"), said("down", False, None, language="js")]
    result = echoed(cases, {"false_positives": {"max": 0, "each": "language"}, "errors": {"max": 1}}).gates[0]
    assert result.status == "fail" and "language=js: undefined (cases errored)" in result.detail


def test_a_size_for_each_label_misses_no_label_that_has_no_case():
    cases = [said("a", "a", "a", language="py"), said("b", "b", "b", language="js")]
    size = {"metric": "positives", "each": "label", "min": 1}
    gates = {"all": size, "py": size | {"where": {"language": "py"}}}
    listed = echoed(cases, gates, task="classification", classes=["a", "b", "c"])
    assert gate(listed, "all").detail == "fails in 1 of 3. c: 0 < 1"
    ignored = echoed(cases, gates, task="classification", classes=["a", "b", "c"], scoring={"ignore": ["c"]})
    assert [gate(ignored, name).status for name in gates] == ["pass", "fail"]


def test_a_partial_run_may_lack_a_listed_class(box):
    cases = [said("a", "a", "a", language="py"), said("b", "b", "b", language="js")]
    corpus = {"path": "cases.jsonl", "classes": ["a", "b"]}
    box.project(cases, {"positives": {"each": "label", "min": 1}}, task="classification", corpus=corpus)
    assert box.report(where={"language": "py"}).gates[0].status == "warn"


def test_an_ignored_class_keeps_its_place_in_a_classifiers_ranking():
    cases = [said(name, name, {"other": 0.9, name: 0.1}) for name in "ab"]
    gates = {name: {"min": "90%"} for name in ("accuracy", "top_1", "top_2")}
    report = echoed(cases, gates, task="classification", scoring={"ignore": ["other"]})
    assert [gate(report, name).value for name in gates] == [0, 0, 1]


def reranked(**keys):
    cases, gates = [{"id": name, "input": name, "expected": name} for name in "ab"], {"mrr": {"min": "10%"}}
    evalgate.evaluate(lambda name: [name, "z"], cases, gates, output="before", **keys)
    gates["broken_cases"] = {"max": 0}
    run = evalgate.evaluate(lambda name: ["z", name], cases, gates, baseline={"run": "before"}, output="after", **keys)
    return gate(run.report, "broken_cases")


def test_a_ranking_that_loses_first_place_is_broken(box):
    assert reranked(task="ranking").value == 2
    assert evalgate.compare("before", "after").comparisons[0].broken == ["a", "b"]


def test_a_ranking_that_names_no_task_is_told_what_broken_cases_cannot_see(box):
    assert "set 'task: ranking'" in reranked().detail


@pytest.mark.parametrize(("old_answer", "is_doubted"), [(["R1"], True), (["a", "noise"], False)])
def test_a_baseline_that_misses_under_an_old_name_gets_a_caveat(box, old_answer, is_doubted):
    cases = [{"id": name, "input": name, "expected": name} for name in "ab"]
    old, new = {"a": old_answer, "b": "b"}, {"a": [], "b": "b"}
    evalgate.evaluate(old.get, cases, BOTH, scoring={"aliases": {"R1": "a"}}, output="before")
    keys = {"scoring": {"aliases": {"R2": "a"}}, "baseline": {"run": "before"}}
    report = evalgate.evaluate(new.get, cases, {"recall": {"max_drop": "1%"}}, **keys).report
    assert ["R1" in caveat and "scoring.aliases" in caveat for caveat in report.caveats] == [True] * is_doubted


def test_max_drop_on_ignored_expected_is_refused():
    assert "Use 'max'" in refusal(echoed, yes_no(hits=1), {"ignored_expected": {"max_drop": 0}})


@pytest.mark.parametrize(("floor", "is_doubted"), [("0.95%", True), ("95%", False), (0.005, False), ("0%", False)])
def test_a_floor_written_as_both_a_fraction_and_a_percentage_gets_a_warning(floor, is_doubted):
    report = echoed(yes_no(hits=1, misses=9, quiet=1), {"recall": {"min": floor}})
    assert any("Did you mean 95%?" in warning for warning in report.warnings) == is_doubted
    assert len(report.warnings) == is_doubted


def test_a_latency_gate_says_how_few_cases_were_timed(box):
    box.put("answers.jsonl", [{"id": "hit0", "findings": True, "seconds": 0.01}, {"id": "hit1", "findings": True}])
    box.project(yes_no(hits=2), {"p95_latency": {"max": 1}}, detector={"predictions": "answers.jsonl"})
    assert "only 1 of 2 cases timed" in box.report().gates[0].detail


@pytest.mark.parametrize("fields", [{"input": 2, "expected": "label"}, {"input": ["text", "label"], "expected": 2}])
def test_the_label_is_no_input_under_its_number_either(box, fields):
    box.put("cases.csv", "text,label\nx,a\ny,b\n")
    box.project(None, BOTH, "def detect(case):\n    return 'a'\n", corpus={"path": "cases.csv", "fields": fields})
    assert "would see the label" in box.refusal()


def test_asserting_the_run_itself_fails_with_its_gates():
    cases = yes_no(hits=1, quiet=1)
    assert evalgate.evaluate(lambda case: case["say"], cases, BOTH)
    assert not evalgate.evaluate(lambda case: False, cases, BOTH)
