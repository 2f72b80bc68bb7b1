"""The commands that show quality over time."""

from pathlib import Path

import click

from evalgate.cli.options import LISTING_FORMATS, PATH, format_option, run_or_newest
from evalgate.cli.output import say, show


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@click.option(
    "--git", "from_git", is_flag=True, help="Read the runs that 'record' kept, along the first parents of HEAD."
)
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Show only the last N runs of each spec.")
@click.option("--since", metavar="REF", help="With --git: begin at this commit, branch or tag.")
@format_option(*LISTING_FORMATS, "html")
def history(folder: Path | None, from_git: bool, last: int | None, since: str | None, format: str) -> int:
    """List past runs, and how their figures changed over time.

    DIR is the folder that holds the runs (default: reports).
    """
    if since is not None and not from_git:
        raise click.UsageError("--since needs --git. For saved runs, use --last.")
    if folder and from_git:
        raise click.UsageError("--git reads the notes of the repository that you are in, so leave out DIR.")
    from evalgate.commands.history import history, recorded_history
    from evalgate.reports.formats import render_listing
    from evalgate.reports.history import history_sections

    past = recorded_history(Path.cwd(), last, since) if from_git else history(folder or Path("reports"), last)
    for warning in past.warnings:
        say(f"Warning: {warning}")
    if format == "html":
        from evalgate.reports.history_page import render_history_page

        show(render_history_page(past))
    else:
        show(render_listing(past, history_sections(past, from_git=from_git), format))
    return 0


@click.command()
@click.argument("run", metavar="[RUN]", type=PATH, required=False)
@click.option("--push", is_flag=True, help="Send the notes to origin, and keep those that others pushed meanwhile.")
def record(run: Path | None, push: bool) -> int:
    """Keep a run's figures as a git note on its commit.

    RUN is a whole run of a clean tree (default: the newest under reports). 'history --git' reads the notes.
    """
    from evalgate.commands.record import record

    commit, entry = record(run_or_newest(run), push=push)
    pushed = ", and pushed the notes to origin" if push else ""
    say(f"Recorded {entry.verdict.upper()} for {entry.spec} on commit {commit[:7]}{pushed}.")
    return 0


COMMANDS = (history, record)
