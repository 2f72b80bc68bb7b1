"""The last step of `run` and `merge`: judge what was saved, and seal it."""

from dataclasses import dataclass, field
from pathlib import Path

from evalgate.model.report import Report
from evalgate.model.saved import Results
from evalgate.model.settings import Spec
from evalgate.reports.formats import render
from evalgate.store.saved import SavedRun
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError
from evalgate.workflows.judging import Judging


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    saved: SavedRun = field(repr=False)
    judging: Judging | None = field(repr=False)

    @property
    def is_shard(self) -> bool:
        return self.judging is None

    @property
    def report(self) -> Report:
        if not self.judging:
            raise EvalgateError(f"{self.folder}: a shard has no verdict alone. Join the shards with merge.")
        return self.judging.report

    @property
    def passed(self) -> bool:
        return self.report.passed


def finish(writer: RunWriter, results: Results, spec: Spec) -> Run:
    saved = writer.conclude(results)
    if saved.manifest.choices.shard:
        writer.seal(None)
        return Run(writer.folder, saved, None)
    judging = Judging.as_saved(saved, spec)
    writer.seal(judging.report, render(judging.report, "text"), render(judging.report, "json"))
    return Run(writer.folder, saved, judging)
