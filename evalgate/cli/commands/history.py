"""The commands that show quality over time."""

from pathlib import Path

import click

from evalgate.cli.options import (
    LISTING_FORMATS,
    PATH,
    format_option,
)
from evalgate.cli.output import show


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default="reports")
@format_option(*LISTING_FORMATS)
def history(folder: Path, format: str) -> int:
    """List saved runs, and how their figures changed over time.

    DIR is the folder that holds the runs (default: reports).
    """
    from evalgate.commands.history import history
    from evalgate.reports.formats import render_listing
    from evalgate.reports.history import history_sections

    past = history(folder)
    show(render_listing(past, history_sections(past), format))
    return 0


COMMANDS = (history,)
