"""Times whole processes in turns, so that a busy moment falls on all contenders alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
EVALGATE = [sys.executable, "-m", "evalgate"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""
    cpu_seconds: float


def run_once(argv: Sequence[str], folder: Path) -> Timing:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(argv, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        if status:
            output.seek(0)
            raise SystemExit(f"{' '.join(argv)} failed:\n{output.read().decode()[-3000:]}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Timing(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def race(contenders: Mapping[str, Sequence[str]], folder: Path, rounds: int) -> dict[str, Timing]:
    """The median time and the highest memory of each."""
    runs: dict[str, list[Timing]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, argv in contenders.items():
            runs[name].append(run_once(argv, folder))
    return {
        name: Timing(
            statistics.median(run.seconds for run in timings),
            max(run.megabytes for run in timings),
            statistics.median(run.cpu_seconds for run in timings),
        )
        for name, timings in runs.items()
    }
