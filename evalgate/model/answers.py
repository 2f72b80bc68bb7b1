"""Defines what is saved of one case: its answer, and how that came about."""

import math

import msgspec
from msgspec.structs import replace

from evalgate.model.case_failure import CaseFailure
from evalgate.model.detector_settings import DEFAULT_LABEL, ScoreFloor
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.redaction import only_readable, redacted_error, redacted_finding
from evalgate.model.score_rows import FEWEST_CLASSES, ROWS, RowClasses, classes_named, classes_of, is_row
from evalgate.support.hashing import redacted_hash

_NOT_ASKED = msgspec.Raw()


class Answer(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A case's findings or its error, which is all that scoring reads. An answer with an `error` has no findings."""

    findings: list[Finding]
    error: str | None = None
    """An encoded CaseFailure."""
    candidates: list[Finding] | None = None
    """From before the threshold and the validator, where those changed anything."""
    proposed: list[Finding] | None = None
    """What the validator was shown, where it changed anything."""
    meets: dict[str, list[bool]] | None = None
    """For each constraint, whether each finding meets it."""
    kept_unscored: bool = False
    """Whether a validator's threshold let a finding through for want of a score."""
    better_unit: tuple[str, str] | None = None
    """A stage, and the unit in which its offsets would mark the text that it quotes, where its own does not."""

    def all_candidates(self) -> list[Finding]:
        """Returns the findings from before the threshold and the validator."""
        return self.findings if self.candidates is None else self.candidates


class Exchange(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One call of a model or a process, for `explain`."""

    reply: str
    prompt: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    stage: str = ""
    notices: tuple[Notice, ...] = ()
    """For the report: how the model was asked otherwise than the spec says. They quote no data."""
    mass: float | None = None
    """The probability that a model's choices held together."""


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """One line of a journal. The answer stays encoded, so that equal answers are scored once."""

    case: int
    answer: msgspec.Raw
    seconds: float | None = None
    """None where nothing was computed, or the time is not known."""
    cached: bool = False
    trace: list[Exchange] | None = None
    stderr: str | None = None
    input: msgspec.Raw = _NOT_ASKED
    """Only in the journal of a change: what the rest of the pass is asked about. Without it, the case is left out."""


class AnswerDecoder:
    """Decodes a saved answer as findings, also where it was saved as a row of scores."""

    def __init__(self) -> None:
        self._decode = msgspec.json.Decoder(Answer).decode

    def decode(self, data: bytes | msgspec.Raw) -> Answer:
        try:
            return self._decode(data)
        except msgspec.ValidationError:
            # Asked only now, so that other answers do not pay for it.
            if not is_row(data):
                raise
        row = ROWS.decode(data)
        findings, candidates = classes_of(row).findings(row)
        return Answer(findings, candidates=candidates)


ENCODER = msgspec.json.Encoder()
ANSWERS = AnswerDecoder()
RECORDS = msgspec.json.Decoder(Record)
_NO_FINDINGS = msgspec.Raw(ENCODER.encode(Answer([])))


def field_marker(struct: type[msgspec.Struct], field: str) -> bytes:
    """Returns the bytes that encoded JSON holds wherever this field is set: `if marker in records`.

    Call it at import, so that renaming the field fails there. A user's own key may have the same name, so only the
    marker's absence is proof.
    """
    encoded_names = dict(zip(struct.__struct_fields__, struct.__struct_encode_fields__, strict=True))
    if field not in encoded_names or struct.__struct_config__.array_like:
        raise AttributeError(f"{struct.__name__} is not encoded with a field '{field}'")
    return ENCODER.encode(encoded_names[field]) + b":"


ERROR_MARKER = field_marker(Answer, "error")
_NOTICES_MARKER = field_marker(Exchange, "notices")


def packed(answer: Answer, classes: RowClasses | None = None) -> msgspec.Raw:
    """Returns an answer encoded, as a Record holds it. One that just scores each of `classes` becomes a row."""
    if (
        classes
        and (row := classes.packed_findings(answer.findings, answer.candidates))
        and answer == Answer(answer.findings, candidates=answer.candidates)
    ):
        return row
    return msgspec.Raw(ENCODER.encode(answer))


def repacked(answer: msgspec.Raw, classes: RowClasses | None) -> msgspec.Raw:
    """Returns another run's answer as this run saves it, since a run can read only the rows of its own classes."""
    if is_row(answer):
        return answer if classes and ROWS.decode(answer).of == classes.key else packed(ANSWERS.decode(answer), classes)
    return packed(ANSWERS.decode(answer), classes) if classes else answer


def row_classes(names: tuple[str, ...]) -> RowClasses | None:
    """Returns what saves rows for a corpus with these classes, and makes its rows readable. Few classes give None."""
    return classes_named(names) if len(names) >= FEWEST_CLASSES else None


def asking(case: int, value: object) -> Record:
    """Returns the record of a change that made `value` of the case's input.

    None stands for an input that it left alone.
    """
    return Record(case, _NO_FINDINGS, input=_NOT_ASKED if value is None else msgspec.Raw(ENCODER.encode(value)))


def failure(error: CaseFailure | str, before: Answer | None = None) -> Answer:
    """Returns an answer with an error, keeping what an earlier stage had found. Text is saved as it is."""
    text = error if isinstance(error, str) else error.encode()
    text = text.encode(errors="backslashreplace").decode()
    if before is None:
        return Answer([], text)
    shown = before.findings if before.proposed is None else before.proposed
    return Answer([], text, before.all_candidates(), shown)


def notices_in(records: bytes) -> list[Notice]:
    """Returns the warnings and notes in a block of encoded records."""
    if _NOTICES_MARKER not in records:
        return []
    return [said for record in RECORDS.decode_lines(records) for each in record.trace or () for said in each.notices]


def only_notices(trace: list[Exchange] | None) -> list[Exchange] | None:
    """Returns a trace with its warnings and notes alone, or None if it has none."""
    return [Exchange("", stage=each.stage, notices=each.notices) for each in trace or () if each.notices] or None


def without_token_counts(trace: list[Exchange] | None) -> list[Exchange] | None:
    """Returns the trace of a cached answer, whose tokens this run did not pay for."""
    return trace and [replace(exchange, prompt_tokens=None, reply_tokens=None) for exchange in trace]


def above(threshold: ScoreFloor, candidates: list[Finding], implied_label: str | None = None) -> list[Finding]:
    """Returns the candidates that reach the threshold or have no score.

    `implied_label` is what a finding without a label is about.
    """
    if isinstance(threshold, dict):
        default = threshold.get(DEFAULT_LABEL, -math.inf)
        return [
            found
            for found in candidates
            if found.score is None or found.score >= threshold.get(found.label or implied_label or "", default)
        ]
    return [found for found in candidates if found.score is None or found.score >= threshold]


def chosen(findings: list[Finding], candidates: list[Finding]) -> Answer:
    """Returns an answer with these findings, which keeps the candidates only if they differ."""
    return Answer(findings, candidates=None if findings == candidates else candidates)


def redacted(record: Record) -> Record:
    """Returns the record with hashes in place of all text that could quote the input."""
    answer = record.answer if is_row(record.answer) else packed(_redacted_answer(ANSWERS.decode(record.answer)))
    trace = record.trace and [only_readable(each, stage=each.stage, notices=each.notices) for each in record.trace]
    hashed = msgspec.Raw(ENCODER.encode(redacted_hash(bytes(record.input)))) if record.input else _NOT_ASKED
    return only_readable(record, answer=answer, trace=trace, input=hashed)


def quotes_input(answer: Answer) -> bool:
    """Says whether an answer holds anything that `redact` keeps out of a run."""
    return _redacted_answer(answer) != answer


def _redacted_answer(answer: Answer) -> Answer:
    def cleaned(findings: list[Finding] | None) -> list[Finding] | None:
        return findings and list(map(redacted_finding, findings))

    return only_readable(
        answer,
        findings=cleaned(answer.findings),
        candidates=cleaned(answer.candidates),
        proposed=cleaned(answer.proposed),
        error=answer.error and redacted_error(answer.error),
        meets=answer.meets,
        better_unit=answer.better_unit,
    )
