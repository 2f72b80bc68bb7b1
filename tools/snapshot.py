"""Records what evalgate prints, so that `diff -r` can show that a refactoring changed nothing.

It writes the help, the schema, and every report format of the examples and of the runs in tests/saved. Times, dates
and the commit are masked. Run it before and after a change, each time into a folder of its own.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FORMATS = ("text", "json", "markdown", "junit", "html", "csv")
SPECS = ("gates.yaml", "examples/*/gates.yaml")
VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d[T -][\d:+Z-]+|\b[\d.,]+ ?(?:ms|us|s)\b|\b[0-9a-f]{7,40}\b"
    r'|"(?:\w+_s|seconds|detector|validator)": [\d.e-]+|time="[\d.e-]+"'
)


def printed(*arguments: str) -> str:
    """Returns the exit code and the output of one evalgate command."""
    done = subprocess.run([sys.executable, "-m", "evalgate", *arguments], cwd=ROOT, capture_output=True, text=True)
    return f"exit {done.returncode}\n{done.stdout}{done.stderr}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the records")
    parser.add_argument("--skip", default="^$", help="a regular expression for the specs to leave out")
    options = parser.parse_args()
    commands = {"help": ["--help"], "schema": ["schema"]}
    for name in re.findall(r"^  ([a-z]+) ", printed("--help").partition("Commands:")[2], re.MULTILINE):
        commands[f"help-{name}"] = [name, "--help"]
    with tempfile.TemporaryDirectory() as scratch:
        runs = {run.name: run for run in (ROOT / "tests/saved").glob("format-*")}
        for spec in (path.relative_to(ROOT) for pattern in SPECS for path in ROOT.glob(pattern)):
            if not re.search(options.skip, str(spec)):
                run = runs[spec.parent.name or "root"] = Path(scratch, spec.parent.name or "root")
                printed("run", str(spec), "--output", str(run))
        for name, run in runs.items():
            commands[f"{name}-verify"] = ["verify", str(run)]
            commands |= {f"{name}-{format}": ["report", str(run), "--format", format] for format in FORMATS}
        options.folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(2) as pool:
            for name, output in zip(commands, pool.map(lambda words: printed(*words), commands.values()), strict=True):
                (options.folder / name).write_text(VOLATILE.sub("~", output.replace(scratch, "RUNS")))


if __name__ == "__main__":
    main()
