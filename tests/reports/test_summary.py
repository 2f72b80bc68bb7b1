"""The summary, the closing lines, and what the full report leaves unsaid."""

import shlex

import pytest
from harness import echoed, said, yes_no
from msgspec.structs import replace

import evalgate
from evalgate.model.notices import ReportedNotice
from evalgate.reports.gate_notes import advice_notes
from evalgate.reports.next_step import Location, next_steps

RECALL = {"recall": {"min": "90%"}}


def summary(report, location=None):
    return evalgate.render(report, "summary", location=location).splitlines()


@pytest.mark.parametrize(("gates", "warnings"), [(1, 1), (20, 12), (34, 0), (60, 3), (2, 60), (60, 60)])
def test_it_fits_a_screen_and_names_or_counts_every_failed_gate_and_warning(gates, warnings):
    report = echoed(yes_no(hits=1, misses=30, quiet=2), RECALL)
    failed = [replace(report.gates[0], name=f"gate-{n}", detail="word " * 60) for n in range(gates)]
    notices = [ReportedNotice(f"code-{n}", "warning", "word " * 60) for n in range(warnings)]
    lines = summary(replace(report, gates=failed, notices=notices), Location("out"))
    assert len(lines) <= 40 and max(map(len, lines)) <= 80 and lines[-2].startswith("FAILED")
    for total, mark, rest in ((gates, "FAIL  gate-", "did not pass"), (warnings, "[code-", "warnings and notes")):
        shown = sum(mark in line for line in lines)
        counted = sum(int(line.split()[1]) for line in lines if line.startswith("And") and rest in line)
        assert shown + counted == total and (not counted or gates + warnings > 35)


def test_the_summary_and_the_full_report_end_alike_and_only_one_has_the_digest():
    report = echoed(yes_no(hits=1, misses=1), RECALL)
    short, full = (evalgate.render(report, kind, location=Location("out")) for kind in ("summary", "text"))
    assert short.splitlines()[-2:] == full.splitlines()[-2:] and "Saved in out" in short
    assert report.digest in full and report.digest not in short


@pytest.mark.parametrize(
    ("location", "run"),
    [(None, ["RUN"]), (Location("a b"), ["a b"]), (Location("-x"), ["./-x"]), (Location("reports/1", True), [])],
)
def test_the_next_command_names_the_run_unless_it_is_the_newest(location, run):
    (step,) = next_steps(echoed([said("-it's $x", True, False)], RECALL), location)
    assert shlex.split(step.command) == ["evalgate", "explain", *run, "--", "-it's $x"]


def test_no_command_is_suggested_for_a_run_that_was_not_saved():
    run = evalgate.evaluate(lambda _: False, [{"input": "a", "expected": True}], RECALL)
    assert run.render("summary").splitlines()[-1].startswith("FAILED")


@pytest.mark.parametrize("kind", ["summary", "text"])
def test_an_error_that_strikes_many_cases_is_said_once(kind):
    def detect(text):
        raise KeyError("no-such-" + "rule")

    cases = [{"input": str(number), "expected": True} for number in range(7)]
    assert evalgate.evaluate(detect, cases, RECALL).render(kind).count("no-such-rule") == 1


def test_a_positive_case_with_an_error_is_shown_as_a_false_negative():
    report = echoed([said(f"c{n}", True, None, part="ab"[n % 2]) for n in range(7)], RECALL)
    rows = [line.split() for line in evalgate.render(report).splitlines()]
    assert report.counts.case_level.fn == 0 and ["cases", "0", "0", "7", "0", "7"] in rows
    assert ["part=a", "0", "0", "0", "4", "4"] in rows


def test_an_accepted_failure_is_not_news(box):
    cases, gates = [{"id": name, "input": name, "expected": True} for name in "ab"], {"recall": {"min": "50%"}}
    evalgate.evaluate(lambda _: True, cases, gates, output="old")
    for known, is_news in (({}, True), ({"b": "later"}, False)):
        run = evalgate.evaluate(lambda text: text == "a", cases, gates, baseline={"run": "old"}, known_failures=known)
        assert run.passed and ("Broken by this change" in run.render()) == is_news
        assert ("This change broke" in run.render("summary")) == is_news


def scored(positive, negative, gates):
    cases = [said("positive", True, [{"score": positive}]), said("negative", False, [{"score": negative}])]
    return echoed(cases, {**RECALL, "precision": {"min": "90%"}, **gates}, threshold=0.9)


def test_advice_says_when_no_threshold_passes():
    assert advice_notes(scored(0.2, 0.6, {})) == ["No threshold passes all the gates."]


def test_advice_has_few_digits_and_names_the_gates_that_it_left_out():
    (note,) = advice_notes(scored(0.6123456, 0.2, {"corpus_size": {"min": 3}}))
    assert "0.6 " in note and "0.61" not in note and "corpus_size" in note


def test_markdown_leads_with_the_failed_gate_and_the_next_step_and_folds_the_rest():
    report = echoed([*yes_no(hits=1, quiet=1), said("lost", True, False)], {**RECALL, "precision": {"min": "50%"}})
    lead, _, rest = evalgate.render(report, "markdown").partition("<details>")
    assert "| recall |" in lead and "evalgate explain RUN lost" in lead
    assert "| precision |" not in lead and "| precision |" in rest and "\n### " not in rest


@pytest.mark.slow
def test_the_command_line_says_the_next_step_once_and_names_only_an_older_run(box):
    box.project([said("lost", True, False)], RECALL)
    first = box.cli("run")
    assert first.stdout.endswith("\nNext: evalgate explain lost\n") and "evalgate explain" not in first.stderr
    (older,) = (box / "reports").iterdir()
    assert "Next: evalgate explain lost" in box.cli("run", "--format", "json").stderr
    assert box.cli("report", f"reports/{older.name}").stdout.endswith(f"explain reports/{older.name} lost\n")
    assert (older / "report.txt").read_text().endswith("evalgate explain RUN lost\n")
