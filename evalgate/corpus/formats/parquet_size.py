"""Reads a Parquet file's batches within a limit on what the file expands to.

Parquet stores a repeated value once and a run as a count, so a few hundred bytes can stand for gigabytes. The file's
footer tells most sizes in advance. It does not tell the lengths of a dictionary's texts, so those are measured.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow
import pyarrow.parquet
from pyarrow import types

from evalgate.corpus.formats.format import CorpusFile
from evalgate.support import limits
from evalgate.support.errors import EvalgateError

_BATCH_ROWS = 4096
_USUAL_BATCH_BYTES = 4 * limits.MIB
_WORST_BATCH_BYTES = 32 * limits.MIB


class BoundedBatches:
    """The batches of some columns, or of all. They have fewer rows where rows may be long."""

    def __init__(self, parquet: Any, file: CorpusFile, columns: list[str] | None = None) -> None:
        self.parquet, self.file, self.columns = parquet, file, columns
        self.limit = max(limits.PARQUET_FREE_BYTES, limits.PARQUET_RATIO * file.path.stat().st_size)

    def __iter__(self) -> Iterator[Any]:
        chunks = list(self.chunks())
        overhead = limits.PARQUET_VALUE_BYTES * sum(chunk.num_values for _, _, chunk in chunks)
        sizes = [max(chunk.total_uncompressed_size, chunk.num_values * leaf.length) for _, leaf, chunk in chunks]
        self.check(overhead + sum(sizes))
        rows, foreseen = _BATCH_ROWS, overhead + sum(sizes)
        for (group, leaf, chunk), size in zip(chunks, sizes, strict=True):
            self.check_case(size // self.rows_in(group), leaf.path)
            may_expand = leaf.physical_type == "BYTE_ARRAY" and chunk.num_values * size > _WORST_BATCH_BYTES
            if may_expand and "DELTA_BYTE_ARRAY" in chunk.encodings:
                # Each text may repeat the one before it, so only the chunk's size bounds its length.
                rows = min(rows, self.limit // 4 // size)
            elif may_expand and chunk.has_dictionary_page:
                longest = self.longest_text(group, leaf.path) or size
                if not leaf.max_repetition_level:
                    rows = min(rows, _WORST_BATCH_BYTES // longest)
                elif chunk.num_values * longest > _WORST_BATCH_BYTES:
                    # One row may hold all of a list column's values, so a small batch is no bound.
                    extra = max(0, self.text_bytes(group, leaf.path) - size)
                    size, foreseen = size + extra, foreseen + extra
                    self.check(foreseen)
            row_bytes = (size + limits.PARQUET_VALUE_BYTES * chunk.num_values) // self.rows_in(group)
            rows = min(rows, _USUAL_BATCH_BYTES // (row_bytes + 1))
        expanded = overhead
        for batch in self.parquet.iter_batches(max(rows, 1), columns=self.columns, use_threads=False):
            expanded += sum(map(_decoded_bytes, batch.columns))
            self.check(expanded)
            yield batch

    def chunks(self) -> Iterator[tuple[int, Any, Any]]:
        """Yields what the footer says of each wanted column in each row group, after the group's number."""
        metadata = self.parquet.metadata
        prefixes = ("",) if self.columns is None else tuple(f"{column}." for column in self.columns)
        leaves = {at: leaf for at, leaf in enumerate(self.parquet.schema) if f"{leaf.path}.".startswith(prefixes)}
        for group in filter(self.rows_in, range(metadata.num_row_groups)):
            for at, leaf in leaves.items():
                yield group, leaf, metadata.row_group(group).column(at)

    def rows_in(self, group: int) -> int:
        return int(self.parquet.metadata.row_group(group).num_rows)

    def longest_text(self, group: int, path: str) -> int:
        """Returns the length of the longest text in a chunk's dictionary, which comes whole with the first row."""
        texts = next(self.undecoded(group, path, 1), None)
        if texts is None or not types.is_dictionary(texts.type):
            return 0
        longest = int(_lengths(texts.dictionary).max(initial=0))
        self.check_case(longest, path)
        return longest

    def text_bytes(self, group: int, path: str) -> int:
        """Returns the size of a chunk's texts with every repeat, without making the repeats."""
        return sum(map(_decoded_bytes, self.undecoded(group, path, _BATCH_ROWS)))

    def undecoded(self, group: int, path: str, rows: int) -> Iterator[Any]:
        """Yields a chunk's texts as positions in a dictionary, without the lists and structs around them."""
        with (
            pyarrow.OSFile(str(self.file.path)) as stream,
            pyarrow.parquet.ParquetFile(
                stream, metadata=self.parquet.metadata, read_dictionary=[path], buffer_size=limits.MIB, pre_buffer=False
            ) as parquet,
        ):
            for batch in parquet.iter_batches(rows, row_groups=[group], columns=[path], use_threads=False):
                array = batch.column(0)
                while array.type.num_fields:
                    array = array.field(0) if types.is_struct(array.type) else array.values
                yield array

    def check_case(self, size: int, path: str) -> None:
        if size > limits.RECORD_BYTES:
            raise EvalgateError(
                f"a value in the column '{path}' is larger than the limit of {limits.size(limits.RECORD_BYTES)}.",
                code="file-too-large",
                place=self.file.name,
                fix="Split it.",
            )

    def check(self, expanded: int) -> None:
        if expanded > self.limit:
            raise EvalgateError(
                "it expands to more than the limit for a Parquet file: "
                f"{limits.size(limits.PARQUET_FREE_BYTES)}, or {limits.PARQUET_RATIO:,} times its size if larger.",
                code="file-too-large",
                place=self.file.name,
                fix="If it really holds that much, split it into several files, or save the cases as JSONL.",
            )


def _lengths(texts: Any) -> Any:
    """Returns the length of each text in bytes, from its offsets, since pyarrow.compute is slow to import."""
    if not len(texts):
        return np.zeros(0, np.int64)
    is_large = types.is_large_string(texts.type) or types.is_large_binary(texts.type)
    offsets = np.frombuffer(texts.buffers()[1], np.int64 if is_large else np.int32, texts.offset + len(texts) + 1)
    return np.diff(offsets[texts.offset :])


def _decoded_bytes(array: Any) -> int:
    """Returns an array's size once each position in a dictionary is replaced by its text."""
    if not types.is_dictionary(array.type):
        return int(array.nbytes)
    return int(_lengths(array.dictionary)[array.indices.drop_null().to_numpy()].sum())
