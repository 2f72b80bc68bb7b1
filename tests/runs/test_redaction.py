"""`redact` keeps the data out of runs and out of errors."""

import msgspec
import pytest
from harness import echoed, gate, refusal, said, tp_fp_fn
from word_project import ALL_FOUND

from evalgate.model.answers import Answer, quotes_input
from evalgate.model.findings import Finding
from evalgate.model.redaction import only_readable

SECRET = "000-12-3456"
QUOTING = [{"signal": SECRET}, {"level": SECRET}, {"message": SECRET}, {"cwe": [SECRET]}, {"extra": {"own": SECRET}}]


@pytest.mark.slow
def test_a_run_holds_no_text_of_a_finding_and_still_ignores_levels(box):
    findings = [{"label": "ID", **keys} for keys in QUOTING] + [{"label": "ID", "level": "High"}]
    findings += [{"label": "NOISE", "level": level} for level in ("Style", "note")]
    gates = {"determinism": {"runs": 2}}
    box.project([said("a", ["ID"], findings)], gates, redact=True, scoring={"ignore_levels": ["STYLE", "note"]})
    report = box.report(output="out")
    assert (tp_fp_fn(report), gate(report, "determinism").status) == ((1, 0, 0), "pass")
    saved = b"".join(path.read_bytes() for path in (box / "out").rglob("*") if path.is_file())
    assert SECRET.encode() not in saved and b'"level":"High"' in saved


@pytest.mark.parametrize("keys", QUOTING)
def test_the_cache_is_told_of_all_that_quotes(keys):
    plain = Finding("ID", 0, 4, score=0.5, level="error", cwe=["CWE-79"])
    assert not quotes_input(Answer([plain], meets={"short": [True]}))
    assert quotes_input(Answer([], proposed=[Finding(**keys)]))


def test_a_new_field_is_withheld_unasked():
    later = msgspec.defstruct("Later", [("text", str), ("count", int), ("notes", list | None, None)])
    kept = only_readable(later(SECRET, 3, [SECRET]))
    assert (kept.text[:7], kept.count, kept.notes) == ("sha256:", 3, None)


@pytest.mark.parametrize(
    ("name", "content", "fix"),
    [
        ("c.csv", f"{SECRET},true\n", "Name the columns"),
        ("c.csv", f"input,expected\na,true\nb,{SECRET}\n", "task: classification"),
        ("c.jsonl", [SECRET], "as a mapping"),
        ("c.jsonl", [{SECRET: 1}], "fields.input"),
        ("c.yaml", f"- input: *{SECRET}\n", "Quote it"),
    ],
)
def test_a_corpus_error_keeps_only_place_and_fix(box, name, content, fix):
    box.put(name, content)
    assert SECRET in box.project(corpus=name).refusal()
    message = box.project(corpus=name, redact=True).refusal()
    assert SECRET not in message and message.split(":")[0] == name and message.split(":")[1].isdigit()
    assert fix in message


@pytest.mark.parametrize("row", [{"id": SECRET}, {"id": "a", "seconds": SECRET}])
def test_so_does_an_error_in_predictions(box, row):
    box.put("rows.jsonl", [row])
    message = box.project([said("a", True, True)], detector={"predictions": "rows.jsonl"}, redact=True).refusal()
    assert message.startswith("rows.jsonl:1: ") and SECRET not in message


def test_and_one_in_cases_in_memory():
    message = refusal(echoed, [SECRET], redact=True)
    assert message.startswith("cases, row 1: ") and SECRET not in message


def test_neither_stderr_nor_the_step_summary_quotes_the_corpus(box):
    box.put("c.csv", f"{SECRET},true\n")
    summary = box.put("summary.md", "")
    box.project(corpus="c.csv", redact=True)
    done = box.cli("run", env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)})
    assert done.returncode == 2 and "c.csv" in summary.read_text()
    assert SECRET not in done.stdout + done.stderr + summary.read_text()


@pytest.mark.slow
def test_redact_withholds_inputs_that_the_detector_takes_for_paths(box):
    box.put("scans/jane-doe.txt", "x")
    cases = [{"id": "1", "input": "scans/jane-doe.txt", "expected": True}]
    cases += [{"id": "2", "input": "key-of-jane-doe", "expected": False}]
    code = "import os\ndef detect(path):\n    return os.path.exists(path) and open(path).read() == 'x'\n"
    box.project(cases, ALL_FOUND, code, redact=True)
    before = box.report(cache=True, output="run")
    saved = [path for name in ("run", ".evalgate") for path in (box / name).rglob("*") if path.is_file()]
    assert [path.name for path in saved if b"jane-doe" in path.read_bytes()] == []
    box.put("scans/jane-doe.txt", "y")
    assert box.report().provenance.detector_sha256 != before.provenance.detector_sha256
