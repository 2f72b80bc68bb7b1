"""A quality gate for detectors. docs/reference/python.md describes the names exported here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalgate.version import __version__

if TYPE_CHECKING:
    from evalgate.commands.compare import compare
    from evalgate.commands.evaluate import evaluate
    from evalgate.commands.merge import merge
    from evalgate.commands.report import analyze
    from evalgate.commands.run import run
    from evalgate.model.findings import Finding
    from evalgate.model.reported.comparisons import Comparisons
    from evalgate.model.reported.report import Report
    from evalgate.reports.formats import render
    from evalgate.runs.result import Run
    from evalgate.support.errors import EvalgateError

# Loaded on first use, because every worker process imports this package.
_HOMES = {
    "Comparisons": "model.reported.comparisons",
    "EvalgateError": "support.errors",
    "Finding": "model.findings",
    "Report": "model.reported.report",
    "Run": "runs.result",
    "analyze": "commands.report",
    "compare": "commands.compare",
    "evaluate": "commands.evaluate",
    "merge": "commands.merge",
    "render": "reports.formats",
    "run": "commands.run",
}
__all__ = [
    "Comparisons",
    "EvalgateError",
    "Finding",
    "Report",
    "Run",
    "__version__",
    "analyze",
    "compare",
    "evaluate",
    "merge",
    "render",
    "run",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'evalgate' has no attribute '{name}'")
        if _HOMES[name].startswith(("commands.", "runs.", "reports.")):
            import_module("evalgate.support.platforms").require_posix()
        return getattr(import_module(f"evalgate.{_HOMES[name]}"), name)
