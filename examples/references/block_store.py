"""A SQLite store of context blocks and of how recently each was used."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from references import Block, Reference

# Short, because a turn waits while the database is locked.
LOCK_TIMEOUT_SECONDS = 0.25

_SCHEMA = """
CREATE TABLE IF NOT EXISTS blocks (
    position INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    block_id TEXT NOT NULL,
    file_path TEXT,
    content TEXT NOT NULL,
    turns_since_use INTEGER NOT NULL DEFAULT 0,
    UNIQUE (conversation_id, block_id)
);
CREATE TABLE IF NOT EXISTS reference_log (
    position INTEGER PRIMARY KEY,
    conversation_id TEXT NOT NULL,
    block_id TEXT NOT NULL,
    signal TEXT NOT NULL,
    turn_number INTEGER NOT NULL,
    FOREIGN KEY (conversation_id, block_id) REFERENCES blocks (conversation_id, block_id)
);
"""


class BlockStore:
    """Opens or creates the database. Database failures raise `sqlite3.Error`."""

    def __init__(self, database: Path) -> None:
        self._connection = sqlite3.connect(database, timeout=LOCK_TIMEOUT_SECONDS)
        try:
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.executescript(_SCHEMA)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_details: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def add_block(self, conversation_id: str, block: Block) -> None:
        with self._connection:
            self._connection.execute(
                "INSERT INTO blocks (conversation_id, block_id, file_path, content) VALUES (?, ?, ?, ?)",
                (conversation_id, block.id, block.file_path, block.content),
            )

    def blocks(self, conversation_id: str) -> list[Block]:
        """Return the conversation's blocks in the order they were added."""
        rows = self._connection.execute(
            "SELECT block_id, file_path, content FROM blocks WHERE conversation_id = ? ORDER BY position",
            (conversation_id,),
        )
        return [Block(*row) for row in rows]

    def turns_since_use(self, conversation_id: str) -> dict[str, int]:
        """Map each block's id to the number of turns since it was added or last referred to."""
        rows = self._connection.execute(
            "SELECT block_id, turns_since_use FROM blocks WHERE conversation_id = ?", (conversation_id,)
        )
        return dict(rows)

    def reference_log(self, conversation_id: str) -> list[tuple[int, Reference]]:
        """Return each logged reference with its turn number, oldest first."""
        rows = self._connection.execute(
            "SELECT turn_number, block_id, signal FROM reference_log WHERE conversation_id = ? ORDER BY position",
            (conversation_id,),
        )
        return [(turn_number, Reference(block_id, signal)) for turn_number, block_id, signal in rows]

    def record_turn(self, conversation_id: str, turn_number: int, references: Sequence[Reference]) -> None:
        """Reset the referenced blocks' counts, raise the others and log the references: all or nothing."""
        with self._connection:
            self._connection.execute(
                "UPDATE blocks SET turns_since_use = turns_since_use + 1 WHERE conversation_id = ?",
                (conversation_id,),
            )
            for reference in references:
                self._connection.execute(
                    "UPDATE blocks SET turns_since_use = 0 WHERE conversation_id = ? AND block_id = ?",
                    (conversation_id, reference.block_id),
                )
                self._connection.execute(
                    "INSERT INTO reference_log (conversation_id, block_id, signal, turn_number) VALUES (?, ?, ?, ?)",
                    (conversation_id, reference.block_id, reference.signal, turn_number),
                )
