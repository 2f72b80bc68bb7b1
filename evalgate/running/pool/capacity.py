"""Works out how many workers this machine can carry, and how they share its cores."""

import math
import os
from pathlib import Path

from evalgate.detectors.kind import Machine
from evalgate.detectors.registry import kind_of
from evalgate.model.detector_settings import Job


def usable_cores() -> int:
    """Returns the number of cores that this process may use."""
    # Every run asks this, so it does not pay for importing psutil.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _container_limit("cpu.max")
    return min(cores, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores


def usable_memory() -> int:
    """Returns the bytes of memory that workers may take."""
    import psutil

    return min([psutil.virtual_memory().available, *_container_limit("memory.max")])


def size_pool(job: Job, asked: int | None, cases: int) -> tuple[Job, int]:
    """Returns the job as its workers get it, and their number."""
    job, workers = kind_of(job).size_pool(job, asked or job.workers, cases, Machine(usable_cores(), usable_memory))
    return job, min(workers, math.ceil(cases / job.batch))


def share_of_cores(workers: int) -> int:
    """Returns the cores that each of this many workers gets."""
    return max(1, usable_cores() // workers)


def _container_limit(name: str) -> list[int]:
    """Returns the numbers of a cgroup's limit, which psutil does not read. Without a limit there are fewer or none."""
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split() if word.isdecimal()]
    except OSError:
        return []
