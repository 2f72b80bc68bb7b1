"""Plants one small fault at a time in the code that decides a verdict, and lists those that no test notices.

The faults are mutmut's. Its own runner leaves out module-level code and properties, which is where metrics are
defined, so this one loads each changed module into one pytest process. No source file is written.
"""

import argparse
import gc
import importlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple, cast

import pytest
from _pytest.runner import runtestprotocol

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("gates", "metrics", "scoring")
"""Mutated whole, with their sub-packages."""
OTHER_MODULES = ("judging/baseline_scores.py", "judging/threshold_prefilter.py")
RELOADED = tuple(
    f"evalgate.{name}." for name in (*PACKAGES, "spec", "judging", "reports", "running", "runs", "commands")
)
SAME_AS_ANOTHER = ("string.lower", "string.upper")
MOST_BYTES = 4 * 2**30
Lines = set[tuple[str, int]]


class Mutant(NamedTuple):
    name: str
    path: Path
    lines: Lines
    """Those of its statement."""
    source: str
    change: str


def sources() -> list[Path]:
    """Returns the files to mutate. It stops if a package or a module has moved, which would else be skipped."""
    paths = [ROOT / "evalgate" / name for name in (*PACKAGES, *OTHER_MODULES)]
    if missing := [str(path) for path in paths if not path.exists()]:
        sys.exit(f"Not found: {', '.join(missing)}. Correct PACKAGES or OTHER_MODULES in {__file__}.")
    return [file for path in paths for file in (sorted(path.rglob("[a-z]*.py")) if path.is_dir() else [path])]


def module_of(path: Path) -> str:
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def mutants_of(path: Path) -> Iterator[Mutant]:
    """Yields each distinct change that mutmut's operators make to a file."""
    cst = importlib.import_module("libcst")
    operators = importlib.import_module("mutmut.mutation.mutators").mutation_operators
    text = path.read_text()
    tree, starts = cst.MetadataWrapper(cst.parse_module(text)), [0, *accumulate(map(len, text.splitlines(True)))]
    places = tree.resolve(cst.metadata.WhitespaceInclusivePositionProvider)
    statements = tree.resolve(cst.metadata.PositionProvider)
    seen = set()

    def walk(node: Any, statement: Lines) -> Iterator[Mutant]:
        if isinstance(node, cst.Annotation):
            return
        if isinstance(node, cst.BaseStatement):
            statement = {(str(path), at) for at in range(statements[node].start.line, statements[node].end.line + 1)}
        for kind, operator_name, operator in operators:
            if isinstance(node, kind) and operator_name not in SAME_AS_ANOTHER and node in places:
                start, end = (starts[at.line - 1] + at.column for at in (places[node].start, places[node].end))
                for number, changed in enumerate(operator(node)):
                    source = text[:start] + tree.module.code_for_node(changed) + text[end:]
                    if source not in seen:
                        seen.add(source)
                        name = f"{path.relative_to(ROOT / 'evalgate')}:{places[node].start.line}:{start}-{end}"
                        yield Mutant(f"{name}:{operator_name}{number}", path, statement, source, _change(text, source))
        for child in node.children:
            yield from walk(child, statement)

    return walk(tree.module, set())


def _change(text: str, source: str) -> str:
    start = len(os.path.commonprefix([text, source]))  # noqa: RUF071
    same_end = len(os.path.commonprefix([text[start:][::-1], source[start:][::-1]]))  # noqa: RUF071
    end = len(text) - same_end
    before, after = text[max(0, start - 24) : start].rpartition("\n")[2], text[end : end + 12].partition("\n")[0]
    return " ".join(f"{before}[{text[start:end]} => {source[start : len(source) - same_end]}]{after}".split())


def lines_changed_since(commit: str) -> set[str]:
    """Returns each line that is new or changed, as mutants' names begin: `scoring/sample.py:12`."""
    command = ["git", "diff", "--find-renames", "--unified=0", "--no-prefix", "--relative", commit]
    diff = subprocess.run(command, cwd=ROOT / "evalgate", capture_output=True, text=True, check=True).stdout
    changed, file = set(), ""
    for name, first, count in re.findall(r"^\+\+\+ (\S+)|^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.MULTILINE):
        if name:
            file = name
        else:
            changed |= {f"{file}:{int(first) + offset}" for offset in range(int(count or 1))}
    return changed


@cache
def code_of(name: str) -> CodeType:
    module: Any = sys.modules[name]
    return compile(Path(module.__file__).read_text(), module.__file__, "exec")


def trace_into(lines: Lines) -> None:
    """Starts to note each line that runs in a mutated file."""
    folders = tuple(str(ROOT / "evalgate" / name) for name in (*PACKAGES, *OTHER_MODULES))

    def on_line(frame: FrameType, *_: object) -> Any:
        lines.add((frame.f_code.co_filename, frame.f_lineno))
        return on_line

    sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename.startswith(folders) else None)


class TooSlow(BaseException):
    pass


def too_slow(*_: object) -> None:
    raise TooSlow


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from codes_in(inner)


def forget_cached_results() -> None:
    for name in ("metrics.registry", "scoring.intervals.beta", "scoring.intervals.bootstrap"):
        for value in vars(sys.modules[f"evalgate.{name}"]).values():
            if hasattr(value, "cache_clear"):
                value.cache_clear()


class Hunt:
    """A pytest plugin, which runs the tests once to see what each reaches, and then again for each mutant."""

    def __init__(self, mutants: list[Mutant], options: argparse.Namespace) -> None:
        self.mutants, self.options = mutants, options
        self.reached: dict[pytest.Item, Lines] = {}
        self.seconds: dict[pytest.Item, float] = {}
        self.kills = Counter[tuple[pytest.Item, Path]]()
        self.errors: list[type[BaseException]] | None = None
        self.stale: set[Any] = set()
        self.at_import: Lines = set()
        trace_into(self.at_import)
        for path in sources():
            importlib.import_module(module_of(path))
        sys.settrace(None)

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if self.errors is not None and call.excinfo:
            # Wording the failure would take longer than the test.
            self.errors.append(call.excinfo.type)
            call.excinfo = None

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in session.items:
            forget_cached_results()
            trace_into(self.reached.setdefault(item, set()))
            # With no next item, pytest would tear down the session's fixtures after each test.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=session)
            sys.settrace(None)
        assert not session.testsfailed, "the tests must pass without a mutant"
        self.modules = [name for name in sys.modules if name.startswith(RELOADED)]
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        signal.signal(signal.SIGVTALRM, too_slow)
        for item in session.items:
            started = time.process_time()
            assert not self._first_to_fail([item]), f"{item.nodeid} must pass twice"
            self.seconds[item] = time.process_time() - started + 1e-3
        with self.options.results.open("a") as results:
            for path, mutants in groupby(self.mutants, lambda mutant: mutant.path):
                for mutant, killer in self._hunt_in(path, list(mutants)):
                    print(json.dumps({"name": mutant.name, "change": mutant.change, "by": killer}), file=results)
                    results.flush()
        return True

    def _hunt_in(self, path: Path, mutants: list[Mutant]) -> Iterator[tuple[Mutant, str | None]]:
        """Swapping the code of functions is quick. What ran at import needs the modules to be loaded again."""
        # conftest.py freezes what is imported, and `get_objects` leaves frozen objects out.
        gc.unfreeze()
        live = [each for each in gc.get_objects() if type(each) is FunctionType and each.__name__[0] != "<"]
        originals = {each: each.__code__ for each in live if each.__code__.co_filename == str(path)}
        gc.freeze()
        for_loading = []
        for mutant in mutants:
            codes = {code.co_qualname: code for code in codes_in(compile(mutant.source, path, "exec"))}
            swaps = {function: codes[old.co_qualname] for function, old in originals.items()}
            if mutant.lines & self.at_import or any(
                f.__code__.co_freevars != new.co_freevars for f, new in swaps.items()
            ):
                for_loading.append(mutant)
                continue
            for function, code in swaps.items():
                function.__code__ = code
            yield mutant, self._killer(mutant)
            for function, code in originals.items():
                function.__code__ = code
        for mutant in for_loading:
            try:
                self._load(path, mutant.source)
            except Exception:
                yield mutant, "import"
            else:
                yield mutant, self._killer(mutant)
        self._load(path, path.read_text())
        unchanged = Mutant("", path, self.at_import, "", "")
        assert not (failed := self._killer(unchanged)), f"{failed} must pass once {path.name} is as it was"

    def _load(self, path: Path, source: str) -> None:
        name = module_of(path)
        self.stale = {sys.modules.get("judged"), *(getattr(item, "module", None) for item in self.reached)}
        exec(compile(source, path, "exec"), vars(sys.modules[name]))
        # A module enters this list after all that it imports.
        for later in self.modules[self.modules.index(name) + 1 :]:
            exec(code_of(later), vars(sys.modules[later]))

    def _killer(self, mutant: Mutant) -> str | None:
        """Tries the tests that reach the statement, quick and successful ones first, as far as the time allows."""
        reaching = {item for item, lines in self.reached.items() if not mutant.lines.isdisjoint(lines)}
        tests = [item for item in self.reached if item in reaching or mutant.lines & self.at_import]
        tests.sort(
            key=lambda item: (item not in reaching, self.seconds[item] / (1 + 10 * self.kills[item, mutant.path]))
        )
        spent = zip(tests, accumulate((self.seconds[item] for item in tests), initial=0.0), strict=False)
        if not (killer := self._first_to_fail([item for item, so_far in spent if so_far < self.options.seconds])):
            return None
        self.kills[killer, mutant.path] += 1
        return f"timeout in {killer.nodeid}" if self.errors == [TooSlow] else killer.nodeid

    def _first_to_fail(self, tests: list[pytest.Item]) -> pytest.Item | None:
        forget_cached_results()
        self.errors = []
        for item in tests:
            signal.setitimer(signal.ITIMER_VIRTUAL, 1 + 5 * self.seconds.get(item, 60))
            try:
                for module in (sys.modules.get("judged"), getattr(item, "module", None)):
                    if module and module in self.stale:
                        self.stale.remove(module)
                        exec(code_of(module.__name__), vars(module))
                runtestprotocol(item, log=False, nextitem=cast(pytest.Item, item.session))
            except (Exception, TooSlow) as error:
                self.errors.append(type(error))
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if self.errors:
                return item
        return None


def read_results(path: Path) -> dict[str, dict[str, Any]]:
    rows = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return {row["name"]: row for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("results", type=Path, help="a file to add to; mutants that it lists as killed are skipped")
    parser.add_argument("--files", default="", help="a regular expression that their paths must hold")
    parser.add_argument("--since", metavar="COMMIT", help="only lines that are new or changed since then")
    parser.add_argument("--sample", type=int, help="a seeded sample of so many mutants")
    parser.add_argument("--seconds", type=float, default=60, help="the most time in tests for one mutant")
    options, for_pytest = parser.parse_known_args()
    options.results = options.results.resolve()
    mutants = [mutant for path in sources() if re.search(options.files, str(path)) for mutant in mutants_of(path)]
    if options.since:
        changed = lines_changed_since(options.since)
        mutants = [mutant for mutant in mutants if mutant.name.rsplit(":", 2)[0] in changed]
    if options.sample and options.sample < len(mutants):
        print(f"A sample of {options.sample} out of {len(mutants)} mutants")
        mutants = sorted(random.Random(0).sample(mutants, options.sample), key=lambda mutant: mutant.path)
    known = read_results(options.results)
    left = [mutant for mutant in mutants if not known.get(mutant.name, {}).get("by")]
    print(f"{len(mutants)} mutants, {len(left)} to try", flush=True)
    left_out = [f"-pno:{plugin}" for plugin in ("cacheprovider", "logging", "hypothesispytest", "unraisableexception")]
    if code := pytest.main(["-q", "-s", "-W", "ignore", *left_out, *for_pytest], [Hunt(left, options)]):
        sys.exit(code)
    known = read_results(options.results)
    survivors = [mutant for mutant in mutants if not known[mutant.name]["by"]]
    for mutant in survivors:
        print(mutant.name, mutant.change)
    print(f"{len(mutants) - len(survivors)} of {len(mutants)} mutants killed")


if __name__ == "__main__":
    main()
