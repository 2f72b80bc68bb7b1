"""--stop-on-red, --sample, and determinism on a sample."""

import json
import sys
from collections import Counter

import pytest
from harness import gate, raised, refusal, said, yes_no

import evalgate
from evalgate.commands.verify import sign_off, verify

pytestmark = pytest.mark.slow

RECALL = {"recall": {"min": "85%"}}
NOTING = """
    import time
    def detect(case):
        print(case["n"], file=open("asked", "a"))
        time.sleep(case.get("sleep", 0.004))
        return case["say"]
    def confirm(case, finding):
        return True
"""


def stopped(box, **flags):
    (box / "asked").unlink(missing_ok=True)
    return evalgate.run(workers=1, stop_on_red=True, **flags)


@pytest.mark.parametrize("keys", [{}, {"redact": True}, {"validator": {"python": "rules:confirm"}}])
def test_a_stopped_run_fails_says_so_and_resumes_to_the_whole_result(box, keys):
    box.project(yes_no(hits=150, misses=150, quiet=100), RECALL, NOTING, **keys)
    run = stopped(box, output="out")
    assert (run.passed, run.is_stopped, [each.name for each in run.report.gates]) == (False, True, ["recall"])
    assert 45 < len(box.words("asked")) < 300
    assert "Stopped on red after" in run.report.caveats[0] and "at best" in gate(run.report, "recall").detail
    for format in ("text", "json", "markdown", "junit", "html"):
        assert "Stopped on red" in run.render(format)
    resumed = box.report(resume="out")
    whole = box.project(code=NOTING.replace("0.004", "0"), gates=RECALL, **keys).report()
    assert (resumed.digest, resumed.counts, resumed.provenance.partial) == (whole.digest, whole.counts, False)
    assert verify(box / "out").report.verdict == "fail"


def test_nothing_can_be_built_on_a_stopped_run(box):
    box.project(yes_no(misses=200), RECALL, NOTING)
    shown = box.cli("run", "--stop-on-red", "--output", "out")
    assert shown.returncode == 1 and "evalgate run --resume out" in shown.stdout
    refused = box.cli("report", "out")
    assert refused.returncode == 2 and "unfinished" in refused.stderr
    assert raised(sign_off, box / "out", accept=True, reason="r", by="me").code == "unfinished-run"
    assert box.raised(baseline="out").code == "unfinished-run"
    again = stopped(box, resume="out")
    assert len(box.words("asked")) < 100 and "unfinished" in refusal(evalgate.analyze, again)


def test_a_run_at_its_very_threshold_goes_to_its_end(box):
    box.project(yes_no(misses=15, hits=85), RECALL | {"determinism": {"runs": 2}}, NOTING)
    run = stopped(box)
    assert (run.passed, run.is_stopped, len(box.words("asked"))) == (True, False, 200)
    assert run.report.digest == box.report().digest


def test_last_times_failures_come_first(box):
    box.project(yes_no(hits=60, misses=3), {"recall": {"min": "100%"}}, NOTING).report()
    assert stopped(box, output=box.folder.parent / "elsewhere").is_stopped
    assert box.words("asked")[0].startswith("miss")


def test_a_shard_stops_only_if_the_whole_run_is_lost(box):
    box.project(yes_no(misses=30) + yes_no(hits=170), RECALL, NOTING)
    assert stopped(box, shard=(1, 2)).is_shard
    box.project(yes_no(misses=200), RECALL, NOTING)
    assert stopped(box, shard=(1, 2)).is_stopped


@pytest.mark.parametrize(
    ("gates", "failed", "asked", "commands"),
    [
        ({"mcc": {"min": 0.99}, "determinism": {"runs": 3}}, "mcc", 5, []),
        ({"lint": {"command": [sys.executable, "-c", "exit(1)"]}, "determinism": {"runs": 2}}, "lint", 10, []),
        ({"mcc": {"min": 0.99, "severity": "warn"}}, None, 5, ["ran"]),
    ],
)
def test_later_passes_and_commands_are_spared(box, gates, failed, asked, commands):
    last = {"last": {"command": [sys.executable, "-c", "open('commands', 'w').write('ran')"]}}
    report = stopped(box.project(yes_no(hits=2, quiet=2, misses=1), gates | last, NOTING)).report
    assert [each.name for each in report.gates if each.status == "fail"] == ([failed] if failed else [])
    assert (len(box.words("asked")), box.words("commands")) == (asked, commands)


def test_a_difference_in_the_second_run_spares_the_third(box):
    code = (
        "import os\ndef detect(case):\n    print(1, file=open('asked', 'a'))\n    return os.environ['PYTHONHASHSEED']"
    )
    run = stopped(box.project([said("a", ["1"], None)], {"determinism": {"runs": 5}}, code))
    assert (gate(run.report, "determinism").value, len(box.words("asked"))) == (1, 2)


def test_a_stopped_run_of_reserved_cases_names_none(box):
    box.project(
        [each | {"split": "reserved"} for each in yes_no(misses=99, prefix="kept-")],
        {"new_failures": {"max": 0}},
        NOTING,
    )
    run = stopped(box, reserved=True)
    assert run.is_stopped and not any("kept-" in run.render(format) for format in ("text", "json", "html", "csv"))


def test_a_sample_has_the_corpus_proportions_and_is_partial(box):
    cases = [
        said(f"{label}{tag}{at}", [label] if label else [], [label] if label else [], set=tag)
        for label, count in (("a", 200), ("b", 50), ("", 250))
        for tag in "xy"
        for at in range(count)
    ]
    box.project(cases, RECALL | {"corpus_size": {"min": 1000}, "positives": {"each": "set", "min": 250}})
    run = evalgate.run(sample=100, output="out", workers=1)
    ids = [row["id"] for row in run.cases()]
    assert Counter(name.rstrip("0123456789") for name in ids) == {
        "ax": 20,
        "ay": 20,
        "bx": 5,
        "by": 5,
        "x": 25,
        "y": 25,
    }
    assert run.passed and gate(run.report, "corpus_size").status == "warn" and "--sample 100" in run.report.caveats[0]
    assert [row["id"] for row in evalgate.run(sample=100, workers=1).cases()] == ids
    assert verify(box / "out").report.provenance.partial
    assert raised(sign_off, box / "out", accept=True, reason="r", by="me").code == "cannot-sign-off"
    box.project(cases, RECALL, statistics={"seed": 7})
    assert [row["id"] for row in evalgate.run(sample=100, workers=1).cases()] != ids


def test_a_partial_run_names_the_gates_that_it_leaves_out_and_a_sample_needs_one(box):
    cases = yes_no(hits=99, set="common") + yes_no(misses=1, set="rare")
    rare = {"rare": {"metric": "recall", "where": {"set": "rare"}, "min": "85%"}}
    box.project(cases, RECALL | rare)
    for flags in ({"sample": 5}, {"where": {"set": "common"}}):
        assert "These gates were not judged, as none of their cases ran: rare." in box.report(**flags).caveats
    assert "leaves no case for any gate" in box.project(gates=rare).refusal(sample=5)


def test_a_sample_compares_with_a_whole_baseline_and_may_be_sharded(box):
    box.project(yes_no(hits=30, misses=10), {"recall": {"max_drop": "0%"}})
    box.project(gates=RECALL).report(output="before")
    box.project(gates={"recall": {"max_drop": "0%"}})
    shards = [evalgate.run(sample=8, shard=(k, 2), baseline="before", workers=1) for k in (1, 2)]
    report = evalgate.merge(*shards, output="whole").report
    assert (report.passed, report.counts.cases, report.provenance.partial) == (True, 8, True)


def test_determinism_on_a_sample_repeats_only_those_and_says_so(box):
    box.project(yes_no(hits=20, quiet=20), {"determinism": {"runs": 3, "sample": 6}}, NOTING)
    report = box.report(output="out")
    asked = Counter(box.words("asked"))
    assert Counter(asked.values()) == {1: 34, 3: 6} and not report.provenance.partial
    assert gate(report, "determinism").detail == "no difference in 3 runs, on a sample of 6 of 40 cases"
    assert verify(box / "out").report.passed
    for name, times in (asked.most_common()[0], asked.most_common()[-1]):
        assert ("Run 2" in box.cli("explain", "out", name).stdout) == (times == 3)
    shards = [evalgate.run(shard=(k, 3), workers=1) for k in (1, 2, 3)]
    assert evalgate.merge(*shards, output="whole").report.gates == report.gates
    box.project(gates={"determinism": {"runs": 3}}, code=NOTING)
    assert "repeated only 6 cases" in box.cli("report", "out", "--spec", "gates.yaml").stderr


def test_a_sampled_repeat_sees_a_difference_and_must_be_whole(box):
    code = "import os\ndef detect(case):\n    return os.environ['PYTHONHASHSEED'] == '1'"
    run = evalgate.run(box.project(yes_no(hits=30), {"determinism": {"runs": 2, "sample": 4}}, code) / "gates.yaml")
    assert (run.passed, gate(run.report, "determinism").value) == (False, 4)
    assert len(json.loads((run.folder / "run.json").read_text())["sampled"]["2"]) == 4
    run.saved.journal("answers/2.detector.jsonl").lengths[run.saved.manifest.sampled["2"][0]] = 0
    assert "no answer" in refusal(evalgate.analyze, run)
