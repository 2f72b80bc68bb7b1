"""Runs a `command`: one process for each case."""

import os
import tempfile
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from evalgate.detectors.contract import CannotStart, CaseError, Detector, Reply, RunContext, raw_output
from evalgate.detectors.programs.crash_signs import crash_of
from evalgate.detectors.programs.kinds import CommandSettings
from evalgate.detectors.programs.launch import (
    Launch,
    contents_of,
    filled,
    mentions,
    stage,
    staged_name,
)
from evalgate.detectors.programs.output import excerpt, json_output, read_output
from evalgate.model.contents import KEY, file_bytes, is_folder
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.support import limits, process
from evalgate.support.bom import decode_utf8

if TYPE_CHECKING:
    from evalgate.detectors.scanners.sarif import Log


def build(settings: CommandSettings, context: RunContext) -> Detector:
    """Returns a Detector that starts the command for each case, and reads its output and exit code."""
    launch = Launch(settings, context.folder, os.environ)
    names_file, writes_file = mentions(settings.argv, "file"), mentions(settings.argv, "output")
    takes_file = names_file or launch.is_in_staged
    accepted = set(settings.ok_exit)
    if settings.output == "exit-code":
        accepted.add(settings.flagged_exit)
    if settings.output == "sarif":
        # The reader imports numpy, which must not count in the first case's time.
        import_module("evalgate.detectors.scanners.sarif")

    def call(value: Any, finding: dict[str, Any] | None, file_name: str | None) -> Reply:
        if finding is not None:
            value = {"input": value, "finding": finding}
        if is_folder(value) and not takes_file:
            raise CannotStart(
                "a case is a folder, which cannot go to stdin.",
                code="folder-needs-file",
                fix="Put {file} in the command.",
            )
        stdin = b"" if names_file or is_folder(value) else file_bytes(value)
        needs_folder = takes_file or writes_file
        with tempfile.TemporaryDirectory(dir=context.scratch) if needs_folder else nullcontext("") as folder:
            staged, paths = Path(folder, "input"), {"output": Path(folder, "output")}
            if takes_file:
                copy = stage(staged, value, staged_name(file_name, settings.suffix))
                paths["file"] = _from_within(copy, staged) if launch.is_in_staged else copy
            done = _run(launch, paths, staged if launch.is_in_staged else launch.home, stdin)
            output = done.stdout
            try:
                if done.problem or done.code not in accepted:
                    raise CaseError(f"the command {done.ending()}")
                _raise_if_crashed(settings, done, launch, value, paths["output"] if writes_file else None)
                if writes_file:
                    output = read_output(paths["output"], limits.ANSWER_BYTES)
                as_written = output
                if takes_file:
                    # The folder has a new name each time, which must not look like a change of answer.
                    output = output.replace(f"{staged}/".encode(), b"")
                if settings.output == "sarif":
                    answer, notices = _from_sarif(
                        settings, done, as_written if is_folder(value) else output, value, staged
                    )
                else:
                    answer = _answer(settings, done, output)
                    notices = _check_own_json(settings, done, answer) if settings.select or settings.fields else []
                return Reply(answer, msgspec.structs.replace(raw_output(output), notices=tuple(notices)))
            except CaseError as error:
                steady = CaseError(str(error).replace(f"{staged}/", "")) if takes_file else error
                raise steady.with_output(raw_output(output), process.as_log(done.stderr)) from None

    return call


def _from_within(copy: Path, staged: Path) -> Path:
    """Relative, unless it would then look like a flag."""
    relative = copy.relative_to(staged)
    return copy if str(relative).startswith("-") else relative


def _run(launch: Launch, paths: dict[str, Path], folder: Path, stdin: bytes) -> process.Finished:
    environment = {**os.environ, **launch.variables} if launch.variables else None
    try:
        child = process.start(filled(launch.argv, paths), folder, environment=environment)
    except OSError as error:
        raise CannotStart(
            f"'{launch.argv[0]}' cannot be run: {error.strerror}.",
            code="program-not-runnable",
            fix="Name its interpreter.",
        ) from None
    return process.finish(child, stdin=stdin, stdout_limit=limits.ANSWER_BYTES)


def _raise_if_crashed(
    settings: CommandSettings, done: process.Finished, launch: Launch, value: Any, file: Path | None
) -> None:
    answered = file.is_file() and file.stat().st_size > 0 if file else bool(done.stdout.strip())
    inputs = contents_of(value)
    crash = crash_of(done, launch.argv, launch.home, inputs, answered and settings.output != "exit-code")
    # After 2>&1, these two forms would take a traceback for an answer.
    if not crash and settings.output in ("lines", "exit-code") and any(">&1" in word for word in settings.argv):
        crash = crash_of(done._replace(stderr=done.stdout), launch.argv, launch.home, inputs, False)
    if crash:
        raise CaseError(f"the command {crash}")


def _from_sarif(
    settings: CommandSettings, done: process.Finished, output: bytes, value: Any, staged: Path
) -> tuple[object, list[Notice]]:
    from evalgate.detectors.scanners import sarif, unread_files

    log = sarif.read_log(output, done.code, settings.error_labels)
    problems, notices = unread_files.beside_sarif(log, settings, settings.argv, done.stderr)
    log.problems.extend(problems)
    if is_folder(value):
        return _findings_in_folder(log, value, staged), notices
    return log.findings_of_one_file(file_bytes(value)), notices


def _check_own_json(settings: CommandSettings, done: process.Finished, answer: object) -> list[Notice]:
    """Raises CaseError if a known tool could not parse the case, and otherwise returns any warnings."""
    from evalgate.detectors.scanners import unread_files

    problems, notices = unread_files.in_json(answer, settings, settings.argv, done.stderr)
    if problems:
        raise problems[0].as_error()
    return notices


def _findings_in_folder(log: "Log", value: Any, staged: Path) -> list[Finding]:
    from evalgate.detectors.scanners.assign_results import located
    from evalgate.detectors.scanners.paths import file_below

    marker = f"{staged.parent.name}/{staged.name}"
    log.raise_if_failed()
    results = [(file_below(each.uri, marker, value[KEY]) if each.uri else None, each) for each in log.results]
    return [
        msgspec.structs.replace(found, message=found.message and found.message.replace(f"{staged}/", ""))
        for found in located(value, results)
    ]


def _answer(settings: CommandSettings, done: process.Finished, output: bytes) -> object:
    if settings.output == "exit-code":
        return done.code == settings.flagged_exit
    if settings.output == "lines":
        try:
            return [line.strip() for line in decode_utf8(output).split("\n") if line.strip()]
        except UnicodeDecodeError:
            raise CaseError("the command's output is not UTF-8 text", excerpt(output)) from None
    document = json_output(output, "the command")
    if not settings.select:
        return document
    from evalgate.detectors.programs.select import selected

    return selected(settings.select, settings.fields, document)
