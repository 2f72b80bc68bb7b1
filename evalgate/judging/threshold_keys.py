"""Says when a label in a mapping of thresholds holds no finding to anything."""

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.detector_settings import DEFAULT_LABEL
from evalgate.model.settings import Spec
from evalgate.scoring.table import Table
from evalgate.support.errors import suggest
from evalgate.support.lines import Lines


def idle_threshold_keys(spec: Spec, table: Table, records: Lines | None) -> list[str]:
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
            warnings.append(f"{problem} is the corpus's name, and so does nothing. Write '{own_names[key]}'.")
        elif key not in known and key != spec.corpus.positive:
            warnings.append(f"{problem} no case, class or answer has as a label. {suggest(key, sorted(known))}")
    return warnings


def _labels_given(table: Table, records: Lines) -> tuple[set[str], dict[str, str]]:
    """The labels in the answers, and for each name that scoring gives them, one that it stands for."""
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
