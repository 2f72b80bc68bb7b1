"""The codes of the errors of the command line and of the reports."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "usage": Message(
        "error", "A command, flag or argument is unknown, missing or malformed. `evalgate COMMAND --help` lists them."
    ),
    "interrupted": Message(
        "error",
        "A signal such as Ctrl-C stopped the command, so there is no verdict. To finish a run that had begun, use "
        "`evalgate run --resume DIR`.",
    ),
    "os-error": Message(
        "error",
        "The operating system refused an operation, usually on a file. Check the path, its permissions and the free "
        "space on the disk.",
    ),
    "internal-error": Message(
        "error",
        "evalgate failed through a fault of its own. Run the command again with `EVALGATE_DEBUG=1`, and report the "
        "traceback.",
    ),
    "init-would-overwrite": Message(
        "error", "A file that `init` would write exists already, so nothing was written. Name another folder."
    ),
    "init-cannot-tell": Message(
        "error",
        "`init` cannot tell which column is the input, which holds the labels, or which label the detector should "
        "flag. Give the flag that the message names: `--input`, `--expected` or `--positive`.",
    ),
    "init-cannot-measure": Message(
        "error",
        "The detector failed on some cases, or was right on almost none, so `init` has no figures to set gates by. "
        "Mend the function, or correct the guess with `--input`, `--expected` or `--positive`.",
    ),
    "invalid-edit": Message(
        "error",
        "The file of intended edits has an entry that cannot be read, or one in a later release's format. Upgrade "
        "evalgate, or delete the entry and record it again with `evalgate accept --edits --reason WHY`.",
    ),
    "cannot-accept-edits": Message(
        "error",
        "The run did not compare the spec's own corpus with a baseline's, so it has no edits to accept. Run with "
        "`--baseline-ref` or `--baseline`, and without `--corpus`.",
    ),
    "unknown-user": Message(
        "error", "A sign-off or a verdict records who gave it, and you have no git identity or login. Pass `--by NAME`."
    ),
    "cannot-review": Message(
        "error",
        "`review` has no terminal to ask in, or the run's cases are reserved. Without a terminal, use `--export FILE`, "
        "fill in the verdicts, and use `--import FILE`.",
    ),
    "invalid-import": Message(
        "error",
        "The CSV lacks the column `finding` or `verdict`, or a row has an unknown finding, a verdict other than true, "
        "false, yes or no, or one that contradicts another row. Nothing was imported. Correct the row, and try again.",
    ),
    "export-would-overwrite": Message(
        "error",
        "`review --export` replaces only an earlier export whose verdicts have all been imported. Import the file, "
        "delete it, or name another.",
    ),
    "csv-needs-run": Message(
        "error",
        "The CSV has a row for every case, but a `Report` lists only the first failures. Use `run.render('csv')`, or "
        "`evalgate report RUN --format csv`.",
    ),
    "comment-setup": Message(
        "error",
        "`evalgate comment` runs in a job of GitHub Actions or GitLab CI, and a variable that it needs is missing or "
        "malformed. Usually that is the token: give the step `GITHUB_TOKEN` or `GITLAB_TOKEN`.",
    ),
    "comment-failed": Message(
        "error",
        "GitHub or GitLab did not answer, redirected the request, or rejected it, so an earlier comment may be out of "
        "date. Check the API's address, and that the token is valid and may read pull requests.",
    ),
}
