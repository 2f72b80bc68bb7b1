"""The commands and their flags. Each imports its code when it runs, so that `--help` is quick."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from evalgate.cli.output import say, show
from evalgate.cli.start_up import head_start
from evalgate.version import __version__

PATH = click.Path(path_type=Path)
REPORT_FORMATS = ("text", "json", "markdown", "junit", "html", "csv")
Decorator = Callable[[Callable[..., int]], Callable[..., int]]


def format_option(*formats: str) -> Decorator:
    """Returns the option --format, with these choices."""
    return click.option("--format", type=click.Choice(formats), default="text", help="What to print (default: text).")


verbose_option: Decorator = click.option("--verbose", is_flag=True, help="List every case.")


def _tag_values(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [item.partition("=") for item in given]
    if not all(tag and equals for tag, equals, _ in pairs) or len({tag for tag, _, _ in pairs}) < len(pairs):
        raise click.BadParameter("write it as TAG=VALUE, once for each tag.")
    return {tag: value for tag, _, value in pairs}


def _shard(_: click.Context, __: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    if not (parts := re.fullmatch(r"(\d{1,6})/(\d{1,6})", given)):
        raise click.BadParameter("write it as K/N, such as 2/4.")
    return int(parts[1]), int(parts[2])


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="evalgate")
def evalgate() -> None:
    """A quality gate for detectors.

    Exit 0: every gate passed. Exit 1: a gate failed. Exit 2: there is no verdict.
    """


@evalgate.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
@click.option(
    "--template",
    type=click.Choice(("python", "classifier", "command", "sarif", "gguf")),
    default="python",
    help="The kind of detector (default: python).",
)
def init(folder: Path, template: str) -> int:
    """Write a small spec, corpus and detector to start from."""
    import shlex

    from evalgate.commands.init import init

    say("\n".join(f"Wrote {path}" for path in init(folder, template)))
    say(f"Next: evalgate run {'' if folder == Path() else shlex.quote(str(folder / 'gates.yaml'))}".rstrip())
    return 0


@evalgate.command()
@click.argument("spec", type=PATH, default="gates.yaml")
@click.option(
    "--against", type=PATH, multiple=True, metavar="FILE", help="List the cases that occur in this training set too."
)
@click.option("--against-field", metavar="NAME", help="The training set's input field (default: as in the corpus).")
def check(spec: Path, against: tuple[Path, ...], against_field: str | None) -> int:
    """Validate the spec and its corpus, without running anything."""
    from evalgate.cli.listings import check_view
    from evalgate.commands.check import check

    show(check_view(check(spec, against, against_field), against))
    return 0


@evalgate.command()
@click.argument("spec", type=PATH, required=False)
@format_option(*REPORT_FORMATS)
@verbose_option
@click.option("--output", type=PATH, metavar="DIR", help="Save the run here (default: a new folder under reports/).")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Worker processes (default: one a core).")
@click.option("--fail-fast", is_flag=True, help="Stop at the first errored case.")
@click.option("--stop-on-red", is_flag=True, help="Stop as soon as a gate cannot pass. Last time's failures run first.")
@click.option("--only", multiple=True, metavar="GATE", help="A partial run of this gate. May be repeated.")
@click.option("--where", multiple=True, metavar="TAG=VALUE", callback=_tag_values, help="A partial run of these cases.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="A partial run of N seeded cases.")
@click.option("--resume", type=PATH, metavar="DIR", help="Finish an interrupted run.")
@click.option("--cache", is_flag=True, help="Reuse answers of the same fingerprint and input.")
@click.option("--shard", metavar="K/N", callback=_shard, help="Run a fixed Nth of the cases, for merge.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the cases on a Dask cluster.")
@click.option("--baseline", type=PATH, metavar="RUN", help="Compare with this saved run.")
@click.option("--baseline-ref", metavar="GITREF", help="Compare with this commit's detector, on today's cases.")
@click.option(
    "--candidates-from", type=PATH, metavar="RUN", help="Replay that run's answers from before its validator."
)
@click.option("--validator-ref", metavar="GITREF", help="Take the validator from this commit.")
@click.option("--reserved", is_flag=True, help="Run the reserved cases, alone.")
def run(spec: Path | None, format: str, verbose: bool, **flags: Any) -> int:
    """Run SPEC (default: gates.yaml), save the run, print the report."""
    with ExitStack() as stack:
        supervisor = stack.enter_context(head_start(spec.parent if spec else Path()))
        from evalgate.cli.github_actions import reporting_no_verdict
        from evalgate.cli.printing import show_run
        from evalgate.commands.run import run

        with reporting_no_verdict():
            done = run(spec, _supervisor=supervisor, **flags)
            stack.close()
            return show_run(done, format, verbose)


@evalgate.command()
@click.argument("run", type=PATH)
@click.option("--spec", type=PATH, metavar="SPEC", help="Judge the run by this spec's gates.")
@format_option(*REPORT_FORMATS)
@verbose_option
def report(run: Path, spec: Path | None, format: str, verbose: bool) -> int:
    """Print a saved run again."""
    from evalgate.cli.printing import show_verdict
    from evalgate.commands.report import judge_again

    return show_verdict(judge_again(run, spec), run, format, verbose)


@evalgate.command()
@click.argument("run", type=PATH)
@click.argument("case")
@click.option("--reveal", is_flag=True, help="Show a reserved case, which makes it an ordinary one.")
@click.option("--spec", type=PATH, metavar="SPEC", help="For --reveal: where the spec is, if the run was moved.")
@format_option("text", "json")
def explain(run: Path, case: str, reveal: bool, spec: Path | None, format: str) -> int:
    """Show one case: its input, its label and each stage's answer."""
    from evalgate.commands.explain import explain
    from evalgate.reports.explanation import explanation_sections
    from evalgate.reports.formats import render_listing

    explanation = explain(run, case, may_reveal=reveal, spec_path=spec)
    show(render_listing(explanation, explanation_sections(explanation), format))
    return 0


@evalgate.command()
@click.argument("run", type=PATH)
@click.argument("cases", metavar="[CASE...]", nargs=-1)
@click.option("--reason", required=True, help="Why these failures may stay.")
@click.option("--spec", type=PATH, metavar="SPEC", help="Where the spec is, if the run was moved.")
def accept(run: Path, cases: tuple[str, ...], reason: str, spec: Path | None) -> int:
    """Note a run's failures as known, and drop those that it fixed."""
    from evalgate.cli.printing import show_acceptance
    from evalgate.commands.accept import accept

    show_acceptance(accept(run, cases, reason, spec))
    return 0


@evalgate.command()
@click.argument("runs", metavar="RUN RUN...", type=PATH, nargs=-1, required=True)
@format_option(*REPORT_FORMATS[:3])
@verbose_option
@click.option("--by", metavar="TAG", help="Set the runs side by side for each stratum of this tag, or each label.")
@click.option("--metric", multiple=True, metavar="A,B", help="The metrics to set side by side.")
def compare(runs: tuple[Path, ...], by: str | None, metric: tuple[str, ...], format: str, verbose: bool) -> int:
    """Describe how later runs differ from the first, case by case."""
    from evalgate.commands.compare import compare
    from evalgate.reports.comparison import comparison_sections
    from evalgate.reports.formats import render_listing

    comparisons = compare(*runs, by=by, metrics=[name.strip() for names in metric for name in names.split(",")])
    show(render_listing(comparisons, comparison_sections(comparisons, verbose), format))
    return 0


@evalgate.command()
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@click.option("--output", type=PATH, metavar="DIR", required=True, help="Save the whole run here.")
@format_option(*REPORT_FORMATS)
@verbose_option
def merge(runs: tuple[Path, ...], output: Path, format: str, verbose: bool) -> int:
    """Join shards, and judge the whole."""
    from evalgate.cli.github_actions import reporting_no_verdict
    from evalgate.cli.printing import show_run
    from evalgate.commands.merge import merge

    with reporting_no_verdict():
        return show_run(merge(*runs, output=output), format, verbose)


@evalgate.command()
@click.argument("run", type=PATH)
def verify(run: Path) -> int:
    """Check a run's hashes, and work its verdict out again."""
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
@click.option("--accept", is_flag=True, help="Accept a whole, intact, passing run.")
@click.option("--reject", is_flag=True, help="Reject the run.")
@click.option("--reason", required=True, help="Why.")
@click.option("--by", metavar="NAME", help="Who decided (default: your git identity).")
def signoff(run: Path, accept: bool, reject: bool, reason: str, by: str | None) -> int:
    """Record who accepted or rejected a run, and why."""
    from evalgate.commands.verify import sign_off

    if accept == reject:
        raise click.UsageError("pass either --accept or --reject.")
    decision, caveats = sign_off(run, accept=accept, reason=reason, by=by)
    say("\n".join([*caveats, f"{run} is {decision.decision} by {decision.by}."]))
    return 0


@evalgate.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default="reports")
@format_option(*REPORT_FORMATS[:3])
def history(folder: Path, format: str) -> int:
    """List the runs under DIR (default: reports), with their trends."""
    from evalgate.commands.history import history
    from evalgate.reports.formats import render_listing
    from evalgate.reports.history import history_sections

    past = history(folder)
    show(render_listing(past, history_sections(past), format))
    return 0


@evalgate.command()
def schema() -> int:
    """Print the spec's JSON Schema, for editors."""
    from evalgate.spec.schema import schema_text

    show(schema_text())
    return 0
