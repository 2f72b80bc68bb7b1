"""What a red report leads with, and every case as CSV."""

import csv
import io

import pytest
from harness import echoed, refusal, said, yes_no

import evalgate

TEXT = "line one\nthe key is here\n"


@pytest.mark.slow
def test_the_first_screen_has_the_failed_gate_and_what_broke(box):
    cases = [{"id": f"c{n}", "input": f"{n:03}{TEXT}", "expected": [{"label": "key", "line": 2}]} for n in range(40)]
    gates = {"corpus_size": {"min": 1}, "precision": {"min": "95%"}, "recall": {"min": "90%", "confidence": "95%"}}

    def finding_below(limit, **keys):
        found = [{"label": "key", "line": 2}]
        return evalgate.evaluate(lambda text: found if 20 <= int(text[:3]) < limit else [], cases, gates, **keys)

    finding_below(40, output="old")
    new = finding_below(38, baseline={"run": "old"}, output="new")
    screen = new.render().splitlines()[:30]
    assert screen[7].split()[:2] == ["recall", "FAIL"] and "Showing" not in " ".join(screen)
    assert screen.index("Broken by this change") < screen.index("    | the key is here")
    assert [(row.id, row.change) for row in new.report.cases[:3]] == [
        ("c38", "broken"),
        ("c39", "broken"),
        ("c0", None),
    ]
    summary = new.render("markdown")
    assert summary.index("FAIL |") < summary.index("c38") < summary.index("<details>") < summary.index("**c0")
    compared = box.cli("compare", "new", "old").stdout
    assert "fixed: c38" in compared and "the key is here" in compared


def test_the_most_confident_failures_come_first_and_known_ones_last():
    scores = {
        "sure alarm": (False, 0.99),
        "near alarm": (False, 0.55),
        "sure miss": (True, 0.05),
        "near miss": (True, 0.4),
    }
    cases = [said(name, want, [{"score": score}]) for name, (want, score) in scores.items()]
    cases += [said("known", False, [{"score": 1.0}]), said("silent", True, []), said("error", True, None)]
    report = echoed(cases, threshold=0.5, known_failures={"known": "old"})
    wanted = ["error", "sure alarm", "sure miss", "near miss", "near alarm", "silent", "known"]
    assert [row.id for row in report.cases] == wanted


def test_slices_and_labels_come_weakest_first_and_none_goes_unmentioned():
    cases = [said(f"c{n}", ["big"], ["big"] * (n % 10 > 0), set="a_rather_long_name_" * 2, row=n) for n in range(60)]
    cases.append(said("rare", ["small"], [], set="z", row=60))
    text = evalgate.render(
        echoed(cases, {name: {"min": "1%"} for name in ("case_recall_completed", "case_f1_completed")})
    )
    strata, labels = text.partition("\nSlices\n")[2], text.partition("\nLabels\n")[2]
    assert strata.index("set=z") < strata.index("set=a") and labels.index("small") < labels.index("big")
    assert "too many values: row (61)" in strata
    assert all(line.split()[0].endswith(("_", "z")) for line in strata.splitlines() if line.startswith("  set="))


def test_verbose_names_tests_and_the_cases_of_each_signal(box):
    xml = '<testsuite><testcase classname="m" name="test_first"/></testsuite>'
    command = box.program("suite.py", f"import sys\nopen(sys.argv[1], 'w').write({xml!r})")
    cases = [said(name, True, [{"signal": "entropy"}]) for name in ("one", "two")]
    run = evalgate.evaluate(
        lambda case: case["say"], cases, {"tests": {"command": [*command, "{junit}"]}, "recall": {"min": "1%"}}
    )
    assert "passed  test_first" in run.render(verbose=True) and "cases  one, two" in run.render(verbose=True)
    assert "test_first" not in run.render()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@a", " \t=1", "\n=1", "\r=1"])
def test_no_cell_of_the_csv_can_become_a_formula(text):
    cases = [{"id": f"{text}x", "input": text, "expected": True, "tags": {text: text, "score": "x"}}]
    shown = evalgate.evaluate(
        lambda _: [{"label": text + "x", "score": -2.5}], cases, {"recall": {"min": "1%"}}
    ).render("csv")
    header, row = csv.reader(io.StringIO(shown.removeprefix("\ufeff")))
    assert (header[-1], row[5]) == ("tag score", "-2.5")
    assert not [cell for cell in header + row if cell != "-2.5" and cell.lstrip()[:1] in tuple("=+-@")]


@pytest.mark.slow
def test_the_csv_has_every_case_whole_and_no_reserved_one(box):
    long = 'two\n"lines" ' + "x" * 500
    cases = [*yes_no(hits=150), {"id": "long", "input": {"say": False, "n": long}, "expected": True}]
    box.project([*cases, said("kept back", True, False) | {"split": "reserved"}])
    rows = list(csv.DictReader(io.StringIO(box.cli("run", "--format", "csv").stdout.removeprefix("\ufeff"))))
    assert (len(rows), rows[0]["id"], rows[0]["outcome"]) == (151, "long", "missed_by_detector")
    assert len(rows[0]["input"]) > 500
    assert box.cli("run", "--reserved", "--format", "csv").stdout.count("\n") == 1
    assert "run.render" in refusal(evalgate.render, echoed(cases), "csv")
