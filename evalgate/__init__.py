"""A quality gate for detectors. docs/python.md describes the names exported here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalgate.version import __version__

if TYPE_CHECKING:
    from evalgate.model.comparisons import Comparisons
    from evalgate.model.findings import Finding
    from evalgate.model.report import Report
    from evalgate.reports.formats import render
    from evalgate.support.errors import EvalgateError
    from evalgate.workflows.analyze import analyze
    from evalgate.workflows.compare import compare
    from evalgate.workflows.evaluate import evaluate
    from evalgate.workflows.finish import Run
    from evalgate.workflows.merge import merge
    from evalgate.workflows.run import run

# Loaded on first use, because every worker process imports this package.
_HOMES = {
    "Comparisons": "model.comparisons",
    "EvalgateError": "support.errors",
    "Finding": "model.findings",
    "Report": "model.report",
    "Run": "workflows.finish",
    "analyze": "workflows.analyze",
    "compare": "workflows.compare",
    "evaluate": "workflows.evaluate",
    "merge": "workflows.merge",
    "render": "reports.formats",
    "run": "workflows.run",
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
        if _HOMES[name].startswith(("workflows.", "reports.")):
            import_module("evalgate.support.platforms").require_posix()
        return getattr(import_module(f"evalgate.{_HOMES[name]}"), name)
