"""`scanner`: one process over a folder of all cases."""

from typing import Any

from evalgate.detectors.kind import ByCorpus, Kind, Written, late
from evalgate.detectors.kinds.command_kind import read_process
from evalgate.model.detector_settings import STAGED, DetectorSettings, Role, like


class ScannerSettings(DetectorSettings, frozen=True, kw_only=True):
    redact: bool = False
    """The spec's own key, since the log of a failed scan could quote a case."""


def _read(section: Written, _: Role) -> dict[str, Any]:
    usual_output = "json" if "select" in section or "fields" in section else "sarif"
    given = read_process(section, "scanner", usual_output, takes_folder=True)
    if given["output"] not in ("sarif", "json"):
        section.lint("output", "a scanner writes SARIF or JSON. For other output, use 'command'.")
    if section.values.get("cwd") != STAGED and not any(STAGED in word for word in given["argv"]):
        section.lint("scanner", 'the scanner needs {dir} where it takes the folder to scan, or cwd: "{dir}".')
    return given | {"timeout": section.values.get("timeout", 3600)}


KIND = Kind(
    name="scanner",
    schema={**like("command"), "description": "One process over {dir}, writing SARIF or JSON to stdout or {output}."},
    settings=ScannerSettings,
    shared_keys=("timeout", "suffix", "output", "ok_exit", "select"),
    read=_read,
    asked=ByCorpus(late("scanner", "scan")),
    stages_files=True,
)
