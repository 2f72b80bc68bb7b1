"""Words the result of a gate on a metric, such as `71.4% (5 of 7), needs 80%. It was 85.7% on main.`"""

from collections.abc import Iterable
from fractions import Fraction

from evalgate.gates.threshold_check import Compared, ThresholdCheck, margin_of
from evalgate.model.reported.figures import change, figure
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
    """Returns "on main" for a base commit, or "in the run reports/old" for a saved run."""
    if not record:
        return "in the baseline"
    return f"{'in the run' if record.edited_gates is None else 'on'} {record.name}"


def nothing_to_measure(each: str | None) -> str:
    """Words a gate none of whose slices or labels has a figure."""
    return f"nothing to measure for any {each}, so it cannot pass"


def not_judged(names: list[str]) -> str:
    """Names the slices or labels that have no figure, if there are any."""
    return f"There is nothing to measure in {join_first(names, 20)}" if names else ""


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
    if now.awaits:
        return f"undefined ({now.awaits}), so it cannot pass{now.aside}"
    if now.value is None:
        why = f"cases errored{now.aside}" if now.is_lost_to_errors else check.metric.why_undefined
        return f"undefined ({why}), so it cannot pass"
    parts = [_measurement(check, now.value), *(_limit(check, *limit) for limit in check.limits)]
    if check.compared and (mark := gate.min_gain or gate.max_drop):
        parts.append(_comparison(check, check.compared, mark, baseline))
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


def _comparison(check: ThresholdCheck, compared: Compared, mark: Threshold, baseline: str) -> str:
    value, before = compared.now.value, compared.before.value
    if compared.lost:
        return f"but {join_first(list(compared.lost), _SHOWN_SLICES)} had a figure {baseline}, and now has none"
    if check.is_new:
        return "not compared, as its cases are new"
    if before is None:
        return f"cannot be compared, as it is undefined {baseline}"
    if value is None:
        return f"cannot be compared, as it is undefined on the cases that were measured {baseline}"
    gate, scale = check.gate, check.metric.scale
    moved = f"the same as {baseline}"
    if value != before:
        size = _points(check, abs(value - before), mark)
        moved = f"{'up' if value > before else 'down'} {size} from {figure(before, scale)} {baseline}"
    if value != check.now.value:
        moved += " on what both runs measured"
    if not (gate.min_gain or gate.confidence) and check.gain >= 0:
        return moved
    return f"{moved}, {_change_asked(check, mark)}{_change_shown(check, mark)}"


def _points(check: ThresholdCheck, size: Fraction, mark: Threshold) -> str:
    scale = check.metric.scale
    return change(size, scale, [mark.value]).removeprefix("+") + " points" * scale.is_percent


def _ways(check: ThresholdCheck) -> tuple[str, str]:
    """Returns the words for a change for the better and for the worse."""
    return ("fall", "rise") if check.metric.higher_is_worse else ("gain", "drop")


def _change_asked(check: ThresholdCheck, mark: Threshold) -> str:
    better, worse = _ways(check)
    if not mark.value:
        return f"no {worse} allowed"
    limit = _written(check, mark).removesuffix("%").strip()
    if check.metric.scale.is_percent:
        limit += " point" if limit == "1" else " points"
    return f"needs a {better} of {limit}" if check.gate.min_gain else f"a {worse} of {limit} allowed"


def _change_shown(check: ThresholdCheck, mark: Threshold) -> str:
    if not (confidence := check.gate.confidence):
        return ""
    (better, worse), size = _ways(check), _points(check, abs(check.gain), mark)
    if check.gain >= (check.gate.least_gain or 0):
        shows = f"and the {better} is at least" if check.gain >= 0 else f"and any {worse} is at most"
    else:
        shows = f"but the {better} could be as small as" if check.gain >= 0 else f"but there could be a {worse} of"
    return f" with {_as_percent(confidence)} confidence, {shows} {size}"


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
    if check.gate.prevalence:
        return "More negative cases usually narrow that most"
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
