"""The commands and their flags. Each imports its code when it runs, so that `--help` is quick."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evalgate.cli.options import (
    LISTING_FORMATS,
    PATH,
    format_option,
    moved_spec_option,
    parse_shard,
    parse_tags,
    report_format_option,
    run_or_newest,
    verbose_option,
)
from evalgate.cli.output import say, show
from evalgate.cli.start_up import head_start
from evalgate.support.safetext import printable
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


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
@click.argument("run", type=PATH, required=False)
@click.option("--spec", type=PATH, metavar="SPEC", help="Judge the saved answers by this spec's gates instead.")
@report_format_option
@verbose_option
def report(run: Path | None, spec: Path | None, format: str | None, verbose: bool) -> int:
    """Print the report of a saved run, in any format.

    \b
      evalgate report --format html > report.html
      evalgate report reports/nightly --spec stricter.yaml

    RUN is the folder of a saved run (default: the newest under reports/). The detector does not run again. The exit
    code is 0 if every gate passed, and 1 if a gate failed.
    """
    from evalgate.cli.printing import show_verdict
    from evalgate.commands.report import judge_again

    run = run_or_newest(run)
    return show_verdict(judge_again(run, spec), run, format, verbose)


@evalgate.command()
@click.argument("words", metavar="[RUN] CASE", nargs=-1)
@click.option("--verbose", is_flag=True, help="Show the whole input, not only the lines around the findings.")
@click.option("--reveal", is_flag=True, help="Show a reserved case. It counts as an ordinary case from then on.")
@moved_spec_option
@format_option("text", "json")
def explain(words: tuple[str, ...], verbose: bool, reveal: bool, spec: Path | None, format: str) -> int:
    """Show one case: its input, its label and the detector's answer.

    \b
      evalgate explain password-in-yaml

    CASE is the id of a case. RUN is the folder of a saved run (default: the newest under reports/).
    """
    from evalgate.commands.explain import explain
    from evalgate.reports.explanation import explanation_sections
    from evalgate.reports.formats import render_listing

    if len(words) not in (1, 2):
        raise click.UsageError("name one case, as in: evalgate explain CASE")
    run = run_or_newest(Path(words[0]) if len(words) == 2 else None)
    explanation = explain(run, words[-1], may_reveal=reveal, spec_path=spec)
    show(render_listing(explanation, explanation_sections(explanation, full=verbose), format))
    return 0


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
@click.argument("runs", metavar="RUN RUN...", type=PATH, nargs=-1, required=True)
@format_option(*LISTING_FORMATS)
@verbose_option
@click.option("--by", metavar="TAG", help="Compare the runs for each value of this tag, or for each 'label'.")
@click.option("--metric", multiple=True, metavar="A,B", help="The metrics to compare, such as precision,recall.")
def compare(runs: tuple[Path, ...], by: str | None, metric: tuple[str, ...], format: str, verbose: bool) -> int:
    """Show which cases got better or worse between saved runs.

    \b
      evalgate compare reports/before reports/after --by language

    Each later run is compared with the first. No gate is judged; to fail on a change, use 'run --baseline'.
    """
    from evalgate.commands.compare import compare
    from evalgate.reports.comparison import comparison_sections
    from evalgate.reports.formats import render_listing

    comparisons = compare(
        *runs, by=by, verbose=verbose, metrics=[name.strip() for names in metric for name in names.split(",")]
    )
    show(render_listing(comparisons, comparison_sections(comparisons, verbose), format))
    return 0


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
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


@evalgate.command()
def schema() -> int:
    """Print the spec's JSON Schema, for completion in editors.

    \b
      evalgate schema > gates.schema.json
    """
    from evalgate.spec.schema import schema_text

    show(schema_text())
    return 0
