"""Token matching against seqeval, and coverage against sets of characters."""

import random

import pytest
from harness import echoed, gate, refusal, said
from pytest import approx
from seqeval import metrics as seqeval

import evalgate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COVERAGE = ("char_recall", "char_precision", "cover_recall")


def span(start, end, label="A", **more):
    return {"label": label, "start": start, "end": end, **more}


def scored(cases, answers, gates=None, **keys):
    replies = iter(answers)
    return evalgate.evaluate(lambda _: next(replies), cases, gates or {"f1": {"min": "0%"}}, **keys)


@pytest.mark.parametrize("seed", range(6))
def test_tags_in_any_scheme_score_as_in_seqeval(seed):
    draw = random.Random(seed)
    tags = ["O"] * 4 + [
        f"{place}-{label}" for place in ("BI", "I", "BIES")[seed % 3] for label in ("PER", "LOC-X", "Z")
    ]
    truth = [draw.choices(tags, k=draw.randint(1, 9)) for _ in range(150)]
    found = [[tag if draw.random() < 0.8 else draw.choice(tags) for tag in row] for row in truth]
    cases = [{"input": draw.choices(["a", "New York", "é🙂"], k=len(row)), "expected": row} for row in truth]
    figures = scored(cases, found).report.metrics
    assert [figures[name].value for name in ("precision", "recall", "f1", "macro_f1")] == approx(
        [
            seqeval.precision_score(truth, found),
            seqeval.recall_score(truth, found),
            seqeval.f1_score(truth, found),
            seqeval.f1_score(truth, found, average="macro"),
        ]
    )


@pytest.mark.parametrize("redact", [False, True])
@pytest.mark.parametrize(
    ("found", "counts"),
    [
        ([span(0, 6)], (1, 0, 0)),
        ([span(0, 11)], (1, 0, 0)),
        ([span(0, 4), span(4, 10)], (1, 0, 0)),
        ([span(0, 3)], (0, 1, 1)),
        ([span(1, 10)], (0, 1, 1)),
        ([span(0, 12)], (0, 1, 1)),
        ([span(0, 10), span(40, 44)], (1, 1, 0)),
    ],
)
def test_a_span_takes_the_tokens_whose_first_character_it_covers(found, counts, redact):
    cases = [{"input": ["R.", "Samuels", "left"], "expected": ["B-A", "I-A", "O"]}]
    assert tuple(scored(cases, [found], redact=redact).report.counts.findings.to_dict().values()) == counts


def test_token_matching_needs_tokens():
    assert "tokens and tags" in refusal(echoed, [said("a", [span(0, 1)], [])], scoring={"match": "token"})
    assert "expected spans" in refusal(echoed, [said("a", ["A"], [])], {"cover_recall": {"min": "1%"}})


@pytest.mark.slow
@pytest.mark.parametrize("redact", [False, True])
def test_coverage_agrees_with_sets_of_characters(redact):
    draw, cases, answers, sums = random.Random(1), [], [], [0] * 5

    def spans():
        starts = draw.sample(range(24), draw.randrange(4))
        return [span(start, start + draw.randint(1, 6), draw.choice("AB")) for start in starts]

    for _ in range(300):
        text, wanted = "".join(draw.choices("ab\u00e9 \n\u00a0", [4, 4, 4, 2, 1, 1], k=30)), spans()
        given = wanted if draw.random() < 0.2 else spans()
        own = [set(range(each["start"], each["end"])) for each in wanted]
        ink, cover = (
            {at for at in range(30) if not text[at].isspace()},
            {at for each in given for at in range(each["start"], each["end"])},
        )
        expected = set().union(*own) & ink
        whole = sum(bool(each & cover) and each & ink <= cover for each in own)
        parts = len(expected & cover), len(expected), len(cover & ink), whole, len(own)
        sums = [a + b for a, b in zip(sums, parts, strict=True)]
        cases.append({"input": text, "expected": wanted})
        answers.append(given)
    figures = scored(cases, answers, {"cover_recall": {"min": "1%"}}, redact=redact).report.metrics
    assert [figures[name].value for name in COVERAGE] == approx(
        [sums[0] / sums[1], sums[0] / sums[2], sums[3] / sums[4]]
    )


def test_a_redacted_run_keeps_white_space_only_for_a_gate(box):
    cases = [{"input": "call 555 0100", "expected": [span(5, 13)]}]
    plain = scored(cases, [[span(5, 8)]], redact=True, output="plain").report
    scored(cases, [[span(5, 8)]], {"char_recall": {"min": "1%"}}, redact=True, output="gated")
    assert "char_recall" not in plain.metrics and "xxx" not in (box / "plain/cases.jsonl").read_text()
    assert evalgate.analyze("gated").metrics["char_recall"].fraction == "3/7"
    assert box.cli("verify", "gated").returncode == 0


def test_half_of_each_span_or_an_error_covers_nothing():
    cases = [{"input": "x" * 20, "expected": [span(0, 10)]}] * 3 + [{"input": "y" * 9, "expected": False}]
    gates = {"f1": {"min": "1%"}, "cover_recall": {"min": "90%"}}
    report = scored(
        cases, [[span(0, 5)], None, [span(0, 5), span(5, 10, "B")], [span(0, 4)]], gates, scoring={"match": "overlap"}
    ).report
    assert [report.metrics[name].fraction for name in COVERAGE] == ["15/30", "15/19", "1/3"]
    assert {each.name: each.stopped_by for each in report.trivial}["half_spans"] == ["cover_recall"]
    assert gate(report, "cover_recall").status == "fail"


def test_kinds_of_span_error():
    wanted = [span(at, at + 4) for at in (0, 10, 20, 30, 50)]
    given = [span(0, 4), span(10, 14, "B"), span(20, 22), span(34, 38), span(40, 44), span(48, 58, "B")]
    report = scored([{"input": "x" * 60, "expected": wanted}], [given]).report
    assert report.span_errors.to_dict() == {"wrong_label": 1, "wrong_boundary": 2, "missed": 1, "spurious": 2}
    assert "wrong_boundary      2" in evalgate.render(report)


def test_the_table_of_thresholds_judges_coverage_too():
    cases = [{"input": text, "expected": [span(0, 5)]} for text in ("ab cd", "a  cd")]
    answers = [[span(0, 2, score=0.9), span(3, 5, score=0.2)], [span(0, 1, score=0.2), span(3, 5, score=0.2)]]
    report = scored(cases, answers, {"cover_recall": {"min": "100%"}}).report
    assert [row.failed_gates for row in report.thresholds] == [[], ["cover_recall"]]


@pytest.mark.parametrize(
    ("scores", "warning"), [((2, 1), None), ((1, 1), "all scores are equal"), ((1, 2), "higher score")]
)
def test_scores_that_do_not_bear_the_order_out_get_a_warning(scores, warning):
    answer = [{"label": label, "score": score} for label, score in zip("ab", scores, strict=True)]
    warnings = echoed([said("x", ["a"], answer)], {"top_1": {"min": "1%"}}).warnings
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_a_finding_without_a_label_is_told_its_keys():
    (row,) = echoed([said("x", [span(0, 1)], [{"kind": "A", "start": 0, "end": 1}])]).cases
    assert "kind" in row.got and "detector.fields" in row.got and "positive" not in row.got
