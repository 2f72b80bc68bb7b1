"""Warns of words that count as hits on a yes-or-no corpus only because nothing says what they mean."""

import json
import re
from collections.abc import Iterator

from evalgate.detectors.registry import KINDS
from evalgate.model.findings import Finding
from evalgate.model.notices import Notice
from evalgate.model.reading.yes_no import WORDS
from evalgate.model.settings import Spec
from evalgate.scoring.score_table import Scores
from evalgate.support.errors import brief, join_first

_MOST_CHOICES, _LONGEST_CHOICE = 8, 60
_PLAIN_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w-]*", re.ASCII | re.IGNORECASE)


def unknown_words(spec: Spec, scores: Scores) -> Iterator[Notice]:
    """Warns if every case gets a word, the words differ, and the corpus does not know some of them."""
    words, matcher, cases = scores.words, scores.task.matcher, scores.cases
    if words.has_other_answer or not words.leads or not scores.columns.labelled.any() or not _may_need_choices(spec):
        return
    yes = {"1", *(word for word, is_yes in WORDS.items() if is_yes), _spelt(spec.corpus.positive)}
    no = _spelt(cases.clean_label)
    names = {word: _spelt(matcher.aliased(word)) for word in words.leads}
    hits = [word for word in sorted(names) if matcher.scored(Finding(word))]
    unknown = [word for word in hits if names[word] not in yes and names[word] not in map(_spelt, cases.classes)]
    says_yes = words.has_plain_yes or any(names[word] in yes for word in hits)
    # A known word for no is saved as an empty answer. So is a rule set's silence, but that never says a known yes.
    if not unknown or (words.has_empty_answer and not says_yes):
        return
    # A word that `scoring` leaves out has been given its meaning.
    if len({names[word] for word in hits}) < 2 and not (says_yes or no in names.values()):
        return
    if cases.reserved:
        listed, line = "", "choices: {WORD: true, OTHER: false}"
    else:
        listed = f": {join_first([brief(word, _LONGEST_CHOICE) for word in unknown], _MOST_CHOICES)}"
        meanings = {word.strip(): word in hits and word not in unknown for word in sorted(names)}
        if not says_yes:
            meanings[max(unknown, key=words.leads.__getitem__).strip()] = True
        if words.has_plain_yes:
            meanings = {"yes": True, "no": False} | meanings
        elif words.has_empty_answer and cases.clean_label:
            meanings = {cases.clean_label: False} | meanings
        line = _choices_line(meanings)
    yield Notice(
        "unknown-words",
        f"The detector answers with words that the corpus does not know, and each counts as a hit{listed}. "
        f"Say which words mean yes. Check these values, and add the line to 'detector': {line}",
    )


def _may_need_choices(spec: Spec) -> bool:
    """Says whether some detector's words have no stated meaning. A scanner's or a scope's are the names of rules."""
    return not spec.scoring.scope and any(
        not (getattr(each, "choices", None) or KINDS[each.kind].reads_sarif(each) or KINDS[each.kind].stages_files)
        for each in spec.detector.members
    )


def _spelt(word: str | None) -> str | None:
    return word and word.strip().casefold()


def _choices_line(meanings: dict[str, bool]) -> str:
    """Returns the key as YAML, with the words for yes first. A long reply is left out, and so becomes an error."""
    short = sorted((word for word in meanings if len(word) <= _LONGEST_CHOICE), key=lambda word: not meanings[word])
    entries = [
        f"{word if _PLAIN_KEY.fullmatch(word) else json.dumps(word, ensure_ascii=False)}: {json.dumps(meanings[word])}"
        for word in short[:_MOST_CHOICES]
    ]
    return f"choices: {{{', '.join(entries) or 'WORD: true, OTHER: false'}}}"
