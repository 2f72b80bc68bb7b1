"""Populations of cases with two detectors' answers, from which corpora are drawn to try the paired bound."""

import numpy as np
from judged import case, scored

from evalgate.metrics.differences import PairedSample
from evalgate.metrics.registry import metric_named


def flips(lost, gained, right=800, alarms=0):
    """1,000 positive cases, and as many negative ones if `alarms` of those are newly flagged."""
    wrong = 1000 - lost - gained - right
    kinds = [
        (right, True, True, True),
        (lost, True, True, False),
        (gained, True, False, True),
        (wrong, True, False, False),
    ]
    return kinds + [(alarms, False, False, True), (1000 - alarms, False, False, False)] * bool(alarms)


def files(lost):
    """A fifth of the cases have ten findings, and `lost` in 1,000 lose all ten at once."""
    one, ten = ([{"label": "a", "line": line + 1} for line in range(count)] for count in (1, 10))
    return [
        (770, one, one, one),
        (20, one, [], one),
        (10, one, one, []),
        (200 - lost, ten, ten, ten),
        (lost, ten, ten, []),
    ]


def classes(sizes, lost, gained):
    """Of 20 cases of a class, 2 are always wrong and `gained` are fixed. In all but the first, `lost` break."""
    names = [f"c{at}" for at in range(len(sizes))]
    kinds = []
    for at, (name, size) in enumerate(zip(names, sizes, strict=True)):
        own, other, worse = [name], [names[at - 1]], lost * bool(at)
        shares = [(18 - worse - gained, own, own), (2, other, other), (worse, own, other), (gained, other, own)]
        kinds += [(size * share, own, before, after) for share, before, after in shares]
    return kinds


WORLDS = {
    "Recall, 2% of cases lost and none gained": ("recall", flips(20, 0)),
    "Recall, 3% lost and 1% gained": ("recall", flips(30, 10)),
    "Recall, 20% lost and 18% gained": ("recall", flips(200, 180, right=500)),
    "Recall, 5% gained and none lost": ("recall", flips(0, 50)),
    "Recall, ten findings lost at once": ("recall", files(10)),
    "Precision, new false positives": ("precision", flips(0, 10, alarms=30)),
    "F1, new misses and false positives": ("f1", flips(30, 10, alarms=20)),
    "F1, ten findings lost at once": ("f1", files(20)),
    "Macro-F1, three equal classes": ("macro_f1", classes([1, 1, 1], 2, 1)),
    "Macro-F1, a class of 5% gets worse": ("macro_f1", classes([19, 1], 4, 0)),
    "Macro-F1, ten rare classes get worse": ("macro_f1", classes([20] + [1] * 10, 4, 1)),
}


def simulate(name, cases, trials, seed=1):
    """Returns how often a gate at 95% passes whose limit is just above the true change, and the mean slack."""
    metric_name, kinds = WORLDS[name]
    counts, metric = np.array([kind[0] for kind in kinds]), metric_named(metric_name)
    evidence = scored([case(kind[1], kind[3]) for kind in kinds], before=[case(kind[1], kind[2]) for kind in kinds])

    def change(drawn):
        pair = PairedSample(evidence.baseline, evidence.table, np.repeat(np.arange(len(kinds)), drawn))
        before, after = (metric.measure(side, evidence).estimate for side in pair.sides)
        return pair.difference(metric, before, after) if None not in (before.value, after.value) else None

    # Corpora with the same counts have the same bound, so each is worked out once.
    drawn = np.random.default_rng(seed).multinomial(cases, counts / counts.sum(), trials)
    corpora, repeats = np.unique(drawn, axis=0, return_counts=True)
    bounds = np.array([each.bound(0.05, is_lower=True) if each else -1 for each in map(change, corpora)])
    truth = change(counts).value
    return np.average(bounds > truth, weights=repeats), truth - np.average(bounds, weights=repeats)
