"""Calls the user's code for one case, and turns whatever happens into a record."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgate.detectors import registry
from evalgate.detectors.contract import CannotStart, CaseError, Detector, Reply, RunContext, joined
from evalgate.detectors.read_reply import Interpreter
from evalgate.model.answers import ANSWERS, RECORDS, Answer, Exchange, Record, asking, failure, packed
from evalgate.model.case_failure import CaseFailure
from evalgate.model.contents import KEY
from evalgate.model.detector_settings import DetectorSettings, Job
from evalgate.model.findings import Finding, UnknownShape, UnreadableAnswer, is_yes_or_no
from evalgate.model.reading.reader import KEEP
from evalgate.model.text_changes import changed_input
from evalgate.running.pool.protocol import CALLS, IS_LOADING, MICROSECONDS_LEFT
from evalgate.running.stage_errors import following, out_of_time, timed_out, with_stage_named
from evalgate.running.worker.copies import Copies
from evalgate.running.worker.list_replies import drained, taking_lists
from evalgate.support import limits
from evalgate.support.errors import brief

_decode = msgspec.json.Decoder().decode
FLAGGED, CLEAN = packed(Answer([Finding()])), packed(Answer([]))
_NO_REPLIES: Mapping[int, object] = {}
_MOST_NAMES, _NAME_BYTES = 20_000, 500


class Answerer:
    """Holds a job's detectors, and answers one case at a time with them."""

    def __init__(
        self,
        job: Job,
        scratch: Path | None,
        slot: memoryview,
        *,
        build: Callable[[DetectorSettings, RunContext], Detector] = registry.build,
        value_of: Callable[[Any], object] = _decode,
        input_of: Callable[[Any], object] = _decode,
        stops: tuple[type[BaseException], ...] = (CannotStart,),
    ) -> None:
        """Builds the job's detectors.

        From a case's source, by default a line of JSON, `value_of` makes what the user's code gets, and `input_of`
        the input as the corpus has it. `stops` end the job, and are no error of a case. There is no `scratch` folder
        in the caller's own process, where `build` needs none.
        """
        self.job, self.slot, self.value_of, self.stops = job, slot, value_of, stops
        self.interpreters = [Interpreter(settings, job.reading, job.role, input_of) for settings in job.members]
        self.copies = Copies(job, scratch)
        self.closers: list[Callable[[], None]] = []
        folder = Path(job.folder)
        around = partial(
            RunContext, job.role, folder, scratch or folder, self.loading, self.closers.append, reading=job.reading
        )
        self.detectors: list[Detector] = []
        for settings in job.members:
            read = replace(settings, threshold=None).reads(job.reading, job.role)
            detector = build(settings, around(read, self.uncounted))
            self.detectors.append(taking_lists(detector) if settings.batch else detector)
        self.takes_booleans_as_they_are = len(job.members) == 1 and not (
            job.reading.one_class or job.reading.label_set or job.members[0].words
        )
        self.trace: list[Exchange] | None = None
        self.uncounted_seconds = self.seconds = self.earlier_seconds = 0.0
        self.read_before: dict[object, msgspec.Raw] = {}
        """Replies that are just a class or a label, which mean the same for every case."""

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Marks a stretch in which a detector loads, so that `load_timeout` applies and not `timeout`."""
        self.slot[IS_LOADING] = 1
        try:
            with self.uncounted():
                yield
        finally:
            self.slot[IS_LOADING] = 0

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Marks a stretch that does not count toward the case's time."""
        self.slot[CALLS] += 1
        started = perf_counter()
        try:
            yield
        finally:
            self.uncounted_seconds += perf_counter() - started
            self.slot[CALLS] += 1

    def call(self, member: int, source: Any, finding: dict[str, Any] | None, file_name: str | None) -> object:
        """Asks one member of the stage about a case's input, and returns its raw reply."""
        # Decoded for each call, so that one call cannot change what the next one sees.
        value = self.value_of(source)
        if type(value) is dict and KEY in value:
            with self.copies.of(value) as copy:
                return self.timed(member, copy, finding, file_name)
        return self.timed(member, value, finding, file_name)

    def timed(self, member: int, value: Any, finding: dict[str, Any] | None, file_name: str | None) -> object:
        """Calls one member with a value, and raises CaseError if the call overran a time limit."""
        self.slot[CALLS] += 1
        if budget := self.job.case_timeout:
            self.slot[MICROSECONDS_LEFT] = max(1, int((budget - self.earlier_seconds - self.seconds) * 1e6))
        self.uncounted_seconds, started = 0.0, perf_counter()
        try:
            reply = self.detectors[member](value, finding, file_name)
            if isinstance(reply, Iterator):
                reply = drained(reply)
        finally:
            elapsed = perf_counter() - started - self.uncounted_seconds
            self.seconds += elapsed
            if budget:
                self.slot[MICROSECONDS_LEFT] = 0
        if type(reply) is Reply:
            self.note(reply.exchange)
        if elapsed > self.job.members[member].timeout:
            raise CaseError(timed_out(self.job.members[member].timeout))
        if budget and self.earlier_seconds + self.seconds > budget:
            raise CaseError(out_of_time(budget))
        return reply

    def note(self, exchange: Exchange | None) -> None:
        """Adds a call's prompt and raw output to the case's trace."""
        if exchange:
            self.trace = [*(self.trace or ()), replace(exchange, stage=self.job.role)]

    def detect(self, case: int, source: Any, _: bytes, file_name: str | None) -> Record:
        """Returns the detector's record for one case."""
        return self.completed(case, source, file_name, _NO_REPLIES, 0.0)

    def completed(
        self, case: int, source: Any, file_name: str | None, replies: Mapping[int, object], seconds: float
    ) -> Record:
        """Returns a case's record, after asking the members whose replies did not come with a batch."""
        self.trace, self.seconds = None, seconds
        try:
            first = replies[0] if 0 in replies else self.call(0, source, None, file_name)
            if self.takes_booleans_as_they_are and type(first) is bool:
                return Record(case, FLAGGED if first else CLEAN, round(self.seconds, 7))
            if len(self.detectors) == 1 and (row := self.interpreters[0].packed_row(first)):
                return Record(case, row, round(self.seconds, 7), trace=self.trace)
            is_name = type(first) in (str, int) and len(self.detectors) == 1
            if is_name and (known := self.read_before.get(first)):
                return Record(case, known, round(self.seconds, 7))
            answers = [self.interpreters[0].answer(first, source)]
            for member in range(1, len(self.detectors)):
                reply = replies[member] if member in replies else self.call(member, source, None, file_name)
                answers.append(self.interpreters[member].answer(reply, source))
            answer = self.bounded(joined(answers))
            if is_name and len(answer) < _NAME_BYTES and len(self.read_before) < _MOST_NAMES:
                self.read_before[first] = answer
            return Record(case, answer, round(self.seconds, 7), trace=self.trace)
        except BaseException as error:
            return self.failed(case, error, None)

    def change(self, case: int, source: Any, _: bytes, __: str | None) -> Record:
        """Returns the record of what the user's invariance change makes of one input."""

        def changed(text: str) -> str:
            reply = self.timed(0, text, None, None)
            if not isinstance(reply, str):
                raise CaseError("it gave no text", brief(reply))
            return str(reply)

        self.trace, self.seconds = None, 0.0
        try:
            return asking(case, changed_input(self.value_of(source), changed, has_tokens=self.job.reading.has_tokens))
        except BaseException as error:
            return self.failed(case, error, None)

    def refine(self, case: int, source: Any, earlier: bytes, file_name: str | None) -> Record:
        """Runs a validator or the constraints on the record of the stage before."""
        before = RECORDS.decode(earlier)
        answer = ANSWERS.decode(before.answer)
        if answer.error is not None:
            return before
        self.trace, self.seconds, self.earlier_seconds = None, 0.0, before.seconds or 0.0
        try:
            step = self.validate if self.job.role == "validator" else self.constrain
            after = Record(
                case, self.bounded(step(answer, source, file_name)), round(self.seconds, 7), trace=self.trace
            )
        except BaseException as error:
            after = self.failed(case, error, answer)
        return following(before, after, self.job)

    def validate(self, answer: Answer, source: Any, file_name: str | None) -> Answer:
        """Returns the answer that is left once the validator has seen each finding."""
        kept: list[Finding] = []
        kept_unscored, better_unit = False, answer.better_unit
        scores_its_verdict = registry.kind_of(self.job).is_model
        for found in answer.findings:
            outcomes: list[Finding] = []
            for member, settings in enumerate(self.job.members):
                interpreter = self.interpreters[member]
                shown = interpreter.shown(found, source)
                verdict = interpreter.answer(self.call(member, source, dict(shown), file_name), source, shown)
                # What it hands back quotes what the detector quoted, so the detector's fault comes first.
                better_unit = better_unit or verdict.better_unit
                for result in verdict.findings:
                    kept_unscored |= settings.threshold is not None and result.score is None
                    outcome = found if _only_says_yes(result, scores_its_verdict) else result
                    if outcome not in outcomes:
                        outcomes.append(outcome)
            kept += self.job.reading.checked(outcomes)
        if kept != answer.findings:
            answer = Answer(kept, None, answer.all_candidates(), answer.findings)
        return replace(answer, kept_unscored=kept_unscored, better_unit=better_unit)

    def constrain(self, answer: Answer, source: Any, file_name: str | None) -> Answer:
        """Returns the answer with each constraint's yes or no for each finding."""
        meets = {
            name: [_yes_or_no(self.call(member, source, found.as_mapping(), file_name)) for found in answer.findings]
            for member, name in enumerate(self.job.names)
        }
        return replace(answer, meets=meets)

    def bounded(self, answer: Answer) -> msgspec.Raw:
        """Returns the answer encoded, or raises CaseError if it is too large."""
        data = packed(answer, self.interpreters[0].row_classes)
        if len(data) > limits.ANSWER_BYTES:
            raise CaseError(f"the answer is larger than the limit of {limits.size(limits.ANSWER_BYTES)}")
        return msgspec.Raw(self.copies.relative(bytes(data).decode()).encode()) if self.copies.path else data

    def failed(self, case: int, error: BaseException, before: Answer | None) -> Record:
        """Returns the record of a case that raised this exception. One of `stops` is raised again."""
        if isinstance(error, self.stops):
            raise error
        stderr = None
        if isinstance(error, CaseError):
            self.note(error.exchange)
            why, stderr = CaseFailure.decode(str(error)), error.stderr
        elif isinstance(error, UnreadableAnswer):
            why = CaseFailure("unreadable answer", str(error))
            if isinstance(error, UnknownShape) and registry.kind_of(self.job).runs_python:
                from evalgate.detectors.python.wrapper import wrapper_note

                # A note, since the error's own text is in the digest and `redact` hashes it.
                self.note(Exchange("", notices=(wrapper_note(self.job),)))
        else:
            why, stderr = describe_exception(error, self.job.folder)
        why = CaseFailure(self.copies.relative(why.cause), why.detail and self.copies.relative(why.detail))
        answer = packed(failure(with_stage_named(self.job, why), before))
        return Record(case, answer, round(self.seconds, 7), trace=self.trace, stderr=stderr or "")


def describe_exception(error: BaseException, folder: str) -> tuple[CaseFailure, str]:
    """Returns an exception as a case's error, and the frames of the user's code that it passed."""
    import traceback

    ours = str(Path(__file__).parents[2]) + os.sep
    summary = traceback.TracebackException.from_exception(error, limit=-30)
    frames = [
        frame
        for frame in summary.stack
        if not frame.filename.startswith((ours, "<frozen")) and "importlib" not in frame.filename
    ]
    why = CaseFailure(type(error).__name__, str(summary)[:2000] or None)
    # Paths from the spec's folder, so that a saved run does not say where its checkout was.
    passed = "".join(traceback.format_list(frames)).replace(f'File "{folder}{os.sep}', 'File "')
    return why, passed.encode(errors="backslashreplace").decode().rstrip()


def _only_says_yes(verdict: Finding, scores_its_verdict: bool) -> bool:
    """Says whether a validator's result keeps the finding as it is, and is not a finding to put in its place."""
    unscored = replace(verdict, score=None)
    if unscored == KEEP:
        return True
    # A model's score is its confidence in the yes. Any other validator's lone score is a new finding.
    return (unscored if scores_its_verdict else verdict) == Finding()


def _yes_or_no(reply: Any) -> bool:
    if not is_yes_or_no(reply):
        raise UnreadableAnswer(f"a constraint answers true or false, not {brief(reply)}")
    return bool(reply)
