"""Finds or downloads a local model's files, and sizes the pool of workers by them, without loading the model."""

import re
from functools import cache
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from evalgate.detectors.kind import Machine
from evalgate.detectors.llm.gguf.kind import DEFAULT_CONTEXT, GgufSettings
from evalgate.model.detector_settings import HUB_PREFIX, Job
from evalgate.support.errors import EvalgateError, missing_extra
from evalgate.support.limits import MIB

# Generous estimates: llama.cpp repacks quantized weights into private memory, and the cache grows with the model.
_WORKER_BYTES = 300 * MIB
_CACHE_BYTES_A_TOKEN = 160 * 1024

_HUB_FILE = re.compile(r"(?P<repository>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<file>.+)")
_FIRST_PART = re.compile(r"-00001-of-(\d{5})\.gguf$")


def files_of(settings: GgufSettings, folder: Path) -> dict[str, Path]:
    """Returns the files of the model and of its adapter, under their names in the fingerprint."""
    named = {"model": settings.target, "adapter": settings.lora}
    return {f"{what} {part}": locate(part, folder) for what, name in named.items() if name for part in parts_of(name)}


def size_pool(job: Job, asked: int | None, cases: int, machine: Machine) -> tuple[Job, int]:
    """Returns the job and as many workers as memory holds, with threads to fill the cores that they leave."""
    models = cast(tuple[GgufSettings, ...], job.members)
    parts = {part for model in models for part in parts_of(model.target)}
    weights = sum(locate(name, Path(job.folder)).stat().st_size for name in parts)
    caches = sum((model.context or DEFAULT_CONTEXT) * _CACHE_BYTES_A_TOKEN for model in models)
    fitting = machine.memory() * 4 // 5 // (weights + caches + _WORKER_BYTES)
    on_gpu = any(model.gpu_layers for model in models)
    usual = 1 if on_gpu else min(machine.cores // (models[0].threads or 1), fitting)
    workers = max(1, min(cases, asked or usual))
    threads = max(1, machine.cores // workers)
    return replace(job, members=tuple(replace(model, threads=model.threads or threads) for model in models)), workers


def parts_of(name: str) -> list[str]:
    """Returns the names of a model's files. A large model is split into numbered files, and named by the first."""
    split = _FIRST_PART.search(name)
    if not split:
        return [name]
    return [f"{name[: split.start()]}-{part:05}-of-{split[1]}.gguf" for part in range(1, int(split[1]) + 1)]


def locate(name: str, folder: Path) -> Path:
    """Returns the path of a GGUF file, and downloads it first if its name starts with hf://."""
    path = _download(name) if name.startswith(HUB_PREFIX) else folder / Path(name).expanduser()
    try:
        with path.open("rb") as file:
            start = file.read(40)
    except OSError as error:
        raise EvalgateError(
            f"{error.strerror}.", code="bad-model-file", place=name, fix="Paths are relative to the spec."
        ) from None
    if start.startswith(b"version https://git-lfs"):
        raise EvalgateError(
            "this is a Git LFS pointer, not the file.", code="bad-model-file", place=name, fix="Run 'git lfs pull'."
        )
    if not start.startswith(b"GGUF"):
        raise EvalgateError(
            "this is not a GGUF file.", code="bad-model-file", place=name, fix="Download or convert it again."
        )
    return path


@cache
def _download(name: str) -> Path:
    parts = _HUB_FILE.fullmatch(name.removeprefix(HUB_PREFIX))
    if not parts:
        raise EvalgateError(
            "write it as hf://OWNER/REPO/FILE, or hf://OWNER/REPO@REVISION/FILE.",
            code="model-download-failed",
            place=name,
        )
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise missing_extra("gguf", "Downloading a model") from None
    try:
        return Path(hf_hub_download(parts["repository"], parts["file"], revision=parts["revision"]))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        cause = " ".join(str(error).split())[:300]
        raise EvalgateError(
            f"the download failed: {cause}",
            code="model-download-failed",
            place=name,
            fix="Check the name, or name a local file.",
        ) from None
