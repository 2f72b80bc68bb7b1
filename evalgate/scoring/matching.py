"""Pairs a case's findings with its expected ones, one to one."""

import math
import re
from collections.abc import Callable, Container, Hashable, Iterable
from fnmatch import translate
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from evalgate.model.cases import Expected, Vocabulary
from evalgate.model.findings import Finding, unread_keys
from evalgate.model.settings import Scoring
from evalgate.scoring.span_matching import match_overlapping, overlaps
from evalgate.support.errors import join_first
from evalgate.support.memo import Memo

_NEEDS = {"span": "start and end", "overlap": "start and end", "token": "start and end", "line": "line"}
_SCORE = attrgetter("score")
_IDENTITY = attrgetter("label", "start", "end", "line", "file")
_WILDCARDS = frozenset("*?[")


class Unmatchable(ValueError):
    """A finding lacks what the match needs."""


class Pairing(NamedTuple):
    """A case's hits, false positives and misses, after aliases and filters and without repeats.

    In a yes-or-no case, one finding stands for all.
    """

    hits: list[Finding]
    false: list[Finding]
    missed: list[Finding]
    duplicates: int
    by_label: "Pairing | None" = None
    """What a yes-or-no case adds to each label, where that is not the same."""


_NO_LABELS = Pairing([], [], [], 0)


class _Names:
    """Names and globs, of which there may be thousands."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.names = dict.fromkeys(patterns)
        self.globs = [(name, re.compile(translate(name))) for name in self.names if not _WILDCARDS.isdisjoint(name)]

    def first_fit(self, label: str) -> str | None:
        """Returns the name or the first glob that fits a label."""
        return label if label in self.names else next((name for name, glob in self.globs if glob.match(label)), None)

    def __contains__(self, label: str) -> bool:
        return self.first_fit(label) is not None


class Matcher:
    """Applies the spec's `scoring` settings to findings, and matches them with the expected ones."""

    def __init__(self, scoring: Scoring, vocabulary: Vocabulary, *, reads_sarif: bool, top: int | None = None) -> None:
        self.scoring, self.vocabulary, self.reads_sarif, self.top = scoring, vocabulary, reads_sarif, top
        finest = {"token": vocabulary.has_tokens, "span": vocabulary.has_spans, "line": vocabulary.has_lines}
        self.default_mode: str = scoring.match or next((mode for mode, applies in finest.items() if applies), "label")
        self.ignored_levels = {level.casefold() for level in scoring.ignore_levels}
        self.weaknesses = {_cwe(label): label for label in sorted(vocabulary.labels) if _cwe(label)}
        self.filters = bool(scoring.labels or scoring.ignore or scoring.ignore_levels or vocabulary.clean_label)
        renames_rules = reads_sarif and bool(vocabulary.labels)
        self.changes_findings = self.filters or bool(scoring.aliases) or renames_rules
        self._only = None if scoring.labels is None else _Names(scoring.labels)
        self._ignored, self._aliased = _Names(scoring.ignore), _Names(scoring.aliases)
        self._aliases = Memo(self._alias)
        self._scope_names = Memo[tuple[str, ...], dict[str, str]](
            lambda scope: {_cwe(name) or name: name for name in scope}
        )
        self._is_scored = Memo(self._check_scored)
        self._keys = Memo[tuple[str, bool, bool, bool], Callable[[Finding], Hashable]](lambda how: _key(*how))

    def wanted(self, expected: Expected) -> list[Finding]:
        """Returns the expected findings that are scored. A case labelled `true` wants one blank finding."""
        if not isinstance(expected, list):
            return [Finding()] if expected else []
        return [found for found in expected if self._is_scored[found.label]] if self.filters else expected

    def scored(self, found: Finding) -> Finding | None:
        """Returns the finding under the corpus's name for it, or None if it is left out."""
        if found.level and found.level.casefold() in self.ignored_levels:
            return None
        if found.label is None:
            return found
        label = self._aliases[found.label] or self._name_in_corpus(found, found.label)
        if not self._is_scored[label] or (label != found.label and found.label in self._ignored):
            return None
        return found if label == found.label else msgspec.structs.replace(found, label=label)

    def kept(self, findings: list[Finding]) -> list[Finding]:
        """Returns the findings that are scored, under the corpus's names.

        The best are picked first, or leaving a label out would give the detector a second guess.
        """
        if self.top:
            findings = best_first(findings, self.top)
        return [found for found in map(self.scored, findings) if found] if self.changes_findings else findings

    def mode(self, wanted: list[Finding]) -> str:
        """Returns the `match` mode for a case with these expected findings."""
        if self.scoring.match or not wanted or self.vocabulary.has_tokens:
            return self.default_mode
        if wanted[0].start is not None:
            return "span"
        return "line" if wanted[0].line is not None else "label"

    def key(self, wanted: list[Finding]) -> Callable[[Finding], Any]:
        """Returns a function that gives what two findings must share to match, or, under `overlap`, to be repeats."""
        is_labelled = wanted[0].label is not None if wanted else bool(self.vocabulary.labels)
        by_label = is_labelled or not wanted
        by_steps = not by_label and wanted[0].steps is not None
        return self._keys[self.mode(wanted), is_labelled, by_label, by_steps]

    def pair(self, expected: Expected, findings: list[Finding]) -> Pairing:
        """Sorts a case's findings into hits, false positives and misses. Raises Unmatchable if one lacks a part."""
        wanted, kept = self.wanted(expected), self.kept(findings)
        if not isinstance(expected, list):
            repeats = len(kept) - len(set(map(_IDENTITY, kept))) if len(kept) > 1 else 0
            one = kept[:1]
            if expected:
                return Pairing(one, [], [] if one else wanted, repeats, _NO_LABELS)
            return Pairing([], one, [], repeats, self._false_labels(kept) if kept else None)
        key = self.key(wanted)
        sought = {key(found): found for found in wanted}
        given: dict[Any, Finding] = {}
        for found in kept:
            given.setdefault(key(found), found)
        hit_keys: Container[Any] = sought
        found_keys: Container[Any] = given
        if self.scoring.match == "overlap":
            hit_keys, found_keys = match_overlapping(list(given), list(sought), self.scoring.min_overlap)
        hits: list[Finding] = []
        false: list[Finding] = []
        for place, found in given.items():
            (hits if place in hit_keys else false).append(found)
        missed = [found for place, found in sought.items() if place not in found_keys]
        return Pairing(hits, false, missed, len(kept) - len(given))

    def _false_labels(self, kept: list[Finding]) -> Pairing:
        """Returns a negative case's findings as they would count had it been labelled with an empty list."""
        if not (self.vocabulary.labels or self.vocabulary.has_spans):
            return _NO_LABELS
        parts = {"label": (), "line": ("line",)}.get(self.default_mode, ("start", "end"))
        return Pairing([], list({attrgetter("label", *parts)(found): found for found in kept}.values()), [], 0)

    def first_match(self, expected: Expected, kept: list[Finding]) -> int:
        """Returns the position of the first finding that matches any expected one, or 0."""
        wanted = self.wanted(expected)
        if not wanted or not isinstance(expected, list):
            return int(bool(wanted and kept))
        key = self.key(wanted)
        sought = set(map(key, wanted))
        for position, place in enumerate(map(key, kept), 1):
            if place in sought or (
                self.default_mode == "overlap"
                and any(overlaps(place, other, self.scoring.min_overlap) for other in sought)
            ):
                return position
        return 0

    def aliased(self, label: str) -> str:
        """Returns a label's alias, or the label itself if it has none."""
        return self._aliases[label] or label

    def has_seen(self, label: str) -> bool:
        """Says whether a finding with this label has been scored or noted."""
        return label in self._aliases

    def _alias(self, label: str) -> str | None:
        pattern = self._aliased.first_fit(label)
        return None if pattern is None else self.scoring.aliases[pattern]

    def _name_in_corpus(self, found: Finding, rule: str) -> str:
        has_other_names = self.reads_sarif and (found.cwe or "." in rule)
        if not has_other_names or rule in self.vocabulary.labels:
            return rule
        for name in self._other_names(found, rule):
            if known := (name if name in self.vocabulary.labels else self.weaknesses.get(name)):
                return known
        return rule

    def _other_names(self, found: Finding, rule: str) -> list[str]:
        """Returns a rule's other names.

        A scanner's rule may be known without the folder that semgrep puts before it, or by a CWE or its alias.
        """
        parts = rule.split(".")
        short = [".".join(parts[start:]) for start in range(1, len(parts))] if self.reads_sarif else []
        return short + [known for name in found.cwe or () if (known := self._aliases[name] or _cwe(name))]

    def in_scope(self, found: Finding, scope: tuple[str, ...]) -> Finding | None:
        """Returns the finding under the scope's name for it, or None if it is outside.

        One without a label is in any scope.
        """
        # An ignored rule keeps its name, by which it is then left out.
        if found.label is None or found.label in self._ignored:
            return found
        own, names = self._aliases[found.label] or found.label, self._scope_names[scope]
        for name in (own, *self._other_names(found, found.label)):
            if known := names.get(_cwe(name) or name):
                return found if known == own else msgspec.structs.replace(found, label=known)
        return None

    def unused_aliases(self) -> list[str]:
        """Returns the aliases that no label or CWE seen so far has fitted."""
        used = set(map(self._aliased.first_fit, self._aliases))
        return [pattern for pattern in self.scoring.aliases if pattern not in used]

    def note_names(self, names: Iterable[str]) -> None:
        """Marks the aliases that fit these names as used."""
        for name in names:
            self._aliases[name]

    def _check_scored(self, label: str | None) -> bool:
        if label and label.casefold() == (self.vocabulary.clean_label or "").casefold():
            return False
        return label is None or ((self._only is None or label in self._only) and label not in self._ignored)


def _key(mode: str, is_labelled: bool, by_label: bool, by_steps: bool) -> Callable[[Finding], Hashable]:
    def key(found: Finding) -> Hashable:
        name: Hashable = None
        if by_label:
            name = found.label
        elif by_steps:
            name = msgspec.json.encode(found.steps)
        if is_labelled and name is None:
            advice = _unread(found) or " (if they mean yes or no, set 'positive')"
            raise Unmatchable(f"a finding has no label, but the corpus expects labels{advice}")
        if mode == "label":
            return name
        place = (name, found.line) if mode == "line" else (name, found.start, found.end)
        if place[1] is None or place[-1] is None:
            raise Unmatchable(f"a finding has no {_NEEDS[mode]}, which 'match: {mode}' needs{_unread(found)}")
        return place

    return key


def best_first(findings: list[Finding], most: int) -> list[Finding]:
    """Returns the `most` findings with the highest scores. Ties keep their order."""
    if len(findings) < 2:
        return findings
    try:
        return [max(findings, key=_SCORE)] if most == 1 else sorted(findings, key=_SCORE, reverse=True)[:most]
    except TypeError:  # One of them has no score.
        return sorted(findings, key=lambda each: -math.inf if each.score is None else each.score, reverse=True)[:most]


def _unread(found: Finding) -> str:
    keys = unread_keys(found)
    return f". It has the keys {join_first(keys, 10)}: say which is which in 'detector.fields'" if keys else ""


def _cwe(label: str) -> str | None:
    return f"CWE-{label[4:].lstrip('0')}" if label[:4].upper() == "CWE-" and label[4:].isdecimal() else None
