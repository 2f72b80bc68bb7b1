"""`gguf`: a local model.

What can be known of a local model without loading it.
"""

import os
import platform
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, cast

from msgspec.structs import replace

from evalgate.detectors.kind import Kind, Machine, lazy
from evalgate.detectors.llm.kind import ModelSettings, asked_through, has_choices, read_model
from evalgate.model.detector_settings import HUB_PREFIX, NAME, Job, key
from evalgate.support.errors import EvalgateError, missing_extra
from evalgate.support.hashing import file_sha256, sha256
from evalgate.support.limits import MIB

# Generous estimates: llama.cpp repacks quantized weights into private memory, and the cache grows with the model.
_WORKER_BYTES = 300 * MIB
_CACHE_BYTES_A_TOKEN = 160 * 1024


class GgufSettings(ModelSettings, frozen=True, kw_only=True):
    lora: Annotated[str | None, key("A GGUF LoRA adapter.", **NAME)] = None
    gpu_layers: Annotated[int, key("Layers on the GPU; -1 for all.", type="integer", minimum=-1)] = 0


def _files(settings: GgufSettings, folder: Path) -> dict[str, Path]:

    named = {"model": settings.target, "adapter": settings.lora}
    return {f"{what} {part}": locate(part, folder) for what, name in named.items() if name for part in parts_of(name)}


def _size_pool(job: Job, asked: int | None, cases: int, machine: Machine) -> tuple[Job, int]:
    """As many workers as memory holds, with threads to fill the cores that they leave."""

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


GGUF_KIND = Kind(
    name="gguf",
    schema={"description": "A GGUF model file, or hf://OWNER/REPO/FILE.", **NAME},
    settings=GgufSettings,
    shared_keys=("timeout", "load_timeout"),
    read=lambda section, role: read_model(section, "gguf", role),
    text_keys=("labels",),
    asked=asked_through("llm.gguf.model"),
    machine_parts=lazy("llm.gguf.kind", "library_build"),
    files=_files,
    size_pool=_size_pool,
    is_model=True,
    gives_only_likeliest=has_choices,
)


DEFAULT_CONTEXT = 4096
BATCH_TOKENS = 512
CPU, BUILD = "cpu", "llama.cpp build"

_HUB_FILE = re.compile(r"(?P<repository>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<file>.+)")
_FIRST_PART = re.compile(r"-00001-of-(\d{5})\.gguf$")


def parts_of(name: str) -> list[str]:
    """A large model is split into numbered files, and named by the first."""
    split = _FIRST_PART.search(name)
    if not split:
        return [name]
    return [f"{name[: split.start()]}-{part:05}-of-{split[1]}.gguf" for part in range(1, int(split[1]) + 1)]


def locate(name: str, folder: Path) -> Path:
    path = _download(name) if name.startswith(HUB_PREFIX) else folder / Path(name).expanduser()
    try:
        with path.open("rb") as file:
            start = file.read(40)
    except OSError as error:
        raise EvalgateError(f"{name}: {error.strerror}. Paths are relative to the spec.") from None
    if start.startswith(b"version https://git-lfs"):
        raise EvalgateError(f"{name}: this is a Git LFS pointer, not the file. Run 'git lfs pull'.")
    if not start.startswith(b"GGUF"):
        raise EvalgateError(f"{name}: this is not a GGUF file. Download or convert it again.")
    return path


@cache
def _download(name: str) -> Path:
    parts = _HUB_FILE.fullmatch(name.removeprefix(HUB_PREFIX))
    if not parts:
        raise EvalgateError(f"{name}: write it as hf://OWNER/REPO/FILE, or hf://OWNER/REPO@REVISION/FILE.")
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise missing_extra("gguf", "Downloading a model") from None
    try:
        return Path(hf_hub_download(parts["repository"], parts["file"], revision=parts["revision"]))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        cause = " ".join(str(error).split())[:300]
        raise EvalgateError(f"{name}: the download failed: {cause} Check the name, or name a local file.") from None


@cache
def library_build() -> dict[str, str]:
    """All that changes a model's scores besides the spec."""
    from importlib.metadata import version

    package = find_spec("llama_cpp")
    if not package or not package.origin:
        raise missing_extra("gguf", "A GGUF model")
    folder = Path(os.environ.get("LLAMA_CPP_LIB_PATH") or Path(package.origin).with_name("lib"))
    libraries = sorted(path for path in folder.glob("lib*") if path.suffix in (".so", ".dylib"))
    build = sha256(" ".join(map(file_sha256, libraries)).encode())
    return {
        BUILD: f"llama-cpp-python {version('llama-cpp-python')}, libraries {build[:16]}",
        "llama.cpp settings": (
            f"batches of {BATCH_TOKENS} that take in forced text, no flash attention, "
            f"context {DEFAULT_CONTEXT} unless set"
        ),
        CPU: _cpu(),
    }


def on_any_machine(fingerprint: dict[str, str]) -> dict[str, str]:
    """What the machines of a fleet have in common. Each compiles the same version of llama.cpp for its own CPU."""
    return {
        name: part.partition(", libraries")[0] if name == BUILD else part
        for name, part in fingerprint.items()
        if name != CPU
    }


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    if not listing.exists():
        import subprocess

        brand = subprocess.run(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], capture_output=True, text=True)
        return brand.stdout.strip() or platform.machine()
    fields = dict(re.findall(r"(?m)^(model name|flags|Features)\s*: (.*)$", listing.read_text()))
    flags = re.findall(
        r"\b(?:avx|amx|fma|f16c|asimd|sve|i8mm|bf16)\w*", fields.get("flags", fields.get("Features", ""))
    )
    return f"{fields.get('model name', platform.machine())}, features {sha256(' '.join(sorted(flags)).encode())[:8]}"
