"""Which decisions and thresholds the HTML report shows. These tests need no browser."""

import pytest
from harness import ROOT, said, yes_no

import evalgate
from evalgate.commands.report import judge_again
from evalgate.commands.verify import sign_off
from evalgate.reports.page.curve import plot_of
from evalgate.reports.page.deciding import Deciding


@pytest.mark.slow
def test_sign_offs_are_shown_latest_first_and_not_under_another_spec(box):
    box.project(yes_no(hits=3, misses=1), {"recall": {"min": "75%"}}).report(output="out")
    sign_off(box / "out", accept=True, reason="Meets <b>the</b> criteria", by="release team")
    decision, _ = sign_off(box / "out", accept=False, reason="Too slow", by="support")
    own, other = (
        evalgate.render(judge_again(box / "out", spec).report_for("html"), "html")
        for spec in (None, box / "gates.yaml")
    )
    assert own.index("Rejected by support") < own.index("Accepted by release team")
    assert f"on {decision.time[:10]}" in own and "Meets &lt;b&gt;the" in own
    assert "release team" not in other and "Too slow" not in other


@pytest.mark.parametrize("scores", [(0.9, 0.6, 0.7, 0.1), (0.8, 0.6, 0.9, 0.1)], ids=["found", "no threshold"])
def test_the_minimum_of_a_gate_with_at_is_neither_drawn_nor_marked(box, scores):
    cases = [said(f"c{at}", at < 2, [{"score": score}]) for at, score in enumerate(scores)]
    gates = {"precision": {"min": "90%"}, "tuned": {"metric": "recall", "min": "99%", "at": {"precision": "100%"}}}
    report = box.project(cases, gates, detector={"python": "rules:detect", "threshold": 0.5}).report()
    assert [gate.status for gate in report.gates[:2]] == ["fail", "fail"]
    assert (report.gates[1].threshold is None) == (scores[2] > scores[0])
    plot = plot_of(report)
    assert (len(plot.precision_gates), plot.recall_gates) == (1, [])
    assert [gate.name for gate in Deciding(report).gates] == ["precision"]


@pytest.mark.slow
def test_a_multi_label_run_has_no_curve_over_cases(box):
    for path in (ROOT / "examples/moderation").glob("*.*"):
        box.put(path.name, path.read_text("utf-8"))
    report = box.report()
    assert report.precision_recall_curve and plot_of(report) is None
