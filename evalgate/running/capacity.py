"""How many workers this machine can carry."""

import math
import os
import re
from pathlib import Path

import msgspec

from evalgate.model.detector_settings import Job
from evalgate.support.limits import MIB

# Generous estimates: llama.cpp repacks quantized weights into private memory, and the cache grows with the model.
_WORKER_BYTES = 300 * MIB
_CACHE_BYTES_A_TOKEN = 160 * 1024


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
    """The number of workers, and the job with a model's threads set to fill the cores that they leave."""
    cores, first = usable_cores(), job.members[0]
    if first.kind != "gguf":
        return job, asked or (first.concurrency if first.kind == "openai" else cores)
    from evalgate.detectors.model_files import DEFAULT_CONTEXT, locate, parts_of

    models = {part for settings in job.members for part in parts_of(settings.target)}
    weights = sum(locate(name, Path(job.folder)).stat().st_size for name in models)
    caches = sum((settings.context or DEFAULT_CONTEXT) * _CACHE_BYTES_A_TOKEN for settings in job.members)
    fitting = usable_memory() * 4 // 5 // (weights + caches + _WORKER_BYTES)
    on_gpu = any(settings.gpu_layers for settings in job.members)
    workers = max(1, min(cases, asked or (1 if on_gpu else min(cores // (first.threads or 1), fitting))))
    threads = max(1, cores // workers)
    members = tuple(msgspec.structs.replace(each, threads=each.threads or threads) for each in job.members)
    return msgspec.structs.replace(job, members=members), workers
