"""The names of the metrics, and what kind of figure each is. `scoring` holds their arithmetic."""

import re
from typing import Literal, NamedTuple


class Kind(NamedTuple):
    family: Literal["rate", "count", "ranked", "score", "latency", "change"]
    unit: str = "cases"
    higher_is_worse: bool = False
    by_label: bool = False
    """Whether the figure has a meaning for one label, so that `each: label` can judge it."""

    @property
    def is_proportion(self) -> bool:
        return self.family in ("rate", "ranked", "score")


_FINDING_RATE = Kind("rate", "findings", by_label=True)
_CASE_RATE = Kind("rate", by_label=True)
_ERROR_RATE = Kind("rate", higher_is_worse=True, by_label=True)

KINDS = {
    **dict.fromkeys(("precision", "recall", "f1"), _FINDING_RATE),
    **dict.fromkeys(("case_precision", "case_recall", "case_f1"), _CASE_RATE),
    **dict.fromkeys(("case_recall_completed", "case_f1_completed"), _CASE_RATE),
    **dict.fromkeys(("false_positive_rate", "false_discovery_rate"), _ERROR_RATE),
    **dict.fromkeys(("accuracy", "exact_match"), _CASE_RATE),
    "completion_rate": Kind("rate"),
    "corpus_size": Kind("count"),
    "unique_inputs": Kind("count", "inputs"),
    **dict.fromkeys(("positives", "negatives"), Kind("count", by_label=True)),
    "errors": Kind("count", higher_is_worse=True),
    **dict.fromkeys(("false_positives", "false_negatives"), Kind("count", "findings", True, True)),
    "duplicate_findings": Kind("count", "findings", True),
    **dict.fromkeys(("broken_cases", "edited_cases"), Kind("change", higher_is_worse=True)),
    "edited_gates": Kind("change", "gates", True),
    **dict.fromkeys(("roc_auc", "average_precision"), Kind("score")),
    **dict.fromkeys(("mean_latency", "p95_latency"), Kind("latency", "seconds", True)),
}
RANKED_EXAMPLES = ("valid_rate", "valid_mrr", "mrr", "top_1", "top_5", "top_10", "prefix_1_top_1")
_RANKED = re.compile(
    r"(?P<base>valid_rate|valid_mrr|mrr|(?:prefix_(?P<depth>[1-9]\d{0,5})_)?top_(?P<k>[1-9]\d{0,8}))"
    r"(?:@(?P<constraint>.+))?"
)


class Ranked(NamedTuple):
    base: str
    k: int | None
    depth: int | None
    constraint: str | None


def parse_ranked(name: str) -> Ranked | None:
    parts = _RANKED.fullmatch(name)
    if not parts:
        return None
    k, depth = (int(parts[key]) if parts[key] else None for key in ("k", "depth"))
    return Ranked(parts["base"], k, depth, parts["constraint"])


def is_metric(name: str) -> bool:
    return name in KINDS or parse_ranked(name) is not None


def kind_of(name: str) -> Kind:
    return KINDS.get(name, Kind("ranked"))
