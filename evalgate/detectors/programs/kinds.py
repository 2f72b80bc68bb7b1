"""Describes the kinds `command` (one process for each case) and `stream` (one long-lived process)."""

from typing import Annotated, Any

from evalgate.detectors.kind import ByCase, Kind, Written, lazy
from evalgate.model.detector_settings import DIR_PLACEHOLDER, DetectorSettings, Role, key, schema_ref


class CommandSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of a command."""

    flagged_exit: Annotated[
        int, key("With `output: exit-code`, this exit code means flagged.", type="integer", minimum=0, maximum=255)
    ] = 1


def read_process(section: Written, name: str, usual_output: str, *, takes_folder: bool = False) -> dict[str, Any]:
    """Checks and returns the settings that every kind which starts a program has."""
    argv = section.argv(name, section.values[name])
    if not takes_folder and any(DIR_PLACEHOLDER in word for word in argv):
        section.lint(name, "only a 'scanner' is given {dir}. A 'command' is given {file}.")
    output = section.values.get("output", usual_output)
    if "select" in section:
        _check_select(section, output)
    if output == "sarif" or takes_folder:
        usual_exits = [0, 1]
    else:
        usual_exits = [1] if section.values.get("flagged_exit") == 0 else [0]
    return {"argv": argv, "output": output, "ok_exit": section.listed("ok_exit") or usual_exits}


def _check_select(section: Written, output: str) -> None:
    from evalgate.detectors.programs.select import fault_in

    if output != "json":
        section.lint("select", f"'select' picks findings from JSON, and this one's output is {output}. Remove one.")
    if fault := fault_in(section.values["select"]):
        section.lint("select", f"'select' is not a JMESPath expression: {fault}. Write it like \"results[]\".")


def _read_command(section: Written, _: Role) -> dict[str, Any]:
    given = read_process(section, "command", "json")
    if "flagged_exit" in section and given["output"] != "exit-code":
        section.lint("flagged_exit", "'flagged_exit' needs 'output: exit-code'.")
    return given


COMMAND_KIND = Kind(
    name="command",
    schema={
        **schema_ref("command"),
        "description": "This command runs once for each case. The input is on stdin, or in the file `{file}`.",
    },
    settings=CommandSettings,
    shared_keys=("timeout", "suffix", "output", "ok_exit", "select"),
    read=_read_command,
    asked=ByCase(lazy("programs.command", "build")),
    starts_program=True,
    takes_file_cases=True,
    can_run_in_staged=True,
)


def _read_stream(section: Written, _: Role) -> dict[str, Any]:
    # A stream that never reads cannot be told from one that is still loading.
    load_timeout = section.values.get("load_timeout", max(30, section.values.get("timeout", 600)))
    return read_process(section, "stream", "json") | {"load_timeout": load_timeout}


STREAM_KIND = Kind(
    name="stream",
    schema={
        **schema_ref("command"),
        "description": "This command keeps running, and answers each line of JSON with a line of JSON.",
    },
    shared_keys=("timeout", "load_timeout"),
    read=_read_stream,
    asked=ByCase(lazy("programs.stream", "build")),
    starts_program=True,
    validates_on_close=True,
)
