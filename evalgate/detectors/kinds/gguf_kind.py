"""`gguf`: a local model."""

from pathlib import Path
from typing import Annotated, cast

from msgspec.structs import replace

from evalgate.detectors.kind import Kind, Machine, late
from evalgate.detectors.kinds.language_model import ModelSettings, asked_through, has_choices, read_model
from evalgate.model.detector_settings import NAME, Job, key
from evalgate.support.limits import MIB

# Generous estimates: llama.cpp repacks quantized weights into private memory, and the cache grows with the model.
_WORKER_BYTES = 300 * MIB
_CACHE_BYTES_A_TOKEN = 160 * 1024


class GgufSettings(ModelSettings, frozen=True, kw_only=True):
    lora: Annotated[str | None, key("A GGUF LoRA adapter.", **NAME)] = None
    gpu_layers: Annotated[int, key("Layers on the GPU; -1 for all.", type="integer", minimum=-1)] = 0


def _files(settings: GgufSettings, folder: Path) -> dict[str, Path]:
    from evalgate.detectors.model_files import locate, parts_of

    named = {"model": settings.target, "adapter": settings.lora}
    return {f"{what} {part}": locate(part, folder) for what, name in named.items() if name for part in parts_of(name)}


def _size_pool(job: Job, asked: int | None, cases: int, machine: Machine) -> tuple[Job, int]:
    """As many workers as memory holds, with threads to fill the cores that they leave."""
    from evalgate.detectors.model_files import DEFAULT_CONTEXT, locate, parts_of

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


KIND = Kind(
    name="gguf",
    schema={"description": "A GGUF model file, or hf://OWNER/REPO/FILE.", **NAME},
    settings=GgufSettings,
    shared_keys=("timeout", "load_timeout"),
    read=lambda section, role: read_model(section, "gguf", role),
    text_keys=("labels",),
    asked=asked_through("gguf"),
    machine_parts=late("model_files", "library_build"),
    files=_files,
    size_pool=_size_pool,
    is_model=True,
    gives_only_likeliest=has_choices,
)
