"""The commands that show saved runs."""

from pathlib import Path

import click

from evalgate.cli.options import (
    LISTING_FORMATS,
    PATH,
    format_option,
    moved_spec_option,
    report_format_option,
    run_or_newest,
    verbose_option,
)
from evalgate.cli.output import show


@click.command()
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
    return show_verdict(judge_again(run, spec), run, format, verbose, spec)


@click.command()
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


@click.command()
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


COMMANDS = (report, explain, compare)
