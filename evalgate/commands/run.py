"""`run`: takes a spec to a saved run and its verdict."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from evalgate.detectors.registry import KINDS
from evalgate.gates import validate
from evalgate.model.notices import Notice
from evalgate.model.run_records import RunFlags
from evalgate.running.command_gates import run_setup
from evalgate.running.runner import Runner
from evalgate.runs.execute import Clock, execute
from evalgate.runs.git_state import git_state
from evalgate.runs.plan import Plan, make_plan
from evalgate.runs.result import Run, StoppedOnRed, finish
from evalgate.runs.select_cases import select
from evalgate.spec.load import DEFAULT_SPEC, load_spec, spec_file
from evalgate.store.saved_run import is_unfinished
from evalgate.store.writer import new_folder, require_empty, start_run
from evalgate.support.errors import EvalgateError
from evalgate.support.supervisor import Supervisor

StrPath = str | os.PathLike[str]


def run(
    spec: StrPath | None = None,
    *,
    output: StrPath | None = None,
    workers: int | None = None,
    fail_fast: bool = False,
    only: Sequence[str] = (),
    where: Mapping[str, str] | None = None,
    resume: StrPath | None = None,
    cache: bool = False,
    shard: tuple[int, int] | None = None,
    scheduler: str | None = None,
    baseline: StrPath | None = None,
    baseline_ref: str | None = None,
    candidates_from: StrPath | None = None,
    validator_ref: str | None = None,
    reserved: bool = False,
    sample: int | None = None,
    stop_on_red: bool = False,
    corpus: StrPath | None = None,
    _supervisor: Supervisor | None = None,
) -> Run:
    """Runs a spec or a folder's gates.yaml, and saves the run. The arguments are the flags of `evalgate run`.

    A failed gate is a result. EvalgateError is raised where there is no verdict.
    """
    clock = Clock.start()
    choices = RunFlags(
        tuple([only] if isinstance(only, str) else only),
        dict(where or {}),
        reserved,
        shard,
        os.fspath(baseline) if baseline else None,
        baseline_ref,
        os.fspath(candidates_from) if candidates_from else None,
        validator_ref,
        sample,
    )
    _check_flags(choices, workers, scheduler)
    if output and resume:
        raise EvalgateError(
            "--resume finishes a run in its own folder.", code="invalid-flag", fix="Leave out --output."
        )
    manifest = None
    if resume:
        from evalgate.runs.resume import unfinished_manifest

        manifest = unfinished_manifest(Path(resume))
        if spec is None and (its_spec := Path(resume).resolve() / manifest.spec_path).is_file():
            spec = os.path.relpath(its_spec)
    elif output:
        require_empty(Path(output))
    named = spec_file(Path(spec or DEFAULT_SPEC))
    if corpus is not None:
        from evalgate.runs.other_corpus import from_spec_folder

        choices = replace(choices, corpus=from_spec_folder(os.fspath(corpus), named))
    if manifest and resume:
        from evalgate.runs.resume import resumed_choices

        choices = resumed_choices(manifest, choices, Path(resume))
    settings, spec_path = load_spec(named), named.parent.resolve() / named.name
    validate.only(settings, choices.only)  # Refuses a mistyped --only before setup runs.
    own_paths = settings.corpus.path
    if choices.corpus:
        from evalgate.runs.other_corpus import with_corpus

        settings = with_corpus(settings, choices.corpus, choices)
    git = git_state(spec_path.parent)
    ignored = None
    if git and git.commit:
        from evalgate.runs.ignored_files import IgnoredFiles

        ignored = IgnoredFiles.read(Path(resume)) if resume else IgnoredFiles.find(spec_path.parent)
    with ExitStack() as stack:
        supervisor = _supervisor or stack.enter_context(Supervisor())
        run_setup(settings, spec_path.parent, supervisor)
        if choices.corpus:
            from evalgate.runs.other_corpus import select_other

            selection = select_other(settings, own_paths, spec_path, reserved=choices.reserved)
        else:
            selection = select(settings, spec_path, reserved=choices.reserved)
        plan = make_plan(settings, spec_path, choices, supervisor, selection)
        folder = Path(resume or output or new_folder(named.parent / "reports", clock.started))
        if manifest:
            from evalgate.runs.resume import check_resumable, joining_caveats, resume_run

            writer = stack.enter_context(resume_run(folder, plan.cases))
            check_resumable(plan, manifest, folder)
            for caveat in joining_caveats(settings, git):
                writer.add_notice(caveat)
            stack.push(lambda _, error, __: _suggest_resume(error, folder))
        else:
            # Pushed first, so that it sees whether the writer has kept the folder.
            stack.push(lambda _, error, __: _suggest_resume(error, folder))
            manifest = plan.manifest(folder, clock.started, git)
            writer = stack.enter_context(start_run(folder, manifest, settings.text, plan.cases, is_given=bool(output)))
            if ignored:
                ignored.save(folder)
        runner = Runner(writer, supervisor, plan.own_cases, workers, plan.own_files)
        warnings = _open_cache_and_cluster(runner, plan, stack, cache, scheduler)
        try:
            results = execute(
                plan, runner, git, clock, warnings, fail_fast=fail_fast, stop_on_red=stop_on_red, ignored=ignored
            )
        except StoppedOnRed as stopped:
            return stopped.run
        return finish(writer, results, settings)


def _check_flags(choices: RunFlags, workers: int | None, scheduler: str | None) -> None:
    # An unset variable in a script must not turn a check off.
    if "" in (choices.baseline_ref, choices.validator_ref, scheduler):
        raise EvalgateError(
            "--baseline-ref, --validator-ref or --scheduler is blank.",
            code="invalid-flag",
            fix="Give a value, or leave it out.",
        )
    if choices.baseline and choices.baseline_ref:
        raise EvalgateError(
            "a run has one baseline.", code="invalid-flag", fix="Leave out --baseline or --baseline-ref."
        )
    if choices.shard and not 1 <= choices.shard[0] <= choices.shard[1]:
        raise EvalgateError("--shard is K/N, with K from 1 to N, such as 2/4.", code="invalid-flag")
    if choices.sample is not None and choices.sample < 1:
        raise EvalgateError("--sample takes 1 case or more.", code="invalid-flag")
    if workers is not None and (workers < 1 or scheduler):
        raise EvalgateError(
            "--workers must be 1 or more, and with --scheduler the cluster decides.", code="invalid-flag"
        )


def _suggest_resume(error: BaseException | None, folder: Path) -> None:
    if error and is_unfinished(folder):
        error.add_note(
            "Finished cases are saved. While the spec and code stay as they are, go on with: "
            f"evalgate run --resume {folder}"
        )


def _open_cache_and_cluster(
    runner: Runner, plan: Plan, stack: ExitStack, cache: bool, scheduler: str | None
) -> list[Notice]:
    """Opens the cache and the cluster, and says where one that was asked for does not apply."""
    warnings = []
    if KINDS[plan.spec.detector.kind].mode == "corpus" and (cache or scheduler):
        warnings.append(
            Notice(
                "flag-not-used",
                "The detector answers all cases at once, so it ran here, "
                f"without {'the cache' if cache else 'the cluster'}.",
            )
        )
    if cache and plan.spec.repeats > 1:
        warnings.append(
            Notice(
                "flag-not-used", "The cache was not used, since a determinism gate needs fresh answers in every run."
            )
        )
    elif cache:
        from evalgate.store.cache import open_cache

        runner.cache = stack.enter_context(open_cache(plan.spec_path.parent))
    if scheduler:
        from evalgate.running.pool.dask import connect

        runner.cluster = stack.enter_context(connect(scheduler))
    return warnings
