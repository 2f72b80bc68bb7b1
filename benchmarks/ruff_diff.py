"""Times a diff of ruff's findings on Python's standard library, against a script that scans twice and subtracts sets.

python benchmarks/ruff_diff.py [--every N] [--rounds N] [--keep DIR]
"""

import argparse
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from timing import EVALGATE, race

MOST_TIMES_AS_LONG = 2
RULES_BEFORE, RULES_AFTER = "E,F,B", "E4,E7,E9,F,B,SIM,UP"
SCAN = "ruff check --isolated --no-cache --exit-zero --output-format sarif --select {rules}"
SPEC = """\
corpus:
  - {{path: code, layout: files, unlabelled: true}}
detector:
  scanner: {scan} {{dir}}
gates:
  errors: {{max: 100}}  # the library's tests hold files that are broken on purpose
"""
SCRIPT = """\
import json, subprocess, sys

def findings(scan):
    log = json.loads(subprocess.run([*scan.split(), "code"], capture_output=True, check=True).stdout)
    places = ((found["ruleId"], found["locations"][0]["physicalLocation"]) for found in log["runs"][0]["results"])
    return {(rule, at["artifactLocation"]["uri"], at["region"]["startLine"]) for rule, at in places}

before, after = map(findings, sys.argv[1:])
print(len(before), "->", len(after), f"({len(after - before)} added, {len(before - after)} removed)")
"""


def make_project(folder: Path, every: int) -> int:
    """Writes a repository whose last commit has the old rules, and returns the number of files to scan."""
    library = Path(sysconfig.get_path("stdlib"))
    files = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts][::every]
    for path in files:
        copy = folder / "code" / path.relative_to(library)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    (folder / "subtract.py").write_text(SCRIPT)
    (folder / ".gitignore").write_text("reports/\n.evalgate/\n")
    (folder / "gates.yaml").write_text(SPEC.format(scan=SCAN.format(rules=RULES_BEFORE)))
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Scan with the old rules"]):
        subprocess.run([*git, *words], cwd=folder, check=True)
    (folder / "gates.yaml").write_text(SPEC.format(scan=SCAN.format(rules=RULES_AFTER)))
    return len(files)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="scan only every Nth file")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="make the project in this new folder, and leave it for a profiler")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = flags.keep or Path(temporary)
        files = make_project(folder, flags.every)
        scans = [SCAN.format(rules=rules) for rules in (RULES_BEFORE, RULES_AFTER)]
        run = [*EVALGATE, "run", "--baseline-ref", "HEAD"]
        timings = race({"script": [sys.executable, "subtract.py", *scans], "evalgate": run}, folder, flags.rounds)
        report = subprocess.run([*EVALGATE, "report", "--format", "json"], cwd=folder, capture_output=True, check=True)
    changes = json.loads(report.stdout)["finding_changes"]
    print(f"{files:,} files, {changes['before']:,} -> {changes['after']:,} findings")
    for name, timing in timings.items():
        print(f"{name:9} {timing.seconds:6.2f} s  {timing.cpu_seconds:6.2f} s of CPU  {timing.megabytes:5.0f} MB")
    ratio = timings["evalgate"].seconds / timings["script"].seconds
    cpu_ratio = timings["evalgate"].cpu_seconds / timings["script"].cpu_seconds
    print(f"evalgate takes {ratio:.2f} times as long, and {cpu_ratio:.2f} times the CPU.")
    return int(ratio > MOST_TIMES_AS_LONG)


if __name__ == "__main__":
    sys.exit(main())
