"""One case, stage by stage, as sections."""

import json

from evalgate.model.contents import describe
from evalgate.model.findings import Finding
from evalgate.model.passes import BASELINE
from evalgate.model.reported.descriptions import describe_expected, describe_finding, describe_findings
from evalgate.model.reported.figures import duration
from evalgate.model.reported.history import Explanation, StageView
from evalgate.reports.document import Block, Entry, Section, Verbatim
from evalgate.reports.failures import OUTCOME_WORDS
from evalgate.reports.in_context import in_context, is_long

_SHOWN_FINDINGS = 1000


def explanation_sections(explanation: Explanation, full: bool = False) -> list[Section]:
    """Returns what `explain` prints: the outcome, the input and each stage's answer.

    Of a long input, only the lines around the findings are shown, unless `full`.
    """
    case = explanation.case
    fields = [
        ("expected", describe_expected(explanation.expected, _SHOWN_FINDINGS)),
        ("got", case.got),
        ("tags", ", ".join(f"{tag}={text}" for tag, text in case.tags.items())),
        ("note", case.note or ""),
        ("known", case.known_failure or ""),
    ]
    return [
        Section(
            f"{case.id}: {OUTCOME_WORDS[case.outcome]}",
            [Entry("", [field for field in fields if field[1]], case.excerpts)],
        ),
        Section("Input", _input_blocks(explanation, full)),
        *(
            Section(stage.title[:1].upper() + stage.title[1:], _stage_blocks(stage, full))
            for stage in explanation.stages
        ),
    ]


def _input_blocks(explanation: Explanation, full: bool) -> list[Block]:
    value = explanation.input
    text = _as_text(describe(value) or value)
    if full or not is_long(text):
        return [Verbatim("", text)]
    expected = explanation.expected if isinstance(explanation.expected, list) else []
    marked = [("expected", each) for each in expected] + _found_in_input(explanation.stages)
    # Positions point into a text, and not into the JSON that stands for another kind of input.
    return in_context(text, marked if isinstance(value, str) else [])


def _found_in_input(stages: list[StageView]) -> list[tuple[str, Finding]]:
    """Returns the findings on the unchanged input, each with words that say whether this run gave it."""
    own: list[Finding] = []
    earlier: list[Finding] = []
    for stage in stages:
        if stage.input is None:
            (earlier if stage.title == BASELINE.title else own).extend(stage.answer.findings)
    kept = {(each.label, each.line, each.start, each.end) for each in own}
    gone = [each for each in earlier if (each.label, each.line, each.start, each.end) not in kept]
    return [("found", each) for each in own] + [("only the baseline found", each) for each in gone]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _stage_blocks(stage: StageView, full: bool) -> list[Block]:
    answer = stage.answer
    if answer.error is not None:
        fields = [("error", answer.error)]
    elif len(answer.findings) < 2:
        fields = [("answer", describe_findings(answer.findings))]
    else:
        fields = [("answer", f"{len(answer.findings):,} findings")]
    if answer.candidates is not None:
        fields.append(("candidates", describe_findings(answer.candidates, _SHOWN_FINDINGS)))
    for constraint, meets in (answer.meets or {}).items():
        replies = ", ".join("yes" if met else "no" for met in meets)
        fields.append(("meets", f"{constraint}: {replies or 'no finding to ask about'}"))
    if stage.cached or stage.seconds is not None:
        fields.append(("time", "from the cache" if stage.cached else duration(stage.seconds)))
    blocks: list[Block] = [Entry("", fields)]
    if stage.input is not None:
        text, title = _as_text(stage.input), "Changed input"
        marked = [("found", each) for each in answer.findings if isinstance(stage.input, str)]
        blocks[:0] = [Verbatim(title, text)] if full or not is_long(text) else in_context(text, marked, title)
    if len(answer.findings) > 1 or any(map(_details, answer.findings)):
        numbered = enumerate(answer.findings[:_SHOWN_FINDINGS], 1)
        blocks.append(
            Entry(
                "", [(f"{position}.", f"{describe_finding(found)} {_details(found)}") for position, found in numbered]
            )
        )
    for exchange in stage.exchanges:
        blocks += [Verbatim("Prompt", exchange.prompt)] if exchange.prompt is not None else []
        if exchange.reply or not exchange.notices:
            blocks.append(Verbatim("Raw reply", exchange.reply.rstrip("\n")))
        if exchange.mass is not None:
            blocks.append(Entry("", [("mass", f"{exchange.mass:.4g} of the model's probability is on the choices")]))
    return [*blocks, Verbatim("Stderr", stage.stderr)] if stage.stderr else blocks


def _details(found: Finding) -> str:
    shown = ("label", "start", "end", "line", "score", "signal", "valid")
    rest = {key: value for key, value in found.as_mapping().items() if key not in shown}
    return json.dumps(rest, ensure_ascii=False) if rest else ""
