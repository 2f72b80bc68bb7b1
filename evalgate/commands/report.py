"""`report` and `analyze`: judge a saved run again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from evalgate.commands.run import StrPath
from evalgate.gates import validate
from evalgate.judging.judge import JudgedRun
from evalgate.judging.old_runs import corrected_figures
from evalgate.metrics.registry import metric_named
from evalgate.model.decisions.reviews import verdict_edits
from evalgate.model.notices import Notice
from evalgate.model.reported.report import Report
from evalgate.model.run_records import RUN_FORMAT
from evalgate.model.settings import Spec, comparable
from evalgate.runs.result import Run, judge_saved, spec_of
from evalgate.scoring.by_finding.following import Followed, follow_in_saved_run
from evalgate.spec.load import load_spec
from evalgate.store.known_failures import read_accepted
from evalgate.store.reviews import read_verdicts
from evalgate.store.saved_run import SavedRun, open_run
from evalgate.store.signoffs import read_decisions
from evalgate.support.errors import EvalgateError, join_first, plural


def as_saved_run(run: Run | StrPath) -> SavedRun:
    """Returns the saved form of a Run or a folder. A shard or a stopped run is rejected."""
    if isinstance(run, Run):
        return open_run(run.saved.folder) if run.is_shard or run.is_stopped else run.saved
    return open_run(Path(run))


def analyze(
    run: Run | StrPath,
    *,
    ks: Sequence[int] | None = None,
    prefix_depths: Sequence[int] | None = None,
    n_boot: int | None = None,
    seed: int | None = None,
    interval: Literal["auto", "bootstrap"] | None = None,
    workers: int = 1,
) -> Report:
    """Scores a run again, from memory or from its folder. What is not given stays as the run's spec has it.

    `workers` threads share the intervals, and never change them.
    """
    least = {
        "ks": (ks, 1),
        "prefix_depths": (prefix_depths, 1),
        "n_boot": ([n_boot], 100),
        "seed": ([seed], 0),
        "workers": ([workers], 1),
    }
    for name, (numbers, floor) in least.items():
        if any(number is not None and (number != int(number) or number < floor) for number in numbers or ()):
            raise EvalgateError(f"'{name}' takes whole numbers of {floor} or more.", code="invalid-flag")
    if interval not in (None, "auto", "bootstrap"):
        raise EvalgateError("'interval' is auto or bootstrap.", code="invalid-flag")
    saved = as_saved_run(run)
    spec = validate.only(spec_of(saved), saved.manifest.choices.only)
    given = {
        "ks": ks and tuple(ks),
        "prefix_depths": prefix_depths and tuple(prefix_depths),
        "n_boot": n_boot,
        "seed": seed,
        "interval": interval,
    }
    statistics = replace(spec.statistics, **{name: value for name, value in given.items() if value is not None})
    return judge_saved(saved, replace(spec, statistics=statistics), workers).report


def judge_again(folder: Path, spec_path: Path | None) -> JudgedRun:
    """Judges a saved run by its own gates, or by those of the spec at `spec_path`.

    Sign-offs are about its own gates, so they are left out under another spec.
    """
    saved = open_run(folder)
    if spec_path is None:
        judged = judge_saved(saved)
        judged.decisions = read_decisions(folder)
        if saved.manifest.format < RUN_FORMAT:
            corrected = corrected_figures(saved.saved_report(), judged)
            judged.add_notices([Notice("corrected", f"Corrected: {each}") for each in corrected])
        return judged
    return judge_by_spec(saved, spec_path)


def judge_by_spec(saved: SavedRun, spec_path: Path) -> JudgedRun:
    """Judges a saved run by a spec's gates, and by the known failures and the verdicts beside that spec."""
    own, other = spec_of(saved), load_spec(spec_path)
    spec = replace(
        own,
        source=other.source,
        gates=other.gates,
        known_failures=other.known_failures,
        statistics=other.statistics,
        allow_warnings=other.allow_warnings,
    )
    validate.check_fit(spec, saved.cases)
    _check_constraints(own, other)
    started_with = Followed(saved.manifest.accepted, saved.manifest.gone_cases)
    accepted, gone = follow_in_saved_run(read_accepted(spec_path), saved.cases, started_with)
    verdicts = read_verdicts(spec_path)
    edited = verdict_edits(saved.manifest.verdicts, verdicts)
    saved.manifest = replace(saved.manifest, accepted=accepted, gone_cases=gone, verdicts=verdicts)
    judged = judge_saved(saved, spec)
    caveat = f"Judged by the current gates and verdicts of {spec_path}, not those saved with the run."
    if differing := _differences_beyond_gates(own, other):
        caveat += f" Not applied, though they differ there: {join_first(differing, 10)}."
        if "detector.threshold" in differing:
            caveat += f" To try that threshold: evalgate run {spec_path} --candidates-from RUN"
    if saved.cases.redacted and any(entry.is_lost and entry.text for entry in accepted):
        caveat += (
            " The run is redacted, so a failure that was accepted on another version of its input may count as new."
        )
    if edited:
        caveat += (
            f" Since the run, {plural(len(edited), 'verdict')} changed or went. Only a new run counts that as an edit."
        )
    judged.add_notices([Notice("other-spec", caveat)])
    return judged


def _differences_beyond_gates(own: Spec, other: Spec) -> list[str]:
    """Returns the settings that differ between two specs and that only a new run could apply."""

    def settings(spec: Spec) -> dict[str, object]:
        found: dict[str, object] = {"task": spec.task}
        parts = [("scoring", spec.scoring), ("corpus", spec.corpus)]
        stages = [("detector", spec.detector), ("validator", spec.validator)]
        for name, part in [*parts, *((role, member) for role, stage in stages if stage for member in stage.members)]:
            for key, value in comparable(part).items():
                found[f"{name}.{key}"] = (found.get(f"{name}.{key}"), value)
        return found

    then, now = settings(own), settings(other)
    names = [name for name in then | now if then.get(name) != now.get(name)]
    if bool(own.validator) != bool(other.validator):
        return [*(name for name in names if not name.startswith("validator.")), "validator"]
    return names


def _check_constraints(own: Spec, other: Spec) -> None:
    for gate in other.metric_gates:
        ranked = metric_named(gate.metric).ranked
        name = ranked.constraint if ranked else None
        if name and own.scoring.constraints.get(name) != other.scoring.constraints[name]:
            raise EvalgateError(
                f"gate '{gate.name}': the saved run did not run the constraint '{name}'.",
                code="constraint-not-run",
                place=other.at(gate.line),
                fix="Run again.",
            )
