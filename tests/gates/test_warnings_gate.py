"""The gate on a run's warnings, and `allow_warnings`."""

import pytest
from harness import codes, echoed, gate, raised, yes_no

import evalgate
from evalgate.commands.verify import verify
from evalgate.gates.judge import settled_part
from evalgate.gates.loosened import loosened_gates
from evalgate.judging import notices, old_runs
from evalgate.model.notices import Notice
from evalgate.spec.load import parse_spec, spec_from_values

STRICT = {"recall": {"min": "50%"}, "precision": {"min": "50%"}, "warnings": {"max": 0}}
SOUND, ALL_FLAGGED = yes_no(hits=3, quiet=3), yes_no(hits=3, alarms=1)


def spec(**keys):
    return spec_from_values({"corpus": "c.jsonl", "detector": {"python": "a:b"}, "gates": STRICT, **keys}, "gates")


def test_a_warning_fails_the_gate_until_it_is_allowed():
    assert echoed(SOUND, STRICT).passed
    report = echoed(ALL_FLAGGED, STRICT)
    assert (report.passed, gate(report, "warnings").value, codes(report)) == (False, 1, ["all-flagged"])
    allowed = echoed(ALL_FLAGGED, STRICT, allow_warnings=["all-flagged"])
    assert allowed.passed and "all-flagged" in codes(allowed, "note")


@pytest.mark.parametrize(("code", "passes"), [("unused-alias", False), ("cached", True)])
def test_a_notice_that_is_added_later_counts_if_it_is_a_warning(code, passes):
    run = evalgate.evaluate(lambda case: case["say"], SOUND, STRICT)
    assert run.passed
    run.judging.add_notices([Notice(code, "Added later.")])
    assert run.passed == passes


def test_only_warnings_still_sees_the_gates_that_it_leaves_out(box):
    box.project(SOUND, {"lint": {"command": ["sh", "-c", "true | true"]}, "warnings": {"max": 0}})
    for flags in ({}, {"only": ["warnings"]}):
        report = box.report(**flags)
        assert (gate(report, "warnings").status, codes(report)) == ("fail", ["pipe-without-pipefail"])


def test_it_is_not_settled_before_the_run_ends():
    assert [each.name for each in spec().gates if not settled_part(each, {"1"}, ())] == ["warnings"]


def test_it_stops_no_dummy_detector():
    report = echoed(ALL_FLAGGED, STRICT)
    assert report.trivial and not any("warnings" in each.stopped_by for each in report.trivial)


@pytest.mark.parametrize(
    ("code", "fix"), [("all-flaged", "Did you mean 'all-flagged'?"), ("unknown-key", "Remove it.")]
)
def test_only_the_code_of_a_warning_can_be_allowed(code, fix):
    text = f"corpus: c\ndetector: {{python: 'a:b'}}\ngates: {{errors: {{max: 0}}}}\nallow_warnings:\n- {code}\n"
    error = raised(parse_spec, text, "g.yaml")
    assert (error.code, error.place, error.fix) == ("unknown-warning-code", "g.yaml:5", fix)
    assert parse_spec(text, "g.yaml", is_new=False).allow_warnings == (code,)


def test_allowing_one_more_warning_loosens_the_spec():
    one, two = spec(allow_warnings=["all-flagged"]), spec(allow_warnings=["unused-alias", "all-flagged"])
    assert loosened_gates(one, two, classes_changed=False) == ["allow_warnings.unused-alias"]
    assert loosened_gates(two, one, classes_changed=False) == []


def test_a_warning_that_a_later_release_adds_is_no_damage(box, monkeypatch):
    assert evalgate.evaluate(lambda case: case["say"], SOUND, STRICT, output="out").passed
    monkeypatch.setattr(notices, "_all_flagged", lambda scores: [Notice("all-flagged", "A new warning.")])
    assert "does not follow" in str(raised(verify, box / "out"))
    monkeypatch.setattr(old_runs, "__version__", "999.0.0")
    verified = verify(box / "out")
    assert (verified.passed_as_saved, verified.report.passed) == (True, False)
