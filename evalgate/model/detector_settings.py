"""The settings of a detector, a validator or a constraint. Workers import this, so it stays small."""

from itertools import pairwise
from typing import Any, Literal

import msgspec

Role = Literal["detector", "validator", "constraints"]

MODEL_KINDS = ("gguf", "openai")
WHOLE_CORPUS_KINDS = ("scanner", "predictions")
HUB_PREFIX = "hf://"


class Example(msgspec.Struct, frozen=True, omit_defaults=True):
    input: Any
    answer: Any
    finding: Any = None


class DetectorSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: str
    target: str = ""
    """The function, file or URL, for the kinds that are not a command."""
    argv: tuple[str, ...] = ()
    timeout: float = 300
    load_timeout: float = 600
    threshold: float | None = None
    sources: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    suffix: str | None = None
    output: str = "json"
    ok_exit: tuple[int, ...] = (0,)
    flagged_exit: int = 1
    template: str = "chat"
    system: str | None = None
    examples: tuple[Example, ...] = ()
    prompt: str = "{input}"
    choices: dict[str, Any] = {}
    labels: tuple[str, ...] = ()
    max_tokens: int = 512
    context: int | None = None
    lora: str | None = None
    threads: int | None = None
    gpu_layers: int = 0
    model: str | None = None
    api_key_env: str | None = None
    concurrency: int = 4
    retries: int = 4

    @property
    def modules_run(self) -> list[str]:
        """The modules that the command names after -m."""
        return [module for flag, module in pairwise(self.argv) if flag == "-m"]


class Stage(msgspec.Struct, frozen=True, omit_defaults=True):
    """A detector or validator. Without `by`, its one variant has the name ""."""

    variants: dict[str, tuple[DetectorSettings, ...]]
    by: str | None = None
    line: int = 1

    @property
    def members(self) -> list[DetectorSettings]:
        return [settings for variant in self.variants.values() for settings in variant]

    @property
    def kind(self) -> str:
        return self.members[0].kind


class Job(msgspec.Struct, frozen=True):
    """All that a worker is told: no id, tag, note or label is among it."""

    role: Role
    members: tuple[DetectorSettings, ...]
    """Each member answers every case, and their findings are joined."""
    folder: str
    hash_seed: int = 1
    names: tuple[str, ...] = ()
    """For constraints: the name of each member."""
