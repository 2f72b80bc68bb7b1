"""Warns of pipes that hide a failure."""

from collections.abc import Iterator

from evalgate.model.settings import Spec
from evalgate.support.shell import script_of


def shell_warnings(spec: Spec) -> list[str]:
    owners = [owner for owner, argv in _commands(spec) if (script := script_of(argv)) and script.has_unguarded_pipe]
    return [
        f"{owner} has a pipe without pipefail, so only its last program can fail it. "
        'Write [bash, -o, pipefail, -ec, "a | b"].'
        for owner in dict.fromkeys(owners)
    ]


def _commands(spec: Spec) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield from (("A 'setup' command", argv) for argv in spec.setup)
    for owner, stage in (("The detector", spec.detector), ("The validator", spec.validator)):
        yield from ((owner, settings.argv) for settings in (stage.members if stage else ()))
    yield from ((f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates)
