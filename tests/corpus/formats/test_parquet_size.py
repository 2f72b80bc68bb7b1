import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import load, read, refused

from evalgate.corpus.columns import read_columns
from evalgate.corpus.formats import parquet_size
from evalgate.corpus.formats.format import CorpusFile
from evalgate.support import limits

LONG = "word " * 4000


def repeated(times, kind=None):
    return pa.DictionaryArray.from_arrays(pa.array([0] * times, pa.int32()), pa.array([LONG], kind))


def in_last_row(values):
    return pa.ListArray.from_arrays([0] * 100 + [len(values)], values)


DELTA = {"use_dictionary": False, "column_encoding": {"input": "DELTA_BYTE_ARRAY"}}
EXPANDING = {
    "dictionary": lambda: (repeated(2000), {"store_schema": False}),
    "categorical": lambda: (repeated(2000), {}),
    "large text": lambda: (pa.array([LONG] * 2000, pa.large_string()), {}),
    "after a null": lambda: (pa.StructArray.from_arrays([pa.array([None] + [LONG] * 2000)], ["a"]), {}),
    "delta": lambda: (pa.array([LONG] * 2000), DELTA),
    "run": lambda: (pa.repeat(1, 200_000), {}),
    "long list": lambda: (in_last_row(pa.repeat(1, 2_000_000)), {}),
    "list of texts": lambda: (in_last_row(repeated(2000)), {"store_schema": False}),
    "map": lambda: (pa.array([[(str(key), LONG) for key in range(900)]], pa.map_(pa.string(), pa.string())), {}),
    "one value": lambda: (pa.array([LONG * 1000]), {}),
}


@pytest.mark.parametrize("kind", EXPANDING)
def test_a_file_that_expands_hugely_is_refused_before_it_is_in_memory(box, monkeypatch, kind):
    monkeypatch.setattr(limits, "PARQUET_FREE_BYTES", 4 * limits.MIB)
    monkeypatch.setattr(limits, "PARQUET_RATIO", 10)
    monkeypatch.setattr(parquet_size, "_WORST_BATCH_BYTES", limits.MIB)
    inputs, options = EXPANDING[kind]()
    table = pa.table({"input": inputs, "expected": pa.repeat(True, len(inputs))})
    pq.write_table(table, box / "c.parquet", compression="zstd", **options)
    sizes, iter_batches = [0], pq.ParquetFile.iter_batches

    def measured(*args, **keys):
        for batch in iter_batches(*args, **keys):
            sizes.append(batch.nbytes)
            yield batch

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", measured)
    assert "4 MiB" in refused("file-too-large", load, box, "c.parquet")
    assert "4 MiB" in refused("file-too-large", read_columns, CorpusFile(box / "c.parquet", "c.parquet", "c.parquet"))
    assert max(sizes) < 2 * limits.MIB


@pytest.mark.slow
def test_measured_columns_are_read_whole_and_unused_ones_do_not_count(box, monkeypatch):
    monkeypatch.setattr(parquet_size, "_WORST_BATCH_BYTES", 1000)
    inputs = [{"text": f"t{row % 7}", "words": [f"w{row}", None][: row % 3], "map": {"k": "v"}} for row in range(9000)]
    kind = pa.struct({"text": pa.string(), "words": pa.list_(pa.large_string()), "map": pa.map_(*[pa.string()] * 2)})
    table = pa.table({"input": pa.array(inputs, kind), "expected": [True] * 9000, "unused": repeated(9000)})
    pq.write_table(table, box / "c.parquet", row_group_size=4000)
    assert read(box, "c.parquet") == [(value, True) for value in inputs]


@pytest.mark.parametrize("others", [0, 100])
def test_one_huge_value_is_refused_before_it_becomes_a_case(box, monkeypatch, others):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.MIB)
    table = pa.table({"input": [LONG * 100] + ["a"] * others, "expected": [True] * (1 + others)})
    pq.write_table(table, box / "c.parquet")
    assert "c.parquet: a value in the column 'input'" in refused("file-too-large", load, box, "c.parquet")
