"""What can be known of a local model without loading it."""

import os
import platform
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evalgate.model.detector_settings import HUB_PREFIX
from evalgate.support.errors import EvalgateError, missing_extra
from evalgate.support.hashing import file_sha256, sha256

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
