"""Identifies this machine's build of llama.cpp and its CPU, for the fingerprint."""

import os
import platform
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evalgate.detectors.llm.gguf.kind import BATCH_TOKENS, BUILD, CPU, DEFAULT_CONTEXT
from evalgate.support.errors import missing_extra
from evalgate.support.hashing import file_sha256, sha256


@cache
def library_build() -> dict[str, str]:
    """Returns all that changes a model's scores besides the spec."""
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
