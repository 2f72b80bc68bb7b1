import msgspec
import pytest

from evalgate.model import passes
from evalgate.model.answers import ANSWERS, ENCODER, Answer, Record, failure, field_marker, packed, redacted
from evalgate.model.case_failure import CaseFailure
from evalgate.support.hashing import redacted_hash


@pytest.mark.parametrize(
    ("purpose", "name", "title"),
    [
        (passes.repeat(1), "1", "run 1"),
        (passes.repeat(12), "12", "run 12"),
        (passes.BASELINE, "baseline", "baseline"),
        (passes.under("rules:lower"), "under rules:lower", "under rules:lower"),
    ],
)
def test_a_pass_keeps_its_saved_name_and_is_found_by_it(purpose, name, title):
    assert (purpose.name, purpose.title, passes.purpose_of(name)) == (name, title, purpose)


def test_a_marker_follows_the_encoded_name_and_a_missing_field_fails():
    class Renamed(msgspec.Struct, rename="camel"):
        two_words: int

    assert field_marker(Renamed, "two_words") in ENCODER.encode(Renamed(1))
    assert field_marker(Answer, "error") not in ENCODER.encode(Answer([]))
    with pytest.raises(AttributeError, match="eror"):
        field_marker(Answer, "eror")


@pytest.mark.parametrize(
    ("why", "saved", "withheld"),
    [
        (CaseFailure("timed out"), "timed out", "timed out"),
        (CaseFailure("KeyError", "a: b"), "KeyError: a: b", "KeyError: " + redacted_hash(b"a: b")),
        (CaseFailure("empty", ""), "empty: ", "empty: " + redacted_hash(b"")),
        (CaseFailure("a: b", "private"), "a: b: private", "a: " + redacted_hash(b"b: private")),
    ],
)
def test_a_cases_error_is_saved_as_text_and_redaction_never_keeps_its_detail(why, saved, withheld):
    answer = failure(why)
    assert answer.error == CaseFailure.decode(saved).encode() == saved
    assert ANSWERS.decode(redacted(Record(0, packed(answer))).answer).error == withheld
