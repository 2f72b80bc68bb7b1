"""Reads SARIF as real tools write it.

The CWE tags of a SARIF rule or result, wherever its tool puts them.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from evalgate.detectors.contract import CaseError
from evalgate.detectors.scanners.sarif_offsets import Result, Text, counting_of
from evalgate.model.findings import Finding
from evalgate.support.errors import brief

_TAG = re.compile(r"(?i)(?:^|/)cwe[-_/: ]?0*(\d+)")
_NAME_OR_NUMBER = re.compile(r"(?i)(?:^|,)\s*(?:cwe[-_/: ]?)?0*(\d+)(?=$|[\s:,])")


def weaknesses(owner: dict[str, Any], taxonomies: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(f"CWE-{number}" for number in _numbers(owner, taxonomies)))


def _numbers(owner: dict[str, Any], taxonomies: list[dict[str, Any]]) -> Iterator[str]:
    properties = owner.get("properties") or {}
    for tag in _listed(properties.get("tags")):
        yield from _TAG.findall(str(tag))[:1]
    for name in _listed(properties.get("cwe") or properties.get("CWE")):
        yield from _NAME_OR_NUMBER.findall(str(name))
    related = [each["target"] for each in owner.get("relationships") or () if "disjoint" not in each.get("kinds", ())]
    for reference in [*related, *(owner.get("taxa") or ())]:
        component = reference.get("toolComponent") or {}
        taxonomy = _referred_to(component, taxonomies, "name")
        name = str(reference.get("id") or _referred_to(reference, taxonomy.get("taxa") or [], "id").get("id", ""))
        # A bare number may be another taxonomy's, such as OWASP's.
        is_cwe = str(taxonomy.get("name") or component.get("name")).upper().startswith("CWE")
        yield from (_NAME_OR_NUMBER if is_cwe else _TAG).findall(name)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _referred_to(reference: dict[str, Any], among: list[dict[str, Any]], name_key: str) -> dict[str, Any]:
    for key in ("guid", name_key):
        if key in reference and (found := next((each for each in among if each.get(key) == reference[key]), None)):
            return found
    index = reference.get("index", -1)
    return among[index] if name_key not in reference and 0 <= index < len(among) else {}


__all__ = [
    "Log",
    "Problem",
    "Result",
    "ScannedFiles",
    "Text",
    "failure_notice",
    "findings_of_one_file",
    "read_log",
    "unread",
]

_START = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\{", re.MULTILINE)
_UNPARSED_RULES = {"invalid-syntax", "io-error", "E999", "E902"}
_NOT_FINDINGS = {"pass", "notApplicable", "informational"}
_SERIOUS_WARNING = re.compile(r"(?i)syntax|pars(e|ing)|time(d )?out|out of memory")
# ESLint's remarks on the comments of a file that it did check.
_ESLINT_REMARK = re.compile(r"Unused (eslint-\w+ directive|inline config)|'.*' has no effect because", re.DOTALL)
_ESLINT_UNKNOWN_RULE = re.compile(r"Definition for rule '.*' (was )?not found")


class Problem(NamedTuple):
    """The tool could not do its work on the files in `place`, or named in `message`."""

    place: str
    message: str
    spoils_all: bool
    """Whether, if it names no file, no answer can be trusted."""


class ScannedFiles(NamedTuple):
    """The files that a run names as scanned. Some tools name only those that they have something to say about."""

    files: set[str]
    is_whole: bool
    clean: set[str]
    """Those that it has nothing to say about. A case among them shows that it names all."""


class Log(NamedTuple):
    results: list[Result]
    problems: list[Problem]
    listings: list[ScannedFiles]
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
    document = _document(output, exit_code)
    log = Log([], [], [], {}, {})
    try:
        if not document["runs"]:
            raise CaseError("the SARIF holds no run")
        runs = [_Run(run) for run in document["runs"]]
        for run in runs:
            run.add_to(log)
        if exit_code == 1 and not any(run.explains_exit_1() for run in runs):
            log.problems.append(Problem("", "it exited with code 1, but reported no result", True))
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise CaseError("the SARIF is malformed", f"{type(error).__name__} {error}") from None
    return log


def _document(output: bytes, exit_code: int) -> Any:
    if output.startswith((b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")):
        raise CaseError("the SARIF is in UTF-16, as Windows PowerShell's > writes it. Save it as UTF-8")
    # bandit prints a progress line before the JSON.
    start = _START.search(output)
    try:
        return msgspec.json.decode(output[start.end() - 1 :].decode() if start else "")
    except UnicodeDecodeError:
        raise CaseError("the SARIF is not UTF-8 text. Save it as UTF-8") from None
    except (msgspec.DecodeError, RecursionError):
        shown = brief(output[:200].decode(errors="replace"))
        raise CaseError(f"the output is not SARIF (exit code {exit_code})", shown) from None


def _notices(invocation: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        notice
        for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
        for notice in invocation.get(kind) or ()
        if notice.get("level", "warning") in ("warning", "error")
    ]


def _is_finding(result: dict[str, Any]) -> bool:
    return result.get("kind") not in _NOT_FINDINGS and result.get("baselineState") != "absent"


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
        self.counting = counting_of(self.driver.get("name", ""), run.get("columnKind"))
        self.is_eslint = self.counting.tool == "eslint"

    def explains_exit_1(self) -> bool:
        """A result does, even a suppressed one. ESLint also counts the errors that it gives as notices on a file."""
        notices = [notice for each in self.run.get("invocations") or () for notice in _notices(each)]
        if self.is_eslint and any(notice.get("level") == "error" and notice.get("locations") for notice in notices):
            return True
        return any(map(_is_finding, self.run.get("results") or ()))

    def add_to(self, log: Log) -> None:
        log.problems.extend(self.problems())
        log.listings.append(self.listing())
        for rule, tags in self.rule_tags.items():
            log.rules[str(rule)] = list(dict.fromkeys([*log.rules.get(rule, ()), *tags]))
        if name := self.driver.get("name"):
            log.versions[name] = str(self.driver.get("semanticVersion") or self.driver.get("version") or "(no version)")
        if self.run.get("results") is None:
            log.problems.append(Problem("", "it gave no list of results", True))
        for result in filter(_is_finding, self.run.get("results") or ()):
            location = (result.get("locations") or [{}])[0].get("physicalLocation", {})
            finding, uri = self.finding(result, location.get("region", {})), self.uri(location)
            if finding.label in _UNPARSED_RULES or (not finding.label and "SyntaxError" in (finding.message or "")):
                log.problems.append(Problem(uri, f"line {finding.line} cannot be parsed: {finding.message}", True))
            elif self.is_eslint and _ESLINT_UNKNOWN_RULE.match(finding.message or ""):
                log.problems.append(Problem(uri, f"line {finding.line}: {finding.message}", True))
            elif not any(each.get("status", "accepted") == "accepted" for each in result.get("suppressions") or ()):
                log.results.append(Result(uri, finding, location.get("region", {}), self.counting))

    def listing(self) -> ScannedFiles:
        if "_totals" in (measured := self.run.get("properties", {}).get("metrics", ())):
            return ScannedFiles(set(measured), True, set())
        artifacts = self.run.get("artifacts") or ()
        targets = [each for each in artifacts if "analysisTarget" in each.get("roles", ())]
        files = {self.uri({"artifactLocation": each.get("location", {})}) for each in targets or artifacts}
        spoken_of = {problem.place for problem in self.problems()} | {
            self.uri(location.get("physicalLocation", {}))
            for result in (self.run.get("results") or () if files else ())
            for location in result.get("locations") or ()
        }
        return ScannedFiles(files, bool(targets) or (bool(files) and self.is_eslint), files - spoken_of)

    def problems(self) -> Iterator[Problem]:
        if list(self.run.get("properties", {}).get("metrics", ())) == ["_totals"] and not self.run.get("results"):
            yield Problem("", "it scanned no file. It may need -r, or a 'suffix' that it knows, such as .py", True)
        for invocation in self.run.get("invocations") or ():
            notices = _notices(invocation)
            for notice in notices:
                message = notice.get("message", {}).get("text", "")
                if self.is_eslint and _ESLINT_REMARK.match(message):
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
            return {**self.rules.get(name, {}), "id": name}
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
            "cwe": list(dict.fromkeys(tags)) or None,
        }
        return msgspec.convert(fields, Finding)
