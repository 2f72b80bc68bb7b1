"""Lines a saved run's answers up with the current cases."""

from msgspec.structs import replace

from evalgate.detectors.registry import KINDS
from evalgate.model.answers import ANSWERS, Record, above, chosen, packed, without_token_counts
from evalgate.model.cases import Cases
from evalgate.model.corpus_changes import align
from evalgate.model.detector_settings import ScoreFloor
from evalgate.model.findings import Finding
from evalgate.model.reading.choices import by_default_labels
from evalgate.model.reading.two_classes import TwoClasses
from evalgate.model.run_records import SCORED_PASS
from evalgate.model.score_rows import is_row
from evalgate.model.settings import Spec
from evalgate.running.passes import Replay, reading_for
from evalgate.runs.result import spec_of
from evalgate.store.saved_run import SavedRun
from evalgate.support.errors import EvalgateError
from evalgate.support.lines import Indices


def _positions(saved: SavedRun, cases: Cases) -> Indices:
    alignment = align(cases, saved.cases)._replace(only_there=[], other_label=[])
    if problems := alignment.problems():
        raise EvalgateError(
            f"today's cases are not that run's: {problems}.",
            code="runs-differ",
            place=f"--candidates-from {saved.folder}",
            fix="Run it again on today's cases.",
        )
    return alignment.positions


def _are_equal(thresholds: list[ScoreFloor | None]) -> bool:
    return thresholds.count(thresholds[0]) == len(thresholds)


def _meanings(spec: Spec) -> dict[tuple[str, int], object]:
    """Returns the `choices` and `error_labels` of each member of the detector that has any."""
    return {
        (value, number): (member.words, set(member.error_labels))
        for value, members in spec.detector.variants.items()
        for number, member in enumerate(members)
        if member.words or member.error_labels
    }


def _needs_threshold(saved: SavedRun) -> EvalgateError:
    return EvalgateError(
        "a replay takes that run's thresholds, or one new 'threshold' for all.",
        code="cannot-replay",
        place=f"--candidates-from {saved.folder}",
    )


def replay_candidates(saved: SavedRun, cases: Cases, spec: Spec) -> Replay:
    """Returns a step that gives a saved run's detector answers and errors, under the current threshold."""
    positions = _positions(saved, cases)
    if saved.manifest.redacted and spec.validator:
        raise EvalgateError(
            "it is redacted, so a validator would not see its findings whole.",
            code="cannot-replay",
            place=f"--candidates-from {saved.folder}",
            fix="Run the detector.",
        )
    its_spec = spec_of(saved)
    reading, its_member, member = reading_for(spec, cases), its_spec.detector.members[0], spec.detector.members[0]
    is_read_alike = (its_member.fields, its_member.offsets) == (member.fields, member.offsets)
    is_read_alike &= _meanings(its_spec) == _meanings(spec)
    if reading_for(its_spec, saved.cases) != reading or not is_read_alike:
        raise EvalgateError(
            "its answers were read under other 'classes', 'task', 'fields', 'offsets', 'choices', "
            "'error_labels' or, with 'positive' or LABEL_0, 'aliases'.",
            code="cannot-replay",
            place=f"--candidates-from {saved.folder}",
            fix="Run the detector.",
        )
    earlier, today = ([member.threshold for member in each.detector.members] for each in (its_spec, spec))
    is_unchanged = earlier == today or _are_equal(earlier + today)
    gives_only_likeliest = KINDS[spec.detector.kind].gives_only_likeliest(member)
    gives_only_likeliest |= reading.yes_no and any(each.has_label_choices for each in spec.detector.members)
    sides = TwoClasses(reading) if reading.has_two_values else None
    # Once answers are joined, it is not known which two scores belong together.
    gives_only_likeliest |= bool(sides) and any(len(members) > 1 for members in spec.detector.variants.values())
    if not is_unchanged and (not _are_equal(today) or (today[0] is None and gives_only_likeliest)):
        raise _needs_threshold(saved)
    default_label = None if member.choices else reading.default_label

    def check_default_labels(candidates: list[Finding], positive_label: str) -> None:
        if by_default_labels(candidates, positive_label):
            raise EvalgateError(
                "that run took both LABEL_0 and LABEL_1 for findings, and they are now read as 0 and 1.",
                code="cannot-replay",
                place=f"--candidates-from {saved.folder}",
                fix="Run the detector.",
            )
        is_scored = any(found.label == positive_label and found.score is not None for found in candidates)
        if is_scored and not is_unchanged and today[0] is None:
            raise _needs_threshold(saved)

    def adapt(record: Record) -> Record:
        if default_label and (b"LABEL_" in bytes(record.answer) or is_row(record.answer)):
            check_default_labels(ANSWERS.decode(record.answer).all_candidates(), default_label)
        if not is_unchanged and (answer := ANSWERS.decode(record.answer)).error is None:
            candidates = answer.all_candidates()
            if today[0] is not None:
                findings = above(today[0], candidates, reading.positive)
            else:
                findings = sides.likeliest(candidates) if sides else candidates
            record.answer = packed(replace(chosen(findings, candidates), better_unit=answer.better_unit))
        return replace(record, seconds=None, trace=without_token_counts(record.trace))

    return Replay(saved.answers(SCORED_PASS, stage=0).subset(positions), adapt)
