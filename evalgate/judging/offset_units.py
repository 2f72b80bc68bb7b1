"""Says when the text that findings quote shows their offsets to be in another unit."""

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.cases import Cases
from evalgate.support.errors import plural
from evalgate.support.lines import Lines


def offsets_in_other_units(cases: Cases, records: Lines | None) -> list[str]:
    """The warnings, if any, for the final records of the scored pass."""
    if records is None or not (cases.has_tokens or cases.vocabulary.has_spans):
        return []
    marked: dict[tuple[str, str], list[int]] = {}
    for block, data in records.blocks():
        if b'"better_unit":' in data:
            for case, record in zip(block.tolist(), RECORDS.decode_lines(data), strict=True):
                if better := ANSWERS.decode(record.answer).better_unit:
                    marked.setdefault(better, []).append(case)
    return [
        f"In {plural(len(found), 'case')}, the text that a finding quotes is not at its offsets, but would be if they "
        f"counted {unit}. Give the {role} 'offsets: {unit}'."
        for (role, unit), found in sorted(marked.items())
    ]
