"""How many workers this machine can carry, and how they share its cores."""

import math
import os
import re
from pathlib import Path

from evalgate.detectors.kind import Machine
from evalgate.detectors.registry import kind_of
from evalgate.model.detector_settings import Job


def _numbers_in(path: str, pattern: str = r"\d+") -> list[int]:
    try:
        return list(map(int, re.findall(pattern, Path(path).read_text())))
    except OSError:
        return []


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _numbers_in("/sys/fs/cgroup/cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores


def usable_memory() -> int:
    available = [1024 * size for size in _numbers_in("/proc/meminfo", r"MemAvailable:\s*(\d+)")]
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(*(available or [installed * 2 // 3]), *_numbers_in("/sys/fs/cgroup/memory.max"), installed)


def size_pool(job: Job, asked: int | None, cases: int) -> tuple[Job, int]:
    """The job as its workers get it, and their number."""
    job, workers = kind_of(job).size_pool(job, asked or job.workers, cases, Machine(usable_cores(), usable_memory))
    return job, min(workers, math.ceil(cases / job.batch))


def share_of_cores(workers: int) -> int:
    return max(1, usable_cores() // workers)
