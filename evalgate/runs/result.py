"""Judges and seals a run, as the last step of `run`, `evaluate` and `merge`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalgate.gates import validate
from evalgate.judging.judge import JudgedRun
from evalgate.model.reported.report import Report
from evalgate.model.run_records import Results
from evalgate.model.settings import OwnMetricGate, Spec
from evalgate.spec.load import parse_spec
from evalgate.store.saved_run import SavedRun
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError, join_first


@dataclass(frozen=True)
class Run:
    """A run that has ended."""

    folder: Path | Any
    """None only where `evaluate` was given no `output`, so callers of `run` need not test for it."""
    saved: SavedRun
    judging: JudgedRun | None
    is_stopped: bool = False
    """By `stop_on_red`. Its report is only in memory, and its folder waits to be resumed."""

    @property
    def is_shard(self) -> bool:
        return self.judging is None

    @property
    def _judged(self) -> JudgedRun:
        if not self.judging:
            raise EvalgateError(
                "a shard has no verdict alone.",
                code="run-is-shard",
                place=str(self.folder),
                fix="Join the shards with merge.",
            )
        return self.judging

    @property
    def report(self) -> Report:
        return self._judged.report

    @property
    def passed(self) -> bool:
        return self.report.passed

    def __bool__(self) -> bool:
        """Says whether the run passed, so that `assert evalgate.run(...)` fails on a red run.

        A shard has no verdict, so it raises as `passed` does. True would be a green that nothing backs.
        """
        return self.passed

    def assert_passed(self) -> None:
        """Raises an AssertionError with the line of each failed gate."""
        __tracebackhide__ = True
        if failed := [f"  {gate.name}: {gate.detail}" for gate in self.report.gates if gate.status == "fail"]:
            errors = [f"  {row.id}: {row.got}" for row in self.report.cases[:1] if row.outcome == "error"]
            raise AssertionError("\n".join([self.report.headline, *failed, *errors]))

    def cases(self) -> Iterator[dict[str, Any]]:
        """Yields every case in the corpus's order, as the JSON report has it. Reserved cases are never listed."""
        return (row.to_dict() for row in self._judged.every_case())

    def render(self, format: str = "text", *, verbose: bool = False) -> str:
        """Returns the report as `evalgate report` prints it."""
        from evalgate.reports.formats import render
        from evalgate.reports.next_step import Location

        location = Location(str(self.folder) if self.folder else None, is_stopped=self.is_stopped)
        return render(self._judged.report_for(format, verbose=verbose), format, verbose=verbose, location=location)

    def __repr__(self) -> str:
        if self.is_shard:
            return f"<Run: a shard, in {self.folder}>"
        failed = [gate.name[:60] for gate in self.report.gates if gate.status == "fail"]
        parts = [self.report.headline, join_first(failed), f"in {self.folder}" if self.folder else ""]
        return f"<Run: {', '.join(part for part in parts if part)}>"

    def _repr_html_(self) -> str | None:
        from evalgate.reports.html import render_fragment

        return None if self.is_shard else render_fragment(self.report)


class StoppedOnRed(Exception):
    """Carries the run that `--stop-on-red` ended out of the passes."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def spec_of(saved: SavedRun) -> Spec:
    """Returns the spec that a run was made with."""
    return parse_spec(saved.spec_text, saved.manifest.spec_name, is_new=False)


def judge_saved(saved: SavedRun, spec: Spec | None = None, workers: int = 1) -> JudgedRun:
    """Judges a run by the gates that it ran with, unless `spec` has others."""
    rules = spec or validate.only(spec_of(saved), saved.manifest.choices.only)
    judged = JudgedRun(rules, saved.cases, saved.passes, saved.facts, workers)
    judged.changed_inputs = saved.changes
    return judged


def finish(
    writer: RunWriter, results: Results, spec: Spec, callables: Mapping[str, Callable[..., object]] | None = None
) -> Run:
    """Judges a run whose steps are all done. Unless it is in memory, saves its reports and seals its folder.

    `callables` are the own metrics that were given as objects, by gate.
    """
    choices = writer.manifest.choices
    if results.baseline and not choices.shard:
        from evalgate.runs.baseline.baseline import empty_baseline_caveats

        results = replace(results, notices=[*results.notices, *empty_baseline_caveats(writer, results, spec)])
    saved = writer.conclude(results)
    saved.spec_text = spec.text
    if choices.shard:
        writer.seal(None)
        return Run(writer.folder, saved, None)
    judged = judge_saved(saved, validate.only(spec, choices.only))
    if judged.spec.gates_of(OwnMetricGate):
        from evalgate.runs.own_metrics import compute_own_metrics

        values = compute_own_metrics(judged, writer, callables or {})
        saved = writer.conclude(replace(results, commands=results.commands | values))
        saved.spec_text = spec.text
        judged = judge_saved(saved, judged.rules)
    report = judged.report
    if writer.in_memory:
        return Run(None, saved, judged)
    from evalgate.reports.formats import render

    writer.seal(report, render(report, "text"), render(report, "json"))
    return Run(writer.folder, saved, judged)
