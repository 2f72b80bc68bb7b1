"""Describes a pass, which takes cases through its steps once. A run is a list of passes."""

from collections.abc import Callable, Container, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import to_builtins

from evalgate.detectors.kind import Kind
from evalgate.detectors.registry import KINDS
from evalgate.model.answers import ENCODER, RECORDS, Record
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job, Role, Stage
from evalgate.model.passes import Purpose, purpose_of, repeat
from evalgate.model.reading.choices import DEFAULT_LABELS
from evalgate.model.reading.reader import Reading
from evalgate.model.reading.yes_no import WORDS
from evalgate.model.sampling import sample_of
from evalgate.model.settings import Spec
from evalgate.model.tasks import traits_of
from evalgate.model.text_changes import TextChange
from evalgate.running.pool.chunks import AnsweredChunk, ModuleWatcher
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.lines import Indices, Lines


class Step(msgspec.Struct, frozen=True, eq=False):
    """A stage that runs the user's code."""

    role: Role
    stage: Stage
    folder: Path
    fingerprint: dict[str, str]
    reading: Reading = msgspec.field(default_factory=Reading)
    names: tuple[str, ...] = ()
    left_out: Container[str] = msgspec.field(default_factory=frozenset)
    """Ids that recorded predictions may hold although this run has no such case."""
    corpus: Cases | None = None
    """All cases, which a saved scan is matched against."""
    guard: ModuleWatcher | None = None
    """Set where the code comes from another commit."""
    loaded: dict[str, str] = {}
    """The modules that such code has loaded."""
    may_use_cache: bool = True
    case_timeout: float | None = None

    @property
    def kind(self) -> Kind:
        return KINDS[self.stage.kind]

    def jobs(self, cases: Cases, todo: Indices, hash_seed: int) -> Iterator[tuple[Job, Indices]]:
        """Yields a job for each variant of the stage, with those of the cases that it answers."""
        groups = {"": todo}
        if self.stage.by:
            strata, groups = cases.strata(self.stage.by), {}
            for value, stratum in strata.items():
                is_in_stratum = np.zeros(len(cases), bool)
                is_in_stratum[stratum] = True
                groups[value] = todo[is_in_stratum[todo]]
        for value, group in groups.items():
            if len(group):
                variant, folder = self.stage.variants[value], str(self.folder)
                yield Job(self.role, variant, folder, hash_seed, self.names, self.reading, self.case_timeout), group

    def check_variants(self, cases: Cases, place: str) -> None:
        """Stops with an error if a slice has no variant to answer it."""
        tag = self.stage.by
        for value in cases.strata(tag) if tag else ():
            if value not in self.stage.variants:
                hint = (
                    "Add one."
                    if tag in cases.tag_values
                    else f"No case has that tag. {suggest(str(tag), cases.tag_values)}"
                )
                raise EvalgateError(
                    f"{self.role}: there is no variant for {tag}={value}.", code="no-variant", place=place, fix=hint
                )


class Replay(msgspec.Struct, frozen=True, eq=False):
    """Stands in for a detector with the records of a saved run."""

    records: Lines
    """In the order of today's cases."""
    adapt: Callable[[Record], Record]
    role: Role = "detector"


class InProcess(msgspec.Struct, frozen=True, eq=False):
    """A callable of the caller's own process, asked about all cases in order."""

    answers: Callable[[Cases], Iterator[AnsweredChunk]]
    name: str
    answers_changed: Callable[[Cases], Iterator[AnsweredChunk]]
    """For cases whose inputs are no longer the caller's own objects."""
    role: Role = "detector"

    @property
    def fingerprint(self) -> dict[str, str]:
        return {"detector.kind": "a callable in memory", "detector.target": self.name}

    def about_changed(self, cases: Cases, todo: Indices) -> Iterator[AnsweredChunk]:
        """Yields the records for these changed cases, under their numbers in the run."""
        for positions, lines in self.answers_changed(cases.subset(todo)):
            records = RECORDS.decode_lines(lines)
            for record in records:
                record.case = int(todo[record.case])
            yield AnsweredChunk(todo[positions], ENCODER.encode_lines(records))


class BuiltInChange(msgspec.Struct, frozen=True, eq=False):
    """A change of text that evalgate makes itself, without a worker."""

    change: TextChange
    role: Role = "change"


AnyStep = Step | Replay | InProcess


def reading_for(spec: Spec, cases: Cases) -> Reading:
    """Returns how answers are read for this spec and corpus."""
    one_class, vocabulary = traits_of(spec.task).has_one_class, cases.vocabulary
    if traits_of(spec.task).has_label_sets:
        has_order = spec.corpus.classes is not None or any(
            isinstance(entry.fields.expected, list) for entry in spec.corpus.parts or (spec.corpus,)
        )
        return Reading(
            classes=cases.classes,
            word_labels=tuple(sorted(WORDS.keys() & set(map(str.lower, cases.classes)))),
            aliases=tuple(spec.scoring.aliases.items()),
            label_set=True,
            has_row_order=has_order,
        )
    # Cases that all expect [] may be the clean part of a corpus with labels.
    yes_no = vocabulary.is_yes_no and not one_class and any(expected != b"[]" for expected in cases.expected)
    word_labels = WORDS.keys() & {label.lower() for label in (*vocabulary.labels, *cases.classes)}
    aliases = tuple(spec.scoring.aliases.items()) if cases.clean_label else ()
    return Reading(
        one_class,
        cases.classes,
        yes_no,
        spec.corpus.positive,
        cases.clean_label,
        tuple(sorted(word_labels)),
        cases.has_tokens,
        aliases,
        yes_no and _names_default_labels(spec, cases),
    )


def _names_default_labels(spec: Spec, cases: Cases) -> bool:
    """Says whether the spec has LABEL_0 or LABEL_1, or a pattern for them, where it takes a label."""
    of_members = [(each.threshold, getattr(each, "labels", ())) for each in spec.detector.members]
    settings = to_builtins(
        (spec.scoring, spec.corpus.positive, cases.clean_label, cases.classes, of_members), enc_hook=str
    )
    names = (name for name in _texts_in(settings) if name.startswith("LABEL_"))
    return any(fnmatchcase(label, name) for name in names for label in DEFAULT_LABELS)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts_in(item)


Order = Callable[[Indices, int], Indices]
"""From the cases of a run and a seed, those that a pass asks, in the order that it asks them."""


def as_given(cases: Indices, _: int) -> Indices:
    """Returns the cases in the order of the corpus."""
    return cases


def backwards(cases: Indices, _: int) -> Indices:
    """Returns the cases from last to first."""
    return cases[::-1]


def shuffled(cases: Indices, seed: int) -> Indices:
    """Returns the cases in a random order that the seed fixes."""
    return np.random.default_rng(seed).permutation(cases)


class Pass(NamedTuple):
    """One trip of the cases through a list of steps."""

    name: str
    """Any text. Its journals are saved under it."""
    steps: tuple[AnyStep, ...]
    inputs: Lines
    """One for each case of the run."""
    order: Order = as_given
    seed: int = 1
    """Of the order, and of the workers' hashing."""
    change: BuiltInChange | Step | None = None
    """Makes the pass partial: its journal says of every case whether the steps are asked about it, and with what."""
    sample: Indices | None = None
    """The only cases to ask."""

    @property
    def purpose(self) -> Purpose:
        return purpose_of(self.name)

    @property
    def is_in_process(self) -> bool:
        """Whether it asks a callable of the caller's own process, and so keeps its working data in memory."""
        return isinstance(self.steps[0], InProcess)

    def cases_in_order(self, cases: Indices) -> Indices:
        """Returns those of the cases that this pass asks about, in the order that it asks them."""
        return self.order(cases if self.sample is None else np.intersect1d(cases, self.sample), self.seed)

    def title_of(self, step: AnyStep | BuiltInChange) -> str:
        """Returns the words for one of its steps in progress bars and timings."""
        return step.role if self.purpose.is_scored else f"{self.purpose.title}: {step.role}"


def repeats(steps: tuple[AnyStep, ...], cases: Cases, spec: Spec) -> Iterator[Pass]:
    """Yields the passes of a determinism gate: the first in reverse order, the rest each shuffled anew."""
    for run in range(2, spec.repeats + 1):
        size = spec.sample_in_run(run)
        sample = sample_of(cases, size, spec.statistics.seed) if size and size < len(cases) else None
        yield Pass(repeat(run).name, steps, cases.inputs, backwards if run == 2 else shuffled, run, sample=sample)
