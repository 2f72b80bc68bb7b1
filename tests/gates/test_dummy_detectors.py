"""The trivial detectors are worked out from labels. Here they are also really run, and must fare the same."""

import random
from collections import Counter

import pytest
from harness import echoed, gate, said, yes_no

import evalgate

GUARD = {"trivial_passes": {"max": 0}}


def stopped_by(report):
    return {each.name: each.stopped_by for each in report.trivial}


def random_corpus(shape, seed):
    draw, cases = random.Random(seed), []
    for at in range(40):
        text = "\n".join(["x" * 9] * draw.randint(3, 4))
        labels = draw.choices("abc", [5, 2, 1]) if shape == "classes" else draw.sample("abc", draw.choice([0, 1, 1, 2]))
        places = {
            "spans": [{"start": 10 * n, "end": 10 * n + draw.randint(2, 9)} for n in range(2)],
            "lines": [{"line": n + 1} for n in range(2)],
        }.get(shape, [{}, {}])
        expected = [{"label": label, **place} for label, place in zip(labels, places, strict=False)]
        cases.append({"input": f"{at:02}{text}", "expected": expected, "tags": {"half": at % 2}})
    return cases


def ladder(metrics, **keys):
    """Gates at every tenth, so that `stopped_by` tells a figure to within one."""
    return {f"{name} {keys} {n}": {"metric": name, "min": f"{n}1%", **keys} for name in metrics for n in range(1, 10)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        ("labels", {}),
        ("labels", {"scoring": {"top": 2}}),
        ("classes", {"task": "classification"}),
        ("spans", {"scoring": {"match": "overlap"}}),
        ("spans", {}),
        ("lines", {}),
    ],
)
def test_they_are_stopped_by_the_gates_that_stop_the_real_thing(shape, keys):
    cases = random_corpus(shape, 1)
    gates = ladder(["precision", "recall", "accuracy", "macro_f1", "exact_match", "case_precision"])
    gates |= ladder(["precision", "recall"], each="label") | ladder(["f1"], average="half")
    gates |= ladder(["mrr", "top_2"]) if shape in ("labels", "classes") else {}
    counts = Counter(found["label"] for case in cases for found in case["expected"])
    labels, expected = (
        sorted(counts, key=lambda label: (-counts[label], label)),
        {c["input"]: c["expected"] for c in cases},
    )
    commonest = Counter(str(each) for each in expected.values() if each).most_common(1)[0][0]

    def everything(text):
        lines = range(1, text.count("\n") + 2) if shape == "lines" else [1]
        return [{"label": label, "start": 0, "end": len(text), "line": n} for label in labels for n in lines]

    real = {
        "never": lambda _: [],
        "everything": everything,
        "constant": lambda _: next(each for each in expected.values() if str(each) == commonest),
    }
    if shape == "spans":
        real["half_spans"] = lambda text: [f | {"end": (f["start"] + f["end"] + 1) // 2} for f in expected[text]]
    for name, detector in real.items():
        report = evalgate.evaluate(detector, cases, gates, statistics={"n_boot": 100}, **keys).report
        assert stopped_by(report)[name] == [each.name for each in report.gates if each.status == "fail"], name


def test_a_passing_one_is_named_with_the_gate_that_would_stop_it():
    report = echoed(yes_no(hits=3, quiet=9), {"recall": {"min": "95%"}, **GUARD})
    assert stopped_by(report) == {"never": ["recall"], "everything": []}
    assert gate(report, "trivial_passes").detail == "1 passing dummy detector, none allowed (everything)"
    for kind in ("text", "markdown", "junit", "html"):
        assert "precision with a minimum above 25.0%" in " ".join(evalgate.render(report, kind).split()), kind
    assert "Add negative cases" in echoed(yes_no(hits=3), {"recall": {"min": "95%"}}).trivial[1].advice


def test_gates_on_cases_let_wrong_labels_through():
    cases = [said("x", ["a"], ["a"]), said("y", ["b", "c"], ["b", "c"]), said("z", [], [])]
    report = echoed(cases, {"case_f1": {"min": "95%"}}, scoring={"aliases": {"*": "a"}})
    assert [each.name for each in report.trivial if each.passes] == ["wrong_labels"]
    assert stopped_by(echoed(cases, {"recall": {"min": "1%"}}))["wrong_labels"] == ["recall"]


def test_only_gates_that_fail_on_answers_alone_count(box):
    gates = {
        "recall": {"min": "95%", "severity": "warn"},
        "precision": {"max_drop": "0%"},
        "corpus_size": {"min": 99},
        "mean_latency": {"max": 0},
    }
    box.project(yes_no(hits=2, quiet=2)).report(output="old")
    assert stopped_by(box.project(None, gates).report(baseline="old")) == {"never": [], "everything": []}


def test_a_partial_run_goes_by_the_whole_spec_and_check_says_it_in_a_line(box):
    box.project([*yes_no(hits=2, set="a"), *yes_no(quiet=2, set="b")], {"f1": {"min": "90%"}, **GUARD})
    assert box.report(only=["trivial_passes"]).passed
    assert gate(box.report(where={"set": "a"}), "trivial_passes").status == "warn"
    assert "would fail these gates" in " ".join(box.cli("check").stdout.split())


def test_in_a_large_corpus_a_few_cases_stand_for_those_like_them(monkeypatch):
    cases = [said(f"c{n}", [{"label": f"l{n}", "start": n, "end": n + 4}][: n % 4], []) for n in range(400)]
    gates = ladder(["precision", "recall", "exact_match"])
    exact = stopped_by(echoed(cases, gates, scoring={"match": "overlap"}))
    monkeypatch.setattr("evalgate.scoring.representative_cases.MOST_STAND_INS", 20)
    assert stopped_by(echoed(cases, gates, scoring={"match": "overlap"})) == exact
