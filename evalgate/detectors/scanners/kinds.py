"""Describes the kinds `scanner` (one process over a folder of all cases) and `sarif` (a scan made elsewhere)."""

from typing import Any

from evalgate.detectors.kind import ByCorpus, Kind, Written, lazy
from evalgate.detectors.programs.kinds import read_process
from evalgate.model.detector_settings import DIR_PLACEHOLDER, NAME, DetectorSettings, Role, schema_ref


class ScannerSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of a scanner."""

    redact: bool = False
    """The spec's own key, since the log of a failed scan could quote a case."""


def _read(section: Written, _: Role) -> dict[str, Any]:
    usual_output = "json" if "select" in section or "fields" in section else "sarif"
    given = read_process(section, "scanner", usual_output, takes_folder=True)
    if given["output"] not in ("sarif", "json"):
        section.lint("output", "a scanner writes SARIF or JSON. For other output, use 'command'.")
    if section.values.get("cwd") != DIR_PLACEHOLDER and not any(DIR_PLACEHOLDER in word for word in given["argv"]):
        section.lint("scanner", 'the scanner needs {dir} where it takes the folder to scan, or cwd: "{dir}".')
    return given | {"timeout": section.values.get("timeout", 3600)}


SCANNER_KIND = Kind(
    name="scanner",
    schema={
        **schema_ref("command"),
        "description": "This command scans all cases in `{dir}`, and writes to stdout or `{output}`.",
    },
    settings=ScannerSettings,
    shared_keys=("timeout", "suffix", "output", "ok_exit", "select"),
    read=_read,
    asked=ByCorpus(lazy("scanners.scanner", "scan")),
    starts_program=True,
    can_run_in_staged=True,
    stages_files=True,
)


class SavedScanSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of a saved SARIF file."""

    redact: bool = False
    """The spec's own key, since errors about the file could quote it."""


SARIF_KIND = Kind(
    name="sarif",
    schema={"description": "Findings are read from this saved SARIF file, and matched to cases by path.", **NAME},
    settings=SavedScanSettings,
    read=lambda section, _: {"target": section.values["sarif"], "output": "sarif"},
    asked=ByCorpus(lazy("scanners.saved_sarif", "read_scan")),
    target_is_file=True,
    can_repeat=False,
)
