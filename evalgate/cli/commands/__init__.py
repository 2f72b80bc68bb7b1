"""The commands and their flags. Each imports its code when it runs, so that `--help` is quick."""

import click

from evalgate.cli.commands import comment, decide, history, read, start
from evalgate.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="evalgate")
def evalgate() -> None:
    """Run a scanner or classifier on labelled examples, and fail when it is below your thresholds.

    The examples are the corpus, each threshold is a gate, and the spec (gates.yaml) lists them. To start:

    \b
      evalgate init --corpus cases.csv --detector module:function
      evalgate run

    The exit code is 0 if every gate passed, 1 if a gate failed, and 2 if an error left no verdict.
    """


for command in (*start.COMMANDS, *read.COMMANDS, *decide.COMMANDS, *history.COMMANDS, *comment.COMMANDS):
    evalgate.add_command(command)
