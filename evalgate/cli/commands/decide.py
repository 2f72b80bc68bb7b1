"""The commands that record or check a decision about a run."""

from pathlib import Path

import click

from evalgate.cli.options import (
    PATH,
    moved_spec_option,
    run_or_newest,
)
from evalgate.cli.output import say, show
from evalgate.support.safetext import printable


@click.command()
@click.argument("words", metavar="[RUN] [CASE...]", nargs=-1)
@click.option("--reason", required=True, help="Why these failures or edits may stay. It is saved with them.")
@click.option("--edits", is_flag=True, help="Record the edited cases as intended, so that edited_cases passes.")
@moved_spec_option
def accept(words: tuple[str, ...], reason: str, edits: bool, spec: Path | None) -> int:
    """Record failures as known, so that only new ones fail the run.

    \b
      evalgate accept split-key --reason "The key is built from two parts"
      evalgate accept --edits --reason "These cases were mislabelled"

    It writes them to a file beside the spec, which you commit and the new_failures gate reads. It also removes the
    entries that no longer fail. Without CASE, it accepts every failure except errors.

    The first argument is RUN if it is the folder of a saved run. Otherwise the newest run under reports/ is used.

    With --edits, it accepts no failure. It records all the cases that the run found edited since its baseline, in
    another file beside the spec. A further edit of such a case counts again.
    """
    if edits:
        from evalgate.commands.accept_edits import accept_edits

        if len(words) > 1:
            raise click.UsageError("--edits accepts all of a run's edits, so it takes no CASE.")
        done = accept_edits(run_or_newest(Path(words[0]) if words else None), reason, spec)
        show("".join(f"{printable(line)}\n" for line in done.lines()))
        return 0
    from evalgate.cli.printing import show_acceptance
    from evalgate.commands.accept import accept, named_run

    run = named_run(words)
    show_acceptance(accept(run_or_newest(run), words[1:] if run else words, reason, spec))
    return 0


@click.command()
@click.argument("run", type=PATH, required=False)
@click.option("--all", "everything", is_flag=True, help="Go on to the findings that are neither changed nor sampled.")
@click.option("--export", "to_file", type=PATH, metavar="FILE", help="Write the findings to a CSV instead of asking.")
@click.option("--import", "from_file", type=PATH, metavar="FILE", help="Record the verdicts in such a CSV.")
@click.option("--by", metavar="NAME", help="Who gives the verdicts (default: your git identity).")
@click.option("--spec", type=PATH, metavar="SPEC", help="Use this spec's samples and verdicts, not the run's own.")
def review(
    run: Path | None, everything: bool, to_file: Path | None, from_file: Path | None, by: str | None, spec: Path | None
) -> int:
    """Say which findings on unlabelled cases are true.

    \b
      evalgate review
      evalgate review --export review.csv
      evalgate review --import review.csv

    It shows each finding in its context, and takes one key: y for true, n for false, s to skip, b to go back, and q to
    stop. It asks about the findings that the change added or removed, and then about those in a gate's sample.

    Each verdict is saved at once in a file beside the spec, which you commit. A finding that has one is not asked about
    again. RUN is the folder of a saved run (default: the newest under reports/).
    """
    from evalgate.cli.review import ask_in_terminal, export_findings, import_verdicts
    from evalgate.commands.review import Review

    if to_file and from_file:
        raise click.UsageError("pass either --export or --import.")
    opened = Review(run_or_newest(run), spec, by)
    if from_file:
        import_verdicts(opened, from_file)
    elif to_file:
        export_findings(opened, to_file, everything=everything)
    else:
        ask_in_terminal(opened, everything=everything)
    return 0


@click.command()
@click.argument("run", type=PATH)
def verify(run: Path) -> int:
    """Check that a saved run has not been altered.

    It checks the hash of every file, and works out the verdict again from the saved answers. The exit code is 0 if
    the run is intact, whether or not its gates passed, and 1 if it is not.
    """
    from evalgate.cli.listings import damage_view, verified_view
    from evalgate.commands.verify import verify
    from evalgate.store.saved_run import DamagedRun

    try:
        show(verified_view(run, verify(run)))
    except DamagedRun as error:
        show(damage_view(run, error.damage))
        return 1
    return 0


@click.command()
@click.argument("run", type=PATH)
@click.option(
    "--accept", is_flag=True, help="Accept the run. It must have passed, and be neither partial nor a replay."
)
@click.option("--reject", is_flag=True, help="Reject the run.")
@click.option("--reason", required=True, help="Why you decided so.")
@click.option("--by", metavar="NAME", help="Who decided (default: your git identity).")
def signoff(run: Path, accept: bool, reject: bool, reason: str, by: str | None) -> int:
    """Record who accepted or rejected a run, and why.

    \b
      evalgate signoff reports/release --accept --reason "Meets the release criteria"

    The run is verified first, and the decision is saved in its folder.
    """
    from evalgate.commands.verify import sign_off

    if accept == reject:
        raise click.UsageError("pass either --accept or --reject.")
    decision, caveats = sign_off(run, accept=accept, reason=reason, by=by)
    say("\n".join([*caveats, f"{run} is {decision.decision} by {decision.by}."]))
    return 0


COMMANDS = (accept, review, verify, signoff)
