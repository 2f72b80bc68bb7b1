"""The default workers against one: on a CPU-bound function, and on a torch model, which has threads of its own."""

import argparse
import json
import tempfile
from pathlib import Path

from throughput import measure
from timing import EVALGATE, HERE, Timing, race

CONTENDERS = {"one": [*EVALGATE, "run", "--workers", "1"], "default": [*EVALGATE, "run"]}
SENTENCE = "On day {}, Maria Lopez of Siemens flew from Lisbon to Nairobi to meet the board of Safaricom."


def busy(cases: int, rounds: int) -> dict[str, Timing]:
    return measure("busy", cases, CONTENDERS, rounds)


def torch(cases: int, rounds: int) -> dict[str, Timing]:
    """bert-base-NER, as in the example."""
    spec = {
        "corpus": "cases.jsonl",
        "detector": {"python": f"{HERE.parent}/examples/named-entities/entities.py:detect"},
        "gates": {"recall": {"min": "90%"}},
    }
    rows = [{"input": SENTENCE.format(number), "expected": ["PER", "ORG", "LOC"]} for number in range(cases)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "gates.yaml").write_text(json.dumps(spec))
        Path(folder, "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return race(CONTENDERS, Path(folder), rounds)


def main() -> None:
    detectors = {"busy": (busy, 3000), "torch": (torch, 300)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=detectors, default=list(detectors))
    parser.add_argument("--cases", type=int)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| detector | cases | one worker | its CPU | the default | its CPU | times as fast |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for kind in arguments.kinds:
        time, usual = detectors[kind]
        cases = arguments.cases or usual
        one, default = time(cases, arguments.rounds).values()
        print(
            f"| {kind} | {cases:,} | {one.seconds:.1f} s | {one.cpu_seconds:.1f} s | {default.seconds:.1f} s "
            f"| {default.cpu_seconds:.1f} s | {one.seconds / default.seconds:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
