"""`check`: validates a spec and its corpus, and runs nothing."""

from pathlib import Path
from typing import NamedTuple

from evalgate.corpus.training_overlap import find_overlaps
from evalgate.gates import validate
from evalgate.gates.dummy_detectors import try_dummy_detectors
from evalgate.gates.spec_warnings import spec_warnings
from evalgate.messages.catalogue import level_of
from evalgate.metrics.applicable import task_for
from evalgate.model.decisions.known_failures import gone_warnings
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.report import Composition, DummyResult
from evalgate.model.settings import Spec
from evalgate.model.tasks import TaskName
from evalgate.running.passes import Step
from evalgate.runs.select_cases import select
from evalgate.scoring.by_finding.following import follow
from evalgate.scoring.by_finding.known_failures import KnownFailures
from evalgate.scoring.composition import compose, corpus_warnings
from evalgate.spec.load import load_spec, spec_file
from evalgate.store.known_failures import read_accepted
from evalgate.support.errors import redacting_errors


class TrainingOverlap(NamedTuple):
    """A case that the training set holds too. A reserved one has no id here."""

    id: str | None
    place: str
    exact: bool


class Checked(NamedTuple):
    """What `check` found out about a spec and its corpus."""

    spec: Spec
    task: TaskName
    composition: Composition
    reserved: int
    warnings: list[ReportedNotice]
    """The warnings and notes, each with the level that it has under the spec's `allow_warnings`."""
    seen: list[TrainingOverlap]
    trivial: list[DummyResult]


def check(spec_path: Path, training_sets: tuple[Path, ...], training_field: str | None) -> Checked:
    """Validates a spec against its corpus, tries the dummy detectors, and looks for cases in the training sets."""
    spec_path = spec_file(spec_path)
    spec = load_spec(spec_path)
    cases, corpus, _, warnings = select(spec, spec_path, reserved=False, may_be_empty=True)
    validate.check_fit(spec, cases if len(cases) else corpus)
    for role, stage in (("detector", spec.detector), ("validator", spec.validator)):
        if stage:
            Step(role, stage, spec_path.parent, {}).check_variants(corpus, spec.at(stage.line))  # type: ignore[arg-type]

    task = task_for(spec, cases)
    composition = compose(cases, task.matcher)
    warnings = corpus_warnings(cases, composition, task) + warnings + spec_warnings(spec)
    accepted, gone = follow(read_accepted(spec_path), cases, corpus)
    warnings += gone_warnings(gone)
    with redacting_errors(spec.redact):
        seen = [
            TrainingOverlap(corpus.ids[case] if corpus.ids[case] in cases.index_of else None, place, exact)
            for training in training_sets
            for case, place, exact in find_overlaps(corpus, spec.corpus, training, training_field)
        ]
    return Checked(
        spec,
        task.name,
        composition,
        len(corpus) - len(cases),
        [ReportedNotice(code, level_of(code, spec.allow_warnings), text) for code, text in warnings],
        seen,
        try_dummy_detectors(spec, cases, composition, KnownFailures(spec, cases, accepted)),
    )
