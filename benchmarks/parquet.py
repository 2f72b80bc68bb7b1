"""The same cases as Parquet and as JSONL, each through a whole run."""

import argparse
import json
import multiprocessing
import tempfile
from pathlib import Path

from timing import EVALGATE, race
from workloads import write_project


def write_both(folder: Path, kind: str, size: int) -> None:
    import pyarrow.json
    import pyarrow.parquet

    write_project(folder, kind, size)
    pyarrow.parquet.write_table(pyarrow.json.read_json(folder / "cases.jsonl"), folder / "cases.parquet")
    spec = json.loads((folder / "gates.yaml").read_text())
    (folder / "parquet.yaml").write_text(json.dumps(spec | {"corpus": "cases.parquet"}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", default=["flags", "labels", "spans", "classes"])
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| corpus | Parquet | CPU | memory | JSONL | CPU | memory | time ratio | CPU ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for kind in arguments.kinds:
        with tempfile.TemporaryDirectory() as folder:
            # A child starts with its parent's peak memory, so this process must stay small.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write_both, (Path(folder), kind, arguments.size))
            contenders = {name: [*EVALGATE, "run", f"{name}.yaml"] for name in ("parquet", "gates")}
            parquet, jsonl = race(contenders, Path(folder), arguments.rounds).values()
        cells = [f"{run.seconds:.1f} s | {run.cpu_seconds:.1f} s | {run.megabytes:.0f} MB" for run in (parquet, jsonl)]
        ratios = f"{parquet.seconds / jsonl.seconds:.2f} | {parquet.cpu_seconds / jsonl.cpu_seconds:.2f}"
        print(f"| {kind} | {' | '.join(cells)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
