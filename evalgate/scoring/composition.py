"""Counts what a corpus is made of, and warns about what could make its figures mislead."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evalgate.model.cases import EXPECTED, UNLABELLED, Cases, first_of_equals
from evalgate.model.corpus_changes import label_key
from evalgate.model.notices import Notice
from evalgate.model.reported.report import Composition
from evalgate.scoring.matching import Matcher, Unmatchable
from evalgate.scoring.tasks import Task
from evalgate.support.errors import join_first, plural
from evalgate.support.lines import Indices

MOST_TAG_VALUES = 50
_CLEAN, _POSITIVE, _UNKNOWN = range(3)
_WORDS_FOR_BOOLEANS = {"yes", "no", "y", "n", "t", "f", "0", "1", "on", "off"}


def compose(cases: Cases, matcher: Matcher) -> Composition:
    """Counts a corpus's positive, negative and unlabelled cases, in total and by slice, and its labels."""
    kinds, labels, ignored, codes = [], Counter[str](), Counter[str](), cases.expected_codes[1]
    for (text, expected), repeats in zip(cases.distinct_expected(), np.bincount(codes).tolist(), strict=True):
        wanted = matcher.wanted(expected)
        kind = _POSITIVE if wanted else _CLEAN
        kinds.append(_UNKNOWN if text == UNLABELLED else kind)
        for found in wanted:
            if found.label:
                labels[found.label] += repeats
        if matcher.filters and isinstance(expected, list):
            for found in expected:
                if found.label and not matcher.wanted([found]):
                    ignored[found.label] += repeats
    column = np.array(kinds, np.int8)[codes]

    def split(indices: slice | np.ndarray) -> tuple[int, int, int]:
        counts = np.bincount(column[indices], minlength=3).tolist()
        return sum(counts), counts[_POSITIVE], counts[_CLEAN]

    tags = {}
    for tag, values in cases.tag_values.items():
        if len(values) <= MOST_TAG_VALUES and len(strata := cases.strata(tag)) > 1:
            tags[tag] = {value: split(indices) for value, indices in strata.items()}
    total, positive, clean = split(slice(None))
    unique = int(np.count_nonzero(cases.same_input == cases.everything()))
    unlisted = {tag: len(values) for tag, values in cases.tag_values.items() if len(values) > MOST_TAG_VALUES}
    unlabelled = total - positive - clean
    return Composition(
        total, unique, positive, clean, unlabelled, _commonest_first(labels), tags, _commonest_first(ignored), unlisted
    )


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def corpus_warnings(cases: Cases, composition: Composition, task: Task, counted: Indices | None = None) -> list[Notice]:
    """Returns the warnings about a corpus that need no answers.

    `counted` only saves time. It has for each case the number of expected findings that scoring has accounted for.
    """
    return [
        *_repeated_inputs(cases),
        *_one_sided(cases, composition, task),
        *_letter_case_twins(composition),
        *_merged_findings(cases, task, counted),
        *_several_labels(cases, composition, task),
    ]


def _several_labels(cases: Cases, composition: Composition, task: Task) -> Iterator[Notice]:
    if task.traits.has_label_sets:
        from evalgate.scoring.label_warnings import labels_without_negatives

        yield from labels_without_negatives(cases, composition, task)
    elif task.gates_accuracy and not task.has_classes and len(composition.labels) > 1:
        from evalgate.scoring.label_warnings import accuracy_of_a_flag

        yield from accuracy_of_a_flag(cases, task)


def _merged_findings(cases: Cases, task: Task, counted: Indices | None) -> Iterator[Notice]:
    """Warns of expected findings that the match cannot tell apart. A spec that says `match: label` asks for that."""
    matcher = task.matcher
    if task.traits.is_ranked or task.traits.label_form != "findings" or matcher.scoring.match == "label":
        return
    texts, codes = cases.expected_codes
    # No label has more findings than opening braces, so most need not be decoded.
    at_most = np.array([text.count(b"{") for text in texts], np.int64)
    merged = np.zeros(len(texts), np.int64)
    for code in set(codes[at_most[codes] > (1 if counted is None else counted)].tolist()):
        wanted = matcher.wanted(EXPECTED.decode(texts[code]))
        with suppress(Unmatchable):
            merged[code] = len(wanted) - len(set(map(matcher.key(wanted), wanted)))
    if len(affected := np.flatnonzero(merged[codes])):
        yield Notice(
            "merged-expected",
            f"Scoring loses {plural(int(merged[codes].sum()), 'expected finding')} in {plural(len(affected), 'case')}"
            f"{_listed(cases.names(affected[:5]), len(affected))}, since findings with the same label and position "
            "count as one. Give each its own 'start' and 'end', split the case, or remove the repeats.",
        )


def _repeated_inputs(cases: Cases) -> Iterator[Notice]:
    """Warns of repeats among the labelled cases. Real material has its own, such as empty files."""
    texts, codes = cases.expected_codes
    labelled = np.flatnonzero(codes != texts.index(UNLABELLED)) if UNLABELLED in texts else cases.everything()
    firsts = cases.same_input if len(labelled) == len(cases) else labelled[first_of_equals(cases.same_input[labelled])]
    firsts, repeated = firsts[firsts != labelled], labelled[firsts != labelled]
    if len(repeated):
        counted = plural(len(labelled), "case" if len(labelled) == len(cases) else "labelled case")
        yield Notice(
            "repeated-inputs",
            f"{counted}, {len(labelled) - len(repeated):,} unique: a repeated input is counted as if it "
            f"were new evidence{_listed(cases.names(repeated[:5]), len(repeated))}.",
        )
    if conflicts := _conflicts(cases, firsts.tolist(), repeated.tolist()):
        pairs = [" and ".join(names) for pair in conflicts[:5] if (names := cases.names(np.array(pair)))]
        yield Notice(
            "conflicting-labels",
            f"{plural(len(conflicts), 'case')} with conflicting labels for the same input, so that no detector can be "
            f"right on all{_listed(pairs, len(conflicts))}.",
        )


def _one_sided(cases: Cases, composition: Composition, task: Task) -> Iterator[Notice]:
    # Where labels mark lines or spans, the rest of each case is negative.
    has_negatives = composition.clean or cases.vocabulary.has_lines or cases.vocabulary.has_spans
    if composition.positive and not has_negatives and task.expects_clean_cases:
        hint = ""
        if words := sorted(label for label in composition.labels if label.lower() in _WORDS_FOR_BOOLEANS):
            hint = f" The values {join_first(words)} were read as labels; 'positive' says which one means true."
        elif task.has_classes:
            hint = " If this is a classifier, set 'task: classification'."
            if len(composition.labels) == 2:
                first, second = composition.labels
                hint += f" If it should flag one of them, add 'positive: {first}' or 'positive: {second}' to 'corpus'."
        yield Notice(
            "no-negative-cases",
            f"The corpus has no negative case, so it cannot show false positives.{hint}",
        )
    if composition.clean and not composition.positive:
        yield Notice(
            "no-positive-cases",
            "The corpus has no positive case, so a detector that finds nothing is right on all of it.",
        )


def _letter_case_twins(composition: Composition) -> Iterator[Notice]:
    names = [*composition.labels, *(f"{tag}={value}" for tag, values in composition.tags.items() for value in values)]
    spellings = Counter(map(str.casefold, names))
    if twins := sorted(name for name in names if spellings[name.casefold()] > 1):
        yield Notice(
            "letter-case-twins", f"These differ only in letter case, and count as different: {join_first(twins, 8)}."
        )


def _listed(names: list[str], total: int) -> str:
    """Returns the names in brackets, with how many more there are. Reserved cases have no names to show."""
    if not names:
        return ""
    rest = f" and {total - len(names):,} more" if total > len(names) else ""
    return f" ({', '.join(names)}{rest})"


def _conflicts(cases: Cases, firsts: list[int], repeated: list[int]) -> list[tuple[int, int]]:
    """Returns the pairs of cases that have the same input and different labels."""
    pairs = zip(firsts, repeated, strict=True)
    expected = cases.expected
    return [
        (first, index)
        for first, index in pairs
        if expected[first] != expected[index]
        and {expected[first], expected[index]} != {b"false", b"[]"}
        and label_key(expected[first]) != label_key(expected[index])
    ]
