"""Which gates fit a corpus, and which are left for a part of it."""

import pytest
from harness import raised, refusal
from judged import case, cases_of, on, spec_with, yes_no

from evalgate.gates import validate
from evalgate.gates.spec_warnings import spec_warnings
from evalgate.model.run_records import RunFlags
from evalgate.model.settings import CommandGate, DeterminismGate, Scoring

LABELLED = [case(["cat", "dog"], [], set="a", size="s"), case(["dog"], [], set="b", size="l"), case([], [], size="l")]
LINT = CommandGate(name="lint", argv=("ruff",))


@pytest.mark.parametrize(
    ("rows", "metric", "keys", "says"),
    [
        (LABELLED, "recall", {"each": "sets"}, "'sets'. Did you mean 'set'"),
        (LABELLED, "recall", {"average": "sets"}, "'sets'"),
        (LABELLED, "recall", {"where": {"sets": "a"}}, "'sets'"),
        (LABELLED, "recall", {"where": {"set": "aa"}}, "set=aa. Did you mean 'a'"),
        (LABELLED, "recall", {"where": {"size": "(none)"}}, "size=(none)"),
        (LABELLED, "recall", {"where": {"set": "a", "size": "l"}}, "at once"),
        (LABELLED, "recall", {"where": {"label": "cats"}}, "'cats'. Did you mean 'cat'"),
        (LABELLED, "recall", {"where": {"label": "dog"}}, "leaves out the label 'dog'"),
        (LABELLED, "errors", {"where": {"label": "cat"}}, "These have: precision, recall"),
        (LABELLED, "recall", {"where": {"label": "cat"}, "average": "label"}, "'average'"),
        (LABELLED, "mcc", {}, "one class a case"),
        (LABELLED, "balanced_accuracy", {}, "one class a case"),
        (LABELLED, "prefix_1_top_1", {}, "'steps'"),
        (yes_no(hits=1), "recall", {"each": "label"}, "'each: label'"),
        (yes_no(hits=1), "recall", {"average": "label"}, "'average: label'"),
        *((yes_no(hits=1), name, {}, "only yes and no") for name in ("macro_precision", "macro_recall", "macro_f1")),
        (yes_no(hits=1), "weighted_f1", {}, "only yes and no"),
    ],
)
def test_a_gate_that_does_not_fit_is_refused_with_its_place(rows, metric, keys, says):
    spec = spec_with(on(metric, name="g", line=9, **keys), scoring=Scoring(ignore=("dog",)))
    error = raised(validate.check_fit, spec, cases_of(rows))
    assert error.place == "gates.yaml:9" and error.cause.startswith("gate 'g': ") and says in str(error)
    assert error.code == ("empty-slice" if "no case" in error.cause or "dog" in says else "gate-does-not-fit")


def test_gates_that_fit_are_let_through():
    scopes = [{"each": "label"}, {"average": "label"}, {"each": "set", "average": "size"}]
    scopes += [{"where": where} for where in ({"set": "(none)"}, {"set": "a", "size": "s"}, {"label": "cat"})]
    for rows, gates in [
        (LABELLED, [on("macro_f1"), on("roc_auc"), *(on("recall", **scope) for scope in scopes)]),
        (yes_no(hits=1, set="a"), [on("mcc"), on("recall", each="set")]),
        ([case(["a"], []), case(["b"], [])], [on("mcc")]),
        ([case({"steps": [1]}, [])], [on("prefix_1_top_1")]),
    ]:
        assert validate.check_fit(spec_with(*gates), cases_of(rows)) is None


def test_a_match_that_a_label_cannot_give_names_the_case():
    cases = cases_of([case({"label": "a", "line": 1}, []), case(["a"], []), case(["a"], [])])
    assert "'c1'" in refusal(validate.check_fit, spec_with(scoring=Scoring(match="line")), cases)
    assert validate.check_fit(spec_with(scoring=Scoring(match="label")), cases) is None


def test_only_a_gate_that_a_worse_detector_passes_is_called_backwards():
    worse_when_high = ["false_positive_rate", "false_discovery_rate", "errors", "false_positives", "false_negatives"]
    worse_when_high += ["duplicate_findings", "mean_latency", "broken_cases", "edited_cases"]
    for names, wrong, right in [(worse_when_high, "min", "max"), (["recall", "mcc", "mrr", "roc_auc"], "max", "min")]:
        for name in names:
            gates = on(name, name="odd", **{wrong: 0}), on(name, **{right: 0}), on(name, min=0, max=1), on(name)
            [(code, warning)] = spec_warnings(spec_with(*gates))
            assert code == "backwards-gate"
            assert "'odd'" in warning and warning.index(f"'{wrong}'") < warning.index(f"'{right}'")
    assert spec_warnings(spec_with(on("corpus_size", max=9))) == []


def test_only_keeps_the_gate_on_errors_wherever_the_detector_runs():
    spec = spec_with(on("recall"), on("f1"), LINT, on("errors", max=0))

    def kept(*names):
        return [gate.name for gate in validate.only(spec, names).gates]

    assert (kept("recall"), kept("lint"), kept("lint", "f1")) == (
        ["recall", "errors"],
        ["lint"],
        ["f1", "lint", "errors"],
    )
    assert validate.only(spec, ()) == spec
    assert "Did you mean 'recall'" in refusal(kept, "recal")


def test_a_part_of_the_corpus_drops_gates_without_cases_and_eases_only_its_whole_size():
    gates = {
        "fail": [LINT, DeterminismGate(name="same"), on("recall"), on("errors"), on("positives", each="set")],
        "warn": [on(name) for name in ("corpus_size", "unique_inputs", "positives", "negatives")],
        None: [on("recall", where=where) for where in ({"set": "gone"}, {"label": "bird"})],
    }
    gates["fail"] += [on("corpus_size", where={"set": "a"}), on("recall", where={"label": "cat"})]
    for severity, some in gates.items():
        left = validate.within(spec_with(*some), cases_of(LABELLED), RunFlags(where={"set": "a"})).gates
        assert [(gate.name, gate.severity) for gate in left] == [(gate.name, severity) for gate in some if severity]
