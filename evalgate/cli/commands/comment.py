"""The command that comments on a pull request."""

from pathlib import Path

import click

from evalgate.cli.options import PATH
from evalgate.cli.output import say


@click.command()
@click.argument("run", type=PATH, required=False)
@click.option("--spec", type=PATH, metavar="SPEC", help="The spec that the job ran, in case it saved no run.")
def comment(run: Path | None, spec: Path | None) -> int:
    """Keep one comment for each spec up to date on the pull or merge request.

    \b
      evalgate comment
      evalgate comment reports/ci --spec gates.yaml

    Run it in GitHub Actions with GITHUB_TOKEN, or in GitLab CI with GITLAB_TOKEN, even after the gate has failed. RUN
    is the folder of a saved run (default: the newest under reports/). If it is missing, unfinished or damaged, the
    comment says that there is no verdict. The exit code is 0 whatever the verdict, and also if the token may not write.
    """
    from evalgate.commands.comment import comment as write_comment

    say("\n".join(write_comment(run, spec)))
    return 0


COMMANDS: tuple[click.Command, ...] = (comment,)
