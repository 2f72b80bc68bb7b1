"""How the cost of a scan grows with the number of files. Ten times the files may cost twelve times as much."""

import json
import sys
import tempfile
from pathlib import Path

from timing import EVALGATE, Timing, race

SMALL, LARGE, ALLOWED = 2000, 20_000, 12
SCANNER = """\
import json, pathlib, sys
files = [file for file in pathlib.Path(sys.argv[1]).rglob("*.py") if "eval" in file.read_text()]
places = [{"artifactLocation": {"uri": str(file)}, "region": {"startLine": 2}} for file in files]
results = [{"ruleId": "no-eval", "locations": [{"physicalLocation": place}]} for place in places]
print(json.dumps({"runs": [{"results": results}]}))
"""
DETECTORS = {"scanner": [sys.executable, "scan.py", "{dir}"], "sarif": "saved.sarif"}


def measure(count: int) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as name:
        folder, results = Path(name), []
        for number in range(count):
            path = Path("cases", f"part{number % 100}", f"case{number}.py")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            comment, call = ("ruleid", "eval") if number % 2 else ("ok", "print")
            (folder / path).write_text(f"# {comment}: no-eval\n{call}(x{number})\n")
            if number % 2:
                place = {"artifactLocation": {"uri": f"/ci/{path}"}, "region": {"startLine": 2}}
                results.append({"ruleId": "no-eval", "locations": [{"physicalLocation": place}]})
        (folder / "scan.py").write_text(SCANNER)
        (folder / "saved.sarif").write_text(json.dumps({"runs": [{"results": results}]}))
        for kind, target in DETECTORS.items():
            gates = {"recall": {"min": "100%"}, "precision": {"min": "100%"}}
            spec = {"corpus": {"path": "cases", "layout": "files"}, "detector": {kind: target}, "gates": gates}
            (folder / f"{kind}.yaml").write_text(json.dumps(spec))
        return race({kind: [*EVALGATE, "run", f"{kind}.yaml"] for kind in DETECTORS}, folder, rounds=1)


if __name__ == "__main__":
    small, large = measure(SMALL), measure(LARGE)
    growth = {kind: large[kind].seconds / small[kind].seconds for kind in DETECTORS}
    for kind, times in growth.items():
        print(
            f"{kind}: {SMALL:,} files in {small[kind].seconds:.1f} s, {LARGE:,} in {large[kind].seconds:.1f} s: "
            f"{times:.1f} times as long ({large[kind].cpu_seconds / small[kind].cpu_seconds:.1f} in processor time)"
        )
    sys.exit(max(growth.values()) > ALLOWED)
