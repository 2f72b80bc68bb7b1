"""All intervals of a ranked, stratified run of 10,000 cases, against scipy.stats.bootstrap on the same figures.

evalgate's time includes opening the saved run and scoring it. SciPy is handed each case's numerator and denominator.
"""

import json
import random
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import evalgate
from evalgate.judging.figures import reported_strata
from evalgate.metrics.metric import as_matrix
from evalgate.metrics.registry import metric_named
from evalgate.model.reported.report import Rate
from evalgate.scoring.outcomes import Columns

CASES = RESAMPLES = 10_000
Maker = Callable[[random.Random, int], tuple[Any, Any]]


def ranked(draw: random.Random, number: int) -> tuple[Any, Any]:
    steps = [f"s{draw.randrange(3)}" for _ in range(2 + number % 5)]
    routes = [[f"s{draw.randrange(3)}" for _ in steps] for _ in range(draw.randrange(10))]
    if draw.random() < 0.6:
        routes.insert(draw.randrange(len(routes) + 1), steps)
    answer = [{"label": "-".join(route), "steps": route, "valid": draw.random() < 0.8} for route in routes]
    return [{"label": "-".join(steps), "steps": steps}], answer


def all_distinct(draw: random.Random, number: int) -> tuple[Any, Any]:
    """The worst case: each case has its own score and its own rank."""
    return number % 2 == 0, [{"score": draw.gauss(1 - number % 2, 1), "rank": number + 1}]


def saved_run(folder: Path, make: Maker, size: int) -> evalgate.Run:
    draw = random.Random(1)
    with (folder / "cases.jsonl").open("w") as cases, (folder / "answers.jsonl").open("w") as answers:
        for number in range(size):
            expected, findings = make(draw, number)
            cases.write(json.dumps({"id": number, "input": number, "expected": expected}) + "\n")
            answers.write(json.dumps({"id": number, "findings": findings}) + "\n")
    spec = {
        "corpus": "cases.jsonl",
        "detector": {"predictions": "answers.jsonl"},
        "gates": {"corpus_size": {"min": 1}},
        "statistics": {"ks": [1, 5, 10], "interval": "bootstrap", "n_boot": RESAMPLES},
    }
    (folder / "gates.yaml").write_text(json.dumps(spec))
    return evalgate.run(folder / "gates.yaml")


def against_scipy(run: evalgate.Run) -> None:
    # One second is at the mercy of a busy moment, as SciPy's minute is not.
    ours = np.median(timeit.repeat(lambda: evalgate.analyze(run.folder, seed=7), "gc.enable()", number=1, repeat=5))
    report, theirs, gaps = evalgate.analyze(run.folder, seed=7), 0.0, []
    assert run.judging
    cases, scores = run.judging.cases, run.judging.scores
    for key, indices in {"": cases.everything(), **reported_strata(run.judging.spec, cases)}.items():
        columns = Columns(scores.rows[scores.outcome_of_case[indices]], scores.task.layout)
        for name, rate in (report.by_stratum[key].metrics if key else report.metrics).items():
            parts = metric_named(name).parts
            if parts and isinstance(rate, Rate) and rate.ci_low is not None and rate.ci_high is not None:
                top, bottom = np.ascontiguousarray(as_matrix(parts, columns).T)
                # Where every case is one trial, SciPy gets the quicker job of resampling a single mean.
                data, statistic = ((top,), np.mean) if (bottom == 1).all() else ((top, bottom), ratio)
                started = time.perf_counter()
                low, high = stats.bootstrap(
                    data, statistic, paired=True, n_resamples=RESAMPLES, batch=100, method="percentile"
                ).confidence_interval
                theirs += time.perf_counter() - started
                gaps.append(max(abs(low - rate.ci_low), abs(high - rate.ci_high)))
    print(f"{len(gaps)} intervals: evalgate {ours:.2f} s, SciPy {theirs:.1f} s: {theirs / ours:.0f} times as fast")
    print(f"The ends differ by {100 * max(gaps):.2f} points at most.")


def ratio(top: Any, bottom: Any, axis: int) -> Any:
    return top.sum(axis) / bottom.sum(axis)


def worst_case(run: evalgate.Run) -> None:
    started = time.perf_counter()
    evalgate.analyze(run.folder, seed=7)
    seconds = time.perf_counter() - started
    tracemalloc.start()
    size = evalgate.analyze(run.folder, seed=7).counts.cases
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{size:,} cases, each with its own score and rank: {seconds:.2f} s, {megabytes:.0f} MB allocated at most")


if __name__ == "__main__":
    for measure, make, size in (
        (against_scipy, ranked, CASES),
        (worst_case, all_distinct, CASES),
        (worst_case, all_distinct, 10 * CASES),
    ):
        with tempfile.TemporaryDirectory() as folder:
            measure(saved_run(Path(folder), make, size))
