"""Precision from a reviewed sample, the order of review, and the gates on reviewed changes."""

import numpy as np
import pytest
from harness import echoed, said
from judged import ERROR, blocks, case, journal, lines_of, on, spec_with
from msgspec.structs import replace

from evalgate.gates.best_case import BestCase
from evalgate.gates.judge import judge_gate
from evalgate.judging.review_queue import review_notices, review_queue, review_status
from evalgate.messages.catalogue import level_of
from evalgate.metrics.applicable import task_for
from evalgate.model.answers import ENCODER
from evalgate.model.cases import Cases
from evalgate.model.decisions.reviews import Verdict
from evalgate.model.run_records import BASELINE_PASS, SCORED_PASS
from evalgate.model.settings import Statistics
from evalgate.scoring.by_finding.known_failures import Failures, KnownFailures
from evalgate.scoring.by_finding.regressions import regressions
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.score_table import score

TEXT = "\n".join(f"{'false' if line % 5 == 0 else 'true'} {line}" for line in range(1, 51))
TWENTY = on("sampled_precision", min="50%", sample=20)


def at(*lines, label="eval", **tags):
    return case(None, [{"label": label, "line": line} for line in lines], **tags)


def wild(count=10, **keys):
    return [at(*range(1, 51), **keys)] * count


def run(rows, *gates, before=None, verdicts=(), corpus=None, **keys):
    expected, tags = ([ENCODER.encode(row[key]) for row in rows] for key in ("expected", "tags"))
    inputs, ids = lines_of([ENCODER.encode(TEXT)] * len(rows)), [f"{index}.py" for index in range(len(rows))]
    cases, spec = Cases(ids, inputs, expected, tags, np.arange(len(rows)), **corpus or {}), spec_with(*gates, **keys)
    sides = {SCORED_PASS: rows} | ({BASELINE_PASS: before} if before else {})
    passes = {name: lines_of(journal(side)) for name, side in sides.items()}
    now, then = (side and score(cases, blocks(side), task_for(spec, cases)) for side in (rows, before))
    return Evidence(
        spec,
        now,
        then,
        passes=passes,
        failures=Failures(KnownFailures(spec, cases), now, passes[SCORED_PASS]),
        regressions=lambda: regressions(now, passes[SCORED_PASS], then, passes[BASELINE_PASS]),
        verdicts=dict(verdicts),
    )


def truthfully(findings):
    return {each.finding: Verdict(each.finding, each.case, each.label, "true" in each.text, "a") for each in findings}


def given(evidence, findings):
    return replace(evidence, verdicts={**evidence.verdicts, **truthfully(findings)})


def reviewed(evidence):
    return given(evidence, review_queue(evidence))


def result(evidence):
    return judge_gate(evidence.spec.gates[0], evidence)


def test_it_is_undefined_until_the_whole_sample_is_reviewed_and_other_verdicts_change_nothing():
    evidence = run(wild(), TWENTY)
    sample = list(review_queue(evidence))
    assert len(sample) == 20 and len({each.case for each in sample}) > 4 and all(each.context for each in sample)
    waiting = result(given(evidence, sample[1:]))
    assert (waiting.status, waiting.value) == ("fail", None)
    assert "1 of 20" in waiting.detail and "evalgate review" in waiting.detail
    done, share = given(evidence, sample), sum("true" in each.text for each in sample) / 20
    assert (result(done).status, result(done).value) == ("pass", share) and "not recall" in result(done).detail
    others = [each for each in review_queue(done, everything=True) if "true" in each.text]
    assert result(given(done, others)).value == share


def test_the_seed_draws_the_sample_and_a_larger_one_holds_a_smaller():
    def drawn(gate, **keys):
        return {each.finding for each in review_queue(run(wild(), gate, **keys))}

    assert drawn(TWENTY) < drawn(on("sampled_precision", min="50%")) and len(drawn(replace(TWENTY, sample=None))) == 100
    assert len(drawn(TWENTY) & drawn(TWENTY, statistics=Statistics(seed=-1))) < 6


@pytest.mark.parametrize("keys", [{"each": "label"}, {"each": "set"}])
def test_each_has_its_own_sample_and_one_that_waits_fails(keys):
    evidence = run([*wild(set="a"), at(1, 2, 5, label="load", set="b")], replace(TWENTY, **keys))
    queue = list(review_queue(evidence))
    assert [each.label for each in queue] == ["eval"] * 20 + ["load"] * 3
    assert (result(given(evidence, queue[:20])).status, result(given(evidence, queue[:20])).value) == ("fail", None)
    assert result(reviewed(evidence)).status == "pass"
    strict = result(reviewed(run([*wild(set="a"), at(5, label="load", set="b")], replace(TWENTY, **keys))))
    assert (strict.status, strict.value, strict.cases) == ("fail", 0, ["10.py"])


@pytest.mark.parametrize("where", [{"label": "load"}, {"set": "b"}])
def test_where_samples_only_its_findings(where):
    evidence = run([*wild(set="a"), at(1, 5, label="load", set="b")], replace(TWENTY, where=where))
    assert len(list(review_queue(evidence))) == 2
    assert result(reviewed(evidence)).value == 0.5 and "every finding" in result(reviewed(evidence)).detail


def test_findings_without_a_label_do_not_escape_each_label():
    evidence = reviewed(run([at(1), case(None, [{"line": 5}])], replace(TWENTY, each="label")))
    assert (result(evidence).status, result(evidence).value) == ("fail", 0)


@pytest.mark.parametrize("keys", [{}, {"each": "label"}, {"where": {"label": "eval"}}])
@pytest.mark.parametrize("rows", [[at()], [case(None, ERROR)], [case(["eval"], ["eval"])]])
def test_an_empty_sample_never_passes(rows, keys):
    judged = result(run(rows, replace(TWENTY, **keys)))
    assert (judged.status, judged.value) == ("fail", None)


def test_errored_cases_are_counted_and_a_slice_of_nothing_else_fails():
    rows = [at(1, set="a"), case(None, ERROR, set="b")]
    assert "1 case that errored" in result(reviewed(run(rows, TWENTY))).detail
    assert result(reviewed(run(rows, replace(TWENTY, each="set")))).status == "fail"
    assert result(reviewed(run([rows[0], at(set="b")], replace(TWENTY, each="set")))).status == "pass"


@pytest.mark.parametrize(("count", "status"), [(13, "fail"), (14, "pass")])
def test_confidence_judges_the_exact_bound_even_of_every_finding(count, status):
    lines = [line for line in range(1, 51) if line % 5][:count]  # 0.8 ** 14 is the first power under 5%.
    assert result(reviewed(run([at(*lines)], on("sampled_precision", min="80%", confidence="95%")))).status == status


def test_the_queue_has_changes_then_the_sample_then_the_rest_and_nothing_twice():
    labelled = case(["eval"], ["load"])
    rows, before = [at(*range(1, 41)), labelled], [at(*range(4, 43)), case(["eval"], [])]
    evidence = run(rows, TWENTY, replace(TWENTY, name="by label", each="label"), before=before)
    first, every = list(review_queue(evidence)), list(review_queue(evidence, everything=True))
    assert [(each.change, each.line) for each in first[:5]] == [
        *(("added", line) for line in (1, 2, 3)),
        *(("removed", line) for line in (41, 42)),
    ]
    assert 22 <= len(first) <= 25 and every[: len(first)] == first
    assert sorted(each.line for each in every) == list(range(1, 43))
    status = review_status(evidence, most_listed=4)
    assert (status.unreviewed_changes, status.unreviewed_in_sample, status.queue) == (5, 20, first[:4])
    status = review_status(given(evidence, every))
    assert (status.unreviewed_changes, status.reviewed_true, status.reviewed_false) == (0, 34, 8)
    assert review_status(run([labelled])) is None


def test_reserved_cases_are_not_listed():
    evidence = run(wild(), TWENTY, corpus={"reserved": True})
    assert not list(review_queue(evidence, everything=True)) and "Reserved" in result(evidence).detail


def test_verdicts_turn_changes_into_new_false_and_lost_findings():
    gates = [on(name, max=0) for name in ("unreviewed_changes", "new_false_findings", "lost_findings")]
    evidence = run([at(1, 5, 10, 20), at()], *gates, before=[at(20), at(2, 15)])
    assert [judge_gate(gate, evidence).value for gate in gates] == [5, 0, 0]
    assert "3 added findings" in judge_gate(gates[1], evidence).detail
    results = [judge_gate(gate, reviewed(evidence)) for gate in gates]
    assert [(each.value, each.cases) for each in results] == [(0, []), (2, ["0.py"]), (1, ["1.py"])]


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        ({"each": "label"}, 2),
        ({"where": {"label": "load"}}, 1),
        ({"where": {"label": "x"}}, 0),
        ({"average": "label"}, 1.5),
    ],
)
def test_unreviewed_changes_by_label(keys, value):
    gate, rows = on("unreviewed_changes", max=0, **keys), [at(1, 2), at(1, label="load")]
    assert result(run(rows, gate, before=[at(), at()])).value == value
    assert result(run(rows, gate, before=rows)).status == "pass"
    labelled = [case(["eval"], ["eval"])]
    assert result(run(labelled, gate, before=labelled)).status == "fail"


@pytest.mark.parametrize(("keys", "level"), [({"confidence": "95%"}, "warning"), ({"each": "label"}, "note")])
def test_fixing_the_false_findings_of_the_sample_is_pointed_out(keys, level):
    gate = on("sampled_precision", min="1%", sample=50, **keys)
    evidence = run(wild(), gate)
    false = {(each.case, each.line) for each in review_queue(evidence) if "false" in each.text}
    verdicts = reviewed(evidence).verdicts
    assert not review_notices(reviewed(evidence))
    fixed = [at(*(line for line in range(1, 51) if (f"{index}.py", line) not in false)) for index in range(10)]
    (notice,) = review_notices(run(fixed, gate, verdicts=verdicts))
    assert level_of(notice.code) == level and f"{len(false)} findings" in notice.text
    # Cases that a run leaves out fixed nothing, and a sample of everything cannot flatter.
    assert not review_notices(run(wild(3), gate, verdicts=verdicts))
    assert not review_notices(run(fixed, replace(gate, sample=500), verdicts=verdicts))


def test_a_fixed_finding_outside_the_sample_gets_no_notice():
    evidence = reviewed(run(wild(), TWENTY))
    outside = next(each for each in review_queue(evidence, everything=True) if "false" in each.text)
    rows = [
        at(*(line for line in range(1, 51) if (f"{i}.py", line) != (outside.case, outside.line))) for i in range(10)
    ]
    assert not review_notices(run(rows, TWENTY, verdicts=given(evidence, [outside]).verdicts))


def test_no_gate_on_verdicts_stops_a_run_early():
    evidence = run(wild(1), TWENTY, on("unreviewed_changes", max=0), on("lost_findings", max=0))
    assert BestCase(evidence.spec, evidence.table.cases).gates == []


def test_neither_dummy_detectors_nor_threshold_advice_judge_a_sample():
    scored = [{"label": "eval", "score": 0.9}]
    cases = [said("a", ["eval"], scored), said("b", [], [{"label": "eval", "score": 0.2}]), said("c", None, scored)]
    report = echoed(cases, {"sampled_precision": {"min": "50%", "sample": 5}}, unlabelled=True)
    assert report.trivial and all(each.passes for each in report.trivial)
    assert "sampled_precision" in report.threshold_advice.still_failing
    assert (report.verdict, report.metrics["sampled_precision"].value) == ("fail", None)
    assert report.review.unreviewed_in_sample == 1


def test_a_sample_says_what_it_waits_for_and_what_it_shows():
    evidence = run([at(1, 5)], TWENTY)
    wait = "undefined (2 of 2 sampled findings have no verdict), so it cannot pass. Run 'evalgate review'."
    assert result(evidence).detail == wait and result(evidence).ci_low is None
    assert "1 of 2 sampled findings has no" in result(given(evidence, list(review_queue(evidence))[:1])).detail
    assert result(reviewed(evidence)).detail == (
        "50.0% (1 of 2 sampled findings), needs 50%. The sample holds every finding. "
        "It measures precision only, not recall."
    )
    assert " sampled findings with no further false positive" in result(reviewed(evidence)).note
    assert "(no unlabelled case has a finding)" in result(run([at()], TWENTY)).detail


def test_the_sample_of_a_label_also_counts_the_errors_and_can_be_judged_with_confidence():
    gate = on("sampled_precision", min="4%", each="label", confidence="95%")
    judged = result(reviewed(run([at(1), case(None, ERROR)], gate)))  # One of one shows 5% or more.
    assert judged.status == "pass" and "1 case that errored" in judged.detail


def test_unreviewed_changes_lead_to_their_cases_and_to_the_review():
    gate = on("unreviewed_changes", max=0)
    evidence = run([at(1), at(), at()], gate, before=[at(), at(), at(2, 3)])
    assert result(evidence).cases == ["2.py", "0.py"]
    assert result(evidence).detail == "3 unreviewed changes, none allowed. Run 'evalgate review'."
    assert result(reviewed(evidence)).detail == "no unreviewed changes"


def test_reviewed_regressions_are_named_beside_those_of_labelled_cases():
    rows, before = [at(5), at(), case(["a"], ["b"])], [at(), at(2), case(["a"], ["a"])]
    waiting = run(rows, on("lost_findings", max=0), before=before)
    assert "(2.py: missed a). That leaves out 1 removed finding with no verdict" in result(waiting).detail
    assert "(1.py: missed eval at line 2; 2.py: missed a)" in result(reviewed(waiting)).detail
    false = result(reviewed(run(rows, on("new_false_findings", max=0), before=before)))
    assert "(0.py: false eval at line 5; 2.py: false b)" in false.detail


def test_the_case_with_the_most_false_findings_comes_first():
    assert result(reviewed(run([at(5), at(5, 10), at(1)], TWENTY))).cases == ["1.py", "0.py"]
