"""`init --corpus --detector`: writes a spec for the user's own files, with gates below what it measures."""

import json
import math
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from evalgate.commands.init import ignore_runs, refuse_to_overwrite
from evalgate.commands.run import run
from evalgate.corpus.columns import read_columns
from evalgate.corpus.find_files import discover
from evalgate.corpus.guess import Guess, guess_corpus
from evalgate.detectors.python.kind import names_function
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.notices import ReportedNotice
from evalgate.model.reported.report import Rate, Report
from evalgate.runs.result import Run, judge_saved
from evalgate.spec.load import DEFAULT_SPEC, parse_spec
from evalgate.support.errors import EvalgateError, brief, plural
from evalgate.support.safetext import printable, safe_json

_MARGIN_POINTS = 2
_BATCH = 1000
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)(\.\./)*[A-Za-z_][\w./-]*", re.ASCII)
_COMMENTS = {
    "fields": "the column that the detector gets, and the one with the right answer",
    "positive": "the label that the detector should flag",
    "blank": "a blank label means that there is nothing to find",
    "unlabelled": "rows with a blank label are run, but not scored",
}


class FirstSpec(NamedTuple):
    """What `init` wrote, with what the user should know about it."""

    files: list[Path]
    findings: list[str]
    warnings: list[ReportedNotice]
    """Those that the spec allows, so that its first run passes."""


def write_first_spec(
    folder: Path, corpus: Path, detector: str, inputs: tuple[str, ...], expected: str | None, positive: str | None
) -> FirstSpec:
    """Guesses how to read the corpus, runs the detector on it, and writes a spec that passes."""
    path = folder / DEFAULT_SPEC
    refuse_to_overwrite([path])
    if not names_function(detector):
        raise EvalgateError(
            f"'{detector}' is not MODULE:FUNCTION.",
            code="invalid-flag",
            place="--detector",
            fix="For the function detect in rules.py, write --detector rules:detect. "
            "For a scanner or another program, start from: evalgate init --template sarif (or command).",
        )
    if not corpus.is_file():
        raise EvalgateError(
            f"there is no file {corpus}.",
            code="corpus-not-found",
            place="--corpus",
            fix="Name a CSV, TSV, JSONL, JSON, Parquet or Excel file with a row for each case.",
        )
    (file,), _ = discover(CorpusSettings((str(corpus),)), Path(), "--corpus")
    guess = guess_corpus(read_columns(file), str(corpus), inputs, expected, positive)
    head = _head(guess, _from(folder, corpus), _target_from(folder, detector))
    metrics = ("accuracy", "macro_f1") if guess.is_classification else ("precision", "recall")
    with _claimed(path), tempfile.TemporaryDirectory() as scratch:
        measured = _measure(path, head, metrics, Path(scratch, "plain"))
        # A method such as scikit-learn's predict takes a list of inputs.
        if measured.report.counts.errors == measured.report.counts.cases and "." in detector.partition(":")[2]:
            with suppress(EvalgateError):
                batched = [*head, f"  batch: {_BATCH}  # it gets a list of inputs"]
                if not (again := _measure(path, batched, metrics, Path(scratch, "batched"))).report.counts.errors:
                    head, measured = batched, again
        rates = _rates(measured.report, metrics)
        lines = [*head, *_gates(rates, measured.report.counts.cases)]
        report = judge_saved(measured.saved, parse_spec(_text(lines), str(path))).report
        findings = [
            _describe(guess),
            f"Measured on {plural(report.counts.cases, 'case')}: "
            + ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items())
            + ". The gates are a little below that.",
        ]
        if not any(dummy.passes for dummy in report.trivial):
            lines.append("  trivial_passes: {max: 0}  # a dummy detector, such as 'flag everything', must fail")
        warnings = [notice for notice in report.notices if notice.level == "warning"]
        path.write_text(_text([*lines, *_allowed(warnings)]), "utf-8")
        return FirstSpec([path, *ignore_runs(folder / ".gitignore")], findings, warnings)


def _from(folder: Path, path: Path) -> str:
    """Returns a path as a spec in `folder` has to name it."""
    return os.path.relpath(path.parent.resolve() / path.name, folder.resolve())


def _target_from(folder: Path, detector: str) -> str:
    """Returns the detector as a spec in `folder` has to name it. A module in the current folder becomes a path."""
    module, _, function = detector.partition(":")
    stem = module.replace(".", "/")
    names = [module] if module.endswith(".py") else [f"{stem}.py", f"{stem}/__init__.py"]
    file = next((Path(name) for name in names if Path(name).is_file()), None)
    return f"{_from(folder, file)}:{function}" if file and folder.resolve() != Path.cwd().resolve() else detector


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Creates the spec's file and folders, and removes them again if anything fails."""
    made = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    try:
        yield
    except BaseException:
        path.unlink()
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def _measure(path: Path, head: list[str], metrics: tuple[str, ...], output: Path) -> Run:
    """Runs a draft of the spec. Its errors name no line or run folder, since both are about to be removed."""
    path.write_text(_text([*head, "gates:", *(f"  {name}: {{min: 100%}}" for name in metrics)]), "utf-8")
    try:
        return run(path, output=output)
    except EvalgateError as error:
        raise error.replace(place="init" if error.place.startswith(str(path)) else error.place) from None


def _rates(report: Report, metrics: tuple[str, ...]) -> dict[str, float]:
    """Returns the measured rates, and rejects a detector that no gate could pass."""
    if report.counts.errors:
        first = next((row for row in report.cases if row.outcome == "error"), None)
        raise EvalgateError(
            f"it failed on {report.counts.errors:,} of {plural(report.counts.cases, 'case')}, so nothing was written.",
            code="init-cannot-measure",
            place="--detector",
            detail=f"On the input {brief(first.input, 60)}: {first.got.rstrip('.')}." if first else "",
            fix="Mend the function, or name the column that it should get with --input.",
        )
    rates = {name: (rate.value or 0) if isinstance(rate := report.metrics.get(name), Rate) else 0 for name in metrics}
    if min(rates.values()) < 0.01:
        first = next((row for row in report.cases if row.is_failure), None)
        raise EvalgateError(
            f"its {min(rates, key=rates.__getitem__)} is below 1%, so no gate can be set below that.",
            code="init-cannot-measure",
            place="--detector",
            detail=f"For {brief(first.input, 60)}, the label is {first.expected} and the answer was {first.got}."
            if first
            else "",
            fix="Check that it answers in the labels' words, and check --input, --expected and --positive.",
        )
    return rates


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value)
    return value if is_plain else safe_json(json.dumps(value, ensure_ascii=False))


def _text(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"


def _head(guess: Guess, corpus: str, detector: str) -> list[str]:
    return [
        "# Written by 'evalgate init', which guessed how to read the corpus. Paths are relative to this file.",
        *(["task: classification  # each case has one class"] if guess.is_classification else []),
        "corpus:",
        f"  path: {_yaml(corpus)}",
        *(
            f"  {key}: {_yaml(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")
            for key, value in guess.keys.items()
        ),
        "detector:",
        f"  python: {_yaml(detector)}",
    ]


def _gates(rates: dict[str, float], cases: int) -> list[str]:
    def minimum(rate: float) -> int:
        return max(math.floor(100 * rate) - _MARGIN_POINTS, math.floor(90 * rate), 1)

    return [
        "gates:",
        "  # These minimums are a little below what init measured. Change them to what you need.",
        *(f"  {name}: {{min: {minimum(rate)}%}}  # measured {rate:.1%}" for name, rate in rates.items()),
        f"  corpus_size: {{min: {math.ceil(0.9 * cases)}}}  # measured {cases}",
        "  warnings: {max: 0}  # fail if something makes the figures misleading",
    ]


def _allowed(warnings: list[ReportedNotice]) -> list[str]:
    texts = {notice.code: notice.text for notice in warnings}
    if not texts:
        return []
    return [
        "# The first run raised these warnings. Fix the cause of each, and then remove its line.",
        "allow_warnings:",
        *(f"  - {code}  # {printable(text)}" for code, text in texts.items()),
    ]


def _describe(guess: Guess) -> str:
    fields = guess.keys["fields"]
    text = f"The detector gets {_yaml(fields['input'])}, and the label is in {_yaml(fields['expected'])}."
    if guess.is_classification:
        return f"{text} Each label is a class."
    return f"{text} It should flag {_yaml(guess.keys['positive'])}." if "positive" in guess.keys else text
