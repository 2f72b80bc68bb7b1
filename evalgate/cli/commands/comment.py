"""The command that comments on a pull request."""

import click

COMMANDS: tuple[click.Command, ...] = ()
