"""Warns of the entries of `scoring.aliases` that apply to nothing."""

from collections.abc import Iterator, Mapping

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.notices import Notice
from evalgate.model.reading.yes_no import WORDS, YesNo
from evalgate.model.run_records import RunFacts
from evalgate.model.settings import Spec
from evalgate.scoring.score_table import Scores
from evalgate.support.errors import join_first
from evalgate.support.lines import Lines


def unused_aliases(facts: RunFacts, spec: Spec, scores: Scores, passes: Mapping[str, Lines]) -> Iterator[Notice]:
    """Warns of aliases that fit no name in any answer, whether or not that answer was scored.

    Scoring has met most names, so the answers are read again only while some alias is still in doubt.
    """
    if not spec.scoring.aliases or not len(scores.cases) or facts.manifest.choices.is_partial:
        return
    matcher = scores.task.matcher
    matcher.note_names(name for rule, tags in facts.results.declared_rules.items() for name in (rule, *tags))
    matcher.note_names(scores.cases.classes)
    blocks = (data for records in passes.values() for _, data in records.blocks())
    while unused := _in_doubt(spec, scores):
        if (data := next(blocks, None)) is None:
            yield Notice(
                "unused-alias",
                f"These aliases apply to no label, rule or CWE of the detector's: {join_first(unused, 10)}. "
                "Check their spelling, and that no other alias takes their labels first.",
            )
            return
        matcher.note_names(_names_in(data))


def _in_doubt(spec: Spec, scores: Scores) -> list[str]:
    """Returns the aliases that fit no name seen so far, but for those whose names a saved answer no longer has."""
    cases, matcher = scores.cases, scores.task.matcher
    unused = matcher.unused_aliases()
    if not cases.vocabulary.is_yes_no or scores.task.traits.has_one_class:
        return unused
    values = YesNo(spec.corpus.positive, cases.clean_label, cases.classes, has_threshold=False)
    # A name for the negative class is saved as the corpus spells it, and a yes or no is saved without its word.
    said_no = cases.clean_label is not None and matcher.has_seen(cases.clean_label)
    unsaved = {"0", "1", *WORDS, *values.values}
    return [
        key
        for key in unused
        if key.casefold() not in unsaved and not (said_no and values.is_other_value(spec.scoring.aliases[key]))
    ]


def _names_in(records: bytes) -> set[str]:
    names: set[str] = set()
    for text in {bytes(record.answer) for record in RECORDS.decode_lines(records)}:
        answer = ANSWERS.decode(text)
        for found in (*answer.findings, *(answer.candidates or ())):
            names.update(filter(None, (found.label, *(found.cwe or ()))))
    return names
