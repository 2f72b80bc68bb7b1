"""The codes of the errors, warnings and notes about files, YAML, JSON, git and saved runs."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "extra-missing": Message(
        "error",
        "A feature needs optional packages: `tables` for Parquet and Excel, `gguf` for local models, or `dask` for a "
        "cluster. Install that extra, for example with `pip install '.[tables]'` in a checkout of evalgate.",
    ),
    "json-read-as-frame": Message(
        "note",
        "A JSON file holds one mapping whose fields are all mappings with the same keys, as pandas' `to_json()` writes "
        "a frame. Each key became a case. If the file is one case, put it in a list: `[{...}]`.",
    ),
    "json-may-be-frame": Message(
        "warning",
        "A JSON file was read as one case, but its fields are all mappings with like keys, as are the columns of a "
        'pandas frame. Save a frame with `to_json(path, orient="records")`, or put the one case in a list: `[{...}]`.',
    ),
    "git-failed": Message(
        "error",
        "Git is not installed, or could not read the repository. The message has git's own words, which usually hold "
        "the fix.",
    ),
    "no-repository": Message(
        "error",
        "A git ref was named, and the spec is in no git repository. Run from a clone, or compare with a saved run by "
        "`--baseline`.",
    ),
    "commit-not-fetched": Message(
        "error",
        "This clone lacks a commit, a submodule's commit or some of its files. Fetch it. With actions/checkout, set "
        "`fetch-depth: 0`.",
    ),
    "not-recordable": Message(
        "error",
        "`record` takes only a whole run of a clean tree on the spec's own corpus, since the figures stand for the "
        "commit. Commit your changes, and run again without the flags that the message names.",
    ),
    "notes-not-pushed": Message(
        "error",
        "`record --push` wrote the note in this clone, but could not push it to `origin`. The message has git's own "
        "words. On GitHub, the job needs `contents: write`.",
    ),
    "damaged-note": Message(
        "warning",
        "A line of a git note cannot be read, so `history` left it out. Record a run of that commit again, and "
        "delete the line with `git notes --ref evalgate edit COMMIT`.",
    ),
    "newer-note-format": Message(
        "warning", "A later release of evalgate wrote a git note, so `history` left it out. Upgrade evalgate."
    ),
    "shallow-history": Message(
        "warning",
        "The clone lacks earlier commits, so a trend or a streak of failures may have begun before `history` says. "
        "Run `git fetch --unshallow`. With actions/checkout, set `fetch-depth: 0`.",
    ),
    "not-a-run": Message("error", "The folder holds no saved run. Name the folder that `evalgate run` printed."),
    "unfinished-run": Message(
        "error",
        "The run was stopped or is still going, so it has no verdict. Finish it with `evalgate run --resume FOLDER`.",
    ),
    "damaged-run": Message(
        "error",
        "A file of the saved run is altered or missing, or does not follow from the saved answers. Restore the run "
        "from a copy, or run again.",
    ),
    "newer-run-format": Message("error", "A later release of evalgate saved this run. Upgrade evalgate."),
    "folder-in-use": Message(
        "error",
        "The output folder is not empty, or another evalgate is writing to it. A run is never overwritten, so name a "
        "new folder.",
    ),
    "cache-unusable": Message(
        "error",
        "The cache's database cannot be read or written. Delete the `.evalgate` folder beside the spec, or leave out "
        "`--cache`.",
    ),
    "invalid-known-failure": Message(
        "error",
        "The file of known failures has an entry that cannot be read. Write each as `- {case: ID, kind: missed, "
        "label: LABEL, reason: TEXT}`.",
    ),
    "invalid-verdict": Message(
        "error",
        "The file of verdicts has an entry that cannot be read, a merge conflict, or two verdicts on one finding that "
        "disagree. evalgate leaves the file as it is. Correct the line that the message names.",
    ),
    "base-verdicts-unreadable": Message(
        "warning",
        "The base commit's file of verdicts is damaged, so `edited_cases` cannot count the verdicts that this change "
        "reverses or removes. Read the file's diff by hand. The warning ends once the repair is merged.",
    ),
    "invalid-revealed-file": Message(
        "error", "A row in the list of revealed cases has no id. Give each row the key `id`, with the id of a case."
    ),
}
