"""The steps of a pass over the corpus, and which cases each of a step's jobs gets."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evalgate.detectors.kind import Kind
from evalgate.detectors.registry import KINDS
from evalgate.model.answers import ENCODER, RECORDS, Record
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import Job, Role, Stage
from evalgate.model.reading import Reading
from evalgate.model.settings import Spec
from evalgate.model.text_changes import TextChange
from evalgate.model.yes_no import WORDS
from evalgate.running.feed import Answered, ModuleWatcher
from evalgate.support.errors import EvalgateError, suggest
from evalgate.support.lines import Indices, Lines


@dataclass(frozen=True)
class Step:
    """Runs the user's code."""

    role: Role
    stage: Stage
    folder: Path
    fingerprint: dict[str, str]
    reading: Reading = field(default_factory=Reading)
    names: tuple[str, ...] = ()
    left_out: Container[str] = field(default_factory=frozenset)
    """Ids that recorded predictions may hold although this run has no such case."""
    corpus: Cases | None = None
    """All cases, which a saved scan is matched against."""
    guard: ModuleWatcher | None = None
    """Set where the code comes from another commit."""
    loaded: dict[str, str] = field(default_factory=dict)
    """The modules that such code has loaded."""
    may_use_cache: bool = True
    case_timeout: float | None = None

    @property
    def kind(self) -> Kind:
        return KINDS[self.stage.kind]

    def jobs(self, cases: Cases, todo: Indices, hash_seed: int) -> Iterator[tuple[Job, Indices]]:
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
        tag = self.stage.by
        for value in cases.strata(tag) if tag else ():
            if value not in self.stage.variants:
                hint = (
                    "Add one."
                    if tag in cases.tag_values
                    else f"No case has that tag. {suggest(str(tag), cases.tag_values)}"
                )
                raise EvalgateError(f"{place}: {self.role}: there is no variant for {tag}={value}. {hint}")


@dataclass(frozen=True)
class Replay:
    """Stands in for a detector with the records of a saved run."""

    records: Lines
    """In the order of today's cases."""
    adapt: Callable[[Record], Record]
    role: Role = "detector"


@dataclass(frozen=True)
class InProcess:
    """A callable of the caller's own process, asked about all cases in order."""

    answers: Callable[[Cases], Iterator[Answered]]
    name: str
    answers_changed: Callable[[Cases], Iterator[Answered]]
    """For cases whose inputs are no longer the caller's own objects."""
    role: Role = "detector"

    @property
    def fingerprint(self) -> dict[str, str]:
        return {"detector.kind": "a callable in memory", "detector.target": self.name}

    def about_changed(self, cases: Cases, todo: Indices) -> Iterator[Answered]:
        for positions, lines in self.answers_changed(cases.subset(todo)):
            records = RECORDS.decode_lines(lines)
            for record in records:
                record.case = int(todo[record.case])
            yield Answered(todo[positions], ENCODER.encode_lines(records))


@dataclass(frozen=True)
class BuiltInChange:
    change: TextChange
    role: Role = "change"


AnyStep = Step | Replay | InProcess


def reading_for(spec: Spec, cases: Cases) -> Reading:
    one_class, vocabulary = spec.task == "classification", cases.vocabulary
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
    )
