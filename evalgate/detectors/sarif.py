"""Reads SARIF as real tools write it."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec

from evalgate.detectors.base import CaseError
from evalgate.model.findings import Finding
from evalgate.support.errors import brief

_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\{", re.MULTILINE)
_CWE = re.compile(r"(?i)(?:^|/)cwe[-_/ ]?0*(\d+)")
_UNPARSED_RULES = {"invalid-syntax", "io-error", "E999", "E902"}
_NOT_FINDINGS = {"pass", "notApplicable", "informational"}
_BYTE_COLUMN_TOOLS = ("bandit", "semgrep", "opengrep")
_SERIOUS_WARNING = re.compile(r"(?i)syntax|pars(e|ing)|time(d )?out|out of memory")


class Result(NamedTuple):
    uri: str
    finding: Finding
    region: dict[str, Any]
    column_encoding: str


class Problem(NamedTuple):
    """The tool could not do its work on the files in `place`, or named in `message`."""

    place: str
    message: str
    spoils_all: bool
    """Whether, if it names no file, no answer can be trusted."""


class Listing(NamedTuple):
    """The files that a run names as scanned. Some tools name only those that they have something to say about."""

    files: set[str]
    is_whole: bool
    clean: set[str]
    """Those that it has nothing to say about. A case among them shows that it names all."""


class Log(NamedTuple):
    results: list[Result]
    problems: list[Problem]
    listings: list[Listing]
    versions: dict[str, str]
    """By the name of the tool."""
    rules: dict[str, list[str]]
    """Each declared rule's id, with its CWE tags."""


def findings_of_one_file(output: bytes, content: bytes, exit_code: int) -> list[Finding]:
    log = read_log(output, exit_code)
    if log.problems and (problem := next((each for each in log.problems if each.spoils_all or each.place), None)):
        raise CaseError(unread(problem))
    text = Text(content)
    return [text.located(result) for result in log.results]


def failure_notice(output: bytes) -> str:
    """What the log of a failed scan gives as the cause, to follow our own words."""
    try:
        problems = read_log(output, 0).problems
    except CaseError:
        return ""
    return f": {' '.join(problems[0].message.split())[:500]}" if problems else ""


def unread(problem: Problem) -> str:
    return f"the scanner could not do its work: {' '.join(problem.message.split())[:500]}"


def read_log(output: bytes, exit_code: int) -> Log:
    # bandit prints a progress line before the JSON.
    start = _START.search(output)
    try:
        document = msgspec.json.decode(output[start.end() - 1 :] if start else b"")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        shown = brief(output[:200].decode(errors="replace"))
        raise CaseError(f"the output is not SARIF (exit code {exit_code}): {shown}") from None
    log = Log([], [], [], {}, {})
    try:
        if not document["runs"]:
            raise CaseError("the SARIF holds no run")
        for run in document["runs"]:
            _Run(run).add_to(log)
        # A suppressed result explains the code too.
        if exit_code == 1 and not any(
            _is_finding(each) for run in document["runs"] for each in run.get("results") or ()
        ):
            log.problems.append(Problem("", "it exited with code 1, but reported no result", True))
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise CaseError(f"the SARIF is malformed: {type(error).__name__} {error}") from None
    return log


def _is_finding(result: dict[str, Any]) -> bool:
    return result.get("kind") not in _NOT_FINDINGS and result.get("baselineState") != "absent"


def _weaknesses(*owners: dict[str, Any]) -> list[str]:
    tags = [tag for owner in owners for tag in owner.get("properties", {}).get("tags") or ()]
    return list(dict.fromkeys(f"CWE-{number[1]}" for tag in tags if (number := _CWE.search(tag))))


class _Run:
    def __init__(self, run: dict[str, Any]) -> None:
        self.run = run
        tool = run.get("tool", {})
        self.driver = tool.get("driver", {})
        self.extensions = tool.get("extensions", [])
        self.rules = {
            rule.get("id"): rule for part in [*self.extensions, self.driver] for rule in part.get("rules", [])
        }
        if self.driver.get("name", "").lower().startswith(_BYTE_COLUMN_TOOLS):
            self.column_encoding = "utf-8"
        else:
            self.column_encoding = "utf-16-le" if run.get("columnKind") == "utf16CodeUnits" else "utf-32-le"

    def add_to(self, log: Log) -> None:
        log.problems.extend(self.problems())
        log.listings.append(self.listing())
        log.rules.update({str(name): _weaknesses(rule) for name, rule in self.rules.items() if name})
        if name := self.driver.get("name"):
            log.versions[name] = str(self.driver.get("semanticVersion") or self.driver.get("version") or "(no version)")
        if self.run.get("results") is None:
            log.problems.append(Problem("", "it gave no list of results", True))
        for result in filter(_is_finding, self.run.get("results") or ()):
            location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
            finding, uri = self.finding(result, location.get("region", {})), self.uri(location)
            if finding.label in _UNPARSED_RULES or (not finding.label and "SyntaxError" in (finding.message or "")):
                log.problems.append(Problem(uri, f"line {finding.line} cannot be parsed: {finding.message}", True))
            elif not any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or ()):
                log.results.append(Result(uri, finding, location.get("region", {}), self.column_encoding))

    def listing(self) -> Listing:
        if "_totals" in (measured := self.run.get("properties", {}).get("metrics", ())):
            return Listing(set(measured), True, set())
        artifacts = self.run.get("artifacts") or ()
        targets = [each for each in artifacts if "analysisTarget" in each.get("roles", ())]
        files = {self.uri({"artifactLocation": each.get("location", {})}) for each in targets or artifacts}
        spoken_of = {problem.place for problem in self.problems()} | {
            self.uri(location.get("physicalLocation", {}))
            for result in (self.run.get("results") or () if files else ())
            for location in result.get("locations") or ()
        }
        return Listing(files, bool(targets) or (bool(files) and self.driver.get("name") == "ESLint"), files - spoken_of)

    def problems(self) -> Iterator[Problem]:
        if list(self.run.get("properties", {}).get("metrics", ())) == ["_totals"] and not self.run.get("results"):
            yield Problem("", "it scanned no file. It may need -r, or another 'suffix'", True)
        for invocation in self.run.get("invocations") or ():
            notices = [
                notice
                for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
                for notice in invocation.get(kind) or ()
                if notice.get("level", "warning") in ("warning", "error")
            ]
            for notice in notices:
                message = notice.get("message", {}).get("text", "")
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
            return {**self.rules.get(name, {}), "id": name}
        extension = reference.get("toolComponent", {}).get("index")
        return dict((self.driver if extension is None else self.extensions[extension])["rules"][index])

    def finding(self, result: dict[str, Any], region: dict[str, Any]) -> Finding:
        rule = self.rule(result)
        fields = {
            "label": rule.get("id") or None,
            "line": region.get("startLine"),
            "level": result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning"),
            "message": result.get("message", {}).get("text"),
            "cwe": _weaknesses(rule, result) or None,
        }
        return msgspec.convert(fields, Finding)


class Text:
    """A scanned file, for turning a region's lines and columns into character offsets."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    @cached_property
    def lines(self) -> list[str]:
        return [line.decode() for line in self.content.splitlines(keepends=True)]

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def offset(self, line: int, column: int | None, encoding: str) -> int:
        text = self.lines[line - 1]
        if column is None:
            return self.starts[line - 1] + len(text.rstrip("\r\n"))
        before = text.encode(encoding)[: max(0, column - 1) * len(" ".encode(encoding))]
        return self.starts[line - 1] + len(before.decode(encoding, errors="ignore"))

    def located(self, result: Result) -> Finding:
        region, line = result.region, result.finding.line
        try:
            if region.get("charOffset", -1) >= 0:
                start = int(region["charOffset"])
                end = start + int(region.get("charLength", 0))
                line = line or self.content.decode().count("\n", 0, start) + 1
            elif line:
                start = self.offset(line, region.get("startColumn", 1), result.column_encoding)
                end = self.offset(region.get("endLine", line), region.get("endColumn"), result.column_encoding)
            else:
                return result.finding
        except (IndexError, TypeError, ValueError):
            # A region outside the file, or in one that is not UTF-8, still has its line;
            # a span match will say that it lacks offsets.
            return result.finding
        return msgspec.structs.replace(result.finding, line=line, start=start, end=max(start, end))
