"""The codes of the errors, warnings and notes about reading a corpus."""

from evalgate.messages.message import Message

MESSAGES: dict[str, Message] = {
    "file-unreadable": Message(
        "error", "A file or folder could not be opened, or is not a plain file. Check its path and its permissions."
    ),
    "label-row": Message(
        "error",
        "A case's label is a row of 0 and 1 that cannot be read. Rows need `task: multilabel` and `classes`, and every "
        "case must then have one value for each class.",
    ),
    "label-not-yes-or-no": Message(
        "error",
        "A label of a multi-label corpus holds something else than 1, 0, true, false, yes, no or a blank. Correct it. "
        "If it is a share of raters, choose a cut-off and save the result.",
    ),
    "label-never-known": Message(
        "error",
        "A label of a multi-label corpus is blank or absent in every case. Correct its name or remove it, or set "
        "`blank: clean` if a blank means no.",
    ),
    "class-order": Message(
        "error",
        "A model's `classes_` has the corpus's classes in another order, so each score of a row would go to the wrong "
        "class. Set `classes` to the model's order. scikit-learn sorts the names.",
    ),
    "blank-label-lists": Message(
        "warning",
        "Some cases of a multi-label corpus list their labels and others are blank, which leaves them unlabelled. Set "
        "`blank: clean` if blank means no label, or `unlabelled: true` if it means unknown.",
    ),
    "file-too-large": Message(
        "error",
        "A file, a line or a case is larger than the limit that the message states, or expands past it. Split it, or "
        "use JSONL or CSV, which have no limit on the file.",
    ),
    "file-damaged": Message(
        "error", "A gzip file, a Parquet file or a workbook is truncated or damaged. Download or write it again."
    ),
    "text-encoding": Message(
        "error",
        "A file or its name is not text in the expected encoding. Save it as UTF-8, or set the corpus's `encoding`.",
    ),
    "invalid-json": Message(
        "error",
        "A JSON or JSONL file has a syntax error at the line that the message names. JSON allows no comments or "
        "trailing commas, and JSONL has one whole value on each line.",
    ),
    "invalid-yaml": Message(
        "error",
        "A YAML file has a syntax error, a repeated key or a tag at the line that the message names. Indent with "
        "spaces, and quote text that holds `: ` or starts with a special character.",
    ),
    "nested-too-deep": Message(
        "error", "A value or a folder has more levels than the limit that the message states. Flatten it."
    ),
    "corpus-not-found": Message(
        "error",
        "No readable file matches the corpus's `path`. Paths are relative to the spec. Check the path and `exclude`.",
    ),
    "corpus-format": Message(
        "error",
        "A file is not in a format that evalgate reads, or not in the one that its ending or `format` says. Convert "
        "or rename it, or correct `format`.",
    ),
    "no-cases": Message(
        "error", "A file, a sheet or a folder holds no cases. Add some, or leave it out with `exclude`."
    ),
    "case-shape": Message(
        "error",
        "A case is not a mapping, or its input has a shape that the corpus's settings do not allow. Write each case "
        "like `{input: text, expected: label}`.",
    ),
    "case-id": Message(
        "error", "A case's id is blank, repeated, or neither text nor a number. Give each case its own id."
    ),
    "case-tags": Message(
        "error",
        "A case's tags are not a mapping with one value for each name. Write them like `{dataset: GDPR}`, or set "
        "`fields: {tags: []}` to read none.",
    ),
    "case-path": Message(
        "error",
        "A case names a file that is missing, or a path or link that leaves the corpus. Correct the path, or put a "
        "copy of the file inside the corpus.",
    ),
    "case-folder": Message(
        "error",
        "Under `layout: folders`, a file is in no case's folder, a folder is empty, or two files would get one name. "
        "Give each case a folder of its own in positive/ or negative/.",
    ),
    "missing-column": Message(
        "error",
        "A case or a table lacks a field that is needed or that `fields` names. Add the field, or give its real name "
        "in `fields`.",
    ),
    "repeated-column": Message(
        "error", "Two columns of a table have the same name, so it is unclear which to read. Rename one."
    ),
    "table-rows": Message(
        "error",
        "The rows of a CSV or TSV file split wrongly, or can be split in two ways. Quote cells that hold the "
        "delimiter, or set `delimiter` or `quotes`.",
    ),
    "unreadable-cell": Message(
        "error",
        "A cell that a case uses holds something that would be misread, such as a date, a formula's error or a null "
        "input. Store the value as text, as it should read.",
    ),
    "workbook-sheet": Message(
        "error",
        "`sheet` names no single sheet of a workbook, or the first sheet is hidden. Set `sheet` to a sheet's name, "
        "and only for an .xlsx file.",
    ),
    "annotation-export": Message(
        "error",
        "An export of Label Studio or Prodigy does not say plainly what is expected, or is being read as plain "
        "records. Set `format`, and name what to score in `fields.expected`.",
    ),
    "annotators-disagree": Message(
        "error", "A Label Studio task has several annotations that differ. Settle the task there, and export again."
    ),
    "label-blank": Message(
        "error",
        "A case's label, or a part of it, is blank. Fill it in, or set `blank: clean` if blank means negative, or "
        "`unlabelled: true` if it means unknown.",
    ),
    "label-unreadable": Message(
        "error",
        "A label is not true, false, a name or a list of findings that all have the same parts. Correct it, or say "
        "how to read it with `positive`, `separator`, `classes` or `fields.finding`.",
    ),
    "label-values-mixed": Message(
        "error",
        "The labels mix booleans with names, or have a third value beside `positive` and its opposite. Correct the "
        "value that is mistyped, or set `task: classification`.",
    ),
    "label-is-a-score": Message(
        "error",
        "The labels are scores, such as the mean of several raters. Choose a cut-off, add a column that is true from "
        "there up, and name it in `fields.expected`.",
    ),
    "label-not-a-class": Message(
        "error",
        "A label is not one class, or is a class that `classes` does not list. Correct the label, or add it to "
        "`classes`.",
    ),
    "class-list": Message(
        "error",
        "`classes` does not give one distinct name for each position from 0, or its order differs from the one stored "
        "in the corpus. List the names in order, like `[cat, dog]`.",
    ),
    "token-tags": Message(
        "error",
        "A case's tags do not fit its tokens, or only some cases have tags. Give each token one tag: O, or B-, I-, E- "
        "or S- before a label. BILOU's L- and U- work too. If a CoNLL file starts each line with a number, name "
        "its columns like `fields: {input: 2, expected: 3}`.",
    ),
    "label-comment": Message(
        "error",
        "A `ruleid:` comment cannot be read, labels no line, or is in a file under negative/. Write `ruleid: RULE` "
        "above the line that it labels, or move the file.",
    ),
    "file-without-label": Message(
        "error",
        "A file or folder of the corpus has no label. Put it under positive/ or negative/, give a file a `ruleid:` or "
        "`ok:` comment, or leave it out with `exclude`.",
    ),
    "label-reaches-detector": Message(
        "error",
        "The input, or the tag in `by`, is read from the column of the label, so the detector could pass by reading "
        "it. Name other columns.",
    ),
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
    "links-followed": Message(
        "note",
        "An unlabelled case is a link to a file outside the corpus. It was read, so a report may quote "
        "it. To leave it out, use `exclude`.",
    ),
    "paths-not-kept": Message(
        "note",
        "The detector saw unlabelled files without their folders, so a rule or an exclusion on a path did not apply. "
        "Set `keep_paths: true`.",
    ),
    "not-plain-files": Message(
        "note",
        "An `unlabelled` entry holds broken links, sockets or pipes. They have no content, so they are no cases.",
    ),
    "entries-overlap": Message(
        "error",
        "A file belongs to two entries of the corpus. It would count twice, and an `unlabelled` entry would show the "
        "detector its label comments. Leave it out of one entry with `exclude`.",
    ),
    "comment-without-rule": Message(
        "warning", "A `ruleid:` or `ok:` comment names no rule, so it labels nothing. Add the rule's id."
    ),
    "labels-look-like-tags": Message(
        "warning",
        "A case has a long list of labels that may be one tag for each token. If so, give the tokens as a list too.",
    ),
    "several-tag-columns": Message(
        "warning",
        "A CoNLL file has more than one column of entity tags, and the last was scored. Say which you mean, like "
        "`fields: {input: 1, expected: 2}`.",
    ),
    "unread-label-keys": Message(
        "warning",
        "An expected finding has keys that evalgate does not read, and lacks a label or a position. Name its keys "
        "in `fields.finding`. Boxes are not read, so several boxes with one label count as one finding.",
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
