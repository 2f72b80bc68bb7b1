"""Describes the kind `gguf`: a local model, run by llama.cpp."""

from typing import Annotated, Any

from evalgate.detectors.kind import Kind, Written, lazy
from evalgate.detectors.llm.kind import LOCAL_MIN_MASS, ModelSettings, asked_through, has_choices
from evalgate.model.detector_settings import NAME, Role, key

DEFAULT_CONTEXT = 4096
BATCH_TOKENS = 512
CPU, BUILD = "cpu", "llama.cpp build"


class GgufSettings(ModelSettings, frozen=True, kw_only=True):
    """The settings of a local model."""

    lora: Annotated[str | None, key("This GGUF LoRA adapter is applied to the model.", **NAME)] = None
    gpu_layers: Annotated[int, key("This many layers run on the GPU. -1 means all.", type="integer", minimum=-1)] = 0


def _read(section: Written, role: Role) -> dict[str, Any]:
    from evalgate.detectors.llm.checks import read_model

    given = read_model(section, "gguf", role)
    return given if "min_mass" in section else given | {"min_mass": LOCAL_MIN_MASS}


GGUF_KIND = Kind(
    name="gguf",
    schema={"description": "llama.cpp runs this model: a file, or `hf://OWNER/REPO[@REVISION]/FILE`.", **NAME},
    settings=GgufSettings,
    shared_keys=("timeout", "load_timeout"),
    read=_read,
    text_keys=("labels",),
    asked=asked_through("llm.gguf.model"),
    machine_parts=lazy("llm.gguf.library", "library_build"),
    files=lazy("llm.gguf.model_files", "files_of"),
    size_pool=lazy("llm.gguf.model_files", "size_pool"),
    is_model=True,
    gives_only_likeliest=has_choices,
)


def on_any_machine(fingerprint: dict[str, str]) -> dict[str, str]:
    """Returns the parts of a fingerprint that the machines of a fleet have in common.

    Each compiles the same version of llama.cpp for its own CPU.
    """
    return {
        name: part.partition(", libraries")[0] if name == BUILD else part
        for name, part in fingerprint.items()
        if name != CPU
    }
