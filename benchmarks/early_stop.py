"""How many cases `--stop-on-red` asks of a detector with recall 50%, against a gate of 85%."""

import json
import random
import tempfile
from pathlib import Path

import evalgate

CASES = 3000
DETECTOR = "import time\ndef detect(text):\n    time.sleep(0.01)\n    return text.endswith('seen')\n"


def main() -> None:
    draw = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kinds = [draw.choice(["seen", "missed", "clean", "clean"]) for _ in range(CASES)]
        rows = [{"input": f"{number} {kind}", "expected": kind != "clean"} for number, kind in enumerate(kinds)]
        (folder / "cases.json").write_text(json.dumps(rows))
        (folder / "half.py").write_text(DETECTOR)
        spec = {"corpus": "cases.json", "detector": {"python": "half:detect"}, "gates": {"recall": {"min": "85%"}}}
        (folder / "gates.yaml").write_text(json.dumps(spec))
        for title in ("the first time", "again, with those failures first"):
            asked = evalgate.run(folder / "gates.yaml", stop_on_red=True).report.counts.cases
            print(f"{title}: {asked:,} of {CASES:,} cases ({asked / CASES:.0%})")


if __name__ == "__main__":
    main()
