"""The codes of the errors, warnings and notes about reading a corpus."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "label-comments-ignored": Message(
        "warning",
        "A file holds `ruleid:` or `ok:` comments, but its folder or a table labels it. The comments were hidden "
        "from the detector and not scored. Use `layout: files` to score them.",
    ),
    "label-words-renamed": Message(
        "note",
        "A file's name held `positive` or `negative`, which would give its label away, so the detector saw `case` "
        "there.",
    ),
    "binary-files": Message(
        "note",
        "Some files are not valid text, so the detector got them as bytes. If they are text, set the corpus's "
        "`encoding`.",
    ),
    "link-outside-corpus": Message(
        "warning",
        "A case is a link to a file outside the corpus, so it can change while the corpus does not. Put a copy in "
        "its place.",
    ),
    "comment-without-rule": Message(
        "warning", "A `ruleid:` or `ok:` comment names no rule, so it labels nothing. Add the rule's id."
    ),
    "labels-look-like-tags": Message(
        "warning",
        "A case has a long list of labels that may be one tag for each token. If so, give the tokens as a list too.",
    ),
    "unread-label-keys": Message(
        "warning",
        "An expected finding has keys that evalgate does not read, and lacks a label or a position. Name its keys "
        "in `fields.finding`.",
    ),
    "span-offsets": Message(
        "warning",
        "An expected span does not mark the text that it quotes. Its offsets probably count another unit, which "
        "the corpus's `offsets` names.",
    ),
    "prodigy-not-declared": Message(
        "warning",
        "The file looks like a Prodigy export, so rows that were ignored there count as labelled. Set `format: "
        "prodigy`.",
    ),
    "rows-left-out": Message("note", "Rows of an annotation tool's export that have no usable label were left out."),
    "unread-annotations": Message(
        "warning",
        "A Label Studio export holds results that are neither spans nor choices, and they were not read. Name the "
        "control to read in `fields.expected`.",
    ),
    "classes-without-cases": Message(
        "warning",
        "`classes` names a class that no case expects, so the figures say nothing about it. Add cases, or remove "
        "the name.",
    ),
    "empty-input": Message(
        "warning", "Some cases have an empty input, which often means that `fields.input` names the wrong column."
    ),
    "span-past-end": Message(
        "warning",
        "An expected span ends after the end of its text. Its offsets may count bytes or UTF-16 units, which the "
        "corpus's `offsets` names.",
    ),
    "folders-dropped": Message(
        "warning",
        "The detector saw the files without their folders, so a rule on a path was not tested. Set `keep_paths: "
        "true`, unless the folders give the labels away.",
    ),
    "files-not-read": Message(
        "warning",
        "Some files in the corpus's folder were not read, so their cases are missing. Convert or label them, or "
        "list them in `exclude`.",
    ),
    "tag-reveals-label": Message(
        "warning",
        "The tag in `by` and the label determine each other, so the choice of variant tells the detector the "
        "label. Route by another tag.",
    ),
    "repeated-inputs": Message(
        "warning",
        "Several cases have the same input. Each counts as new evidence, so the intervals are too narrow. Remove "
        "the copies.",
    ),
    "conflicting-labels": Message(
        "warning", "The same input has different labels, so no detector can be right on all cases. Correct the labels."
    ),
    "no-negative-cases": Message(
        "warning",
        "No case is negative, so the corpus cannot show how often harmless input is flagged. Add negative cases. "
        "For a classifier, set `task: classification`.",
    ),
    "no-positive-cases": Message(
        "warning", "No case is positive, so a detector that finds nothing is right on every case. Add positive cases."
    ),
    "letter-case-twins": Message(
        "warning", "Two labels or tag values differ only in letter case, and count as different. Spell them alike."
    ),
    "reserved-input-seen": Message(
        "warning", "A reserved case has the same input as an ordinary one, so it is not unseen. Remove one of them."
    ),
}
