"""`scanner`: one process over a folder of all cases."""

from typing import Any

from evalgate.detectors.kind import ByCorpus, Kind, Written, late
from evalgate.detectors.kinds.command_kind import read_process
from evalgate.model.detector_settings import Role, like


def _read(section: Written, _: Role) -> dict[str, Any]:
    given = read_process(section, "scanner", "sarif", takes_folder=True)
    if given["output"] != "sarif":
        section.lint("output", "a scanner writes SARIF. For other output, use 'command'.")
    if not any("{dir}" in word for word in given["argv"]):
        section.lint("scanner", "the scanner needs {dir} where it takes the folder to scan.")
    return given | {"timeout": section.values.get("timeout", 3600)}


KIND = Kind(
    name="scanner",
    schema={**like("command"), "description": "One process over {dir}, writing SARIF to stdout or {output}."},
    shared_keys=("timeout", "suffix", "output", "ok_exit"),
    read=_read,
    asked=ByCorpus(late("scanner", "scan")),
    stages_files=True,
)
