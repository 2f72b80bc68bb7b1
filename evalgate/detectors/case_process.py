"""`command`: one process a case."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec

from evalgate.detectors import sarif
from evalgate.detectors.base import (
    CannotStart,
    CaseError,
    Detector,
    Reply,
    Surroundings,
    as_bytes,
    raw_output,
    write_case_file,
)
from evalgate.detectors.crashes import crash_of
from evalgate.detectors.kinds.command_kind import CommandSettings
from evalgate.detectors.programs import filled, mentions, read_output, require_program
from evalgate.support import limits, process
from evalgate.support.errors import brief


def build(settings: CommandSettings, surroundings: Surroundings) -> Detector:
    require_program(settings.argv[0], surroundings.folder)
    takes_file, writes_file = mentions(settings.argv, "file"), mentions(settings.argv, "output")
    accepted = {*settings.ok_exit, *([settings.flagged_exit] if settings.output == "exit-code" else [])}

    def call(value: Any, finding: dict[str, Any] | None, file_name: str | None) -> Reply:
        data = as_bytes(value if finding is None else {"input": value, "finding": finding})
        needs_folder = takes_file or writes_file
        with tempfile.TemporaryDirectory(dir=surroundings.scratch) if needs_folder else nullcontext("") as folder:
            paths = {"output": Path(folder, "output")}
            if takes_file:
                paths["file"] = write_case_file(Path(folder, "input"), data, file_name, settings.suffix)
            done = _run(filled(settings.argv, paths), surroundings.folder, b"" if takes_file else data)
            output = done.stdout
            try:
                if done.problem or done.code not in accepted:
                    raise CaseError(f"the command {done.ending()}")
                _refuse_crash(settings, done, surroundings.folder, data, paths["output"] if writes_file else None)
                if writes_file:
                    output = read_output(paths["output"], limits.ANSWER_BYTES)
                if takes_file:
                    # The folder has a new name each time, which must not look like a change of answer.
                    output = output.replace(f"{folder}/input/".encode(), b"")
                return Reply(_answer(settings, done, output, data), raw_output(output))
            except CaseError as error:
                raise CaseError(str(error), raw_output(output), process.as_log(done.stderr)) from None

    return call


def _run(argv: list[str], folder: Path, stdin: bytes) -> process.Finished:
    try:
        child = process.start(argv, folder)
    except OSError as error:
        raise CannotStart(f"'{argv[0]}' cannot be run: {error.strerror}. Name its interpreter.") from None
    return process.finish(child, stdin=stdin, stdout_limit=limits.ANSWER_BYTES)


def _refuse_crash(
    settings: CommandSettings, done: process.Finished, folder: Path, data: bytes, file: Path | None
) -> None:
    answered = file.is_file() if file else bool(done.stdout.strip())
    crash = crash_of(done, settings.argv, folder, [data], answered and settings.output != "exit-code")
    # After 2>&1, these two forms would take a traceback for an answer.
    if not crash and settings.output in ("lines", "exit-code") and any(">&1" in word for word in settings.argv):
        crash = crash_of(done._replace(stderr=done.stdout), settings.argv, folder, [data], False)
    if crash:
        raise CaseError(f"the command {crash}")


def _answer(settings: CommandSettings, done: process.Finished, output: bytes, data: bytes) -> object:
    if settings.output == "exit-code":
        return done.code == settings.flagged_exit
    if settings.output == "sarif":
        return sarif.findings_of_one_file(output, data, done.code)
    try:
        text = output.decode("utf-8-sig")
        if settings.output == "lines":
            return [line.strip() for line in text.split("\n") if line.strip()]
        return msgspec.json.decode(text)
    except (UnicodeDecodeError, msgspec.DecodeError, RecursionError):
        wanted = "UTF-8 text" if settings.output == "lines" else "one JSON value (for other forms, set 'output')"
        raise CaseError(
            f"the command's output is not {wanted}: {brief(output[:200].decode(errors='replace'))}"
        ) from None
