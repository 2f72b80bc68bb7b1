"""Says when a validator's threshold had nothing to hold a finding to."""

from evalgate.model.answers import ANSWERS, RECORDS
from evalgate.model.settings import Spec
from evalgate.support.lines import Lines


def unscored_verdicts(spec: Spec, records: Lines | None) -> list[str]:
    """The warning, if any, for the final records of the scored pass."""
    if records is None or not spec.validator or all(member.threshold is None for member in spec.validator.members):
        return []
    marked = (line for _, line in records.each() if b'"kept_unscored":' in line)
    if any(ANSWERS.decode(RECORDS.decode(line).answer).kept_unscored for line in marked):
        return ["Some of the validator's answers have no score, so its 'threshold' kept those findings."]
    return []
