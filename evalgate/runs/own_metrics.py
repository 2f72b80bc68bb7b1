"""Calls the user's own metrics on a run's cases, so that their values can be saved with it."""

import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from evalgate.judging.judge import JudgedRun
from evalgate.model.run_records import CommandResult
from evalgate.model.settings import OwnMetricGate
from evalgate.runs.own_metric_call import Outcome, outcome_of
from evalgate.store.writer import RunWriter
from evalgate.support.errors import EvalgateError
from evalgate.support.process import as_log, quoted_log
from evalgate.support.supervisor import Supervisor

_SECONDS = 3600
# -P keeps the user's folder off the path until we are imported; the last path entry finds an uninstalled evalgate.
_LAUNCH = (
    "import sys; sys.path.append(sys.argv.pop()); from evalgate.runs.own_metric_call import main; "
    "sys.path.pop(); main()"
)


def compute_own_metrics(
    judged: JudgedRun, writer: RunWriter, callables: Mapping[str, Callable[..., object]]
) -> dict[str, CommandResult]:
    """Returns the value of each own metric, by gate. `callables` has those that `evaluate` was given."""
    results, spec = {}, judged.spec
    for gate in spec.gates_of(OwnMetricGate):
        indices = judged.cases.where(gate.where) if gate.where else judged.cases.everything()
        cases = [row.to_dict() for row in judged.listing.rows(indices, whole_inputs=True)]
        outcome, output = Outcome(), ""
        if cases and gate.name in callables:
            outcome = outcome_of(callables[gate.name], cases)
        elif cases:
            outcome, output = _call_in_child(gate.metric, cases, _spec_folder(writer))
        if outcome.problem:
            raise EvalgateError(
                f"gate '{gate.name}': '{gate.metric}' {outcome.problem}, so there is no verdict.",
                code="own-metric-failed",
                place=spec.at(gate.line),
                detail="" if spec.redact else outcome.detail,
                output="" if spec.redact else output,
                fix="Give a function that takes the list of cases and returns a finite number.",
            )
        results[gate.name] = CommandResult(gate.call, [], outcome.value)
    return results


def _spec_folder(writer: RunWriter) -> Path:
    """Returns where the spec is. Shards may have been moved away from it, and `evaluate` has no file."""
    manifest = writer.manifest
    places = [] if writer.in_memory else [writer.folder.resolve() / manifest.spec_path, Path(manifest.spec_name)]
    return next((place.parent.resolve() for place in places if place.is_file()), Path.cwd())


def _call_in_child(target: str, cases: list[dict[str, Any]], folder: Path) -> tuple[Outcome, str]:
    """Calls the function in a process of its own, so that it can neither end evalgate nor write to its output."""
    with Supervisor() as supervisor:
        given, answer = supervisor.scratch / "cases", supervisor.scratch / "outcome"
        given.write_bytes(pickle.dumps(cases))
        argv = [sys.executable, "-P", "-c", _LAUNCH, target, str(given), str(answer), str(Path(__file__).parents[2])]
        done = supervisor.run(argv, folder, timeout=_SECONDS, variables={"PYTHONHASHSEED": "1"})
        output = quoted_log(as_log(done.stdout))
        if done.code or done.problem or not answer.exists():
            return Outcome(problem=f"gave no number: its process {done.ending()}"), output
        return msgspec.json.decode(answer.read_bytes(), type=Outcome), output
