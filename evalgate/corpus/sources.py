"""Where records come from. A file of any format is one source, and so are cases in memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from evalgate.corpus.fields import Records
from evalgate.corpus.formats import format_of
from evalgate.corpus.notices import Notice, Notices
from evalgate.corpus.reader import CorpusFile, ValueStyle, format_suffix
from evalgate.model.settings import CorpusSettings
from evalgate.support.jsontext import Batch


class Source(NamedTuple):
    batches: Iterable[Batch | Notice]
    as_records: Callable[[Batch], Records]
    values: ValueStyle
    start: str
    """The place to name for a fault of the whole source."""
    id_prefix: str
    file_tag: str | None = None
    cure_if_empty: str = "Add some."
    file: CorpusFile | None = None

    def records(self, notices: Notices) -> Iterator[Records]:
        for batch in self.batches:
            if isinstance(batch, Notice):
                notices.add(batch)
            elif batch.records:
                yield self.as_records(batch)


def file_sources(files: list[CorpusFile], settings: CorpusSettings) -> Iterator[Source]:
    namesakes = Counter(file.path.name for file in files)
    for file in files:
        name, file_format = file.path.name, format_of(file, settings.format)
        yield Source(
            file_format.read(file, settings),
            partial(Records, place_prefix=f"{file.name}:"),
            file_format.values,
            start=f"{file.name}:1",
            id_prefix=name if namesakes[name] == 1 else file.name,
            file_tag=name[: name.lower().rindex(format_suffix(file.path))],
            cure_if_empty="Add some, or leave it out with 'exclude'.",
            file=file,
        )
