"""Imports and calls the user's Python function, plain or async."""

import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import CoroutineType
from typing import Any

from evalgate.detectors.contract import CannotStart, CaseError, Detector, RunContext
from evalgate.detectors.python.kind import PythonSettings
from evalgate.model.reading.reader import Reading
from evalgate.support.errors import suggest


def build(settings: PythonSettings, context: RunContext) -> Detector:
    """Imports the function that the spec names, and returns it as a Detector."""
    function = find_function(settings.target, context.folder)
    reading = context.reading if context.role == "detector" else None
    return as_detector(function, settings.options, gets_lists=settings.batch is not None, reading=reading)


def as_detector(
    function: Callable[..., object],
    options: Mapping[str, Any],
    *,
    gets_lists: bool = False,
    reading: Reading | None = None,
) -> Detector:
    """Wraps a function so that it gets its options, and is awaited if it is async."""
    owner = getattr(function, "__self__", None)
    if owner is not None or (reading and reading.label_set):
        from evalgate.detectors.python.fitted_models import check_class_order, with_a_row_for_each_input

        check_class_order(function, reading.classes if reading else ())
        if gets_lists and (reading is None or reading.label_set):
            function = with_a_row_for_each_input(function, len(reading.classes) if reading else None)
    if not gets_lists and hasattr(owner, "get_params") and hasattr(owner, "fit"):
        function = _explaining_lists(function)
    if options:
        function = partial(function, **options)

    def call(value: Any, finding: dict[str, Any] | None, _: str | None) -> object:
        answer = function(value) if finding is None else function(value, finding)
        return _awaited(answer) if type(answer) is CoroutineType else answer

    return call


def _explaining_lists(method: Callable[..., object]) -> Callable[..., object]:
    def call(*arguments: Any, **options: Any) -> object:
        try:
            return method(*arguments, **options)
        except Exception as error:
            raise CaseError(
                "a scikit-learn method takes a list of inputs, so set 'batch', such as to 1000. "
                f"It raised {type(error).__name__}: {str(error)[:2000]}"
            ) from None

    return call


def _awaited(coroutine: Any) -> object:
    import asyncio

    loop = _event_loop()
    task = loop.create_task(coroutine)
    try:
        if asyncio._get_running_loop() is None:
            return loop.run_until_complete(task)
        # A notebook's own loop is running, and a thread can run only one.
        return _loop_thread().submit(loop.run_until_complete, task).result()
    finally:
        if not task.done():
            loop.call_soon_threadsafe(task.cancel)


@cache
def _loop_thread() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)


@cache
def _event_loop() -> Any:
    """One loop for all cases, since async clients bind to the loop that they first ran on."""
    import asyncio

    return asyncio.new_event_loop()


def find_function(target: str, folder: Path) -> Callable[..., object]:
    """Imports the function that "module:name" or "file.py:name" names."""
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
        raise CannotStart(
            f"no module '{module_name}' is beside the spec or installed in {sys.prefix}.",
            code="function-not-found",
            fix=suggest(module_name, nearby) if nearby else 'Name its file, as in python: "src/rules.py:detect".',
        ) from None
    origin = getattr(found, "__file__", None) or module_name
    module, names = found, attributes.split(".")
    for depth, name in enumerate(names):
        if hasattr(found, name):
            found = getattr(found, name)
        elif depth:
            owner = f"'{'.'.join(names[:depth])}' in {origin}, a {type(found).__name__},"
            public = [key for key in dir(found) if not key.startswith("_") and key != name]
            raise CannotStart(f"{owner} has no '{name}'.", code="function-not-found", fix=suggest(name, public))
        else:
            raise CannotStart(
                f"{origin} has no '{name}'.",
                code="function-not-found",
                fix=suggest(name, _offered(module, len(names) > 1)),
            )
    if not callable(found):
        raise CannotStart(
            f"'{attributes}' in {origin} is not a function.",
            code="function-not-found",
            fix="Name one, or a method, as in model:clf.predict.",
        )
    return found  # type: ignore[no-any-return]


def _offered(module: Any, wants_object: bool) -> list[str]:
    if wants_object:
        return [name for name in vars(module) if not name.startswith("_")]
    return [name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
