"""Warns of answers that were probably not read as the detector's author meant."""

import re
from itertools import compress

import numpy as np

from evalgate.judging.failures import counted_cases
from evalgate.model.answers import ANSWERS, ERROR_MARKER, RECORDS, Answer, field_marker
from evalgate.model.cases import Cases
from evalgate.model.detector_settings import DEFAULT_LABEL
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.settings import Spec
from evalgate.scoring.score_table import Scores, Table, distinct_pairs
from evalgate.scoring.tasks import Task
from evalgate.support.errors import join_first, plural, suggest
from evalgate.support.lines import Lines

_FLAGS = ("flagged", "is_flagged", "detected", "found", "is_valid")
_WORDS = "no|false|0|none|null|nan|n/a|unknown|unsure|error"
_ODD_LABEL = re.compile(rf"({_WORDS})(?:[.,:!]|$)|[\[{{]", re.IGNORECASE)
# Most runs have none of these, and so are not decoded again.
_MARKS = (b'":false', ERROR_MARKER)
_LABEL_MARK = re.compile(field_marker(Finding, "label") + rf'"(?i:{_WORDS}|[\[{{])'.encode())
_KEPT_UNSCORED_MARK = field_marker(Answer, "kept_unscored")
_BETTER_UNIT_MARK = field_marker(Answer, "better_unit")


def doubtful_hits(spec: Spec, scores: Scores, records: Lines | None) -> list[Notice]:
    """Warns if a finding that counted as a hit reads as a no, or as a failure. This is a guess, so it only warns."""
    # A ranking is meant to hold candidates that are no good.
    if records is None or not len(scores.cases) or scores.task.traits.is_ranked:
        return []
    signs: set[str] = set()
    doubted: list[int] = []
    has_yes_cases = b"true" in scores.cases.expected_codes[0]
    # A row holds nothing but scores, and an answer that is not written yet has no length.
    with_findings = scores.by_label.cases_without_row()
    for block, data in records.blocks(with_findings[records.lengths[with_findings] > 0]):
        if not (any(mark in data for mark in _MARKS) or (has_yes_cases and _LABEL_MARK.search(data))):
            continue
        has_hit = scores.columns.tp[scores.outcome_of_case[block]] > 0
        with_hits = list(compress(RECORDS.decode_lines(data), has_hit.tolist()))
        pairs, which = distinct_pairs(scores, block[has_hit], with_hits, with_texts=False)
        found = [_signs(spec, scores.task, answer, is_yes=expected == b"true") for expected, answer, _ in pairs]
        signs.update(*found)
        doubted += block[has_hit][np.array(list(map(bool, found)), bool)[which]].tolist()
    if not doubted:
        return []
    cases = counted_cases(scores.cases, np.array(doubted))
    return [
        Notice(
            "doubtful-findings",
            f"In {cases} with a true positive, a finding counted although it has {join_first(sorted(signs))}. "
            "If that means no, answer false, leave the finding out, or set 'fields.flag'. "
            "If it means a failure, raise an error.",
        )
    ]


def _signs(spec: Spec, task: Task, answer: Answer, *, is_yes: bool) -> set[str]:
    kept = task.matcher.kept(answer.findings)
    signs = [_sign(spec, found, is_yes=is_yes) for found in kept if is_yes or found.extra or found.valid is False]
    # Any finding is a hit on a yes, so there it takes a doubt about each.
    return set() if is_yes and not all(signs) else set(filter(None, signs))


def _sign(spec: Spec, hit: Finding, *, is_yes: bool) -> str | None:
    if hit.valid is False:
        return "valid: false"
    extra = hit.extra or {}
    if extra.get("error"):
        return "an 'error'"
    is_bare = hit.label is None and hit.start is None and hit.line is None
    # Where 'fields.flag' is set, the answer has said yes.
    if extra and not any("flag" in member.fields for member in spec.detector.members):
        for key, value in extra.items():
            if value is False and (is_bare or key in _FLAGS):
                return f"{key}: false"
    label = hit.label or ""
    if is_yes and label.casefold() != (spec.corpus.positive or "").casefold() and (odd := _ODD_LABEL.match(label)):
        return f"a label such as '{odd[1].lower()}'" if odd[1] else "JSON as a label"
    return None


def unscored_verdicts(spec: Spec, records: Lines | None) -> list[Notice]:
    """Warns if a validator's threshold kept findings because they had no score."""
    if records is None or not spec.validator or all(member.threshold is None for member in spec.validator.members):
        return []
    marked = (line for _, line in records.each() if _KEPT_UNSCORED_MARK in line)
    if any(ANSWERS.decode(RECORDS.decode(line).answer).kept_unscored for line in marked):
        return [
            Notice(
                "unscored-findings",
                "Some of the validator's answers have no score, so its 'threshold' kept those findings.",
            )
        ]
    return []


def offsets_in_other_units(cases: Cases, records: Lines | None) -> list[Notice]:
    """Warns if the text that findings quote shows their offsets to be in another unit."""
    if records is None or not (cases.has_tokens or cases.vocabulary.has_spans):
        return []
    marked: dict[tuple[str, str], list[int]] = {}
    for block, data in records.blocks():
        if _BETTER_UNIT_MARK in data:
            for case, record in zip(block.tolist(), RECORDS.decode_lines(data), strict=True):
                if better := ANSWERS.decode(record.answer).better_unit:
                    marked.setdefault(better, []).append(case)
    return [
        Notice(
            "answer-offsets",
            f"In {plural(len(found), 'case')}, the text that a finding quotes is not at its offsets, "
            f"but would be if they counted {unit}. Give the {role} 'offsets: {unit}'.",
        )
        for (role, unit), found in sorted(marked.items())
    ]


def idle_threshold_keys(spec: Spec, table: Table, records: Lines | None) -> list[Notice]:
    """Warns of each label in a mapping of thresholds that applies to no finding."""
    keys = {
        (role, key)
        for role, stage in (("detector", spec.detector), ("validator", spec.validator))
        for member in (stage.members if stage else ())
        if isinstance(member.threshold, dict)
        for key in member.threshold.keys() - {DEFAULT_LABEL}
    }
    if not keys or records is None:
        return []
    given, own_names = _labels_given(table, records)
    known = {*table.cases.vocabulary.labels, *table.cases.classes, *given}
    warnings = []
    for role, key in sorted(keys):
        problem = f"The {role}'s 'threshold' has the key '{key}', which"
        if key in own_names and key not in given:
            warnings.append(
                Notice(
                    "unused-threshold",
                    f"{problem} is the corpus's name, and so does nothing. Write '{own_names[key]}'.",
                )
            )
        elif key not in known and key != spec.corpus.positive:
            warnings.append(
                Notice(
                    "unused-threshold",
                    f"{problem} no case, class or answer has as a label. {suggest(key, sorted(known))}",
                )
            )
    return warnings


def _labels_given(table: Table, records: Lines) -> tuple[set[str], dict[str, str]]:
    """Returns the labels in the answers, and for each name that scoring gives them, one label that it stands for."""
    given, own_names = set(), {}
    for _, data in records.blocks():
        for text in dict.fromkeys(bytes(record.answer) for record in RECORDS.decode_lines(data)):
            answer = ANSWERS.decode(text)
            for found in (*answer.all_candidates(), *answer.findings):
                if found.label and found.label not in given:
                    given.add(found.label)
                    if (scored := table.task.matcher.scored(found)) and scored.label:
                        own_names[scored.label] = found.label
    return given, own_names
