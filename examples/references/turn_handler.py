"""Keep the block store up to date after each turn, without ever failing the turn."""

import logging
from pathlib import Path

from block_store import BlockStore
from references import Reference, Turn, find_references

logger = logging.getLogger(__name__)


def handle_turn(database: Path, conversation_id: str, turn_number: int, turn: Turn) -> list[Reference]:
    """Record the turn and return its references. On failure, log a warning and return none."""
    try:
        # Opened for each turn, so that tracking resumes once a broken database is repaired.
        with BlockStore(database) as store:
            references = find_references(store.blocks(conversation_id), turn)
            store.record_turn(conversation_id, turn_number, references)
    except Exception as error:  # Damaged rows can raise more than sqlite3.Error.
        logger.warning("Turn %s of %s was not recorded: %r", turn_number, conversation_id, error)
        return []
    return references
