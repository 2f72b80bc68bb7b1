"""Warns of pipes and lists of commands that hide a failure."""

from collections.abc import Iterator

from evalgate.model.settings import Spec
from evalgate.support.shell import script_of


def shell_warnings(spec: Spec) -> list[str]:
    owners = [owner for owner, argv in _commands(spec) if (script := script_of(argv)) and script.has_unguarded_pipe]
    return [
        f"{owner} has a pipe without pipefail, so only its last program can fail it. "
        'Write [bash, -o, pipefail, -ec, "a | b"].'
        for owner in dict.fromkeys(owners)
    ] + _sequence_warnings(spec)


def _sequence_warnings(spec: Spec) -> list[str]:
    """Not for detectors, whose programs often exit 1 to say that they found something."""
    commands = [("A 'setup' command", argv) for argv in spec.setup]
    commands += [(f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates]
    owners = [owner for owner, argv in commands if (script := script_of(argv)) and script.goes_on_after_failure]
    return [
        f'{owner} runs several commands without -e, so only the last can fail it. Write [bash, -ec, "a; b"].'
        for owner in dict.fromkeys(owners)
    ]


def _commands(spec: Spec) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield from (("A 'setup' command", argv) for argv in spec.setup)
    for owner, stage in (("The detector", spec.detector), ("The validator", spec.validator)):
        yield from ((owner, settings.argv) for settings in (stage.members if stage else ()))
    yield from ((f"The gate '{gate.name}'", gate.argv) for gate in spec.command_gates)
