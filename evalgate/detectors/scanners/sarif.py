"""Reads SARIF as real tools write it."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec

from evalgate.detectors.contract import CaseError
from evalgate.detectors.programs.output import excerpt
from evalgate.detectors.scanners.cwe_tags import weaknesses
from evalgate.detectors.scanners.known_tools import METRICS_TOTAL, UNPARSED_RULES, Tool, tool_named
from evalgate.detectors.scanners.sarif_offsets import Result, Text
from evalgate.model.findings import Finding
from evalgate.support.bom import OPTIONAL_BOM

_START = re.compile(b"^" + OPTIONAL_BOM + rb"[ \t]*\{", re.MULTILINE)
_NOT_FINDINGS = {"pass", "notApplicable", "informational"}
_SERIOUS_WARNING = re.compile(r"(?i)syntax|pars(e|ing)|time(d )?out|out of memory")


class Problem(NamedTuple):
    """The tool could not do its work on the files in `place`, or named in `message`."""

    place: str
    message: str
    spoils_all: bool
    """Whether, if it names no file, no answer can be trusted."""
    hides_others: bool = False
    """Whether the tool then drops its results for all other files."""

    @property
    def summary(self) -> str:
        return " ".join(self.message.split())[:500]

    def as_error(self) -> CaseError:
        """Returns the error of a case that the problem is about."""
        return CaseError(f"the scanner could not do its work: {self.summary}")


class ScannedFiles(NamedTuple):
    """The files that a run names as scanned. Some tools name only those that they have something to say about."""

    files: set[str]
    is_whole: bool
    clean: set[str]
    """Those that it has nothing to say about. A case among them shows that it names all."""


class Log(NamedTuple):
    """What evalgate uses of a SARIF file."""

    results: list[Result]
    problems: list[Problem]
    listings: list[ScannedFiles]
    versions: dict[str, str]
    """By the name of the tool."""
    rules: dict[str, list[str]]
    """Each declared rule's id, with its CWE tags."""
    tools: list[Tool]

    def raise_if_failed(self) -> None:
        """Raises the first problem that spoils the answer, where the log is about one case."""
        for problem in self.problems:
            if problem.spoils_all or problem.place:
                raise problem.as_error()

    def findings_of_one_file(self, content: bytes) -> list[Finding]:
        """Returns the findings of a log about one file, with offsets in its `content`."""
        self.raise_if_failed()
        text = Text(content)
        return [text.located(result) for result in self.results]


def failure_notice(output: bytes) -> str:
    """Returns what the log of a failed scan gives as the cause, or ""."""
    try:
        problems = read_log(output, 0).problems
    except CaseError:
        return ""
    return problems[0].summary if problems else ""


def read_log(output: bytes, exit_code: int | None, error_labels: Collection[str] = ()) -> Log:
    """Parses a SARIF log, or raises CaseError. `exit_code` is the tool's, or None for a saved file."""
    document = _document(output, exit_code)
    log = Log([], [], [], {}, {}, [])
    try:
        if not document["runs"]:
            raise CaseError("the SARIF holds no run")
        runs = [_Run(run) for run in document["runs"]]
        for run in runs:
            run.add_to(log, error_labels)
        if exit_code == 1 and not any(run.explains_exit_1() for run in runs):
            log.problems.append(Problem("", "it exited with code 1, but reported no result", True))
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise CaseError("the SARIF is malformed", f"{type(error).__name__} {error}") from None
    return log


def _document(output: bytes, exit_code: int | None) -> Any:
    if output.startswith((b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")):
        raise CaseError("the SARIF is in UTF-16, as Windows PowerShell's > writes it. Save it as UTF-8")
    # bandit prints a progress line before the JSON.
    start = _START.search(output)
    try:
        return msgspec.json.decode(memoryview(output)[start.end() - 1 :] if start else b"")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        if start and (text := output[start.end() - 1 :]).decode(errors="ignore").encode() != text:
            raise CaseError("the SARIF is not UTF-8 text. Save it as UTF-8") from None
        cause = "this is not SARIF" if exit_code is None else f"the output is not SARIF (exit code {exit_code})"
        raise CaseError(cause, excerpt(output)) from None


def _notices(invocation: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        notice
        for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
        for notice in invocation.get(kind) or ()
        if notice.get("level", "warning") in ("warning", "error")
    ]


def _is_finding(result: dict[str, Any]) -> bool:
    return result.get("kind") not in _NOT_FINDINGS and result.get("baselineState") != "absent"


def _is_accepted(suppression: dict[str, Any]) -> bool:
    return bool(suppression.get("status", "accepted") == "accepted")


def _is_among(rule: str, labels: Collection[str]) -> bool:
    """semgrep puts the folder of its rules before each id."""
    return any(rule == label or rule.endswith(f".{label}") for label in labels)


def _locations_in(results: Any) -> Iterator[dict[str, Any]]:
    """Yields each location in the results, including related ones and the steps of a data flow."""
    todo = [results]
    while todo:
        part = todo.pop()
        if isinstance(part, list):
            todo.extend(part)
        elif isinstance(part, dict):
            if isinstance(part.get("artifactLocation"), dict):
                yield part
            todo.extend(value for key, value in part.items() if key != "properties")


class _Run:
    def __init__(self, run: dict[str, Any]) -> None:
        self.run = run
        tool = run.get("tool", {})
        self.driver = tool.get("driver", {})
        self.extensions = tool.get("extensions") or []
        self.rules = {
            rule.get("id"): rule for part in [*self.extensions, self.driver] for rule in part.get("rules") or ()
        }
        self.taxonomies = run.get("taxonomies") or []
        self.rule_tags = {name: weaknesses(rule, self.taxonomies) for name, rule in self.rules.items() if name}
        self.tool = tool_named(self.driver.get("name", ""), run.get("columnKind"))

    def explains_exit_1(self) -> bool:
        """Says whether the run has a result, even a suppressed one, or an error that its tool counts as one."""
        notices = [notice for each in self.run.get("invocations") or () for notice in _notices(each)]
        if self.tool.exits_1_for_notices and any(
            each.get("level") == "error" and each.get("locations") for each in notices
        ):
            return True
        return any(map(_is_finding, self.run.get("results") or ()))

    def add_to(self, log: Log, error_labels: Collection[str]) -> None:
        if self.tool not in log.tools:
            log.tools.append(self.tool)
        log.problems.extend(self.problems())
        log.listings.append(self.listing())
        for rule, tags in self.rule_tags.items():
            log.rules[str(rule)] = list(dict.fromkeys([*log.rules.get(rule, ()), *tags]))
        if name := self.driver.get("name"):
            log.versions[name] = str(self.driver.get("semanticVersion") or self.driver.get("version") or "(no version)")
        if self.run.get("results") is None:
            log.problems.append(Problem("", "it gave no list of results", True))
        is_failure = cache(lambda label: label == self.tool.fatal_rule or _is_among(label, error_labels))
        for result in filter(_is_finding, self.run.get("results") or ()):
            location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
            region = location.get("region", {})
            finding, uri = self.finding(result, region), self.uri(location)
            if finding.label in UNPARSED_RULES or (not finding.label and "SyntaxError" in (finding.message or "")):
                log.problems.append(Problem(uri, f"line {finding.line} cannot be parsed: {finding.message}", True))
            elif finding.label and is_failure(finding.label):
                said = f"{finding.label} {finding.message or ''}"
                log.problems.append(Problem(uri, said, True, finding.label == self.tool.fatal_rule))
            elif self.tool.failure_result and self.tool.failure_result.match(finding.message or ""):
                log.problems.append(Problem(uri, f"line {finding.line}: {finding.message}", True))
            elif not ((suppressions := result.get("suppressions")) and any(map(_is_accepted, suppressions))):
                log.results.append(Result(uri, finding, region, self.tool))

    def listing(self) -> ScannedFiles:
        if METRICS_TOTAL in (measured := self.run.get("properties", {}).get("metrics", ())):
            return ScannedFiles(set(measured), True, set())
        artifacts = self.run.get("artifacts") or ()
        targets = [each for each in artifacts if "analysisTarget" in each.get("roles", ())]
        files = {self.uri({"artifactLocation": each.get("location", {})}) for each in targets or artifacts}
        if targets or not files or self.tool.lists_every_file or self.tool.lists_only_mentioned:
            return ScannedFiles(files, bool(targets) or (bool(files) and self.tool.lists_every_file), set())
        spoken_of = {problem.place for problem in self.problems()}
        spoken_of.update(map(self.uri, _locations_in(self.run.get("results"))))
        return ScannedFiles(files, False, files - spoken_of)

    def problems(self) -> Iterator[Problem]:
        if list(self.run.get("properties", {}).get("metrics", ())) == [METRICS_TOTAL] and not self.run.get("results"):
            yield Problem("", "it scanned no file. It may need -r, or a 'suffix' that it knows, such as .py", True)
        for invocation in self.run.get("invocations") or ():
            notices = _notices(invocation)
            for notice in notices:
                message = notice.get("message", {}).get("text", "")
                if self.tool.harmless_notice and self.tool.harmless_notice.match(message):
                    continue
                places = [self.uri(each.get("physicalLocation", {})) for each in notice.get("locations") or ()]
                serious = notice.get("level") == "error" or invocation.get("executionSuccessful") is False
                yield Problem(" ".join(places), message, serious or bool(_SERIOUS_WARNING.search(message)))
            if invocation.get("executionSuccessful") is False and not notices:
                yield Problem("", "it says that it did not succeed", True)

    def uri(self, location: dict[str, Any]) -> str:
        artifact = location.get("artifactLocation", {})
        if "uri" not in artifact and artifact.get("index", -1) >= 0:
            artifact = self.run["artifacts"][artifact["index"]]["location"]
        base = self.run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {})
        return str(base.get("uri", "") + artifact.get("uri", ""))

    def rule(self, result: dict[str, Any]) -> dict[str, Any]:
        reference = result.get("rule", {})
        name = result.get("ruleId") or reference.get("id")
        index = result.get("ruleIndex", reference.get("index", -1))
        if name or index < 0:
            return self.rules.get(name) or {"id": name}
        extension = reference.get("toolComponent", {}).get("index")
        return dict((self.driver if extension is None else self.extensions[extension])["rules"][index])

    def finding(self, result: dict[str, Any], region: dict[str, Any]) -> Finding:
        rule = self.rule(result)
        tags = [*self.rule_tags.get(rule.get("id"), ()), *weaknesses(result, self.taxonomies)]
        fields = {
            "label": rule.get("id") or None,
            "line": region.get("startLine"),
            "level": result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning"),
            "message": result.get("message", {}).get("text"),
            "cwe": list(dict.fromkeys(tags)) if tags else None,
        }
        return msgspec.convert(fields, Finding)
