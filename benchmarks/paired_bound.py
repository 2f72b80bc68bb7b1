"""How often a gate with `confidence: 95%` passes a change that is just worse than its limit allows."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from paired_worlds import WORLDS, simulate  # type: ignore[import-not-found]

SIZES = (20, 100, 500, 2000)
TRIALS = 2000

if __name__ == "__main__":
    print("| Metric and change | " + " | ".join(f"{size:,} cases" for size in SIZES) + " |")
    print("|---" * (1 + len(SIZES)) + "|")
    for world in WORLDS:
        results = (simulate(world, size, TRIALS) for size in SIZES)
        print(
            f"| {world} | " + " | ".join(f"{wrong:.1%} ({100 * slack:.1f})" for wrong, slack in results) + " |",
            flush=True,
        )
