"""The flags and arguments that commands share, and the parsers of their values."""

import re
from collections.abc import Callable
from pathlib import Path

import click

from evalgate.cli.output import say

PATH = click.Path(path_type=Path)
LISTING_FORMATS = ("text", "json", "markdown")
Decorator = Callable[[Callable[..., int]], Callable[..., int]]


def format_option(*formats: str) -> Decorator:
    """Returns the option --format, with these choices."""
    return click.option("--format", type=click.Choice(formats), default="text", help="What to print (default: text).")


report_format_option: Decorator = click.option(
    "--format",
    type=click.Choice(("summary", *LISTING_FORMATS, "junit", "html", "csv")),
    help="What to print (default: summary in a terminal, and otherwise text, the full report).",
)
verbose_option: Decorator = click.option(
    "--verbose", is_flag=True, help="List every case, not only the first failures."
)
moved_spec_option: Decorator = click.option(
    "--spec", type=PATH, metavar="SPEC", help="Where the run's spec is, if the run or the spec was moved."
)


def parse_tags(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Reads the values of --where."""
    pairs = [item.partition("=") for item in given]
    if not all(tag and equals for tag, equals, _ in pairs) or len({tag for tag, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("write it as TAG=VALUE, once for each tag.")
    return {tag: value for tag, _, value in pairs}


def parse_shard(_: click.Context, __: click.Parameter, given: str | None) -> tuple[int, int] | None:
    """Reads the value of --shard."""
    if given is None:
        return None
    if not (parts := re.fullmatch(r"(\d{1,6})/(\d{1,6})", given)):
        raise click.BadParameter("write it as K/N, such as 2/4.")
    return int(parts[1]), int(parts[2])


def run_or_newest(run: Path | None) -> Path:
    """Returns the run that was named. Otherwise returns the newest under reports/, and says which that is."""
    if run is None:
        from evalgate.store.newest_run import newest_run

        run = newest_run()
        say(f"Using the newest run, {run}")
    return run
