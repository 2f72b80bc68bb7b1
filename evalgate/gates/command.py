"""Judges gates on a command, such as a type checker, a linter or a test suite."""

from collections import Counter
from collections.abc import Sequence

from evalgate.gates.kind import Finished, GateKind, verdict_of
from evalgate.model.reported.report import GateResult, ModuleTests, Repeat
from evalgate.model.run_records import CommandRun
from evalgate.model.settings import CommandGate
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import join_first, plural

_OUTPUT_LINES = 20
_SUMMARY_CHARACTERS = 100


def runs_of(gate: CommandGate, evidence: Evidence) -> list[CommandRun]:
    """Returns the saved runs of the gate's command, which may have been saved under another gate's name."""
    for saved in [evidence.commands.get(gate.name), *evidence.commands.values()]:
        if saved and saved.argv == gate.argv and len(saved.runs) >= gate.runs:
            return saved.runs[: gate.runs]
    raise evidence.cannot_answer(
        gate, f"the saved run did not run this command {plural(gate.runs, 'time')}. Run again."
    )


def judge_command(gate: CommandGate, evidence: Evidence) -> GateResult:
    """Passes if every run succeeded, and all runs had the same tests with the same results."""
    runs = runs_of(gate, evidence)
    for number, run in enumerate(runs, 1):
        if problem := _problem(gate, run):
            detail = f"run {number} of {len(runs)}: {problem}" if len(runs) > 1 else problem
            output = "\n".join([line for line in run.output.splitlines() if line.strip()][-_OUTPUT_LINES:])
            return verdict_of(gate, False, _passed(run), detail, output or None)
    first = Counter(runs[0].tests or ())
    for number, run in enumerate(runs[1:], 2):
        other = Counter(run.tests or ())
        if differing := sorted({test.name for test in (first - other) + (other - first)}):
            return verdict_of(gate, False, _passed(run), f"run {number} differs from run 1 in {join_first(differing)}")
    repeated = f", the same in {len(runs)} runs" if len(runs) > 1 else ""
    return verdict_of(gate, True, _passed(runs[0]), _summary(runs[0]) + repeated)


def describe_runs(gate: CommandGate, evidence: Evidence) -> list[Repeat]:
    """Returns a row for each run of a command that ran more than once."""
    runs = runs_of(gate, evidence) if gate.runs > 1 else []
    return [
        Repeat(gate.name, number, f"{_problem(gate, run) or _summary(run)}, {run.seconds:.1f} s")
        for number, run in enumerate(runs, 1)
    ]


def tests_by_module(gate: CommandGate, evidence: Evidence, *, with_names: bool = False) -> list[ModuleTests]:
    """Counts each module's tests in the first run that went wrong, or else in the first run."""
    runs = runs_of(gate, evidence)
    tests = next((run for run in runs if _problem(gate, run)), runs[0]).tests or []
    counts = Counter((test.module, "passed" if test.status == "flaky" else test.status) for test in tests)
    named: dict[str, list[tuple[str, str]]] = {module: [] for module in sorted({test.module for test in tests})}
    for test in tests if with_names else ():
        named[test.module].append((test.name, test.status))
    return [
        ModuleTests(
            gate.name, module, counts[module, "passed"], counts[module, "failed"], counts[module, "skipped"], names
        )
        for module, names in named.items()
    ]


def _passed(run: CommandRun) -> int | None:
    return None if run.tests is None else sum(test.status in ("passed", "flaky") for test in run.tests)


def _flaky(run: CommandRun) -> str | None:
    names = [test.name for test in run.tests or () if test.status == "flaky"]
    return f"{len(names):,} passed only on a retry: {join_first(names, 3)}" if names else None


def _problem(gate: CommandGate, run: CommandRun) -> str | None:
    if failed := [test.name for test in run.tests or () if test.status == "failed"]:
        return f"{len(failed)} of {plural(len(run.tests or ()), 'test')} failed: {join_first(failed, 3)}"
    if run.problem:
        return run.problem
    passed = _passed(run)
    if passed is not None and passed < gate.min_tests:
        return f"{plural(passed, 'test')} passed, needs {gate.min_tests:,}"
    if gate.runs > 1 and (flaky := _flaky(run)):
        return f"flaky: {flaky}"
    return None


def _summary(run: CommandRun) -> str:
    if run.tests is None:
        last_line = run.output.rpartition("\n")[2].strip()
        is_readable = 0 < len(last_line) <= _SUMMARY_CHARACTERS and "\x1b" not in last_line
        return f"exit 0: {last_line}" if is_readable else "exit 0"
    passed, modules = _passed(run) or 0, len({test.module for test in run.tests})
    skipped = f", {len(run.tests) - passed:,} skipped" if passed < len(run.tests) else ""
    summary = f"{passed:,} of {len(run.tests):,} tests passed in {plural(modules, 'module')}{skipped}"
    return f"{summary}; flaky: {flaky}" if (flaky := _flaky(run)) else summary


def _settled_part(gate: CommandGate, finished: Finished) -> CommandGate | None:
    return gate if gate.name in finished.commands else None


def _is_upheld(old: CommandGate, later: Sequence[CommandGate]) -> bool:
    return any(
        new.argv == old.argv and new.runs >= old.runs and new.min_tests >= old.min_tests and new.timeout <= old.timeout
        for new in later
    )


KIND = GateKind(judge_command, _settled_part, _is_upheld, describe_runs)
