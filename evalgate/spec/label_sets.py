"""Checks the corpus of a spec with `task: multilabel`, and gives its detector the default threshold."""

from collections import Counter

from msgspec.structs import replace

from evalgate.detectors.registry import KINDS
from evalgate.model.detector_settings import DEFAULT_LABEL, DetectorSettings, Stage
from evalgate.model.settings import Spec
from evalgate.spec.section import SpecSection
from evalgate.support.values import folded

DEFAULT_THRESHOLD = 0.5


def check_corpus(spec: Spec, top: SpecSection) -> None:
    """Refuses the settings of a corpus that give no yes or no for each label."""
    for entry in spec.corpus.parts or (spec.corpus,):
        section, columns = top.at_line(entry.line, "corpus"), entry.fields.expected
        if entry.positive is not None or (entry.layout != "records" and not entry.unlabelled):
            key = "layout" if entry.positive is None else "positive"
            problem = f"'{key}' gives no yes or no for each label, which 'task: multilabel' needs."
            section.lint(None, problem, fix="Remove one of the two.", code="conflicting-settings")
        if isinstance(columns, dict):
            problem = "under 'task: multilabel', 'fields.expected' is one field or a list of label columns."
            section.lint(None, problem, fix="Write it like [hate, spam].")
        if isinstance(columns, list) and entry.format:
            problem = f"'format: {entry.format}' has no column for each label."
            section.lint(None, problem, fix="Name one field in 'fields.expected'.", code="conflicting-settings")
        for name, count in Counter(map(folded, map(str, columns)) if isinstance(columns, list) else ()).items():
            if count > 1:
                section.lint(None, f"'fields.expected' lists '{name}' twice.", fix="Keep one.")


def with_default_threshold(spec: Spec) -> Spec:
    """Returns the spec with a threshold for each label that has none. A language model gives its likeliest answer."""

    def completed(member: DetectorSettings) -> DetectorSettings:
        if isinstance(member.threshold, dict):
            default = member.threshold.get(DEFAULT_LABEL, DEFAULT_THRESHOLD)
            return replace(member, threshold={**member.threshold, DEFAULT_LABEL: default})
        needs_one = member.threshold is None and not KINDS[member.kind].is_model
        return replace(member, threshold=DEFAULT_THRESHOLD) if needs_one else member

    variants = {value: tuple(map(completed, members)) for value, members in spec.detector.variants.items()}
    return replace(spec, detector=Stage(variants, spec.detector.by, spec.detector.line))
