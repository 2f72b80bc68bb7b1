"""Describes the kind `python`: a function, called inside the worker."""

import re
import sys
from collections.abc import Iterator
from typing import Annotated, Any

from evalgate.detectors.kind import ByCase, Kind, Written, lazy
from evalgate.model.detector_settings import NAME, DetectorSettings, Role, key

_FUNCTION = re.compile(r"[^:\s]+:[^\W\d]\w*(?:\.[^\W\d]\w*)*")


class PythonSettings(DetectorSettings, frozen=True, kw_only=True):
    """The settings of a Python function."""

    options: Annotated[dict[str, Any], key("The function gets these keyword arguments.", type="object")] = {}


def names_function(text: str) -> bool:
    """Says whether a text has the form module:function."""
    return _FUNCTION.fullmatch(text) is not None


def check_function(section: Written, name: str) -> None:
    """Reports a key of the spec whose value is not of the form module:function."""
    if not names_function(section.values[name]):
        section.lint(name, f"'{section.values[name]}' must be module:function, like \"rules:detect\".")


def _read(section: Written, role: Role) -> dict[str, Any]:
    check_function(section, "python")
    if "batch" in section and role != "detector":
        section.lint("batch", "'batch' is for a detector. A validator is asked about one finding at a time. Remove it.")
    return {"target": section.values["python"]}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


PYTHON_KIND = Kind(
    name="python",
    schema={"description": "This `module:function` is called as `function(input, **options)`.", **NAME},
    settings=PythonSettings,
    shared_keys=("timeout", "load_timeout", "batch"),
    read=_read,
    asked=ByCase(lazy("python.function", "build")),
    machine_parts=lambda: {"python": f"{sys.version_info.major}.{sys.version_info.minor}"},
    possible_paths=lambda settings: _texts(settings.options),
    runs_python=True,
    takes_bytes=True,
)
