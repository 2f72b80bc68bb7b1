"""Reads CoNLL, which has a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import pairwise

from evalgate.corpus.formats.format import CorpusFile
from evalgate.corpus.repeated_warnings import CorpusWarning
from evalgate.model.corpus_settings import CorpusSettings
from evalgate.model.tokens import is_tag
from evalgate.support.bom import BOM
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.jsontext import RecordBatch
from evalgate.support.text_files import read_blocks

_BATCH_SENTENCES = 1024
# Any other line that starts with # is a token, if the first column holds the tokens.
_COMMENT = re.compile(r"# ?[\w.]+ ?= ?\S|# (id|newdoc|newpar)\b")
_ROW_NUMBER = re.compile(r"(?:\d+-)?(\d{1,15})\.?\d?")
_LABEL_STUDIO_COLUMNS = " -X- _ "
_PHRASE_CHUNKS = ("NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC")
"""The labels in CoNLL-2003's column of chunks, in English and German."""
_SHAPE = (
    "Each line of CoNLL is a token first and its tag last. Name other columns like 'fields: {input: 2, expected: 3}'. "
    "If this file is not CoNLL, correct 'format'."
)


def read_conll(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch | CorpusWarning]:
    """Yields a record for each sentence, with its tokens joined by spaces and a list of its tags."""
    table, fields = _Table(file, settings), settings.fields
    records, lines = [], []
    for line, rows in table.sentences():
        table.survey(rows)
        tokens, tags = [row[table.token_at] for row in rows], [row[table.tag_at] for row in rows]
        records.append({str(fields.input): " ".join(tokens), str(fields.expected): tags})
        lines.append(line)
        if len(records) == _BATCH_SENTENCES:
            yield RecordBatch(records, lines)
            records, lines = [], []
    yield from table.doubts()
    yield RecordBatch(records, lines)


class _Table:
    """Splits a file into sentences, and keeps what suggests that the wrong columns are being read."""

    def __init__(self, file: CorpusFile, settings: CorpusSettings) -> None:
        self.file, self.settings, fields = file, settings, settings.fields
        self.token_at = fields.input - 1 if isinstance(fields.input, int) else 0
        self.tag_at = fields.expected - 1 if isinstance(fields.expected, int) else -1
        self.width, self.start = 0, ""
        self.may_count_rows = not isinstance(fields.input, int)
        self.steps_that_count = 0
        """How many more of the first column's steps count on than do not. A merged token's 3-4 breaks the count."""
        self.other_tags: dict[int, set[str]] = {}
        """The values of each unread column that has held only tags so far."""

    def sentences(self) -> Iterator[tuple[int, list[list[str]]]]:
        rows: list[list[str]] = []
        start = 0
        for first, block in read_blocks(self.file.path, self.file.name, self.settings.encoding):
            for line, text in enumerate(block.removesuffix("\n").split("\n"), first):
                # Files that were joined end to end keep the BOM of each.
                if not text.strip() or text.lstrip(BOM + " ").startswith("-DOCSTART-"):
                    if rows:
                        yield start, rows
                    rows = []
                elif rows or not self.is_comment(text):
                    start = start if rows else line
                    rows.append(self.checked(_columns(text), line))
        if rows:
            yield start, rows

    def is_comment(self, text: str) -> bool:
        if self.token_at and text.startswith("#"):
            return not any(map(is_tag, _columns(text)[self.tag_at :][:1]))
        return _COMMENT.match(text) is not None

    def checked(self, columns: list[str], line: int) -> list[str]:
        if not self.width:
            self.place_columns(len(columns), f"{self.file.name}:{line}")
        if fault := self.fault(columns):
            raise EvalgateError(code="token-tags", place=f"{self.file.name}:{line}", detail=fault[0], fix=fault[1])
        return columns

    def place_columns(self, width: int, place: str) -> None:
        self.width, self.start = width, place
        if width > 1 and (last := max(self.token_at, self.tag_at) + 1) > width:
            cause = f"'fields' names column {last}, but this line has {width} columns."
            raise EvalgateError(cause, code="missing-column", place=place, fix="Count the columns from 1.")
        if width > 1 and self.token_at == self.tag_at % width:
            raise EvalgateError(
                f"column {self.token_at + 1} is both the input and the tag, so the detector would see the label.",
                code="label-reaches-detector",
                place=place,
                fix="Name both columns, like 'fields: {input: 2, expected: 3}'.",
            )
        if self.tag_at < 0:
            self.other_tags = {at: set() for at in range(width - 1) if at != self.token_at}

    def fault(self, columns: list[str]) -> tuple[str, str] | None:
        """Returns what is wrong with a line and the fix, or None. Only the first may quote the line."""
        if len(columns) == 1:
            return f"{brief(columns[0], 40)} has no tag.", f"Add one, such as O. {_SHAPE}"
        if len(columns) != self.width:
            problem = f"this line has {len(columns)} columns, but the first has {self.width}."
            return problem, "Give each line the same columns, and each word a line of its own."
        token, tag = columns[self.token_at], columns[self.tag_at]
        if not token:
            return "this line has a tag and no token.", "Add the token, or remove the line."
        if not is_tag(tag) and not (self.settings.classes is not None and tag.isdecimal()):
            fix = "Write O, or B-, I-, E- or S- before a label, or name numbered tags in 'classes'."
            return f"the tag {brief(tag, 40)} is in no scheme.", f"{fix} {_SHAPE}"
        if " " in token:
            return f"the token {brief(token, 40)} holds a space.", "Give each word a line and a tag of its own."
        return None

    def survey(self, rows: list[list[str]]) -> None:
        """Notes whether the first column still only counts, and which other columns still hold only tags."""
        if self.may_count_rows:
            numbers = [int(match[1]) for row in rows if (match := _ROW_NUMBER.fullmatch(row[0]))]
            # The number of a sentence stays the same on each of its rows.
            steps = [after - before for before, after in pairwise(numbers)] or numbers
            self.may_count_rows = len(numbers) == len(rows)
            self.steps_that_count += sum(1 if step in (0, 1) else -1 for step in steps)
        for at, seen in list(self.other_tags.items()):
            new = {row[at] for row in rows} - seen
            seen |= new
            if not all(map(is_tag, new)):
                del self.other_tags[at]

    def doubts(self) -> Iterator[CorpusWarning]:
        """Rejects a file whose tokens would be row numbers, and warns of one with several columns of entities."""
        others = [at + 1 for at, tags in self.other_tags.items() if {tag[2:] for tag in tags} - {"", *_PHRASE_CHUNKS}]
        if self.may_count_rows and self.steps_that_count > 0 and self.width > 2 and self.tag_at != 1:
            tags = others[0] if others else self.tag_at % self.width + 1
            raise EvalgateError(
                "the first column only counts rows, so the detector would get numbers in place of words.",
                code="token-tags",
                place=self.start,
                fix=f"Set 'fields: {{input: 2, expected: {tags}}}' on the corpus, or 'input: 1' if they are the words.",
            )
        if others:
            first, last = (
                f"'fields: {{input: {self.token_at + 1}, expected: {at}}}'" for at in (others[0], self.width)
            )
            what = f"Columns {others[0]} and {self.width} both hold entity tags, and only the last is scored"
            fix = f"Set {first} on the corpus to score the other, or {last} to keep the last."
            yield CorpusWarning("several-tag-columns", what, self.start, fix, noun="file")


def _columns(text: str) -> list[str]:
    """Splits a line at tabs and plain spaces only, since a no-break space belongs to its token."""
    text = text.rstrip()
    if "\t" in text:
        token, *rest = text.split("\t")
        return [token.strip(" "), *(column for cell in rest for column in _in_cell(cell.strip(" ")))]
    token, _, tag = text.partition(_LABEL_STUDIO_COLUMNS)
    if tag:
        return [token.strip(" "), *_LABEL_STUDIO_COLUMNS.split(), *_in_cell(tag.strip(" "))]
    return list(filter(None, text.split(" ")))


def _in_cell(cell: str) -> list[str]:
    """Splits a cell at spaces, unless it is one tag whose label has several words."""
    words = list(filter(None, cell.split(" ")))
    is_one_tag = len(words) > 1 and is_tag(cell) and not (is_tag(words[-1]) and words[-1][1:2] == "-")
    return [cell] if is_one_tag and words[-1] != "O" else words
