from fractions import Fraction

import pytest
from harness import gate, said, yes_no
from hypothesis import given
from hypothesis import strategies as st

from evalgate.model.reported.figures import RATE, interval, percent


def judged(box, cases, **settings):
    return gate(box.project(cases, {"g": settings}).report(), "g")


@pytest.mark.parametrize(
    ("counts", "settings", "status", "detail"),
    [
        ({"hits": 29, "misses": 71}, {"metric": "recall", "min": 0.29}, "pass", "29.0% (29 of 100), needs 29%"),
        (
            {"hits": 1899, "misses": 100},
            {"metric": "recall", "min": "95%"},
            "fail",
            "94.997% (1,899 of 1,999), needs 95%",
        ),
        (
            {"alarms": 1, "quiet": 9},
            {"metric": "false_positive_rate", "max": "10%"},
            "pass",
            "10.0% (1 of 10), at most 10% allowed",
        ),
        ({"quiet": 5}, {"metric": "precision", "min": 0}, "fail", "undefined (0/0), so it cannot pass"),
        ({"hits": 5}, {"metric": "false_positive_rate", "max": "100%"}, "fail", "undefined (0/0), so it cannot pass"),
        (
            {"alarms": 1},
            {"metric": "false_positives", "max": 0, "severity": "warn"},
            "warn",
            "1 false positive, none allowed",
        ),
        (
            {"hits": 2, "quiet": 1},
            {"metric": "corpus_size", "min": 4},
            "fail",
            "3 cases (2 positive, 1 negative), needs 4",
        ),
    ],
)
def test_a_threshold_is_exact_and_says_what_it_judged(box, counts, settings, status, detail):
    result = judged(box, yes_no(**counts), **settings)
    assert (result.status, result.detail) == (status, detail)


@given(st.fractions(0, 1, max_denominator=10**7), st.integers(0, 10_000))
def test_a_printed_figure_stays_on_its_side_of_a_threshold(value, mark):
    mark, printed = Fraction(mark, 10_000), Fraction(percent(value, [Fraction(mark, 10_000)])[:-1]) / 100
    assert [(printed > edge, printed == edge) for edge in (0, mark, 1)] == [
        (value > edge, value == edge) for edge in (0, mark, 1)
    ]


STRATA = (
    yes_no(hits=9, misses=1, prefix="a", set="a") + yes_no(hits=1, misses=1, prefix="n") + yes_no(quiet=3, set="clean")
)


def test_each_judges_every_stratum_that_has_something_to_measure(box):
    result = judged(box, STRATA, metric="recall", each="set", min="60%")
    assert (result.status, result.value) == ("fail", 0.5)
    assert result.detail == (
        "set=(none): 50.0% (1 of 2), needs 60%. That is the only failure of 2 slices. "
        "There is nothing to measure in set=clean."
    )
    assert judged(box, None, metric="recall", where={"set": "a"}, min="60%").status == "pass"
    assert judged(box, None, metric="recall", each="set", where={"set": "clean"}, min=0).status == "fail"


def test_each_label_counts_an_errored_case_as_a_miss(box):
    cases = [said("one", ["a", "b"], ["a", "b", "c"]), said("two", ["b"], None)]
    assert "b: 50.0% (1 of 2), needs 60%" in judged(box, cases, metric="recall", each="label", min="60%").detail
    assert "also c (100.0%)" in judged(box, None, metric="false_positive_rate", each="label", max=0).detail


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"each": "sets"}, "no case has the tag 'sets'. Did you mean 'set'?"),
        ({"where": {"set": "claen"}}, "no case has set=claen. Did you mean 'clean'?"),
        ({"each": "label"}, "needs labelled findings"),
        ({"max_drop": "1%"}, "needs a baseline"),
    ],
)
def test_a_gate_that_does_not_fit_is_refused_before_the_detector_runs(box, settings, message):
    assert message in box.project(STRATA, {"recall": {"min": 0, **settings}}, "1 / 0").refusal()


@pytest.mark.parametrize(("alarms", "needed"), [(0, 59), (1, 93), (2, 124)])
def test_the_cases_that_a_confidence_gate_asks_for_are_just_enough(box, alarms, needed):
    def at(flagged):
        return judged(
            box, yes_no(hits=flagged - alarms, alarms=alarms), metric="precision", min="95%", confidence="95%"
        )

    assert f"takes {needed} flagged cases" in at(45).detail
    assert (at(needed - 1).status, at(needed).status) == ("fail", "pass")


def test_confidence_bounds_a_maximum_from_above_whatever_the_interval_setting(box):
    gates = {"false_positive_rate": {"max": "5%", "confidence": "95%"}}
    result = box.project(yes_no(quiet=18), gates, statistics={"interval": "bootstrap"}).report().gates[0]
    assert result.status == "fail" and "as high as 15.3%" in result.detail and "59 negative cases" in result.detail


def test_a_pass_that_proves_little_says_so(box):
    assert judged(box, yes_no(hits=18), metric="precision", min="95%").note == (
        "Small sample: precision could be as low as 84.7%. "
        "To be 95% sure of 95% takes 59 flagged cases with no false positive."
    )
    assert judged(box, yes_no(hits=59), metric="precision", min="95%").note is None


def test_latency_is_judged_on_answers_that_were_timed(box):
    gates = {"mean_latency": {"max": 0.2}, "p95_latency": {"max": 0.25}}
    box.project(yes_no(hits=3), gates, detector={"predictions": "p.jsonl"})
    box.put(
        "p.jsonl", [{"id": f"hit{at}", "findings": True, "seconds": time} for at, time in enumerate([0.1, 0.3, None])]
    )
    assert [(each.status, each.value) for each in box.report().gates[:2]] == [("pass", 0.2), ("fail", 0.29)]
    box.put("p.jsonl", [{"id": f"hit{at}", "findings": True} for at in range(3)])
    assert box.report().gates[0].status == "fail"


SEED = "import os\nSEED = int(os.environ['PYTHONHASHSEED'])\n"


@pytest.mark.parametrize(
    ("answer", "relaxed"),
    [
        ("['a', 'b'][:: 1 if SEED < 3 else -1]", {"ignore_order": True}),
        ("[{'score': 0.7 + (SEED > 1) / 10}]", {"tolerance": 0.1}),
        ("[{'message': str(os.getpid())}]", None),
        ("SEED == 1 or 1 / 0", None),
    ],
)
def test_determinism_names_the_cases_that_differ(box, answer, relaxed):
    code = SEED + f"def detect(case):\n    return ({answer}) if case['say'] else False\n"
    gates = {"determinism": {"runs": 3}, "loose": {"metric": "determinism", "runs": 3, **(relaxed or {"tolerance": 1})}}
    strict, loose, _ = box.project(yes_no(hits=1, quiet=2), gates, code).report().gates
    assert (strict.detail, loose.status) == ("1 case differed in 3 runs: hit0", "pass" if relaxed else "fail")


def test_determinism_of_nothing_but_errors_does_not_pass(box):
    assert judged(box, [said("c", True, None)], metric="determinism", runs=2).status == "fail"


def test_a_gate_that_points_the_wrong_way_is_warned_of(box):
    report = box.project(yes_no(hits=1, alarms=1, quiet=1), {"false_positive_rate": {"min": "1%"}}).report()
    assert report.warnings == [
        "The gate 'false_positive_rate' has only 'min', so a worse detector passes it. Did you mean 'max'?"
    ]


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (1e-9, 0.9999999999999, "0.0% to 100.0%"),
        (0.5, 0.9997, "50.0% to 99.97%"),
        (0.99995, 0.99999, "99.995% to 99.999%"),
    ],
)
def test_only_a_wide_interval_is_rounded_out_to_the_ends(low, high, text):
    assert interval(low, high, RATE) == text
