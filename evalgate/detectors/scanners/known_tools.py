"""The table of how known scanners depart from SARIF, or use what it leaves open."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

_ANY_BREAK = re.compile(r"\r\n?|\n")
_LINE_FEED = re.compile(r"\n")
_JAVASCRIPT_BREAK = re.compile(r"\r\n?|[\n\u2028\u2029]")

# These two hold for any tool, since one may pass on another's results under its own name.
UNPARSED_RULES = {"invalid-syntax", "io-error", "E999", "E902", "DL1000"}
"""The rules by which ruff, flake8 and hadolint report a file that they could not read."""
METRICS_TOTAL = "_totals"
"""The one key of bandit's `metrics` that is no scanned file."""


class Tool(NamedTuple):
    """How a tool writes SARIF. The defaults are the standard's."""

    name: str = ""
    encoding: str = "utf-32-le"
    """The encoding whose code units its columns count."""
    line_break: re.Pattern[str] = _ANY_BREAK
    counts_bom: bool = False
    has_inclusive_end: bool = False
    """Whether its end column is inclusive, and after line 1 it counts the line feed before the line as a column."""
    marks_whole_lines: bool = False
    """Whether a start and an end column of 1 stand for whole lines."""
    shortens_python_nodes: bool = False
    """Whether the columns are a node's, but the lines only the first two of that node, or of a string's parent."""
    lists_every_file: bool = False
    """Whether `artifacts` names all scanned files, even without the role `analysisTarget`."""
    exits_1_for_notices: bool = False
    """Whether an error that it gives as a notice on a file explains exit code 1."""
    harmless_notice: re.Pattern[str] | None = None
    """Matches its remarks on a file that it did check."""
    failure_result: re.Pattern[str] | None = None
    """Matches the message of a result which says that it could not check the file."""
    lists_only_mentioned: bool = False
    """Whether `artifacts` leaves out the files that it has nothing to say about."""
    fatal_rule: str | None = None
    """The rule by which it reports a file that does not compile. It then drops the results of all other files."""
    doubtful_rules: tuple[str, ...] = ()
    """Its rules for a file that it could not read, which count as findings unless `error_labels` has them."""
    failure_log: re.Pattern[str] | None = None
    """Matches a line of its stderr which says that it could not parse the `file`."""
    hides_log: re.Pattern[str] | None = None
    """Matches a command that needs those lines, and turns them off."""
    json_key: str | None = None
    """A key that only its own JSON findings have."""


_KNOWN_TOOLS = (
    Tool("bandit", "utf-8", shortens_python_nodes=True),
    Tool("codeql", lists_only_mentioned=True),
    Tool(
        "eslint",
        "utf-16-le",
        _JAVASCRIPT_BREAK,
        lists_every_file=True,
        exits_1_for_notices=True,
        harmless_notice=re.compile(
            r"Unused (eslint-\w+ directive|inline config)|'.*' has no effect because", re.DOTALL
        ),
        failure_result=re.compile(r"Definition for rule '.*' (was )?not found"),
    ),
    Tool("flake8"),
    Tool("gitleaks", "utf-8", _LINE_FEED, counts_bom=True, has_inclusive_end=True),
    Tool("golangci-lint", fatal_rule="typecheck", json_key="FromLinter"),
    Tool("hadolint"),
    Tool("opengrep", "utf-8", _LINE_FEED, counts_bom=True),
    Tool(
        "pylint",
        doubtful_rules=("syntax-error", "fatal", "astroid-error", "parse-error", "E0001", "F0001", "F0002", "F0010"),
        json_key="message-id",
    ),
    Tool("ruff"),
    Tool("semgrep", "utf-8", _LINE_FEED, counts_bom=True),
    Tool(
        "trivy",
        "utf-8",
        _LINE_FEED,
        marks_whole_lines=True,
        failure_log=re.compile(r'\] (?:Error parsing|Failed to parse) file\s.{0,500}?file_path="(?P<file>[^"\n]*)"'),
        hides_log=re.compile(r"^(?=.*[ =,](?:mis)?config\b).* (?:-q|--quiet|2> ?/dev/null)(?:=true|[ ;]|$)"),
    ),
)


def tool_named(name: str, column_kind: str | None) -> Tool:
    """Returns the known tool whose name starts this one, or else a standard tool with the run's `columnKind`."""
    declared = Tool(encoding="utf-16-le") if column_kind == "utf16CodeUnits" else Tool()
    tool = next((known for known in _KNOWN_TOOLS if name.lower().startswith(known.name)), declared)
    return tool._replace(encoding=declared.encoding) if tool.encoding == Tool().encoding else tool


def tool_run_by(argv: Sequence[str], finding_keys: Container[str]) -> Tool | None:
    """Returns the known tool that a command names, or whose own key a JSON finding has, or None."""
    programs = {word.rpartition("/")[2] for word in words_of(argv)}
    by_key = (known for known in _KNOWN_TOOLS if known.json_key and known.json_key in finding_keys)
    return next(by_key, None) or next((known for known in _KNOWN_TOOLS if known.name in programs), None)


def words_of(argv: Sequence[str]) -> list[str]:
    """Returns the words of a command, including those of a script that it gives to a shell."""
    return " ".join(argv).split()
