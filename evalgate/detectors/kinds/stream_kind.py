"""`stream`: a long-lived process."""

from typing import Any

from evalgate.detectors.kind import ByCase, Kind, Written, late
from evalgate.detectors.kinds.command_kind import read_process
from evalgate.model.detector_settings import Role, like


def _read(section: Written, _: Role) -> dict[str, Any]:
    # A stream that never reads cannot be told from one that is still loading.
    load_timeout = section.values.get("load_timeout", max(30, section.values.get("timeout", 600)))
    return read_process(section, "stream", "json") | {"load_timeout": load_timeout}


KIND = Kind(
    name="stream",
    schema={**like("command"), "description": "A long-lived process: one JSON line in, one JSON line out."},
    shared_keys=("timeout", "load_timeout"),
    read=_read,
    asked=ByCase(late("stream", "build")),
    has_last_word=True,
)
