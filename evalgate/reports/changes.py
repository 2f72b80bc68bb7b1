"""A comparison of two runs, as blocks."""

from evalgate.metrics.registry import metric_named
from evalgate.model.figures import change, duration, figure
from evalgate.model.report import Comparison, Comparisons, Delta
from evalgate.reports.document import Block, Entry, Paragraph, Section, grid
from evalgate.support.errors import plural, some

_SHOWN_CASES = 20


def comparison_sections(comparisons: Comparisons, verbose: bool) -> list[Section]:
    return [
        Section(f"{each.before} -> {each.after}", change_blocks(each, None if verbose else 40))
        for each in comparisons.comparisons
    ]


def summary_of(comparison: Comparison) -> str:
    return (
        f"Against {comparison.before}, on {plural(comparison.cases, 'case')}: {comparison.fixed_count:,} fixed, "
        f"{comparison.broken_count:,} broken (McNemar p = {comparison.p_value:.3g})."
    )


def change_blocks(comparison: Comparison, most: int | None) -> list[Block]:
    listed = {
        "broken": comparison.broken,
        "fixed": comparison.fixed,
        "edited cases": comparison.edited_cases or [],
        "edited gates": comparison.edited_gates or [],
    }
    fields = [
        (name, some(ids, _SHOWN_CASES if most else len(ids)) if all(ids) else plural(len(ids), "reserved case"))
        for name, ids in listed.items()
        if ids
    ]
    rows = [
        (name, *_cells(name, delta))
        for name, delta in comparison.metrics.items()
        if name in comparison.shown_metrics or (most is None and metric_named(name).scale.has_interval)
    ]
    timing = [
        (name.removesuffix("_s"), duration(each.before), duration(each.after))
        for name, each in comparison.timing.items()
    ]
    settings = [(name, _short(before), _short(after)) for name, (before, after) in comparison.settings.items()]
    return [
        Paragraph(summary_of(comparison)),
        *([Entry("", fields)] if fields else []),
        *grid(("metric", "before", "after", "points", "95% interval"), "lrrrr", rows, most),
        *_strata(comparison, most),
        *grid(("time", "before", "after"), "lrr", timing),
        *(
            grid(("what differs", "before", "after"), "lll", settings, most)
            or [Paragraph("No setting, source file or model differs.")]
        ),
    ]


def _cells(name: str, delta: Delta) -> tuple[str, ...]:
    scale = metric_named(name).scale
    interval = "" if delta.ci_low is None else f"{change(delta.ci_low, scale)} to {change(delta.ci_high, scale)}"
    # Where no case differs, every resample agrees, which shows nothing about other cases.
    interval = "" if delta.ci_low == delta.ci_high else interval
    return figure(delta.before, scale), figure(delta.after, scale), change(delta.delta, scale), interval


def _strata(comparison: Comparison, most: int | None) -> list[Block]:
    usual = ["accuracy"] if comparison.task == "classification" else ["exact_match", "valid_rate"]
    name = next((name for name in usual if name in comparison.metrics), None)
    if not name:
        return []
    worst_first = sorted(comparison.by_stratum.items(), key=lambda pair: pair[1].metrics[name].delta or 0)
    rows = [(key, *_cells(name, each.metrics[name]), each.fixed_count, each.broken_count) for key, each in worst_first]
    return grid((name, "before", "after", "points", "95% interval", "fixed", "broken"), "lrrrrrr", rows, most)


def _short(part: str | None) -> str:
    if part is None:
        return "(none)"
    return part[:12] if len(part) == 64 and part.isalnum() else part if len(part) <= 200 else part[:197] + "..."
