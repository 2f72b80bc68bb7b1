"""Keeps answers between runs, in SQLite, which is safe under concurrent runs and kills.

The files that a detector uses are known only once it has run. So an answer is stored under a key made of all
that is known before, together with those files' hashes, and is served only while they still hold.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from evalgate.store.files import private_folder
from evalgate.support.errors import EvalgateError
from evalgate.support.memo import Memo

Sources = dict[str, str]

_TABLES = """
create table if not exists sources (id integer primary key, hashes blob unique);
create table if not exists answers (key blob, sources integer, record blob, primary key (key, sources)) without rowid;
"""
_WAIT_SECONDS = 120


class Cache:
    """The saved answers of one project."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def reader(self, still_hold: Callable[[Sources], bool]) -> Callable[[bytes], bytes | None]:
        """Returns a function that gives the record under a key, if the files that it depends on `still_hold`."""

        def check(sources: int) -> bool:
            (hashes,) = self.connection.execute("select hashes from sources where id = ?", (sources,)).fetchone()
            return still_hold(msgspec.json.decode(hashes))

        holds = Memo(check)

        def read(key: bytes) -> bytes | None:
            rows = self.connection.execute("select sources, record from answers where key = ?", (key,)).fetchall()
            return next((record for sources, record in rows if holds[sources]), None)

        return read

    def forget(self, keys: Iterable[bytes]) -> None:
        """Deletes the answers under these keys."""
        with self.connection:
            self.connection.executemany("delete from answers where key = ?", ((key,) for key in keys))

    def write(self, sources: Sources, records: Iterable[tuple[bytes, bytes]]) -> None:
        """Saves pairs of key and record, which depend on `sources`."""
        hashes = msgspec.json.encode(sources, order="sorted")
        with self.connection:
            self.connection.execute("insert or ignore into sources (hashes) values (?)", (hashes,))
            (number,) = self.connection.execute("select id from sources where hashes = ?", (hashes,)).fetchone()
            rows = ((key, number, record) for key, record in records)
            self.connection.executemany("insert or replace into answers values (?, ?, ?)", rows)


@contextmanager
def open_cache(spec_folder: Path) -> Iterator[Cache]:
    """Opens or creates the cache beside a spec."""
    folder = private_folder(spec_folder)
    connection = None
    try:
        connection = sqlite3.connect(folder / "cache.sqlite", timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE")
        connection.executescript(_TABLES)
        yield Cache(connection)
    except sqlite3.DatabaseError as error:
        raise EvalgateError(
            f"the cache cannot be used ({error}).",
            code="cache-unusable",
            place=str(folder),
            fix="Delete this folder, or leave out --cache.",
        ) from None
    finally:
        if connection:
            connection.close()
