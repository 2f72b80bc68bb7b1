"""How much of the expected text the findings cover, whatever their labels."""

from functools import partial

from evalgate.metrics.record import Need, ratio

_coverage = partial(ratio, needs=(Need.LABELLED, Need.SPANS), is_best_when_perfect=True)

COVERAGE = (
    _coverage("char_recall", lambda c: (c.spans.shared_characters, c.spans.expected_characters), unit="characters"),
    _coverage("char_precision", lambda c: (c.spans.shared_characters, c.spans.found_characters), unit="characters"),
    _coverage(
        "cover_recall", lambda c: (c.spans.covered_spans, c.spans.spans), unit="spans", nouns=("positive case", "miss")
    ),
)
