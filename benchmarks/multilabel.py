"""Time, memory and saved size of a multi-label model that gives a row of scores. The seeded data has 30 labels."""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np
from timing import EVALGATE, run_once

LABELS = [f"label_{number}" for number in range(30)]
SHARES = np.linspace(0.005, 0.1, len(LABELS))
MODEL = """
import numpy as np

def predict_proba(inputs):
    # An input is a case's number and its labels as bits, to which the model adds noise.
    numbers, bits = np.array([text.split() for text in inputs], np.int64).T
    truth = bits[:, None] >> np.arange(30) & 1
    noise = np.random.default_rng(numbers[0]).normal(size=truth.shape)
    return 1 / (1 + np.exp(2.5 - 4 * truth - noise))
"""


def write_project(folder: Path, count: int) -> None:
    draw = np.random.default_rng(1)
    with (folder / "test.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", *LABELS])
        for start in range(0, count, 10_000):
            truth = (draw.random((min(10_000, count - start), len(LABELS))) < SHARES).astype(np.int64)
            rows = zip((truth @ (1 << np.arange(len(LABELS)))).tolist(), truth.tolist(), strict=True)
            writer.writerows([f"{number} {bits}", *row] for number, (bits, row) in enumerate(rows, start))
    spec = {
        "task": "multilabel",
        "corpus": {"path": "test.csv", "fields": {"input": "text", "expected": LABELS}},
        "detector": {"python": "model:predict_proba", "batch": 1000},
        "gates": {"f1": {"min": "60%"}, "average_precision": {"min": "40%", "each": "label"}},
    }
    (folder / "model.py").write_text(MODEL)
    (folder / "gates.yaml").write_text(json.dumps(spec))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    count = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, count)
        timing = run_once([*EVALGATE, "run", "gates.yaml", "--output", "out"], folder)
        saved = sum(path.stat().st_size for path in (folder / "out").rglob("*") if path.is_file())
    print("| cases | time | CPU | memory | saved |\n|--:|--:|--:|--:|--:|")
    print(
        f"| {count:,} | {timing.seconds:.1f} s | {timing.cpu_seconds:.1f} s | {timing.megabytes:.0f} MB "
        f"| {saved / 1e6:.0f} MB |"
    )


if __name__ == "__main__":
    main()
