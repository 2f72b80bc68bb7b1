"""`evaluate`: gates a callable on cases in memory, from a notebook or a test."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from evalgate.commands.run import StrPath
from evalgate.corpus.formats.in_memory import load_from_memory
from evalgate.model.cases import Cases
from evalgate.model.notices import Notice
from evalgate.model.run_records import RunFlags
from evalgate.model.settings import Spec
from evalgate.running.command_gates import run_setup
from evalgate.running.in_process import answer_here
from evalgate.running.passes import InProcess, reading_for
from evalgate.running.pool.chunks import AnsweredChunk
from evalgate.running.runner import Runner
from evalgate.runs.execute import Clock, execute
from evalgate.runs.plan import make_plan
from evalgate.runs.result import Run, finish
from evalgate.runs.select_cases import select_from
from evalgate.spec.load import spec_from_values
from evalgate.store.writer import require_empty, start_in_memory, start_run
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.supervisor import Supervisor

_SOURCE = "evaluate"
_USE_RUN = "Use evalgate.run for that."
_CORPUS_KEYS = ("positive", "blank", "unlabelled", "separator", "offsets")


def evaluate(
    detector: Callable[..., object],
    cases: Any,
    gates: Mapping[str, Any],
    *,
    fields: Mapping[str, Any] | None = None,
    classes: Any = None,
    detector_fields: Mapping[str, str] | None = None,
    detector_offsets: str | None = None,
    output: StrPath | None = None,
    **keys: Any,
) -> Run:
    """Calls `detector` in this process on each of `cases`: an iterable of mappings, or a pandas or polars frame.

    `keys` are the spec's other top-level keys, the detector's `batch`, `threshold`, `options`, `choices` and
    `error_labels`, and the corpus's `positive`, `blank`, `unlabelled`, `separator` and `offsets`.
    The run is kept only if `output` names a folder.
    `fields` is the corpus's, and `detector_fields` and `detector_offsets` are the detector's.
    """
    clock, batch, options = Clock.start(), keys.pop("batch", None), keys.pop("options", None)
    _check_arguments(detector, batch, options, keys)
    corpus = {"path": "(in memory)", "fields": fields, "classes": classes}
    corpus |= {key: keys.pop(key) for key in _CORPUS_KEYS if key in keys}
    stage = {
        "python": f"memory:{_name_of(detector)}",
        "threshold": keys.pop("threshold", None),
        "choices": keys.pop("choices", None),
        "error_labels": keys.pop("error_labels", None),
        "fields": detector_fields,
        "offsets": detector_offsets,
    }
    gates, metrics = _with_named_metrics(gates)
    spec = _as_spec(_given({"corpus": _given(corpus), "detector": _given(stage), "gates": gates, **keys}))
    return _evaluate(detector, options, batch, cases, spec, Path(output) if output else None, clock, metrics)


def _with_named_metrics(gates: Any) -> tuple[Any, dict[str, Callable[..., object]]]:
    """Returns the gates with a name in place of each callable `metric`, and those callables by gate."""
    if not isinstance(gates, Mapping):
        return gates, {}
    own = {name: gate for name, gate in gates.items() if isinstance(gate, Mapping) and callable(gate.get("metric"))}
    named = {name: {**gate, "metric": f"memory:{_name_of(gate['metric'])}"} for name, gate in own.items()}
    return {**gates, **named}, {str(name): gate["metric"] for name, gate in own.items()}


def _refusal(cause: str, fix: str) -> EvalgateError:
    return EvalgateError(cause, code="evaluate-argument", place=_SOURCE, fix=fix)


def _check_arguments(detector: object, batch: object, options: object, keys: Mapping[str, Any]) -> None:
    if not callable(detector):
        kind = type(detector).__name__
        raise _refusal(f"the detector is a {kind}, which cannot be called.", "Give a function or a method.")
    if batch is not None and (type(batch) is not int or batch < 1):
        raise _refusal(f"'batch' is {brief(batch)}.", "Give a whole number of 1 or more.")
    if options is not None and not isinstance(options, Mapping):
        raise _refusal(f"'options' is {brief(options)}.", "Give a mapping of keyword arguments.")
    if keys.get("case_timeout") is not None:
        raise _refusal("'case_timeout' cannot stop a callable in your own process.", _USE_RUN)
    if "corpus" in keys:
        raise _refusal(
            "'corpus' does not apply, since the cases are given.", "Pass its keys, such as 'positive', by themselves."
        )


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _name_of(detector: object) -> str:
    return re.sub(r"[^\w.]|^(?=\d)", "_", getattr(detector, "__qualname__", type(detector).__qualname__))


def _as_spec(document: dict[str, Any]) -> Spec:
    spec = spec_from_values(document, _SOURCE)
    if spec.repeats > 1:
        raise _refusal("determinism needs new processes, which a callable in memory cannot give.", _USE_RUN)
    if spec.baseline.ref:
        raise _refusal("a git baseline needs a spec at that commit, which a callable in memory cannot give.", _USE_RUN)
    return spec


def _is_plain(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _check_inputs_are_plain(cases: Cases, input_of: Callable[[int], object]) -> None:
    """Rejects inputs that an invariance gate cannot change.

    A changed input is made from what is saved, and of any other object only a stand-in is saved.
    """
    for index in range(len(cases)):
        value = input_of(index)
        if not _is_plain(value) or value != cases.input(index):
            raise EvalgateError(
                f"invariance changes text, and the input of row {index + 1} is not plain text, or lists and "
                "mappings of text and numbers.",
                code="evaluate-argument",
                place=_SOURCE,
                fix="Convert it, or remove the gate.",
            )


def _evaluate(
    function: Callable[..., object],
    options: Mapping[str, Any] | None,
    batch: int | None,
    given: Any,
    spec: Spec,
    output: Path | None,
    clock: Clock,
    metrics: Mapping[str, Callable[..., object]],
) -> Run:
    if output:
        require_empty(output)
    corpus, input_of = load_from_memory(given, spec)
    member, spec_path = spec.detector.members[0], Path.cwd() / _SOURCE

    if spec.changes:
        _check_inputs_are_plain(corpus.cases, input_of)

    failed_batches: list[str] = []

    def note_failure(cause: str) -> None:
        if not failed_batches:
            writer.add_notice(Notice("batch-retried", f"A batch failed, so its cases were asked one by one: {cause}."))
        failed_batches.append(cause)

    def ask(cases: Cases, own_input: Callable[[int], object] | None = None) -> Iterator[AnsweredChunk]:
        reading = reading_for(spec, plan.cases)
        return answer_here(
            function,
            options,
            member.threshold,
            batch,
            cases,
            reading,
            own_input,
            member.fields,
            member.offsets,
            choices=member.choices,
            error_labels=member.error_labels,
            note_failure=note_failure,
        )

    def answers(cases: Cases) -> Iterator[AnsweredChunk]:
        def of_selected(index: int) -> object:
            return input_of(corpus.cases.index_of[cases.ids[index]])

        return ask(cases, input_of if len(cases) == len(corpus.cases) else of_selected)

    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor())
        run_setup(spec, spec_path.parent, supervisor)
        selection = select_from(corpus, spec, spec_path, reserved=False)
        plan = make_plan(spec, spec_path, RunFlags(), supervisor, selection, InProcess(answers, member.target, ask))
        # No commit holds an object in memory, so none is recorded.
        manifest = plan.manifest(output or spec_path.parent, clock.started, None)
        if output:
            writer = stack.enter_context(start_run(output, manifest, spec.text, plan.cases, is_given=True))
        else:
            writer = start_in_memory(member.target, manifest, plan.cases)
        return finish(writer, execute(plan, Runner(writer, supervisor, plan.own_cases), None, clock), spec, metrics)
