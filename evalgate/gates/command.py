"""Gates on a command: a type checker, a linter, a test suite.

Warns of pipes and lists of commands that hide a failure.
"""

from collections import Counter
from collections.abc import Iterator

from evalgate.gates.result import verdict_of
from evalgate.model.notices import Notice
from evalgate.model.report import GateResult, ModuleTests, Repeat
from evalgate.model.run_records import CommandRun
from evalgate.model.settings import CommandGate, Spec
from evalgate.scoring.evidence import Evidence
from evalgate.support.errors import join_first, plural
from evalgate.support.shell import script_of

_OUTPUT_LINES = 20
_SUMMARY_CHARACTERS = 100


def runs_of(gate: CommandGate, evidence: Evidence) -> list[CommandRun]:
    for saved in [evidence.commands.get(gate.name), *evidence.commands.values()]:
        if saved and saved.argv == gate.argv and len(saved.runs) >= gate.runs:
            return saved.runs[: gate.runs]
    raise evidence.cannot_answer(
        gate, f"the saved run did not run this command {plural(gate.runs, 'time')}. Run again."
    )


def judge_command(gate: CommandGate, evidence: Evidence) -> GateResult:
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
    runs = runs_of(gate, evidence) if gate.runs > 1 else []
    return [
        Repeat(gate.name, number, f"{_problem(gate, run) or _summary(run)}, {run.seconds:.1f} s")
        for number, run in enumerate(runs, 1)
    ]


def tests_by_module(gate: CommandGate, evidence: Evidence, *, with_names: bool = False) -> list[ModuleTests]:
    """Of the first run that went wrong, or else of the first."""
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
    if run.tests is not None and (passed := _passed(run) or 0) < gate.min_tests:
        return f"{plural(passed, 'test')} passed, and {gate.min_tests:,} must"
    if gate.runs > 1 and (flaky := _flaky(run)):
        return f"flaky: {flaky}"
    return None


def _summary(run: CommandRun) -> str:
    if run.tests is None:
        last_line = run.output.rpartition("\n")[2].strip()
        return (
            f"exit 0: {last_line}"
            if 0 < len(last_line) <= _SUMMARY_CHARACTERS and "\x1b" not in last_line
            else "exit 0"
        )
    passed, modules = _passed(run) or 0, len({test.module for test in run.tests})
    skipped = f", {len(run.tests) - passed:,} skipped" if passed < len(run.tests) else ""
    summary = f"{passed:,}/{len(run.tests):,} tests in {plural(modules, 'module')}{skipped}"
    return f"{summary}; flaky: {flaky}" if (flaky := _flaky(run)) else summary


def shell_warnings(spec: Spec) -> list[Notice]:
    owners = [owner for owner, argv in _commands(spec) if (script := script_of(argv)) and script.has_unguarded_pipe]
    return [
        Notice(
            "pipe-without-pipefail",
            f"{owner} has a pipe without pipefail, so only its last program can fail it. "
            'Write [bash, -o, pipefail, -ec, "a | b"].',
        )
        for owner in dict.fromkeys(owners)
    ] + _sequence_warnings(spec)


def _sequence_warnings(spec: Spec) -> list[Notice]:
    """Not for detectors, whose programs often exit 1 to say that they found something."""
    commands = [("A 'setup' command", argv) for argv in spec.setup]
    commands += [(f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates]
    owners = [owner for owner, argv in commands if (script := script_of(argv)) and script.goes_on_after_failure]
    return [
        Notice(
            "script-without-errexit",
            f'{owner} runs several commands without -e, so only the last can fail it. Write [bash, -ec, "a; b"].',
        )
        for owner in dict.fromkeys(owners)
    ]


def _commands(spec: Spec) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield from (("A 'setup' command", argv) for argv in spec.setup)
    for owner, stage in (("The detector", spec.detector), ("The validator", spec.validator)):
        yield from ((owner, settings.argv) for settings in (stage.members if stage else ()))
    yield from ((f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates)
