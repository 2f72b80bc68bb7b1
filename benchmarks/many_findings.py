"""Measures a diff of many findings: 1,000,000 a side must fit in 1 GB, and cost at most twelve times a tenth as many.

Run it as `python benchmarks/many_findings.py`. Each file has 100 findings, of which the change moves one in ten.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import EVALGATE, Timing, run_once

SIZES = (100_000, 1_000_000)
MOST_MEGABYTES, MOST_GROWTH = 1000, 12
PER_FILE = 100
DETECTOR = """
def detect(text, shift):
    lines = range(1, text.count("\\n") + 1)
    return [{"label": f"rule{(line + shift * (line % 10 == 0)) % 40}", "line": line} for line in lines]
"""


def measure(findings: int, folder: Path) -> dict[str, Timing]:
    (folder / "detector.py").write_text(DETECTOR)
    with (folder / "cases.jsonl").open("w") as file:
        for case in range(findings // PER_FILE):
            text = "".join(f"value_{line} = call({case})\n" for line in range(PER_FILE))
            file.write(json.dumps({"id": f"file{case}.py", "input": text}) + "\n")

    def run(name: str, shift: int, gates: dict[str, object], *flags: str) -> Timing:
        detector = {"python": "detector:detect", "options": {"shift": shift}}
        spec = {"corpus": {"path": "cases.jsonl", "unlabelled": True}, "detector": detector, "gates": gates}
        (folder / "gates.yaml").write_text(json.dumps(spec))
        return run_once([*EVALGATE, "run", "--output", name, *flags], folder)

    timings = {
        "run": run("before", 0, {"errors": {"max": 0}}),
        "run --baseline": run(
            "after", 1, {"added_findings": {"max": findings, "each": "label"}}, "--baseline", "before"
        ),
        "compare": run_once([*EVALGATE, "compare", "before", "after"], folder),
    }
    changes = json.loads((folder / "after" / "report.json").read_text())["finding_changes"]
    counts = [changes[key] for key in ("before", "after", "added_count", "removed_count")]
    if counts != [findings, findings, findings // 10, findings // 10]:
        raise SystemExit(f"The diff is wrong: {counts}")
    return timings


def main() -> int:
    results = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(size, Path(folder)))
    few, many = results
    growth = {name: many[name].cpu_seconds / few[name].cpu_seconds for name in many}
    for name in many:
        print(
            f"{name:15} {few[name].cpu_seconds:5.1f} s -> {many[name].cpu_seconds:5.1f} s of CPU "
            f"({growth[name]:.1f} times), {many[name].megabytes:.0f} MB"
        )
    return int(max(growth.values()) > MOST_GROWTH or any(each.megabytes > MOST_MEGABYTES for each in many.values()))


if __name__ == "__main__":
    sys.exit(main())
