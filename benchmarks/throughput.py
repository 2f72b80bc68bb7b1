"""A trivial Python detector, isolated, scored with intervals and saved, against a bare loop and pydantic-evals."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import EVALGATE, HERE, Timing, race
from workloads import write_project


def measure(kind: str, size: int, contenders: dict[str, list[str]], rounds: int) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), kind, size)
        return race(contenders, Path(folder), rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has pydantic-evals")
    parser.add_argument("--kinds", nargs="+", default=["flags", "labels", "spans", "classes"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print("| corpus | cases | evalgate | memory | bare loop | times the loop | pydantic-evals | times as fast |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for kind in arguments.kinds:
        for size in arguments.sizes:
            contenders = {"ours": [*EVALGATE, "run"], "bare": [sys.executable, str(HERE / "bare_loop.py"), kind]}
            if arguments.peer and (size <= 100 or (size <= 100_000 and kind == arguments.kinds[0])):
                contenders["peer"] = [arguments.peer, str(HERE / "peer.py"), kind]
            times = measure(kind, size, contenders, arguments.rounds if size <= 100_000 else 1)
            ours, bare, peer = times["ours"], times["bare"], times.get("peer")
            against_peer = f"{peer.seconds:.2f} s | {peer.seconds / ours.seconds:.1f}" if peer else " | "
            print(
                f"| {kind} | {size:,} | {ours.seconds:.2f} s | {ours.megabytes:.0f} MB | {bare.seconds:.2f} s "
                f"| {ours.seconds / bare.seconds:.1f} | {against_peer} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
