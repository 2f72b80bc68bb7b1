"""What a scanner's test suite leaves untested or unjudged."""

from evalgate.metrics.changes import counted
from evalgate.metrics.record import Measured, Metric, Need, Subject, total
from evalgate.model.figures import COUNT
from evalgate.model.findings import Finding
from evalgate.scoring.evidence import Evidence
from evalgate.scoring.sample import CaseSample


def _untested_rules(sample: CaseSample, evidence: Evidence) -> Measured:
    if not evidence.declared_rules:
        return Measured(None)
    task, table = sample.table.task, sample.table
    expected = set(table.cases.vocabulary.labels)
    if task.scopes:
        expected.update(*(task.scopes[case] or () for case in table.cases_with(table.columns.positive).tolist()))
    tested = tuple(expected)
    rules = [Finding(rule, cwe=weaknesses) for rule, weaknesses in sorted(evidence.declared_rules.items())]
    untested = [
        str(rule.label) for rule in rules if task.matcher.scored(rule) and not task.matcher.in_scope(rule, tested)
    ]
    return counted(len(untested), untested)


SUITES = (
    total(
        "unjudged_findings",
        lambda c: c.unjudged,
        needs=(Need.LABELLED, Need.SCOPE),
        higher_is_worse=True,
        subject=Subject.SPEC,
    ),
    Metric(
        "untested_rules",
        _untested_rules,
        COUNT,
        Subject.SPEC,
        (Need.DECLARED_RULES,),
        higher_is_worse=True,
        by_stratum=False,
        why_undefined="the detector declared no rule in SARIF",
    ),
)
