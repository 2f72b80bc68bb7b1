"""Words the result of a gate on a metric, such as `71.4% (5 of 7), needs 80%. It was 85.7% on main.`"""

from collections.abc import Iterable
from fractions import Fraction

from evalgate.gates.threshold_check import ThresholdCheck, margin_of
from evalgate.model.figures import change, figure
from evalgate.model.run_records import BaselineRecord
from evalgate.model.settings import Threshold
from evalgate.scoring.intervals.estimates import Proportion, cases_to_show
from evalgate.support.errors import join_first, plural

_SHOWN_SLICES = 10
_USUAL_CONFIDENCE = Threshold(Fraction(95, 100), "95%")
_OBVIOUS_UNITS = ("cases", "findings")


def sentences(parts: Iterable[str]) -> str:
    """Joins the parts that are not empty. A single one is a table's cell, and so gets no full stop."""
    said = [part.removesuffix(".") for part in parts if part]
    return ". ".join(said) + ("." if len(said) > 1 or any(". " in part for part in said) else "")


def at_baseline(record: BaselineRecord | None) -> str:
    """Returns "on main" for a base commit, or "in reports/old" for a saved run."""
    if not record:
        return "in the baseline"
    return f"{'in' if record.edited_gates is None else 'on'} {record.name}"


def nothing_to_measure(each: str | None) -> str:
    """Words a gate none of whose slices or labels has a figure."""
    return f"nothing to measure for any {each}, so it cannot pass"


def describe_slices(
    checks: dict[str, ThresholdCheck], ranked: list[str], baseline: str, before: Fraction | None = None
) -> str:
    """Words the weakest slice in full, and names the others that fail. `before` is the weakest's baseline figure."""
    name, weakest = ranked[0], checks[ranked[0]]
    parts = [f"{name}: " * bool(name) + _describe(weakest, baseline)]
    if before is not None:
        parts.append(f"It was {'the same' if before == weakest.now.value else _figure(weakest, before)} {baseline}")
    parts.append(_more_cases(weakest))
    if weakest.gate.each and len(ranked) > 1:
        are_labels = weakest.gate.each == "label" and not any("label=" in each for each in ranked)
        all_of_them = plural(len(ranked), "label" if are_labels else "slice")
        failed = [each for each in ranked[1:] if not checks[each].passed]
        if failed:
            others = [f"{each} ({_figure(checks[each], checks[each].now.value)})" for each in failed]
            parts.append(f"{len(failed) + 1:,} of {all_of_them} fail, also {join_first(others, _SHOWN_SLICES)}")
        else:
            parts.append(f"That is the {'weakest' if weakest.passed else 'only failure'} of {all_of_them}")
    return sentences(parts)


def small_sample(check: ThresholdCheck, place: str) -> str | None:
    """Returns a note on the sample's size, if the value passes but its 95% bound does not."""
    if not check.now.estimate or check.gate.confidence or not check.passed:
        return None
    for mark, is_minimum in check.limits:
        bound = check.bound(_USUAL_CONFIDENCE, is_minimum)
        if margin_of(bound, mark, is_minimum) < 0:
            subject = check.gate.metric + (f" for {place}" if place else "")
            takes = _what_it_takes(check, mark, _USUAL_CONFIDENCE, is_minimum)
            return f"Small sample: {subject} {_could_be(check, bound, is_minimum)}. {takes}."
    return None


def _describe(check: ThresholdCheck, baseline: str) -> str:
    now, gate = check.now, check.gate
    if now.value is None:
        why = f"cases errored{now.aside}" if now.is_lost_to_errors else check.metric.why_undefined
        return f"undefined ({why}), so it cannot pass"
    parts = [_measurement(check, now.value), *(_limit(check, *limit) for limit in check.limits)]
    if gate.max_drop and check.before:
        parts.append(_drop(check, now.value, check.before.value, gate.max_drop, baseline))
    return ", ".join(filter(None, parts)) + now.aside


def _figure(check: ThresholdCheck, value: Fraction | None) -> str:
    return figure(value, check.metric.scale, [mark.value for mark, _ in check.limits])


def _measurement(check: ThresholdCheck, value: Fraction) -> str:
    metric, estimate, breakdown = check.metric, check.now.estimate, check.now.breakdown
    shown = _figure(check, value)
    if metric.counted:
        shown = f"{shown if value else 'no'} {metric.counted}{'' if value == 1 else 's'}"
    # The fraction of an F-measure or of reciprocal ranks counts nothing.
    if estimate and estimate.fraction and metric.unit and "." not in estimate.fraction:
        breakdown = estimate.fraction.replace("/", " of ") + f" {metric.unit}" * (metric.unit not in _OBVIOUS_UNITS)
    return f"{shown} ({breakdown})" if breakdown else shown


def _limit(check: ThresholdCheck, mark: Threshold, is_minimum: bool) -> str:
    if check.metric.is_count and not is_minimum and not mark.value:
        return "none allowed" if check.now.value else ""
    written = _written(check, mark)
    text = f"needs {written}" if is_minimum else f"at most {written} allowed"
    if not (confidence := check.gate.confidence):
        return text
    bound = check.bound(confidence, is_minimum)
    if margin_of(bound, mark, is_minimum) < 0:
        shows = f"but {_could_be(check, bound, is_minimum)}"
    else:
        shows = f"and is at {'least' if is_minimum else 'most'} {_figure(check, bound)}"
    return f"{text} with {_as_percent(confidence)} confidence, {shows}"


def _could_be(check: ThresholdCheck, bound: Fraction, is_lower: bool) -> str:
    return f"could be as {'low' if is_lower else 'high'} as {_figure(check, bound)}"


def _drop(check: ThresholdCheck, value: Fraction, before: Fraction | None, allowed: Threshold, baseline: str) -> str:
    if before is None:
        return f"cannot be compared, as it is undefined {baseline}"
    if value == before:
        return f"the same as {baseline}"
    scale, higher_is_worse = check.metric.scale, check.metric.higher_is_worse
    unit = " points" if scale.is_percent else ""
    size = change(abs(value - before), scale, [allowed.value]).removeprefix("+")
    moved = f"{'up' if value > before else 'down'} {size}{unit} from {figure(before, scale)} {baseline}"
    if (value > before) != higher_is_worse:
        return moved
    way = "rise" if higher_is_worse else "drop"
    if not allowed.value:
        return f"{moved}, no {way} allowed"
    limit = _written(check, allowed).removesuffix("%").strip()
    return f"{moved}, a {way} of {limit}{unit.removesuffix('s') if limit == '1' else unit} allowed"


def _more_cases(check: ThresholdCheck) -> str:
    """Says how many cases a gate with `confidence` takes. They help only where the measured value would pass."""
    value, confidence = check.now.value, check.gate.confidence
    if value is None or not confidence:
        return ""
    for mark, is_minimum in check.limits:
        if margin_of(check.bound(confidence, is_minimum), mark, is_minimum) < 0 <= margin_of(value, mark, is_minimum):
            return _what_it_takes(check, mark, confidence, is_minimum)
    return ""


def _what_it_takes(check: ThresholdCheck, mark: Threshold, confidence: Threshold, is_minimum: bool) -> str:
    estimate = check.now.estimate
    if not isinstance(estimate, Proportion):
        return "More cases of the rarest kind would narrow that most"
    needed = cases_to_show(estimate, mark.value, float(1 - confidence.value), is_floor=is_minimum)
    if needed is None:
        return f"No number of cases can prove {_written(check, mark)}"
    counted, failure = check.metric.nouns
    about = "" if estimate.is_binomial else "about "
    further = "" if check.now.value == (1 if is_minimum else 0) else "further "
    cases = f"{about}{plural(needed, counted)} with no {further}{failure}"
    return f"To be {_as_percent(confidence)} sure of {_written(check, mark)} takes {cases}"


def _written(check: ThresholdCheck, mark: Threshold) -> str:
    return _as_percent(mark) if check.metric.scale.is_percent else mark.text


def _as_percent(mark: Threshold) -> str:
    return mark.text if "%" in mark.text else f"{float(mark.value * 100):.15g}%"
