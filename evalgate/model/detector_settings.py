"""The settings of a detector, a validator or a constraint. Workers import this, so it stays small."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, get_args, get_type_hints

import msgspec

from evalgate.model.findings import Finding
from evalgate.model.offsets import Unit
from evalgate.model.reading.fields import FIELD_KEYS
from evalgate.model.reading.reader import AnswerReader, Reading

Role = Literal["detector", "validator", "constraints", "change"]
Schema = dict[str, Any]
ScoreFloor = float | dict[str, float]
"""A `threshold`: one for all findings, or one for each label."""

DIR_PLACEHOLDER = "{dir}"
DEFAULT_LABEL = "default"
HUB_PREFIX = "hf://"
NAME: Schema = {"type": "string", "minLength": 1}
_SECONDS: Schema = {"type": "number", "exclusiveMinimum": 0, "maximum": 10_000_000}
_KEY_OR_POSITION: Schema = {"type": ["string", "integer"], "minLength": 1, "minimum": 0}
_HOW_MANY: Schema = {"type": "integer", "minimum": 1, "maximum": 1024}


def key(description: str, **schema: Any) -> msgspec.Meta:
    """Marks a field as a key of the spec. The spec's JSON Schema is derived from these."""
    return msgspec.Meta(extra={"description": description, **schema})


def schema_ref(definition: str) -> Schema:
    """Returns a reference to one of the definitions in the spec's JSON Schema."""
    return {"$ref": f"#/$defs/{definition}"}


@cache
def keys_of(settings: type) -> dict[str, Schema]:
    """Returns the schema of each field of a settings class that is a key of the spec."""
    hints = get_type_hints(settings, include_extras=True)
    return {name: mark.extra for name, hint in hints.items() for mark in getattr(hint, "__metadata__", ())}


class DetectorSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The settings that several kinds share. A kind with keys of its own has a subclass."""

    kind: str
    target: str = ""
    """The function, file or URL, for the kinds that are not a command."""
    argv: tuple[str, ...] = ()
    timeout: Annotated[
        float,
        key(
            "One call may take this many seconds. For a scanner it covers the whole scan, and is 3600 by default.",
            **_SECONDS,
        ),
    ] = 300
    load_timeout: Annotated[
        float,
        key(
            "Loading may take this many seconds. If a stream has a `timeout`, the default is that, but at least 30.",
            **_SECONDS,
        ),
    ] = 600
    threshold: Annotated[
        ScoreFloor | None,
        key(
            "Findings that score under this are dropped. Give a number, or a mapping from label to number.",
            type=["number", "object"],
            additionalProperties={"type": "number"},
            minProperties=1,
        ),
    ] = None
    fields: Annotated[
        dict[str, str],
        key(
            "This maps the keys of a finding, and `flag` for a yes or no, to keys, positions or paths in the answer.",
            type="object",
            properties=dict.fromkeys(FIELD_KEYS, _KEY_OR_POSITION),
            additionalProperties=False,
        ),
    ] = {}
    offsets: Annotated[Unit, key("The offsets in its answers count this unit.", enum=list(get_args(Unit)))] = (
        "characters"
    )
    choices: Annotated[
        dict[str, Any],
        key("This maps each possible reply to the answer that it stands for.", type="object", minProperties=1),
    ] = {}
    error_labels: Annotated[
        tuple[str, ...],
        key("A finding with one of these labels makes its case an error, as for a parse error.", **schema_ref("texts")),
    ] = ()
    sources: Annotated[
        tuple[str, ...], key("Files that match these globs are added to the fingerprint.", **schema_ref("paths"))
    ] = ()
    suffix: Annotated[
        str | None,
        key(
            "Files in `{file}` and `{dir}` get this extension, such as `.py`, if the corpus gives none.",
            type="string",
            pattern="^[^/]+$",
        ),
    ] = None
    output: Annotated[
        str,
        key(
            "The program answers in this form. A scanner's default is `sarif`, unless it has `select` or `fields`.",
            enum=["json", "lines", "exit-code", "sarif"],
        ),
    ] = "json"
    ok_exit: Annotated[
        tuple[int, ...],
        key(
            "These exit codes are not errors. For SARIF and scanners, the default is 0 and 1.",
            type=["array", "integer"],
            items={"type": "integer"},
            minItems=1,
        ),
    ] = (0,)
    select: Annotated[str | None, key("This JMESPath expression picks the findings from JSON output.", **NAME)] = None
    cwd: Annotated[
        str | None,
        key(
            "It runs in this folder, relative to the spec. `{dir}` is the temporary folder that holds the cases.",
            **NAME,
        ),
    ] = None
    env: Annotated[
        dict[str, str],
        key(
            "These environment variables are added. A value may use `${NAME}`, which is not saved.",
            type="object",
            additionalProperties={"type": ["string", "number", "boolean"]},
        ),
    ] = {}
    batch: Annotated[
        int | None, key("The function gets lists of up to this many inputs.", **_HOW_MANY | {"maximum": 1_000_000})
    ] = None
    workers: Annotated[
        int | None,
        key("At most this many processes answer at once. The default depends on the cores.", **_HOW_MANY),
    ] = None
    threads: Annotated[
        int | None, key("Each worker uses this many threads. By default the workers share the cores.", **_HOW_MANY)
    ] = None

    def deciding_answers(self) -> Self:
        """Returns the settings that can change an answer, for the fingerprint and the cache key."""
        return msgspec.structs.replace(self, workers=None)

    @property
    def words(self) -> dict[str, Any]:
        """The `choices` that are looked up in the answers. A model's adapter applies its own."""
        return self.choices

    @property
    def has_label_choices(self) -> bool:
        """Whether `choices` translates the answer's word or labels, and not its `flag`."""
        return bool(self.words) and "flag" not in self.fields

    def reads(self, reading: Reading, role: Role) -> Callable[[object], list[Finding]]:
        """Returns the function that reads this detector's findings, or this validator's verdict.

        Labels that `choices` will translate are left as they are.
        """
        words = reading.choices(self.words, are_verdicts=role == "validator") if self.words else None
        reader = AnswerReader(reading, self.fields, has_threshold=self.threshold is not None, flags=words)
        if self.has_label_choices:
            return reader.words
        return reader.verdict if role == "validator" else reader.findings

    def texts_with_variables(self) -> Iterator[tuple[str, str]]:
        """Yields each text whose ${NAME} belongs in the fingerprint, with its key."""
        return (("env", value) for value in self.env.values())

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
    """All that a worker is told: no case's id, tag, note or label is among it."""

    role: Role
    members: tuple[DetectorSettings, ...]
    """Each member answers every case, and their findings are joined."""
    folder: str
    hash_seed: int = 1
    names: tuple[str, ...] = ()
    """For constraints: the name of each member."""
    reading: Reading = Reading()
    case_timeout: float | None = None
    """Seconds for one case, over this stage and those before it."""

    @property
    def batch(self) -> int:
        """How many cases are asked together."""
        return max(settings.batch or 1 for settings in self.members)

    @property
    def workers(self) -> int | None:
        return min((settings.workers for settings in self.members if settings.workers), default=None)

    @property
    def threads(self) -> int | None:
        return max((settings.threads for settings in self.members if settings.threads), default=None)

    @property
    def is_repeat(self) -> bool:
        """Whether it is of a determinism gate's later runs."""
        return self.hash_seed != 1
