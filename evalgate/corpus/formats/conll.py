"""Reads CoNLL, which has a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator

from evalgate.corpus.formats.format import CorpusFile
from evalgate.model.settings import CorpusSettings
from evalgate.model.tokens import is_tag
from evalgate.support.bom import BOM
from evalgate.support.errors import EvalgateError, brief
from evalgate.support.jsontext import RecordBatch
from evalgate.support.text_files import read_blocks

_BATCH_SENTENCES = 1024
# Any other line that starts with # is a token.
_COMMENT = re.compile(r"# ?[\w.]+ ?= ?\S|# (id|newdoc|newpar)\b")
_SHAPE = "Each line of CoNLL is a token first and its tag last. If this file is not CoNLL, correct 'format'."


def read_conll(file: CorpusFile, settings: CorpusSettings) -> Iterator[RecordBatch]:
    """Yields a record for each sentence, with its tokens joined by spaces and a list of its tags."""
    records, lines = [], []
    for line, tokens, tags in _sentences(file, settings):
        records.append({str(settings.fields.input): " ".join(tokens), str(settings.fields.expected): tags})
        lines.append(line)
        if len(records) == _BATCH_SENTENCES:
            yield RecordBatch(records, lines)
            records, lines = [], []
    yield RecordBatch(records, lines)


def _sentences(file: CorpusFile, settings: CorpusSettings) -> Iterator[tuple[int, list[str], list[str]]]:
    tokens: list[str] = []
    tags: list[str] = []
    start = width = 0
    for first, block in read_blocks(file.path, file.name, settings.encoding):
        for line, text in enumerate(block.removesuffix("\n").split("\n"), first):
            # Files that were joined end to end keep the BOM of each.
            if not text.strip() or text.lstrip(BOM + " ").startswith("-DOCSTART-"):
                if tokens:
                    yield start, tokens, tags
                tokens, tags = [], []
            elif tokens or not _COMMENT.match(text):
                columns = _columns(text)
                width = width or len(columns)
                if fault := _fault(columns, width, may_be_numbered=settings.classes is not None):
                    problem, fix = fault
                    raise EvalgateError(code="token-tags", place=f"{file.name}:{line}", detail=problem, fix=fix)
                start = start if tokens else line
                tokens.append(columns[0])
                tags.append(columns[-1])
    if tokens:
        yield start, tokens, tags


def _columns(text: str) -> list[str]:
    """Splits a line at tabs and plain spaces only, since a no-break space belongs to its token."""
    text = text.rstrip()
    if "\t" in text:
        token, *rest = text.split("\t")
        return [token.strip(" "), *" ".join(rest).split()]
    return list(filter(None, text.split(" ")))


def _fault(columns: list[str], width: int, *, may_be_numbered: bool) -> tuple[str, str] | None:
    """Returns what is wrong with a line and the fix, or None. Only the first may quote the line."""
    token, tag = columns[0], columns[-1]
    if len(columns) == 1:
        return f"{brief(token, 40)} has no tag.", f"Add one, such as O. {_SHAPE}"
    if not token:
        return "this line has a tag and no token.", "Add the token, or remove the line."
    if not is_tag(tag) and not (may_be_numbered and tag.isdecimal()):
        fix = "Write O, or B-, I-, E- or S- before a label, or name numbered tags in 'classes'."
        return f"the tag {brief(tag, 40)} is in no scheme.", f"{fix} {_SHAPE}"
    if " " in token:
        return f"the token {brief(token, 40)} holds a space.", "Give each word a line and a tag of its own."
    if len(columns) != width:
        problem = f"this line has {len(columns)} columns, but the first has {width}."
        return problem, "Give each line the same columns, and each word a line of its own."
    return None
