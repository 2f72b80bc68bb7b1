"""What verdicts do to runs: new ones, saved ones, shards, baselines and `evaluate`."""

from pathlib import Path

import pytest
from harness import codes, gate, raised
from reviewed import CASES, CORPUS, answer, changed, exported, grep, run, verdicts

import evalgate
from evalgate.commands.accept_edits import accept_edits
from evalgate.commands.report import judge_again
from evalgate.commands.review import Review
from evalgate.commands.verify import verify

FILE, GUARD = "gates.reviews.yaml", {"edited_cases": {"max": 0}}


def unreviewed(report):
    return gate(report, "unreviewed_changes").value


@pytest.mark.slow
def test_a_saved_run_keeps_its_verdicts_unless_a_spec_is_given(box):
    assert unreviewed(changed(box).report) == 3
    answer(exported(), "true")
    assert unreviewed(judge_again(Path("new"), None).report) == 3
    assert unreviewed(judge_again(Path("new"), Path("gates.yaml")).report) == 0
    assert run("again", baseline="old").passed
    assert "three" not in (box / FILE).read_text()
    (box / FILE).unlink()
    assert verify(Path("again")).report.passed
    assert len(exported("again")) == 3


def test_a_given_spec_decides_the_sample(box):
    changed(box, {"errors": {"max": 0}})
    answer(exported(), "true")
    box.project(gates={"sampled_precision": {"min": "50%"}}, corpus=CORPUS)
    assert not list(Review(Path("new")).queue())
    assert [each.label for each in Review(Path("new"), Path("gates.yaml")).queue()] == ["eval"]


def test_shards_must_have_the_same_verdicts(box):
    changed(box, {"errors": {"max": 0}})
    run("one", shard=(1, 2))
    answer(exported(), "true")
    run("two", shard=(2, 2))
    error = raised(evalgate.merge, "one", "two", output="whole")
    assert error.code == "shards-differ"
    assert "verdicts" in str(error)


@pytest.mark.slow
@pytest.mark.parametrize("baseline", [{"baseline_ref": "main"}, {"baseline": "base"}])
def test_a_reversed_or_removed_verdict_is_an_edit_until_it_is_accepted(box, baseline):
    box.put(".gitignore", "*/\n*.csv\n")
    changed(box, GUARD)
    rows = exported(everything=True)
    answer(rows[:3], "false")
    box.commit()
    run("base", baseline="old")
    answer(rows[:1], "true")
    answer(rows[3:], "true")
    lines = (box / FILE).read_text().splitlines(keepends=True)
    box.put(FILE, "".join(line for line in lines if rows[1]["finding"] not in line).replace("model-labelled", "other"))
    assert gate(run("r1", **baseline).report, "edited_cases").value == 2
    accept_edits(Path("r1"), "looked again", None)
    assert gate(run("r2", **baseline).report, "edited_cases").value == 0
    answer(rows[1:2], "true")
    assert gate(run("r3", **baseline).report, "edited_cases").value == 1


def test_a_damaged_file_stops_a_run_and_its_repair_only_warns(box):
    box.put(".gitignore", "*/\n")
    box.put(FILE, "=======\n")
    box.project(CASES, GUARD, grep("eval"), corpus=CORPUS).commit()
    assert raised(run, "r1", baseline_ref="main").code == "invalid-verdict"
    box.put(FILE, "")
    assert "base-verdicts-unreadable" in codes(run("r2", baseline_ref="main").report)


def test_a_row_without_an_id_is_named_by_its_hash(box):
    box.project([{"input": "eval(one)"}], {"errors": {"max": 0}}, grep("eval"), corpus=CORPUS)
    run("new")
    answer(exported(everything=True), "true")
    assert [each.case[:7] for each in verdicts().values()] == ["sha256:"]


def test_evaluate_reads_the_verdicts_on_its_saved_run(box):
    def evaluate(**keys):
        gates = {"sampled_precision": {"min": "100%"}}
        return evalgate.evaluate(lambda _: True, [{"input": "a"}, {"input": "b"}], gates, unlabelled=True, **keys)

    assert not evaluate(output="new").passed
    answer(exported(), "true")
    assert (box / "evaluate.reviews.yaml").exists()
    assert evaluate().passed


def test_reserved_findings_are_not_reviewed(box):
    cases = [CASES[0], CASES[1] | {"split": "reserved"}]
    box.project(cases, {"errors": {"max": 0}}, grep("load"), corpus=CORPUS)
    run("new", reserved=True)
    assert raised(Review, Path("new")).code == "cannot-review"
