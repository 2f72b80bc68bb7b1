"""`python`: a function, plain or async."""

import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import CoroutineType
from typing import Any

from evalgate.detectors.base import CannotStart, Detector, Surroundings
from evalgate.model.detector_settings import DetectorSettings
from evalgate.support.errors import suggest


def build(settings: DetectorSettings, surroundings: Surroundings) -> Detector:
    function = _find(settings.target, surroundings.folder)
    if settings.options:
        function = partial(function, **settings.options)

    def call(value: Any, finding: dict[str, Any] | None, _: str | None) -> object:
        answer = function(value) if finding is None else function(value, finding)
        return _event_loop().run_until_complete(answer) if type(answer) is CoroutineType else answer

    return call


@cache
def _event_loop() -> Any:
    """One loop for all cases, since async clients bind to the loop that they first ran on."""
    import asyncio

    return asyncio.new_event_loop()


def _find(target: str, folder: Path) -> Callable[..., object]:
    module_name, _, attributes = target.partition(":")
    roots = [folder]
    if module_name.endswith(".py"):
        path = folder / module_name
        root, module_name = path.parent, path.stem
        # A file in a package is imported under its full name, so that it can import its siblings.
        while (root / "__init__.py").is_file() and root != folder:
            root, module_name = root.parent, f"{root.name}.{module_name}"
        roots = [root, folder]
    sys.path[:0] = map(str, roots)
    try:
        found: Any = import_module(module_name)
    except ModuleNotFoundError as error:
        if error.name != module_name.partition(".")[0] and error.name != module_name:
            raise
        nearby = [path.stem for path in roots[0].glob("*.py")]
        hint = f" {suggest(module_name, nearby)}" if nearby else ""
        raise CannotStart(f"no module '{module_name}' is beside the spec or installed in {sys.prefix}.{hint}") from None
    origin = getattr(found, "__file__", None) or module_name
    for name in attributes.split("."):
        if not hasattr(found, name):
            public = [key for key, value in vars(found).items() if getattr(value, "__module__", "") == module_name]
            raise CannotStart(f"{origin} has no '{name}'. {suggest(name, public)}")
        found = getattr(found, name)
    if not callable(found):
        raise CannotStart(f"'{attributes}' in {origin} is not a function.")
    return found  # type: ignore[no-any-return]
