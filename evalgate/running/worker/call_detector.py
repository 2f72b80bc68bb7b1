"""Calls the user's code for one case, and turns whatever happens into a record.

What a detector that answers case by case gets for a binary file or a folder.
A function that takes a list of inputs, and the forms in which its answers may come.
"""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec
from msgspec.structs import replace

from evalgate.detectors import registry
from evalgate.detectors.kind import CannotStart, CaseError, Detector, Reply, RunContext, joined
from evalgate.detectors.programs.launch import stage
from evalgate.detectors.read_reply import Interpreter
from evalgate.detectors.registry import kind_of
from evalgate.model.answers import ANSWERS, RECORDS, Answer, Exchange, Record, asking, failure, packed
from evalgate.model.contents import KEY, file_bytes, is_binary
from evalgate.model.detector_settings import DetectorSettings, Job
from evalgate.model.findings import Finding, UnreadableAnswer, is_yes_or_no
from evalgate.model.reading.reader import KEEP
from evalgate.model.text_changes import changed_input
from evalgate.running.pool.protocol import CALLS, IS_LOADING, MICROSECONDS_LEFT
from evalgate.support import limits
from evalgate.support.errors import brief, plural

_PREFIX = "evalgate-copy-"


class Copies:
    def __init__(self, job: Job, scratch: Path) -> None:
        self.job, self.scratch = job, scratch
        self.path: re.Pattern[str] | None = None
        """Matches that of any copy, once there was one."""

    @contextmanager
    def of(self, value: Any) -> Iterator[object]:
        kind = kind_of(self.job)
        if kind.name == "command" and self.job.role == "detector":
            yield value
        elif is_binary(value):
            if kind.name != "python":
                raise CaseError(f"this case is a binary file, which a '{kind.name}' {self.job.role} cannot be given")
            yield file_bytes(value)
        elif kind.is_model:
            raise CaseError("this case is a folder, which a model cannot be given")
        else:
            self.path = re.compile(rf"{re.escape(str(self.scratch))}/{_PREFIX}\w+(/?)")
            with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=self.scratch, ignore_cleanup_errors=True) as folder:
                yield str(stage(Path(folder), value, ""))

    def relative(self, text: str) -> str:
        """Each copy has a new name, which must not look like a change of answer."""
        return self.path.sub(lambda found: "" if found[1] else ".", text) if self.path else text


class InputBatch(list[object]):
    """The inputs of several cases, as against one input that is a list."""


def taking_lists(detector: Detector) -> Detector:
    """Gives a Batch a list of replies, and any other value its one reply."""

    def call(value: Any, _: object, __: object) -> object:
        inputs = list(value) if type(value) is InputBatch else [value]
        count = len(inputs)
        replies = _one_for_each(detector(inputs, None, None), count)
        return replies if type(value) is InputBatch else replies[0]

    return call


def drained(reply: Iterator[object]) -> list[object]:
    items = list(map(_as_it_is_now, islice(reply, limits.YIELDED_FINDINGS + 1)))
    if len(items) > limits.YIELDED_FINDINGS:
        raise CaseError(f"it yielded more than the limit of {limits.YIELDED_FINDINGS:,} findings")
    return items


def _as_it_is_now(item: object) -> object:
    """A generator may fill the same list, mapping or array anew for each item."""
    return copy(item) if isinstance(item, list | dict | set) or hasattr(item, "__array_interface__") else item


def _one_for_each(given: Any, count: int) -> list[object]:
    replies = _as_sequence(given, count)
    if not isinstance(replies, Sequence) or isinstance(replies, str | bytes | bytearray):
        raise CaseError(f"with 'batch' it must give a list, with an answer for each input: it gave {brief(given)}")
    if len(replies) != count:
        many = f"more than {count:,}" if len(replies) > count and isinstance(given, Iterator) else None
        raise CaseError(
            f"it gave {many or plural(len(replies), 'answer')} for {plural(count, 'input')}. Give one for each"
        )
    if any(issubclass(kind, Iterator) for kind in set(map(type, replies))):
        return [drained(reply) if isinstance(reply, Iterator) else reply for reply in replies]
    return list(replies)


def _as_sequence(given: Any, count: int) -> object:
    if isinstance(given, Iterator):
        # groupby and its like spoil an item once the next is taken.
        return [
            drained(each) if isinstance(each, Iterator) else _as_it_is_now(each) for each in islice(given, count + 1)
        ]
    if hasattr(given, "iloc"):
        return _from_pandas(given)
    for method in ("tolist", "to_list", "to_dicts"):
        if hasattr(given, method):
            return getattr(given, method)()
    return given


def _from_pandas(given: Any) -> object:
    index, positions = given.index.tolist(), list(range(len(given)))
    if index != positions and set(index) == set(positions):
        raise CaseError("its rows are not in the order of their index. Give them in the order of the inputs")
    if given.ndim == 1:
        return given.tolist()
    is_unnamed = given.columns.tolist() == list(range(given.shape[1]))
    return given.to_numpy().tolist() if is_unnamed else given.to_dict("records")


_decode = msgspec.json.Decoder().decode
FLAGGED, CLEAN = packed(Answer([Finding()])), packed(Answer([]))
_NO_REPLIES: Mapping[int, object] = {}
_MOST_NAMES, _NAME_BYTES = 20_000, 500


class Answerer:
    def __init__(
        self,
        job: Job,
        scratch: Path,
        slot: memoryview,
        *,
        build: Callable[[DetectorSettings, RunContext], Detector] = registry.build,
        value_of: Callable[[Any], object] = _decode,
        input_of: Callable[[Any], object] = _decode,
        stops: tuple[type[BaseException], ...] = (CannotStart,),
    ) -> None:
        """From a case's source, by default a line of JSON, `value_of` makes what the user's code gets, and `input_of`
        the input as the corpus has it. `stops` are no error of a case.
        """
        self.job, self.slot, self.value_of, self.stops = job, slot, value_of, stops
        self.interpreters = [Interpreter(settings, job.reading, job.role, input_of) for settings in job.members]
        self.copies = Copies(job, scratch)
        self.closers: list[Callable[[], None]] = []
        around = partial(RunContext, job.role, Path(job.folder), scratch, self.loading, self.closers.append)
        self.detectors: list[Detector] = []
        for settings in job.members:
            read = replace(settings, threshold=None).reads(job.reading, job.role)
            detector = build(settings, around(read, self.uncounted))
            self.detectors.append(taking_lists(detector) if settings.batch else detector)
        self.takes_booleans_as_they_are = len(job.members) == 1 and not job.reading.one_class
        self.trace: list[Exchange] | None = None
        self.uncounted_seconds = self.seconds = self.earlier_seconds = 0.0
        self.read_before: dict[object, msgspec.Raw] = {}
        """Replies that are just a class or a label, which mean the same for every case."""

    @contextmanager
    def loading(self) -> Iterator[None]:
        self.slot[IS_LOADING] = 1
        try:
            with self.uncounted():
                yield
        finally:
            self.slot[IS_LOADING] = 0

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        self.slot[CALLS] += 1
        started = perf_counter()
        try:
            yield
        finally:
            self.uncounted_seconds += perf_counter() - started
            self.slot[CALLS] += 1

    def call(self, member: int, source: Any, finding: dict[str, Any] | None, file_name: str | None) -> object:
        # Decoded for each call, so that one call cannot change what the next one sees.
        value = self.value_of(source)
        if type(value) is dict and KEY in value:
            with self.copies.of(value) as copy:
                return self.timed(member, copy, finding, file_name)
        return self.timed(member, value, finding, file_name)

    def timed(self, member: int, value: Any, finding: dict[str, Any] | None, file_name: str | None) -> object:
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
        if exchange:
            self.trace = [*(self.trace or ()), replace(exchange, stage=self.job.role)]

    def detect(self, case: int, source: Any, _: bytes, file_name: str | None) -> Record:
        return self.completed(case, source, file_name, _NO_REPLIES, 0.0)

    def completed(
        self, case: int, source: Any, file_name: str | None, replies: Mapping[int, object], seconds: float
    ) -> Record:
        """Asks the members whose replies did not come with a batch."""
        self.trace, self.seconds = None, seconds
        try:
            first = replies[0] if 0 in replies else self.call(0, source, None, file_name)
            if self.takes_booleans_as_they_are and type(first) is bool:
                return Record(case, FLAGGED if first else CLEAN, round(self.seconds, 7))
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
        def changed(text: str) -> str:
            reply = self.timed(0, text, None, None)
            if not isinstance(reply, str):
                raise CaseError(f"it gave no text: {brief(reply)}")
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
                    bare = replace(result, score=None)
                    keeps = bare == KEEP or (bare if scores_its_verdict else result) == Finding()
                    if (outcome := found if keeps else result) not in outcomes:
                        outcomes.append(outcome)
            kept += self.job.reading.checked(outcomes)
        if kept != answer.findings:
            answer = Answer(kept, None, answer.all_candidates(), answer.findings)
        return replace(answer, kept_unscored=kept_unscored, better_unit=better_unit)

    def constrain(self, answer: Answer, source: Any, file_name: str | None) -> Answer:
        meets = {
            name: [_yes_or_no(self.call(member, source, found.as_mapping(), file_name)) for found in answer.findings]
            for member, name in enumerate(self.job.names)
        }
        return replace(answer, meets=meets)

    def bounded(self, answer: Answer) -> msgspec.Raw:
        data = packed(answer)
        if len(data) > limits.ANSWER_BYTES:
            raise CaseError(f"the answer is larger than the limit of {limits.size(limits.ANSWER_BYTES)}")
        return msgspec.Raw(self.copies.relative(bytes(data).decode()).encode()) if self.copies.path else data

    def failed(self, case: int, error: BaseException, before: Answer | None) -> Record:
        if isinstance(error, self.stops):
            raise error
        stderr = None
        if isinstance(error, CaseError):
            self.note(error.exchange)
            message, stderr = str(error), error.stderr
        elif isinstance(error, UnreadableAnswer):
            message = f"unreadable answer: {error}"
        else:
            message, stderr = describe_exception(error, self.job.folder)
        answer = packed(failure(with_stage_named(self.job, self.copies.relative(message)), before))
        return Record(case, answer, round(self.seconds, 7), trace=self.trace, stderr=stderr or "")


def following(before: Record, after: Record, job: Job) -> Record:
    """A later stage's record, with what the earlier ones took. The time of constraints is not latency."""
    own = (after.seconds or 0) if job.role == "validator" else 0
    seconds = None if before.seconds is None else round(before.seconds + own, 7)
    return replace(
        after, seconds=seconds, cached=before.cached, trace=[*(before.trace or ()), *(after.trace or ())] or None
    )


def with_stage_named(job: Job, message: str) -> str:
    return message if job.role == "detector" else f"in the {job.role}, {message}"


def timed_out(seconds: float) -> str:
    return f"timed out after {seconds:g} s"


def out_of_time(case_timeout: float) -> str:
    return f"the case {timed_out(case_timeout)}, its 'case_timeout'"


def describe_exception(error: BaseException, folder: str) -> tuple[str, str]:
    """The exception in one line, and the frames of the user's code that it passed."""
    import traceback

    ours = str(Path(__file__).parents[2]) + os.sep
    summary = traceback.TracebackException.from_exception(error, limit=-30)
    frames = [
        frame
        for frame in summary.stack
        if not frame.filename.startswith((ours, "<frozen")) and "importlib" not in frame.filename
    ]
    detail = str(summary)[:2000]
    line = f"{type(error).__name__}: {detail}" if detail else type(error).__name__
    # Paths from the spec's folder, so that a saved run does not say where its checkout was.
    passed = "".join(traceback.format_list(frames)).replace(f'File "{folder}{os.sep}', 'File "')
    return line, passed.encode(errors="backslashreplace").decode().rstrip()


def _yes_or_no(reply: Any) -> bool:
    if not is_yes_or_no(reply):
        raise UnreadableAnswer(f"a constraint answers true or false, not {brief(reply)}")
    return bool(reply)
