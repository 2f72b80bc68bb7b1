"""The commands that write, check and run a spec."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evalgate.cli.options import (
    PATH,
    parse_shard,
    parse_tags,
    report_format_option,
    verbose_option,
)
from evalgate.cli.output import say, show
from evalgate.cli.start_up import head_start


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
@click.option("--corpus", type=PATH, metavar="FILE", help="Your labelled examples: CSV, JSONL, JSON, Parquet or Excel.")
@click.option("--detector", metavar="MODULE:FUNCTION", help="Your Python function, which gets one input and answers.")
@click.option(
    "--input", "inputs", multiple=True, metavar="COLUMN", help="The column that the detector gets. Repeat for several."
)
@click.option("--expected", metavar="COLUMN", help="The column with the right answers.")
@click.option("--positive", metavar="VALUE", help="Which of two labels the detector should flag, such as spam.")
@click.option(
    "--template",
    type=click.Choice(("python", "classifier", "command", "sarif", "gguf", "diff")),
    help="The kind of detector in the example project (default: python).",
)
def init(folder: Path, template: str | None, corpus: Path | None, detector: str | None, **guesses: Any) -> int:
    """Write a spec for your own files, or an example project.

    \b
      evalgate init --corpus mail.csv --detector spam:is_spam --positive spam
      evalgate init demo --template classifier

    With --corpus and --detector, init guesses the columns and the task, runs the detector, and writes DIR/gates.yaml
    with gates a little below what it measured. Without them, it writes a small spec, corpus and detector.

    DIR is the current folder by default. No file is overwritten, and reports/ and .evalgate/ are added to .gitignore.
    """
    import shlex

    if corpus is None and detector is None and not any(guesses.values()):
        from evalgate.commands.init import init

        written = init(folder, template or "python")
    elif corpus is None or detector is None:
        raise click.UsageError("for your own files, give both --corpus FILE and --detector MODULE:FUNCTION.")
    elif template:
        raise click.UsageError("--template writes an example project. Leave it out to use your own files.")
    else:
        from evalgate.commands.first_spec import write_first_spec

        written, findings, warnings = write_first_spec(folder, corpus, detector, **guesses)
        say("\n".join([*findings, *(f"Warning: {each.text} [{each.code}]" for each in warnings)]))
        if warnings:
            say("The spec allows each warning above, so that it passes. Fix the cause, then edit 'allow_warnings'.")
    say("\n".join(f"Wrote {path}" for path in written))
    say(f"Next: evalgate run {'' if folder == Path() else shlex.quote(str(folder))}".rstrip())
    return 0


@click.command()
@click.argument("spec", type=PATH, default="gates.yaml")
@click.option(
    "--against",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="List the cases that are also in this training set. Repeat for several files.",
)
@click.option("--against-field", metavar="NAME", help="The training set's input column (default: as in the corpus).")
def check(spec: Path, against: tuple[Path, ...], against_field: str | None) -> int:
    """Check a spec and its corpus, without running the detector.

    \b
      evalgate check --against train.csv

    It counts the cases, shows any warnings, and says whether a dummy detector would pass the gates. SPEC is a spec
    file or a folder with a gates.yaml (default: gates.yaml).
    """
    from evalgate.cli.listings import check_view
    from evalgate.commands.check import check

    show(check_view(check(spec, against, against_field), against))
    return 0


@click.command()
@click.argument("spec", type=PATH, required=False)
@report_format_option
@verbose_option
@click.option("--output", type=PATH, metavar="DIR", help="Save the run here (default: in reports/ beside the spec).")
@click.option("--corpus", metavar="PATH", help="Use these cases instead of the spec's, with its other corpus settings.")
@click.option("--only", multiple=True, metavar="GATE", help="Judge only this gate. Repeat for several.")
@click.option(
    "--where",
    multiple=True,
    metavar="TAG=VALUE",
    callback=parse_tags,
    help="Run only the cases with this tag. Repeat to require several tags.",
)
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Run only N random cases, the same ones each time.")
@click.option("--reserved", is_flag=True, help="Run only the reserved (held-out) cases, which other runs skip.")
@click.option("--baseline", type=PATH, metavar="RUN", help="Compare with this saved run.")
@click.option("--baseline-ref", metavar="GITREF", help="Compare with this commit's detector, run on the current cases.")
@click.option("--fail-fast", is_flag=True, help="Stop with an error at the first case on which the detector fails.")
@click.option("--stop-on-red", is_flag=True, help="Stop as soon as a gate cannot pass. Earlier failures run first.")
@click.option("--cache", is_flag=True, help="Reuse earlier answers where the detector and the input are unchanged.")
@click.option("--resume", type=PATH, metavar="DIR", help="Finish the interrupted run that is saved in DIR.")
@click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Use N worker processes (default: as many as the cores allow).",
)
@click.option(
    "--shard", metavar="K/N", callback=parse_shard, help="Run part K of N. Join the parts with 'evalgate merge'."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the cases on the Dask cluster at this address.")
@click.option(
    "--candidates-from",
    type=PATH,
    metavar="RUN",
    help="Skip the detector, and give the validator the detector's findings from this saved run.",
)
@click.option("--validator-ref", metavar="GITREF", help="Use this commit's validator instead of the current one.")
def run(spec: Path | None, format: str | None, verbose: bool, **flags: Any) -> int:
    """Run the detector on the corpus, and check the gates.

    \b
      evalgate run
      evalgate run --baseline-ref origin/main
      evalgate run --format html > report.html

    SPEC is a spec file or a folder with a gates.yaml (default: gates.yaml). The report is printed, and the run is
    saved for the other commands. --only, --where and --sample make a partial run, which cannot be signed off.

    The exit code is 0 if every gate passed, 1 if a gate failed, and 2 if an error left no verdict. A shard has no
    verdict of its own, and exits 0 when it is complete.
    """
    with ExitStack() as stack:
        folder = spec or Path()
        supervisor = stack.enter_context(head_start(folder if folder.is_dir() else folder.parent))
        from evalgate.cli.github_actions import reporting_no_verdict
        from evalgate.cli.printing import show_run
        from evalgate.commands.run import run

        with reporting_no_verdict():
            done = run(spec, _supervisor=supervisor, **flags)
            stack.close()
            return show_run(done, format, verbose)


@click.command()
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@click.option("--output", type=PATH, metavar="DIR", required=True, help="Save the joined run here.")
@report_format_option
@verbose_option
def merge(runs: tuple[Path, ...], output: Path, format: str | None, verbose: bool) -> int:
    """Join the shards of a run, and check the gates.

    \b
      evalgate merge shard-1 shard-2 --output reports/whole

    Give every shard that 'run --shard K/N' saved. The exit codes are those of 'run'.
    """
    from evalgate.cli.github_actions import reporting_no_verdict
    from evalgate.cli.printing import show_run
    from evalgate.commands.merge import merge

    with reporting_no_verdict():
        return show_run(merge(*runs, output=output), format, verbose)


@click.command()
def schema() -> int:
    """Print the spec's JSON Schema, for completion in editors.

    \b
      evalgate schema > gates.schema.json
    """
    from evalgate.spec.schema import schema_text

    show(schema_text())
    return 0


COMMANDS = (init, check, run, merge, schema)
