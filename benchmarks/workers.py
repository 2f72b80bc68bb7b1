"""A CPU-bound detector on two workers against one."""

from throughput import measure
from timing import EVALGATE

CASES = 3000

if __name__ == "__main__":
    times = measure("busy", CASES, {count: [*EVALGATE, "run", "--workers", count] for count in "12"}, rounds=3)
    one, two = times["1"].seconds, times["2"].seconds
    print(f"{CASES:,} cases: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times as fast")
