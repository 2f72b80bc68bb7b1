"""The JUnit report: one test case a gate."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalgate.model.reported.report import Rate, Report
from evalgate.reports.comparison import accepted_edit_lines
from evalgate.reports.document import Section
from evalgate.reports.formats import render_plain
from evalgate.reports.gate_notes import gate_notes
from evalgate.reports.next_step import OF_FINDINGS, Location, next_steps, why_not
from evalgate.reports.notices import caveats_of, other_notices, with_code
from evalgate.reports.sections import FINDINGS, finding_blocks
from evalgate.support.errors import join_first
from evalgate.support.safetext import no_commands, printable, printable_lines

_CONFUSIONS = _CASES = _LABELS = 10


def render_junit(report: Report, location: Location | None = None) -> str:
    """Returns the report as JUnit XML, with its figures and notices as properties."""
    statuses = [gate.status for gate in report.gates]
    name = printable(report.name or "evalgate")
    totals = {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": "0",
        "time": f"{report.runtime.wall_s:.3f}",
    }
    root = Element("testsuites", totals, name=name)
    suite = SubElement(
        root,
        "testsuite",
        totals,
        name=name,
        skipped=str(statuses.count("warn")),
        timestamp=report.provenance.started[:19],
    )
    properties = SubElement(suite, "properties")
    figures = {key: each.text if isinstance(each, Rate) else str(each.value) for key, each in report.metrics.items()}
    remarks = [] if report.passed else [("why", why_not(report))]
    remarks += [("next", step.command) for step in next_steps(report, location)]
    remarks += [("caveat", caveat) for caveat in caveats_of(report)]
    remarks += [(each.level, with_code(each.text, each.code)) for each in other_notices(report)]
    remarks += [("note", note) for note in gate_notes(report)]
    accepted = accepted_edit_lines(report.baseline)
    remarks += [("accepted edits", line) for line in accepted]
    blocks = finding_blocks(report, _LABELS)
    findings = render_plain([Section(FINDINGS, blocks)]).rstrip() if blocks else None
    confused = [
        ("confusion", f"{each.expected} -> {each.got}: {each.count}") for each in report.confusions[:_CONFUSIONS]
    ]
    for key, value in [("verdict", report.verdict), *remarks, ("digest", report.digest), *figures.items(), *confused]:
        SubElement(properties, "property", name=printable(key), value=printable(value))
    for key, stratum in report.by_stratum.items():
        counts = {**stratum.counts.case_level.to_dict(), "errors": stratum.counts.errors}
        SubElement(properties, "property", name=printable(key), value=", ".join(f"{k} {n}" for k, n in counts.items()))
    for gate in report.gates:
        case = SubElement(suite, "testcase", classname=name, name=printable(gate.name))
        said = [
            gate.detail,
            gate.requirement,
            gate.note,
            gate.output,
            *(accepted if gate.metric == "edited_cases" else ()),
            findings if gate.metric in OF_FINDINGS else None,
        ]
        if gate.status != "pass":
            missed = SubElement(case, "failure" if gate.status == "fail" else "skipped", message=printable(gate.detail))
            against = f"These cases count against it: {join_first(gate.cases, _CASES)}." if gate.cases else None
            # GitLab shows only the element's content.
            missed.text = _lines([*said, against])
        SubElement(case, "system-out").text = _lines(said)
    if findings:
        SubElement(suite, "system-out").text = _lines([findings])
    indent(root)
    return no_commands(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _lines(parts: list[str | None]) -> str:
    return "\n".join(printable_lines("\n".join(filter(None, parts))))
